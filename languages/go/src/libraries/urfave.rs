//! urfave/cli, versions 1 to 3.

use rustc_hash::FxHashMap;
use upheld_facts::graph::{Call, Graph, Invocation, Kind, NodeId, ObjectId};
use upheld_facts::interface::{OptionDraft, VariableDraft};
use upheld_facts::{Fate, Way};

use super::{About, Models, dashed, fill_through};

pub(super) const HANDLERS: &[&str] = &["Action", "Before", "After"];

pub(super) fn is_getter(name: &str) -> bool {
    let kinds = [
        "String",
        "Bool",
        "Int",
        "Uint",
        "Float",
        "Duration",
        "Path",
        "Timestamp",
        "Generic",
        "Value",
        "Count",
        "IsSet",
    ];
    kinds.iter().any(|kind| name.trim_start_matches("Global").starts_with(kind))
}

impl Models<'_> {
    pub(super) fn urfave_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        match (invocation.name, invocation.receiver) {
            ("NewApp", None) => _ = self.make(graph, invocation, "cli.App"),
            ("EnvVars", None) => call.positional().for_each(|name| graph.copy(name, call.result())),
            ("Run" | "RunContext" | "RunAndExitOnError", Some(_)) => graph.add_unknown(call.result()),
            ("Root" | "Parent" | "Lineage", Some(receiver)) => graph.add(call.result(), receiver),
            (name, Some(_)) if is_getter(name) && call.args.len() == 1 => graph.add_unknown(call.result()),
            (name, None) if name.starts_with("Show") => graph.answer(invocation.call, None),
            _ => return None,
        }
        Some(invocation.receiver)
    }

    pub(super) fn declare_urfave(&mut self, graph: &mut Graph) {
        let mut flags: FxHashMap<ObjectId, Option<OptionDraft>> = FxHashMap::default();
        let made = |graph: &Graph, node: Option<NodeId>| -> Vec<ObjectId> {
            node.into_iter()
                .flat_map(|node| graph.of_type(node, |_| true))
                .filter(|it| !graph.is_any_of_type(*it))
                .collect()
        };
        for flag in graph
            .objects_of(|kind| matches!(kind, Kind::Library(own) if own.starts_with("cli.") && own.ends_with("Flag")))
        {
            if !graph.is_any_of_type(flag) {
                flags.insert(flag, self.urfave_flag(graph, flag));
            }
        }
        let mut unplaced = flags.clone();
        let commands = graph.objects_of(|kind| matches!(kind, Kind::Library("cli.App" | "cli.Command")));
        let has_app = commands.iter().any(|command| graph.kind(*command) == Kind::Library("cli.App"));
        for command in commands.into_iter().filter(|command| !graph.is_any_of_type(*command)) {
            let field = |name: &str| graph.stored(command, name);
            for flag in made(graph, field("Flags")) {
                unplaced.remove(&flag);
                let mut option = flags.get(&flag).cloned().flatten();
                // Version 3, which has no `App`, passes flags down.
                let is_passed_down =
                    !has_app && field("Commands").is_some() && !graph.truth(graph.stored(flag, "Local"));
                option.iter_mut().for_each(|option| option.declared.global = is_passed_down);
                self.declared.add(graph, command, option.map(|option| vec![option]));
            }
            let children = [field("Commands"), field("Subcommands")];
            children
                .iter()
                .flat_map(|it| made(graph, *it))
                .for_each(|child| self.declared.adopt(graph, command, child));
            let draft = self.declared.command(graph, command);
            draft.open_flags |= field("Flags").is_some_and(|it| graph.is_unknown(it))
                || field("SkipFlagParsing").or(field("MutuallyExclusiveFlags")).is_some();
            draft.open_commands =
                children.into_iter().flatten().any(|it| graph.is_unknown(it)) || field("CommandNotFound").is_some();
            draft.names = field("Name").and_then(|it| graph.strings(it)).unwrap_or_default();
            draft.declared.about = graph.prose(field("Usage"));
            draft.declared.aliases =
                ["Aliases", "ShortName"].iter().filter_map(|it| graph.strings(field(it)?)).flatten().collect();
            draft.declared.hidden = graph.truth(field("Hidden"));
            draft.help = ["Description", "UsageText"].map(|name| graph.prose(field(name))).into();
            draft.declared.long_about.clone_from(&draft.help[0]);
            draft.handlers =
                HANDLERS.iter().filter_map(|name| field(name)).flat_map(|node| graph.functions(node)).collect();
            draft.takes_arguments = field("Action").is_some();
            draft.has_version = field("Version").is_some();
            draft.has_single_dashes = field("UseShortOptionHandling").is_none();
            draft.other_flags = vec!["-v".to_owned(), "--generate-bash-completion".to_owned()];
            draft.other_commands = vec!["h".to_owned(), "completion".to_owned()];
        }
        // `cli.VersionFlag = …` hands a flag to the library.
        let flow = upheld_facts::graph::Flow::new(graph, &[]);
        for (flag, mut option) in unplaced.into_iter().filter_map(|(flag, option)| Some((flag, option?))) {
            match flow.given_at(flag) {
                Some(_) => {
                    self.declared.commands.values_mut().for_each(|it| it.other_flags.extend(option.spellings.clone()))
                }
                None => {
                    option.effect.get_or_insert(Fate::Unknown("no command is seen to have it".to_owned()));
                    self.declared.unplaced.push(option);
                }
            }
        }
        for (_, command, call) in
            self.calls_of(graph, &["cli"]).into_iter().filter(|(it, ..)| it.name.starts_with("Run"))
        {
            command
                .filter(|it| !graph.is_any_of_type(*it))
                .into_iter()
                .for_each(|it| self.declared.command(graph, it).parsed_at.push(call.site));
        }
    }

    fn urfave_flag(&mut self, graph: &mut Graph, flag: ObjectId) -> Option<OptionDraft> {
        let [name, aliases, usage, value, destination, action] =
            ["Name", "Aliases", "Usage", "Value", "Destination", "Action"].map(|it| graph.stored(flag, it));
        let kind = graph.library_type(flag)?.trim_start_matches("cli.").trim_end_matches("Flag");
        let mut names: Vec<String> = graph.text(name?)?.split(',').map(|name| name.trim().to_owned()).collect();
        names.extend(aliases.map_or(Some(Vec::new()), |aliases| graph.strings(aliases))?);
        let written = graph.entries(flag).0.into_iter().find(|(own, ..)| *own == "Name").map(|(.., site)| site);
        let site = graph.place_of(name, graph.site(flag));
        let site = if site == graph.site(flag) { written.unwrap_or(site) } else { site };
        let mut option = OptionDraft::new(names.iter().map(|name| dashed(name)).collect(), graph.prose(usage), site);
        if !kind.starts_with("Bool") {
            option.takes_value("value");
        }
        if kind == "BoolWithInverse" {
            option.spellings.push(format!("--no-{}", names[0]));
        }
        option.is_list = kind.ends_with("Slice");
        option.declared.repeatable = option.is_list;
        option.declared.default = value.filter(|_| !option.is_list).and_then(|value| graph.text(value));
        option.declared.required = graph.truth(graph.stored(flag, "Required"));
        option.declared.hidden = graph.truth(graph.stored(flag, "Hidden"));
        destination.into_iter().for_each(|pointer| fill_through(graph, pointer, &mut option));
        if action.is_some()
            || kind == "Generic"
            || option.is_list && value.is_some_and(|it| !super::places(graph, it).is_empty())
        {
            option.acts("the library gives its value to the program's code");
        }
        names.iter().for_each(|name| self.list_by_name(graph, name, &mut option, destination.is_some()));
        let sources = ["EnvVars", "EnvVar", "Sources"].into_iter().filter_map(|field| graph.stored(flag, field));
        let texts: Vec<_> = sources.flat_map(|node| graph.texts(node)).collect();
        let mut variables = texts
            .iter()
            .flat_map(|text| text.value.split(','))
            .map(|name| name.trim().replace(upheld_facts::HOLE, "*"));
        option.declared.env = variables.clone().next().filter(|name| !name.contains('*') && !name.is_empty());
        let further = variables.by_ref().skip(usize::from(option.declared.env.is_some()));
        self.declared.variables.extend(further.map(|name| VariableDraft {
            name,
            way: Way::Flag,
            site,
            sources: option.sources.clone(),
        }));
        Some(option)
    }
}
