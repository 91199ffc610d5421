//! cobra.

use upheld_facts::graph::{Call, Graph, Invocation, Kind, ObjectId};

use super::{About, Models};

pub(super) const HANDLERS: &[&str] = &[
    "Run",
    "RunE",
    "PreRun",
    "PreRunE",
    "PostRun",
    "PostRunE",
    "PersistentPreRun",
    "PersistentPreRunE",
    "PersistentPostRun",
    "PersistentPostRunE",
];

impl Models<'_> {
    pub(super) fn cobra_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        match (invocation.name, invocation.receiver) {
            (
                "Flags" | "LocalFlags" | "PersistentFlags" | "InheritedFlags" | "LocalNonPersistentFlags",
                Some(command),
            ) => {
                let key = (command, invocation.name == "PersistentFlags");
                let set = match graph.is_any_of_type(command) {
                    true => graph.any_of_type("pflag.FlagSet"),
                    false => {
                        *self.sets.entry(key).or_insert_with(|| graph.object(Kind::Library("pflag.FlagSet"), call.site))
                    }
                };
                graph.add(call.result(), set);
            }
            ("Root" | "Parent" | "Commands" | "Find", Some(_)) => {
                let any = graph.any_of_type("cobra.Command");
                graph.add(call.result(), any);
            }
            (handler, Some(command)) if HANDLERS.contains(&handler) => {
                let functions = graph.field(command, upheld_facts::code::name(handler));
                graph.invoke(functions, &call.args, call.site);
                graph.add_unknown(call.result());
            }
            ("Flag", Some(_)) => return Some(Some(self.make(graph, invocation, "pflag.Flag"))),
            ("AddCommand" | "MarkFlagRequired" | "MarkPersistentFlagRequired" | "MarkFlagsMutuallyExclusive", _) => {
                graph.add_unknown(call.result())
            }
            (name, _)
                if name.starts_with("Execute")
                    || invocation.receiver.is_none()
                    || name == "SetGlobalNormalizationFunc" =>
            {
                graph.answer(invocation.call, None);
                call.positional().for_each(|arg| graph.call_anytime(arg));
            }
            _ => return None,
        }
        Some(invocation.receiver)
    }

    pub(super) fn declare_cobra(&mut self, graph: &mut Graph) {
        let is_made = |graph: &Graph, command: &ObjectId| !graph.is_any_of_type(*command);
        for command in
            graph.objects_of(|kind| kind == Kind::Library("cobra.Command")).iter().filter(|it| is_made(graph, it))
        {
            self.describe_command(graph, *command);
        }
        for (invocation, receiver, call) in self.calls_of(graph, &["cobra"]) {
            let given = |node: u32| {
                graph.of_type(node, |own| own == "cobra.Command").into_iter().filter(|it| is_made(graph, it))
            };
            match (invocation.name, receiver.filter(|it| is_made(graph, it))) {
                ("AddCommand", Some(parent)) => {
                    for arg in call.positional() {
                        self.declared.command(graph, parent).open_commands |= given(arg).next().is_none();
                        given(arg).for_each(|child| self.declared.adopt(graph, parent, child));
                    }
                }
                ("MarkFlagRequired" | "MarkPersistentFlagRequired", Some(command)) => {
                    call.arg(0)
                        .into_iter()
                        .for_each(|name| self.mark(graph, command, name, |it| it.declared.required = true));
                }
                ("MarkFlagsMutuallyExclusive", Some(command)) => {
                    let names: Vec<String> = call.positional().filter_map(|name| graph.text(name)).collect();
                    for name in call.positional() {
                        self.mark(graph, command, name, |it| it.declared.excludes.extend(names.clone()));
                    }
                }
                ("SetGlobalNormalizationFunc", Some(command)) => self.add_other_spellings(graph, command, &call),
                (name, command) if name.starts_with("Execute") => {
                    for command in command.into_iter().chain(call.positional().flat_map(given)) {
                        let draft = self.declared.command(graph, command);
                        draft.parsed_at.push(call.site);
                        draft.other_commands = vec!["completion".to_owned(), "man".to_owned()];
                        draft.other_commands.truncate(1 + usize::from(receiver.is_none()));
                    }
                }
                _ => {}
            }
        }
        // cobra gives its top level the flags of pflag's own set.
        let global = graph.foreign("pflag.CommandLine");
        let is_cobra = |object: &ObjectId| graph.kind(*object) == Kind::Library("cobra.Command");
        let tops: Vec<ObjectId> = self
            .declared
            .commands
            .iter()
            .filter(|(it, draft)| is_cobra(it) && !draft.parsed_at.is_empty())
            .map(|it| *it.0)
            .collect();
        if let Some(draft) =
            self.declared.commands.get_mut(&global).filter(|draft| !tops.is_empty() && draft.parsed_at.is_empty())
        {
            draft.options.iter_mut().for_each(|option| option.declared.global = true);
            tops.into_iter().for_each(|top| self.declared.command(graph, top).includes.push(global));
        }
        // The flags of a set that a library gets are those of its command.
        for (&(command, _), &set) in &self.sets {
            self.declared.command(graph, set).is_part = true;
            self.declared.command(graph, command).includes.push(set);
        }
    }

    fn describe_command(&mut self, graph: &Graph, command: ObjectId) {
        let field = |name: &str| graph.stored(command, name);
        let draft = self.declared.command(graph, command);
        let uses = field("Use").map(|it| graph.texts(it)).unwrap_or_default();
        let words = uses.iter().map(|text| text.value.split_whitespace().next().unwrap_or_default().to_owned());
        draft.names = words.collect();
        draft.names.dedup();
        if draft.names.iter().any(|name| name.contains(upheld_facts::HOLE)) {
            draft.names.clear();
        }
        draft.declared.about = graph.prose(field("Short"));
        draft.declared.aliases = field("Aliases").and_then(|it| graph.strings(it)).unwrap_or_default();
        draft.declared.hidden = graph.truth(field("Hidden")) || field("Deprecated").is_some();
        draft.help = ["Long", "Example"].map(|name| graph.prose(field(name))).into();
        (draft.declared.long_about, draft.declared.examples) =
            (draft.help[0].clone(), upheld_registry::dedented(&draft.help[1]));
        draft.handlers =
            HANDLERS.iter().filter_map(|name| field(name)).flat_map(|node| graph.functions(node)).collect();
        draft.takes_arguments = field("Run").or(field("RunE")).is_some();
        draft.open_flags |= field("DisableFlagParsing").or(field("FParseErrWhitelist")).is_some();
        for option in draft.options.iter_mut().filter(|_| field("DisableFlagParsing").is_some()) {
            option.effect = Some(upheld_facts::Fate::Unknown("its command parses its flags itself".to_owned()));
        }
        draft.has_version = field("Version").is_some();
        draft.other_flags.extend(draft.has_version.then(|| "-v".to_owned()));
        draft.has_free_order = true;
    }
}
