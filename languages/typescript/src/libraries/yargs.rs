//! yargs.

use upheld_facts::Way;
use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, NodeId, ObjectId, Site};
use upheld_facts::interface::{OptionDraft, VariableDraft};

use super::flat::add_undeclared;
use super::{Models, camel_case, chain, dashed, fields, usage};

const PARSER: &str = "yargs.Parser";
/// Each of these sets the key of the same name for some flags.
const SHORTHANDS: &[&str] = &[
    "alias", "describe", "default", "choices", "boolean", "string", "number", "array", "count", "nargs", "coerce",
    "config",
];

/// What one call of `command` declares, with its arguments or from a module.
pub(super) struct Command {
    parent: ObjectId,
    object: ObjectId,
    /// `command`, `describe`, `builder`, `handler` and `aliases`.
    parts: [NodeId; 5],
}

impl Models {
    pub(super) fn yargs_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<ObjectId> {
        // The module itself is a parser too.
        let parser = invocation.receiver.unwrap_or_else(|| self.make(graph, invocation, PARSER));
        let record = self.record(graph, parser);
        let (values, argv) = (graph.holding(record), graph.define(parser, name("argv")));
        graph.add(argv, record);
        match invocation.name {
            "parse" | "parseSync" | "parseAsync" => {
                graph.add(call.result(), record);
                call.positional()
                    .last()
                    .into_iter()
                    .for_each(|done| _ = graph.invoke(done, &[(Passing::Positional, values); 2], call.site));
            }
            "middleware" | "check" => {
                let (first, listed) = (call.arg(0)?, graph.elements(call.arg(0)?, call.site));
                [first, listed]
                    .into_iter()
                    .for_each(|function| _ = graph.invoke(function, &[(Passing::Positional, values)], call.site));
                graph.add(call.result(), parser);
            }
            "command" | "commands" | "" => graph.add(call.result(), parser),
            "terminalWidth" | "getHelp" => graph.add_unknown(call.result()),
            _ => chain(graph, call, parser),
        }
        Some(parser)
    }

    /// A command's builder gets a parser of its own, and its handler gets the values.
    pub(super) fn start_yargs(&mut self, graph: &mut Graph) {
        for (invocation, parent, call) in
            self.calls_of(graph, &["yargs"]).into_iter().filter(|(it, ..)| matches!(it.name, "command" | "commands"))
        {
            let Some(first) = call.arg(0) else { continue };
            let is_module = |it: &ObjectId| matches!(graph.kind(*it), Kind::Table | Kind::Module | Kind::Instance(_));
            let modules: Vec<ObjectId> =
                graph.items(first).into_iter().flat_map(|it| graph.values(it)).copied().filter(is_module).collect();
            let sources = if call.args.len() > 1 || graph.text(first).is_some() {
                vec![None]
            } else {
                modules.into_iter().map(Some).collect()
            };
            for module in sources
                .into_iter()
                .filter(|it| self.connected.insert((invocation.call, parent, it.unwrap_or(0))))
                .collect::<Vec<_>>()
            {
                let mut parts = [0, 1, 2, 3, usize::MAX]
                    .map(|index| call.arg(index).filter(|_| module.is_none()).unwrap_or_else(|| graph.node()));
                // The builder may be a module too.
                let holder = module
                    .map(|it| graph.holding(it))
                    .or(call.arg(2).filter(|it| graph.entry(Some(*it), "handler").is_some()));
                for (index, key) in ["command", "describe", "builder", "handler", "aliases"]
                    .into_iter()
                    .enumerate()
                    .skip(if module.is_some() { 0 } else { 2 })
                {
                    parts[index] = holder.map_or(parts[index], |holder| graph.property(holder, key, call.site));
                }
                let site = module.map(|it| graph.site(it)).filter(|site| *site != Site::default()).unwrap_or(call.site);
                let (object, record) = (graph.object(Kind::Library(PARSER), site), self.record(graph, parent));
                self.records.insert(object, record);
                for (function, given) in [(parts[2], object), (parts[3], record)] {
                    let given = graph.holding(given);
                    graph.invoke(function, &[(Passing::Positional, given)], call.site);
                }
                self.yargs_commands.push(Command { parent, object, parts });
            }
        }
    }

