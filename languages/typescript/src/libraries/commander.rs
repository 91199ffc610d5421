//! commander.

use upheld_facts::Fate;
use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, NodeId, ObjectId};
use upheld_facts::interface::OptionDraft;

use super::{Models, camel_case, chain, usage};

const COMMAND: &str = "commander.Command";
type Calls = [(Invocation, ObjectId, Call)];

impl Models {
    pub(super) fn commander_call(
        &mut self,
        graph: &mut Graph,
        invocation: Invocation,
        call: &Call,
    ) -> Option<ObjectId> {
        // The module itself once was the program.
        let receiver = invocation.receiver.unwrap_or_else(|| graph.foreign("commander.program"));
        match (invocation.owner, invocation.name) {
            (_, "Command" | "createCommand") => return Some(self.new_command(graph, invocation)),
            (_, "Option" | "createOption") => return Some(self.make(graph, invocation, "commander.Option")),
            (_, "Argument" | "createArgument") => return Some(self.make(graph, invocation, "commander.Argument")),
            ("commander", own) if own.starts_with(char::is_uppercase) => return None,
            ("commander" | COMMAND, "command")
                if call.arg(1).is_none_or(|second| !graph.entries_in(second).0.is_empty()) =>
            {
                let child = self.new_command(graph, Invocation { receiver: Some(receiver), ..invocation });
                let parent = graph.field(child, name("parent"));
                graph.add(parent, receiver);
            }
            ("commander" | COMMAND, "opts") => {
                let record = self.record(graph, receiver);
                graph.add(call.result(), record);
            }
            ("commander" | COMMAND, "getOptionValue" | "getOptionValueSource") => {
                let record = self.record(graph, receiver);
                let values = graph.holding(record);
                graph.load_key(values, call.arg(0), call.result(), call.site);
            }
            ("commander" | COMMAND, "optsWithGlobals") => {}
            ("commander" | COMMAND, "addCommand") => {
                let parent = graph.holding(receiver);
                let key = graph.constant("parent");
                graph.store_key(call.arg(0)?, Some(key), parent, call.site);
                graph.add(call.result(), receiver);
            }
            (_, "action" | "hook" | "addOption" | "addArgument" | "parse" | "parseAsync" | "new") => {
                graph.add(call.result(), receiver)
            }
            (_, "name" | "description" | "version" | "alias" | "usage" | "helpInformation") if call.args.is_empty() => {
                graph.add_unknown(call.result())
            }
            _ => chain(graph, call, receiver),
        }
        Some(receiver)
    }

    fn new_command(&mut self, graph: &mut Graph, invocation: Invocation) -> ObjectId {
        let command = self.make(graph, invocation, COMMAND);
        graph.define(command, name("parent"));
        command
    }

    /// `command` and those above it.
    fn lineage(&self, graph: &mut Graph, command: ObjectId) -> Vec<ObjectId> {
        let (mut all, mut next) = (vec![command], 0);
        while let Some(&own) = all.get(next) {
            let parent = graph.field(own, name("parent"));
            all.extend(
                graph
                    .of_type(parent, |it| it == COMMAND)
                    .into_iter()
                    .filter(|it| !all.contains(it))
                    .collect::<Vec<_>>(),
            );
            next += 1;
        }
        all
    }

