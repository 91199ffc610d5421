//! cac.

use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, ObjectId};

use super::{Models, chain, fields, usage};

impl Models {
    pub(super) fn cac_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<ObjectId> {
        let Some(receiver) = invocation.receiver else {
            let cli = self.make(graph, invocation, "cac.Cli");
            let (record, options) = (self.record(graph, cli), graph.define(cli, name("options")));
            graph.add(options, record);
            return Some(cli);
        };
        match invocation.name {
            "command" => {
                let (command, record) = (self.make(graph, invocation, "cac.Command"), self.record(graph, receiver));
                self.records.insert(command, record);
            }
            // What `parse` gives has `args` and `options`, as the parser itself has.
            "action" | "parse" => graph.add(call.result(), receiver),
            _ => chain(graph, call, receiver),
        }
        Some(receiver)
    }

    /// The usage of a command, if it is known.
    fn cac_usage(&self, graph: &Graph, command: ObjectId) -> Option<String> {
        let ((call, _), _) = self.made.iter().find(|(_, made)| **made == command)?;
        graph.text(graph.calls[*call].arg(0)?)
    }

    /// An action gets the arguments, and then the values of the flags.
    pub(super) fn start_cac(&mut self, graph: &mut Graph) {
        for (invocation, command, call) in self.calls_of(graph, &["cac"]) {
            let Some(action) = call
                .arg(0)
                .filter(|_| invocation.name == "action" && self.connected.insert((invocation.call, command, 0)))
            else {
                continue;
            };
            let record = self.record(graph, command);
            let (values, count) = (
                graph.holding(record),
                self.cac_usage(graph, command).map(|own| usage::command(&own, call.site).1.len()),
            );
            let arguments = (0..count.unwrap_or(0)).map(|index| self.argument(graph, command, index));
            let args: Vec<_> = arguments.chain([values]).map(|node| (Passing::Positional, node)).collect();
            graph.invoke(action, &args, call.site);
            count.is_none().then(|| graph.give(values, call.site));
        }
    }

    pub(super) fn declare_cac(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["cac"]);
        // The command without a name is the top level.
        let mut owners = rustc_hash::FxHashMap::default();
        for (invocation, cli, call) in calls.iter().filter(|(it, ..)| it.name == "command") {
            let (Some(&command), site) =
                (self.made.get(&(invocation.call, Some(*cli))), graph.place_of(call.arg(0), call.site))
            else {
                continue;
            };
            let written = self.cac_usage(graph, command);
            let (words, mut arguments) = usage::command(written.as_deref().unwrap_or_default(), site);
            let owner = if words.is_empty() && written.is_some() { *cli } else { command };
            owners.insert(command, owner);
            self.declared.adopt(graph, *cli, owner);
            let list = graph.field(*cli, name("args"));
            arguments
                .iter_mut()
                .enumerate()
                .for_each(|(index, it)| it.sources = vec![self.argument(graph, command, index), list]);
            let draft = self.declared.command(graph, owner);
            draft.names = Vec::from_iter(words.first().filter(|_| words.len() == 1).map(|word| word.to_string()));
            draft.declared.about = graph.prose(call.arg(1));
            draft.open_flags |= graph.entry(call.arg(2), "allowUnknownOptions").is_some();
            draft.options.extend(arguments);
        }
        for (invocation, about, call) in &calls {
            let (owner, record) = (owners.get(about).copied().unwrap_or(*about), self.record(graph, *about));
            let draft = self.declared.command(graph, owner);
            match invocation.name {
                "option" => {
                    let (written, site) =
                        (call.arg(0).and_then(|it| graph.text(it)), graph.place_of(call.arg(0), call.site));
                    let mut option = written.and_then(|own| usage::flag(&own, graph.prose(call.arg(1)), site));
                    for option in option.iter_mut() {
                        let keys: Vec<String> =
                            option.spellings.iter().map(|it| it.replacen("--no-", "--", 1)).collect();
                        option.sources = fields(graph, record, &keys);
                        option.declared.default = graph.entry(call.arg(2), "default").and_then(|it| graph.text(it));
                        option.declared.global = invocation.owner == "cac.Cli" && owners.values().any(|it| it != about);
                        draft.other_flags.extend(keys.iter().flat_map(|it| {
                            [
                                it.clone(),
                                it.replacen("--", "--no-", 1),
                                format!("--{}", super::camel_case(it.trim_start_matches('-'))),
                            ]
                        }));
                    }
                    self.declared.add(graph, owner, option.map(|option| vec![option]));
                }
                "action" if owner == *about => {
                    draft.handlers.extend(call.arg(0).map(|it| graph.functions(it)).unwrap_or_default())
                }
                "alias" if owner == *about => draft.declared.aliases.extend(call.arg(0).and_then(|it| graph.text(it))),
                "alias" => draft.other_commands.extend(call.arg(0).and_then(|it| graph.text(it))),
                "example" | "usage" => draft.help.push(graph.prose(call.arg(0))),
                "allowUnknownOptions" => draft.open_flags = true,
                "version" => {
                    draft.has_version = true;
                    draft.other_flags.push("-v".to_owned());
                }
                "parse" => (draft.has_free_order, draft.parsed_at) = (true, vec![call.site]),
                _ => {}
            }
        }
    }
}
