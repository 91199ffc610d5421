//! kingpin.

use upheld_facts::graph::{Call, Graph, Invocation, ObjectId};
use upheld_facts::interface::{OptionDraft, VariableDraft};
use upheld_facts::{Fate, Way};

use super::{About, Models, fill_through};

const MODIFIERS: &[&str] = &[
    "Default",
    "Envar",
    "OverrideDefaultFromEnvar",
    "NoEnvar",
    "Short",
    "Required",
    "Hidden",
    "PlaceHolder",
    "Action",
    "PreAction",
    "HintOptions",
    "HintAction",
    "IsSetByUser",
    "Help",
    "Alias",
    "Version",
    "Author",
    "UsageTemplate",
    "UsageWriter",
    "Validate",
    "DefaultEnvars",
    "Interspersed",
    "Terminate",
    "ErrorWriter",
];

impl Models<'_> {
    pub(super) fn kingpin_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        let receiver = invocation.receiver.unwrap_or_else(|| graph.foreign("kingpin.CommandLine"));
        let invocation = Invocation { receiver: Some(receiver), ..invocation };
        match invocation.name {
            "New" => return Some(Some(self.make(graph, invocation, "kingpin.Application"))),
            "Command" => _ = self.make(graph, invocation, "kingpin.CmdClause"),
            "Flag" | "Arg" => _ = self.make(graph, invocation, "kingpin.FlagClause"),
            name if MODIFIERS.contains(&name) => {
                call.positional().for_each(|arg| graph.call_anytime(arg));
                graph.add(call.result(), receiver);
            }
            "SetValue" => call.positional().for_each(|arg| graph.give(arg, call.site)),
            name if name == "Parse" || invocation.owner == "kingpin.FlagClause" => graph.add_unknown(call.result()),
            _ => return None,
        }
        Some(Some(receiver))
    }

    pub(super) fn declare_kingpin(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["kingpin"]);
        let on = |object: ObjectId| calls.iter().filter(move |(_, about, _)| *about == Some(object));
        for (invocation, receiver, call) in calls.iter().filter(|(it, ..)| it.owner != "kingpin.FlagClause") {
            let Some(receiver) = *receiver else { continue };
            let (made, first) =
                (self.made.get(&(invocation.call, Some(receiver))).copied(), call.arg(0).and_then(|it| graph.text(it)));
            if let (Some(clause), "Flag" | "Arg") = (made, invocation.name) {
                let spelling = first.map(|name| if invocation.name == "Flag" { format!("--{name}") } else { name });
                let site = graph.place_of(call.arg(0), call.site);
                let mut option =
                    spelling.map(|spelling| OptionDraft::new(vec![spelling], graph.prose(call.arg(1)), site));
                for option in option.iter_mut() {
                    on(clause).for_each(|(step, _, call)| apply(graph, step.name, call, option));
                    option.declared.global = !option.positional && on(receiver).any(|(it, ..)| it.name == "Command");
                    option.declared.default.take_if(|_| option.is_list);
                }
                let negated = option
                    .iter()
                    .filter(|it| it.declared.value.is_none())
                    .map(|it| it.name().replacen("--", "--no-", 1));
                if graph.is_any_of_type(receiver) {
                    self.declared.unplaced.extend(option);
                    continue;
                }
                self.declared.command(graph, receiver).other_flags.extend(negated);
                self.declared.add(graph, receiver, option.map(|option| vec![option]));
            } else if let (Some(child), "Command") = (made, invocation.name) {
                let draft = self.declared.command(graph, child);
                (draft.names, draft.declared.about) = (Vec::from_iter(first), graph.prose(call.arg(1)));
                if !graph.is_any_of_type(receiver) {
                    self.declared.adopt(graph, receiver, child);
                }
            } else if !graph.is_any_of_type(receiver) {
                let draft = self.declared.command(graph, receiver);
                draft.site = if draft.site == Default::default() { call.site } else { draft.site };
                draft.other_flags.extend(
                    ["--help-long", "--help-man", "--completion-script-bash", "--completion-script-zsh"]
                        .map(String::from),
                );
                match invocation.name {
                    "New" => draft.declared.about = graph.prose(call.arg(1)),
                    "Parse" => draft.parsed_at.push(call.site),
                    "Version" => draft.has_version = true,
                    "Hidden" => draft.declared.hidden = true,
                    "Default" => draft.is_default = true,
                    "Alias" => draft.declared.aliases.extend(first),
                    "DefaultEnvars" => self.declared.variables.push(VariableDraft {
                        name: "*".into(),
                        way: Way::Read,
                        site: call.site,
                        sources: Vec::new(),
                    }),
                    _ => {}
                }
            }
        }
    }
}

/// One call in the chain that declares a flag.
fn apply(graph: &mut Graph, step: &str, call: &Call, option: &mut OptionDraft) {
    let first = call.arg(0).and_then(|arg| graph.text(arg));
    match step {
        "Default" => option.declared.default = first,
        "Envar" | "OverrideDefaultFromEnvar" => option.declared.env = first,
        "Short" => option.spellings.extend(first.map(|letter| format!("-{letter}"))),
        "Required" => option.declared.required = true,
        "Hidden" => option.declared.hidden = true,
        "Action" | "PreAction" | "IsSetByUser" => option.acts("the library calls the program when it is given"),
        _ if MODIFIERS.contains(&step) => {}
        _ => {
            let kind = step.trim_end_matches("Var");
            match call.arg(0).filter(|_| kind != step) {
                _ if step == "SetValue" => {
                    option.effect = Some(Fate::Unknown("a `Set` method gets its value".to_owned()))
                }
                Some(pointer) => fill_through(graph, pointer, option),
                None => option.sources.push(call.result()),
            }
            if !option.positional && !matches!(kind, "Bool" | "Counter") {
                option.takes_value("");
            }
            option.is_list = kind.ends_with('s') && kind != "Bytes" || kind.ends_with("List");
            option.declared.repeatable = option.is_list || matches!(kind, "Counter" | "StringMap");
            let choices = call.positional().skip(usize::from(kind != step)).filter(|_| kind.starts_with("Enum"));
            option.declared.choices =
                choices.map(|it| graph.strings(it)).collect::<Option<Vec<_>>>().unwrap_or_default().concat();
        }
    }
}