    pub(super) fn declare_yargs(&mut self, graph: &mut Graph) {
        // A default command's flags are those of the command above it.
        let mut owners = rustc_hash::FxHashMap::default();
        for Command { parent, object, parts: [written, about, builder, handler, aliases] } in
            std::mem::take(&mut self.yargs_commands)
        {
            let (parent, usages) =
                (owners.get(&parent).copied().unwrap_or(parent), graph.strings(written).unwrap_or_default());
            let (words, arguments) = usage::command(
                usages.first().map_or("", String::as_str),
                graph.place_of(Some(written), graph.site(object)),
            );
            let is_default = |word: &str| word == "$0" || word == "*";
            let owner =
                if words.first().is_some_and(|word| is_default(word)) && usages.len() == 1 { parent } else { object };
            owners.insert(object, owner);
            self.declared.adopt(graph, parent, owner);
            let draft = self.declared.command(graph, owner);
            if owner == object {
                let further = usages.iter().cloned().chain(graph.strings(aliases).unwrap_or_default());
                let mut names: Vec<String> =
                    further.filter_map(|it| Some(it.split_whitespace().next()?.to_owned())).collect();
                draft.is_default = names.iter().any(|it| is_default(it));
                names.retain(|it| !is_default(it));
                draft.declared.aliases = names.split_off(1.min(names.len()));
                (draft.names, draft.declared.about) = (names, graph.prose(Some(about)));
                draft.declared.hidden = draft.declared.about == "false";
                draft.handlers = graph.functions(handler);
            }
            // `[options]` only stands for the flags.
            draft.options.extend(arguments.into_iter().filter(|it| !["options", "flags"].contains(&it.name())));
            draft.open_flags |= graph.is_unknown(builder);
            if graph.functions(builder).is_empty() {
                self.add_table(graph, owner, builder);
            }
        }
        let calls = self.calls_of(graph, &["yargs"]);
        for (invocation, parser, call) in &calls {
            let (owner, site) =
                (owners.get(parser).copied().unwrap_or(*parser), graph.place_of(call.arg(0), call.site));
            let draft = self.declared.command(graph, owner);
            let (first, is_table) = (
                call.arg(0),
                call.arg(0).is_some_and(|it| graph.values(it).iter().any(|it| graph.kind(*it) == Kind::Table)),
            );
            draft
                .parsed_at
                .extend((!owners.contains_key(parser) && invocation.receiver.is_none()).then_some(call.site));
            match (invocation.name, first) {
                ("option" | "options", Some(table)) if is_table => self.add_table(graph, owner, table),
                ("option" | "options" | "positional", Some(key)) => match graph.text(key) {
                    Some(key) => self.configure(graph, owner, &key, call.arg(1), site, invocation.name == "positional"),
                    None => draft.open_flags = true,
                },
                ("command" | "commands", Some(given)) => {
                    draft.open_commands |= graph.items(given).iter().any(|it| graph.is_unknown(*it))
                }
                ("parserConfiguration", _) => {
                    draft.open_flags |= ["halt-at-non-option", "unknown-options-as-args", "short-option-groups"]
                        .iter()
                        .any(|it| graph.entry(first, it).is_some());
                }
                ("commandDir", _) => draft.open_commands = true,
                ("usage" | "example" | "epilog" | "epilogue", _) => {
                    draft.help.push(graph.prose(first).replace("$0", ""))
                }
                ("completion", _) => {
                    draft.other_commands.push(first.and_then(|it| graph.text(it)).unwrap_or("completion".into()))
                }
                ("help" | "version", _) => {
                    draft.other_flags.extend(first.and_then(|it| graph.text(it)).map(|it| dashed(&it)))
                }
                ("env", _) => {
                    let prefix = first
                        .and_then(|it| graph.text(it))
                        .filter(|it| it.len() > 1 && it != "true")
                        .map_or(String::new(), |it| it.trim_end_matches('_').to_owned() + "_");
                    self.declared.variables.push(VariableDraft {
                        name: prefix + "*",
                        way: Way::Elsewhere,
                        site,
                        sources: Vec::new(),
                    });
                }
                _ => {}
            }
        }
        for (invocation, parser, call) in calls.iter().filter(|(it, ..)| SHORTHANDS.contains(&it.name)) {
            let (owner, Some(first)) = (owners.get(parser).copied().unwrap_or(*parser), call.arg(0)) else { continue };
            let tables = graph
                .values(first)
                .iter()
                .filter(|it| graph.kind(**it) == Kind::Table)
                .flat_map(|it| graph.entries(*it).0);
            let mut keys: Vec<_> = tables.map(|(key, value, site)| (key.to_string(), Some(value), site)).collect();
            keys.extend(
                graph
                    .strings(first)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|key| (key, call.arg(1), graph.place_of(Some(first), call.site))),
            );
            for (key, value, site) in keys {
                let other =
                    value.and_then(|it| graph.text(it)).filter(|_| invocation.name == "alias").unwrap_or_default();
                let draft = self.declared.command(graph, owner);
                if [&key, &other].iter().any(|it| ["help", "version"].contains(&it.as_str())) {
                    draft.other_flags.extend([dashed(&key), dashed(&other)]);
                    continue;
                }
                let known = draft.options.iter().position(|it| it.spellings.contains(&dashed(&other)));
                let option = self.entry(graph, owner, if known.is_some() { &other } else { &key }, site, false);
                option.spellings.extend((!option.spellings.contains(&dashed(&key))).then(|| dashed(&key)));
                set(graph, invocation.name, value, option);
            }
        }
        for parser in self
            .declared
            .commands
            .keys()
            .copied()
            .filter(|it| graph.kind(*it) == Kind::Library(PARSER))
            .collect::<Vec<_>>()
        {
            let record = self.record(graph, parser);
            let draft = self.declared.command(graph, parser);
            for option in &mut draft.options {
                let keys: Vec<String> =
                    option.spellings.iter().flat_map(|it| it.split('|')).map(str::to_owned).collect();
                let plain = keys.iter().map(|key| key.replacen("--no-", "--", 1));
                option.sources = fields(graph, record, &Vec::from_iter(plain.chain(keys.clone())));
                option.declared.global = !option.positional && !draft.children.is_empty();
                let long = keys
                    .iter()
                    .filter_map(|it| it.strip_prefix("--"))
                    .chain(keys.iter().filter(|_| option.positional).map(String::as_str));
                draft.other_flags.extend(long.flat_map(|it| {
                    [
                        format!("--{it}"),
                        format!("--no-{it}"),
                        format!("--{}", camel_case(it)),
                        format!("--{}", heck::ToKebabCase::to_kebab_case(it)),
                    ]
                }));
            }
            (draft.has_version, draft.has_free_order) = (true, true);
            draft.takes_arguments = graph.loaded(record).iter().any(|(key, _)| *key == "_");
            let is_strict = calls.iter().any(|(it, ..)| matches!(it.name, "strict" | "strictOptions"));
            if !is_strict {
                add_undeclared(graph, record, draft);
            }
        }
    }

    fn add_table(&mut self, graph: &Graph, owner: ObjectId, table: NodeId) {
        let (entries, is_open) = graph.entries_in(table);
        self.declared.command(graph, owner).open_flags |= is_open;
        entries
            .into_iter()
            .for_each(|(key, settings, site)| self.configure(graph, owner, &key, Some(settings), site, false));
    }

    fn entry(
        &mut self,
        graph: &Graph,
        owner: ObjectId,
        key: &str,
        site: Site,
        is_positional: bool,
    ) -> &mut OptionDraft {
        let options = &mut self.declared.command(graph, owner).options;
        let is_meant = |it: &OptionDraft| {
            it.spellings.contains(&dashed(key))
                || it.positional && it.name().split('|').any(|own| camel_case(own) == camel_case(key))
        };
        let at = options.iter().position(is_meant).unwrap_or_else(|| {
            let mut option = OptionDraft::new(vec![dashed(key)], String::new(), site);
            // Without a type, a flag takes a value if one follows.
            option.takes_value("");
            (option.declared.value_optional, option.declared.hidden) = (true, is_positional);
            options.push(option);
            options.len() - 1
        });
        &mut options[at]
    }

    fn configure(
        &mut self,
        graph: &Graph,
        owner: ObjectId,
        key: &str,
        settings: Option<NodeId>,
        site: Site,
        is_positional: bool,
    ) {
        if ["help", "version"].contains(&key) {
            let aliases = graph.entry(settings, "alias").and_then(|it| graph.strings(it)).unwrap_or_default();
            return self.declared.command(graph, owner).other_flags.extend(aliases.iter().map(|it| dashed(it)));
        }
        let option = self.entry(graph, owner, key, site, is_positional);
        let (entries, is_open) = settings.map(|settings| graph.entries_in(settings)).unwrap_or_default();
        entries.into_iter().for_each(|(own, value, _)| set(graph, &own, Some(value), option));
        if is_open {
            option.effect = Some(upheld_facts::Fate::Unknown("it may have other names".to_owned()));
        }
    }
}