    /// An action gets the arguments, then the values of the flags, then the command.
    pub(super) fn start_commander(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["commander"]);
        let commands: Vec<ObjectId> =
            calls.iter().map(|(_, about, _)| *about).filter(|it| graph.library_type(*it) == Some(COMMAND)).collect();
        for (invocation, command, call) in &calls {
            if matches!(invocation.name, "option" | "requiredOption" | "addOption") && self.is_old_commander
                || invocation.name == "storeOptionsAsProperties"
            {
                let record = self.record(graph, *command);
                graph.spread(*command, record);
            }
            if invocation.name == "optsWithGlobals" {
                for above in self
                    .lineage(graph, *command)
                    .into_iter()
                    .filter(|it| self.connected.insert((invocation.call, *command, *it)))
                    .collect::<Vec<_>>()
                {
                    let record = self.record(graph, above);
                    graph.add(call.result(), record);
                }
            }
            if invocation.name == "hook" {
                for own in commands
                    .iter()
                    .filter(|it| self.connected.insert((invocation.call, *command, **it)))
                    .collect::<Vec<_>>()
                {
                    let args = [*command, *own].map(|it| (Passing::Positional, graph.holding(it)));
                    call.arg(1).into_iter().for_each(|hook| _ = graph.invoke(hook, &args, call.site));
                }
            }
            let Some(action) = call
                .arg(0)
                .filter(|_| invocation.name == "action" && self.connected.insert((invocation.call, *command, 0)))
            else {
                continue;
            };
            let (record, declared) = (self.record(graph, *command), self.positionals(graph, &calls, *command));
            let mut args: Vec<NodeId> =
                (0..declared.as_ref().map_or(0, Vec::len)).map(|index| self.argument(graph, *command, index)).collect();
            args.extend([if self.is_old_commander { *command } else { record }, *command].map(|it| graph.holding(it)));
            let mut args: Vec<(Passing, NodeId)> = args.into_iter().map(|node| (Passing::Positional, node)).collect();
            if declared.is_none() {
                // Any parameter may be the one for the flags.
                let list = graph.object(Kind::List, call.site);
                let any = graph.any(list);
                args.iter().for_each(|(_, node)| graph.copy(*node, any));
                graph.add_unknown(any);
                args = vec![(Passing::Rest, graph.holding(list))];
            }
            graph.invoke_on(Some(*command), action, &args, call.site);
        }
    }

    /// The positional arguments of a command, if all are known.
    fn positionals(&self, graph: &Graph, calls: &Calls, command: ObjectId) -> Option<Vec<OptionDraft>> {
        let mut all = Vec::new();
        for (invocation, about, call) in calls {
            let site = || graph.place_of(call.arg(0), call.site);
            let makes_it =
                invocation.name == "command" && self.made.get(&(invocation.call, Some(*about))) == Some(&command);
            match invocation.name {
                _ if !makes_it && (*about != command || invocation.name == "command") => {}
                "command" | "arguments" => {
                    let usages = graph.strings(call.arg(0)?)?;
                    let mut each = usages.iter().map(|own| usage::command(own, site()).1);
                    let first = each.next()?;
                    each.all(|other| other.len() == first.len()).then(|| all.extend(first))?;
                }
                "argument" => {
                    let mut option = usage::argument(&graph.text(call.arg(0)?)?, graph.prose(call.arg(1)), site());
                    option.declared.default = call.positional().skip(2).last().and_then(|default| graph.text(default));
                    all.push(option);
                }
                "addArgument" => {
                    let made = graph.of_type(call.arg(0)?, |_| true);
                    let (.., origin) =
                        calls.iter().find(|(it, about, _)| it.name.ends_with("Argument") && made.contains(about))?;
                    all.push(usage::argument(
                        &graph.text(origin.arg(0)?)?,
                        graph.prose(origin.arg(1)),
                        graph.place_of(origin.arg(0), origin.site),
                    ));
                }
                _ => {}
            }
        }
        Some(all)
    }

    pub(super) fn declare_commander(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["commander"]);
        for (invocation, command, call) in
            calls.iter().filter(|(_, about, _)| graph.library_type(*about) == Some(COMMAND)).collect::<Vec<_>>()
        {
            let draft = self.declared.command(graph, *command);
            draft.site = if draft.site == Default::default() { call.site } else { draft.site };
            let first = call.arg(0).and_then(|first| graph.text(first));
            match invocation.name {
                "Command" | "createCommand" | "name" | "new" if call.arg(0).is_some() => {
                    draft.names = Vec::from_iter(first)
                }
                "description" | "summary" if draft.declared.about.is_empty() || invocation.name == "summary" => {
                    draft.declared.about = graph.prose(call.arg(0))
                }
                "addHelpText" | "usage" => draft.help.push(graph.prose(call.positional().last())),
                "alias" | "aliases" => {
                    draft.declared.aliases.extend(call.arg(0).and_then(|it| graph.strings(it)).unwrap_or_default())
                }
                "action" => {
                    draft.handlers.extend(call.arg(0).map(|action| graph.functions(action)).unwrap_or_default())
                }
                "parse" | "parseAsync" | "parseOptions" => draft.parsed_at.push(call.site),
                "allowUnknownOption" | "passThroughOptions" => draft.open_flags |= first.as_deref() != Some("false"),
                "version" | "helpOption" if !call.args.is_empty() => {
                    draft.has_version |= invocation.name == "version";
                    let own = call
                        .arg(usize::from(invocation.name == "version"))
                        .and_then(|it| usage::flag(&graph.text(it)?, String::new(), call.site));
                    draft.other_flags.extend(own.into_iter().flat_map(|it| it.spellings));
                }
                "on" => {
                    draft.open_commands |=
                        first.is_some_and(|event| event.starts_with("command:") && event != "command:*")
                }
                "command" | "addCommand" => self.add_subcommand(graph, *invocation, *command, call),
                "option" | "requiredOption" | "addOption" => {
                    let options = self.commander_options(graph, &calls, *invocation, *command, call);
                    self.declared.add(graph, *command, options);
                }
                _ => {}
            }
        }
        for command in self
            .declared
            .commands
            .keys()
            .copied()
            .filter(|it| graph.library_type(*it) == Some(COMMAND))
            .collect::<Vec<_>>()
        {
            let is_strict =
                calls.iter().any(|(it, about, _)| it.name == "enablePositionalOptions" && *about == command);
            let mut positionals = self.positionals(graph, &calls, command).unwrap_or_default();
            let holders = [command, graph.foreign("commander")];
            let lists: Vec<NodeId> = holders
                .iter()
                .flat_map(|it| ["args", "processedArgs"].map(|own| graph.field(*it, name(own))))
                .collect();
            for (index, option) in positionals.iter_mut().enumerate() {
                option.sources =
                    [self.argument(graph, command, index)].into_iter().chain(lists.iter().copied()).collect();
            }
            let draft = self.declared.command(graph, command);
            let is_global = !draft.children.is_empty() && !is_strict;
            draft.options.iter_mut().for_each(|option| option.declared.global = is_global);
            draft.options.extend(positionals);
            draft.takes_arguments =
                !draft.handlers.is_empty() || lists.iter().any(|list| graph.is_used_or_copied(*list));
        }
    }

    fn add_subcommand(&mut self, graph: &mut Graph, invocation: Invocation, parent: ObjectId, call: &Call) {
        let settings = call.positional().skip(1).last();
        let made = self.made.get(&(invocation.call, Some(parent))).copied();
        let children = match (invocation.name, made) {
            ("addCommand", _) => call.arg(0).map(|it| graph.of_type(it, |own| own == COMMAND)).unwrap_or_default(),
            (_, Some(child)) => vec![child],
            // With a description, it is another executable.
            _ => vec![graph.object(Kind::Library(COMMAND), call.site)],
        };
        self.declared.command(graph, parent).open_commands |= children.is_empty()
            || invocation.name == "addCommand" && call.arg(0).is_some_and(|it| graph.is_unknown(it));
        for child in children {
            self.declared.adopt(graph, parent, child);
            let draft = self.declared.command(graph, child);
            draft.is_default = graph.truth(graph.entry(settings, "isDefault"));
            draft.declared.hidden = ["hidden", "noHelp"].iter().any(|own| graph.truth(graph.entry(settings, own)));
            if invocation.name == "command" {
                let usages = call.arg(0).and_then(|usage| graph.strings(usage)).unwrap_or_default();
                draft.names = usages
                    .iter()
                    .filter_map(|own| own.split_whitespace().next())
                    .filter(|own| *own != "*")
                    .map(str::to_owned)
                    .collect();
                (draft.open_flags, draft.open_commands) = (made.is_none(), made.is_none());
                draft.declared.about = graph.prose(call.arg(1));
            }
        }
    }

    fn commander_options(
        &mut self,
        graph: &mut Graph,
        calls: &Calls,
        invocation: Invocation,
        command: ObjectId,
        call: &Call,
    ) -> Option<Vec<OptionDraft>> {
        let of_call = |graph: &Graph, call: &Call| -> Option<Vec<OptionDraft>> {
            let usages = graph.strings(call.arg(0)?).filter(|usages| !usages.is_empty())?;
            let help = if usages.len() == 1 { graph.prose(call.arg(1)) } else { String::new() };
            usages.iter().map(|own| usage::flag(own, help.clone(), graph.place_of(call.arg(0), call.site))).collect()
        };
        let mut options = Vec::new();
        if invocation.name == "addOption" {
            for own in Some(graph.of_type(call.arg(0)?, |_| true)).filter(|all| !all.is_empty())? {
                let mut steps = calls.iter().filter(|(_, about, _)| *about == own);
                let mut made = of_call(graph, &steps.next()?.2)?;
                steps.for_each(|(step, _, call)| {
                    made.iter_mut().for_each(|option| modify(graph, step.name, call, option))
                });
                options.extend(made);
            }
        } else {
            options = of_call(graph, call)?;
            let (is_alone, converts) =
                (options.len() == 1, call.arg(2).is_some_and(|third| !graph.functions(third).is_empty()));
            for option in &mut options {
                option.declared.default =
                    call.positional().skip(2).last().and_then(|default| graph.text(default)).filter(|_| is_alone);
                (option.declared.required, option.is_checked) = (invocation.name == "requiredOption", converts);
            }
        }
        let holders = [self.record(graph, command), graph.foreign("commander")];
        for option in &mut options {
            let long = option
                .spellings
                .iter()
                .rfind(|it| it.starts_with("--"))
                .unwrap_or(&option.spellings[0])
                .trim_start_matches('-');
            option.identifier = camel_case(long.strip_prefix("no-").unwrap_or(long));
            // Before version 7, `-d` alone was stored as `D`.
            let keys = [option.identifier.clone()].into_iter().chain((long.len() == 1).then(|| long.to_uppercase()));
            option.sources = keys.flat_map(|key| holders.map(|holder| graph.field(holder, name(&key)))).collect();
            let events =
                calls.iter().filter(|(it, ..)| it.name == "on").filter_map(|(.., call)| graph.text(call.arg(0)?));
            if events.into_iter().any(|event| event.trim_start_matches("option:").trim_start_matches('-') == long)
                || matches!(long, "help")
            {
                option.acts("a listener or commander acts on it");
            }
        }
        Some(options)
    }
}

fn modify(graph: &Graph, step: &str, call: &Call, option: &mut OptionDraft) {
    let first = call.arg(0).and_then(|first| graph.text(first));
    match step {
        "default" => option.declared.default = first.filter(|_| call.args.len() == 1),
        "env" => option.declared.env = first,
        "choices" => option.declared.choices = call.arg(0).and_then(|it| graph.strings(it)).unwrap_or_default(),
        "hideHelp" => option.declared.hidden = first.as_deref() != Some("false"),
        "makeOptionMandatory" => option.declared.required = first.as_deref() != Some("false"),
        "conflicts" => {
            let names = call.arg(0).and_then(|it| graph.strings(it)).or(first.map(|name| vec![name]));
            // It names options as the parsed object does, in camel case.
            let spelt = |it: char| if it.is_uppercase() { format!("-{}", it.to_lowercase()) } else { it.to_string() };
            option.declared.excludes.extend(names.iter().flatten().map(|name| name.chars().map(spelt).collect()));
        }
        "argParser" => option.is_checked = true,
        "implies" => option.effect = Some(Fate::Used("it sets other flags".to_owned())),
        _ => {}
    }
}