fn set(graph: &Graph, key: &str, value: Option<NodeId>, option: &mut OptionDraft) {
    let (text, all) =
        (value.and_then(|value| graph.text(value)), value.and_then(|value| graph.strings(value)).unwrap_or_default());
    match if key == "type" { text.as_deref().unwrap_or_default() } else { key } {
        "alias" if !option.positional => option
            .spellings
            .extend(all.iter().map(|it| dashed(it)).filter(|it| !option.spellings.contains(it)).collect::<Vec<_>>()),
        "alias" => option.effect = Some(upheld_facts::Fate::Unknown("it has other names".to_owned())),
        "describe" | "description" | "desc" => option.help = graph.prose(value),
        "default" => option.declared.default = text,
        "choices" => option.declared.choices = all,
        "demandOption" | "demand" | "required" => option.declared.required = text.as_deref() == Some("true"),
        "hidden" => option.declared.hidden = text.as_deref() == Some("true"),
        "boolean" | "count" => (option.declared.value, option.declared.value_optional) = (None, false),
        "string" | "number" => option.declared.value_optional = false,
        "array" | "nargs" => (option.extra_values, option.declared.repeatable) = (usize::MAX, true),
        "coerce" => option.is_checked = true,
        "config" => option.acts("yargs reads the file that it names"),
        _ => {}
    }
}
