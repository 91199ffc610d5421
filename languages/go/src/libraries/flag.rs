//! The standard `flag` package, and pflag.

use rustc_hash::FxHashSet;
use upheld_facts::Fate;
use upheld_facts::code::{Op, Passing};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, ObjectId};
use upheld_facts::interface::OptionDraft;

use super::{About, Models, fill_through};

/// A call with more names is in a library of the project's own, which has them for all commands.
const MOST_NAMES: usize = 12;
const TYPES: &[&str] = &["String", "Bool", "Int", "Uint", "Float", "Duration", "Count", "IP", "Bytes", "Text", "Time"];

/// What the name of a function says of the flag that it declares, as `StringSliceVarP` does.
struct Form<'n> {
    kind: &'n str,
    has_pointer: bool,
    has_short: bool,
}

fn form(name: &str) -> Option<Form<'_>> {
    let plain = name.strip_suffix("PF").or(name.strip_suffix('P').filter(|it| !it.ends_with('I')));
    let typed = plain.unwrap_or(name).strip_suffix("Var");
    let kind = typed.or(plain).unwrap_or(name);
    let is_known = matches!(kind, "" | "Func") || TYPES.iter().any(|start| kind.starts_with(start));
    (is_known && !name.is_empty()).then_some(Form { kind, has_pointer: typed.is_some(), has_short: plain.is_some() })
}

pub(super) fn is_getter(name: &str) -> bool {
    name == "Changed" || name.strip_prefix("Get").is_some_and(|kind| TYPES.iter().any(|start| kind.starts_with(start)))
}

impl Models<'_> {
    pub(super) fn flag_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        let (library, set_type) =
            if invocation.owner.starts_with("flag") { ("flag", "flag.FlagSet") } else { ("pflag", "pflag.FlagSet") };
        let set = invocation.receiver.unwrap_or_else(|| graph.foreign(&format!("{library}.CommandLine")));
        match (invocation.name, form(invocation.name)) {
            ("NewFlagSet", _) => return Some(Some(self.make(graph, invocation, set_type))),
            ("Lookup", _) => return Some(Some(self.make(graph, invocation, "pflag.Flag"))),
            ("Visit" | "VisitAll", _) => {
                let flag = self.make(graph, invocation, "pflag.Flag");
                let name = graph.field(flag, upheld_facts::code::name("Name"));
                graph.add_unknown(name);
                graph.invoke(call.arg(0)?, &[(Passing::Positional, call.result())], call.site);
                return Some(Some(flag));
            }
            (
                "Parse" | "AddFlagSet" | "AddGoFlagSet" | "AddFlag" | "AddGoFlag" | "MarkHidden" | "MarkDeprecated",
                _,
            ) => {}
            ("SetNormalizeFunc", _) => graph.call_anytime(call.arg(0)?),
            (name, _) if is_getter(name) => {}
            (_, Some(form)) if call.args.len() > 1 => {
                // The library calls the function, or the methods of the value.
                let callback = if form.kind.ends_with("Func") {
                    call.positional().last()
                } else {
                    call.arg(0).filter(|_| form.kind.is_empty())
                };
                callback.into_iter().for_each(|callback| graph.call_anytime(callback));
            }
            _ => return None,
        }
        graph.add_unknown(call.result());
        Some(Some(set))
    }

    /// The command that a flag set belongs to, and whether its flags are persistent. A set of its own is a command.
    pub(super) fn owner_of(&self, set: ObjectId) -> (ObjectId, bool) {
        self.sets.iter().find(|(_, own)| **own == set).map_or((set, false), |(owner, _)| *owner)
    }

    pub(super) fn declare_flags(&mut self, graph: &mut Graph) {
        let mut calls = self.calls_of(graph, &["flag", "pflag"]);
        calls.sort_by_key(|(.., call)| (graph.unit(call.site).module, call.site.span));
        for (invocation, set, call) in
            calls.iter().filter_map(|(invocation, set, call)| Some((invocation, (*set)?, call)))
        {
            let (command, is_persistent) = self.owner_of(set);
            let is_standard = invocation.owner.starts_with("flag");
            if let Some(form) = form(invocation.name).filter(|_| !is_getter(invocation.name)) {
                let mut options = self.flags(graph, call, &form, is_standard);
                options.iter_mut().flatten().for_each(|option| option.declared.global = is_persistent);
                match graph.is_any_of_type(set) {
                    true if options.is_none() => self.declared.unknown.push(call.site),
                    true => self.declared.unplaced.extend(options.into_iter().flatten()),
                    false => self.declared.add(graph, command, options),
                }
            }
            if graph.is_any_of_type(set) || graph.kind(set) == Kind::Library("pflag.Flag") || is_getter(invocation.name)
            {
                continue;
            }
            let draft = self.declared.command(graph, command);
            if draft.site == Default::default() {
                draft.site = call.site;
            }
            draft.has_single_dashes |= is_standard;
            draft.takes_arguments |= command == set;
            draft.parsed_at.extend((invocation.name == "Parse" && command == set).then_some(call.site));
            draft.open_flags |= matches!(invocation.name, "AddFlag" | "AddGoFlag");
        }
        for (invocation, set, call) in &calls {
            let (Some(set), Some(first)) = (*set, call.arg(0)) else { continue };
            match invocation.name {
                "AddFlagSet" | "AddGoFlagSet" => self.include(graph, set, first),
                "SetNormalizeFunc" => self.add_other_spellings(graph, self.owner_of(set).0, call),
                "MarkHidden" => self.mark(graph, self.owner_of(set).0, first, |option| option.declared.hidden = true),
                "MarkDeprecated" => self.mark(graph, self.owner_of(set).0, first, |option| {
                    option.declared.hidden = true;
                    option.help += "\n\nDeprecated.";
                }),
                _ => {}
            }
        }
        self.declared.commands.values_mut().for_each(|command| join_short_forms(&mut command.options));
        self.sets_as_commands(graph);
    }

    fn flags(&mut self, graph: &mut Graph, call: &Call, form: &Form, is_standard: bool) -> Option<Vec<OptionDraft>> {
        let mut args = call.positional();
        let (pointer, name) = (form.has_pointer.then(|| args.next()).flatten(), args.next()?);
        let short = form.has_short.then(|| graph.text(args.next()?)).flatten().filter(|short| !short.is_empty());
        let has_default = !matches!(form.kind, "" | "Count") && !form.kind.ends_with("Func");
        let (default, help) = (has_default.then(|| args.next()).flatten(), graph.prose(args.next()));
        let names = graph
            .strings(name)
            .filter(|names| (1..=MOST_NAMES).contains(&names.len()) && names.iter().all(|it| !it.is_empty()))?;
        let describe = |own: &String| {
            let spellings = [format!("{}{own}", if is_standard { "-" } else { "--" })]
                .into_iter()
                .chain(short.iter().map(|it| format!("-{it}")));
            let mut option = OptionDraft::new(spellings.collect(), help.clone(), graph.place_of(Some(name), call.site));
            option.is_list = form.kind.ends_with("Slice") || form.kind.ends_with("Array");
            option.declared.repeatable = option.is_list || form.kind == "Count" || form.kind.contains("To");
            if !matches!(form.kind, "Bool" | "Count" | "BoolFunc") {
                option.takes_value(
                    help.split('`').nth(1).filter(|it| !it.contains(' ')).unwrap_or(&form.kind.to_lowercase()),
                );
            }
            option.declared.default =
                default.filter(|_| !option.declared.repeatable).and_then(|default| graph.text(default));
            let is_kept = graph.is_used_or_copied(call.result());
            match pointer {
                // A value of the program's own does what it likes in its `Set` method.
                Some(_) if form.kind.is_empty() => {
                    // Only the type's own code, or a library's, can make the value optional.
                    let says = |word: &str| graph.units.iter().any(|unit| unit.text.contains(word));
                    option.declared.value_optional =
                        says("IsBoolFlag") || says("NoOptDefVal") || pointer.is_some_and(|it| graph.is_unknown(it));
                    option.effect = Some(Fate::Unknown("a `Set` method gets its value".to_owned()));
                    pointer.into_iter().for_each(|pointer| option.sources.extend(super::places(graph, pointer)));
                    option.is_object = true;
                }
                Some(pointer) => fill_through(graph, pointer, &mut option),
                None if form.kind.ends_with("Func") => option.acts("a function gets its value"),
                None => option.sources.push(call.result()),
            }
            self.list_by_name(graph, own, &mut option, pointer.is_some() || is_kept);
            option
        };
        Some(names.iter().map(describe).collect())
    }

    fn include(&mut self, graph: &mut Graph, set: ObjectId, added: u32) {
        let (command, is_persistent) = self.owner_of(set);
        let parts: Vec<ObjectId> = graph
            .of_type(added, |own| own.ends_with("FlagSet"))
            .into_iter()
            .filter(|it| !graph.is_any_of_type(*it))
            .collect();
        for &part in &parts {
            let owner = self.owner_of(part).0;
            let draft = self.declared.command(graph, owner);
            if owner == part {
                draft.is_part = true;
                draft.options.iter_mut().for_each(|option| option.declared.global |= is_persistent);
                self.declared.command(graph, command).includes.push(part);
            } else if owner != command {
                let options = draft.options.clone();
                self.declared.command(graph, command).options.extend(options);
            }
        }
        if parts.is_empty() && !graph.is_any_of_type(command) {
            self.declared.command(graph, command).open_flags = true;
        }
    }

    /// A function that normalizes names most often takes `_` for `-`, or has the old names in its strings.
    pub(super) fn add_other_spellings(&mut self, graph: &Graph, command: ObjectId, call: &Call) {
        let functions = call.arg(0).map(|it| graph.functions(it)).unwrap_or_default();
        let ops = functions.iter().filter_map(|it| graph.function(*it)).flat_map(|(function, _)| function.ops());
        let named = ops.filter_map(|op| if let Op::Text { text, .. } = op { Some(text.to_string()) } else { None });
        let varied = self
            .by_name
            .iter()
            .flat_map(|(name, ..)| [name.replace('-', "_"), name.replace('_', "-"), name.replace('-', ".")]);
        let others: Vec<String> = named.chain(varied).map(|name| format!("--{name}")).collect();
        let draft = self.declared.command(graph, command);
        draft.other_flags.extend(others);
        draft.open_flags |= functions.is_empty();
    }

    pub(super) fn mark(&mut self, graph: &Graph, command: ObjectId, name: u32, change: impl Fn(&mut OptionDraft)) {
        let names = graph.strings(name).unwrap_or_default();
        let options = self.declared.commands.get_mut(&command).into_iter().flat_map(|command| &mut command.options);
        options
            .filter(|option| names.iter().any(|name| option.name().trim_start_matches('-') == name))
            .for_each(change);
    }

    /// A set is a subcommand's where it is named after a word that the program looks for.
    fn sets_as_commands(&mut self, graph: &mut Graph) {
        let compared: FxHashSet<String> = graph.compared_literals().collect();
        for (invocation, set, call) in
            self.calls_of(graph, &["flag", "pflag"]).into_iter().filter(|(it, ..)| it.name == "NewFlagSet")
        {
            let name = call.arg(0).and_then(|name| graph.text(name)).unwrap_or_default();
            let mut words = name.split(' ').skip_while(|word| self.programs.contains(word));
            let (Some(set), Some(word), None) =
                (set, words.next().filter(|word| !word.is_empty() && compared.contains(*word)), words.next())
            else {
                continue;
            };
            let draft = self.declared.command(graph, set);
            if draft.parsed_at.is_empty() || draft.is_part {
                continue;
            }
            draft.names = vec![word.to_owned()];
            let (parsed_at, has_single_dashes) = (draft.parsed_at.clone(), draft.has_single_dashes);
            let top = graph.foreign(&format!("{}.CommandLine", invocation.owner));
            self.declared.adopt(graph, top, set);
            let top = self.declared.command(graph, top);
            top.site = if top.site == Default::default() { call.site } else { top.site };
            top.parsed_at.extend(parsed_at);
            (top.open_commands, top.has_single_dashes) = (true, has_single_dashes);
        }
    }
}

/// The `flag` package has no short forms. Programs declare a second flag with the same variable.
fn join_short_forms(options: &mut Vec<OptionDraft>) {
    let is_letter =
        |option: &OptionDraft| option.is_object && matches!(&option.spellings[..], [only] if only.len() == 2);
    for short in options.extract_if(.., |option| is_letter(option)).collect::<Vec<_>>() {
        let is_same =
            |long: &&mut OptionDraft| long.spellings.len() == 1 && long.sources.first() == short.sources.first();
        match options.iter_mut().find(is_same) {
            Some(long) => {
                long.spellings.extend(short.spellings);
                long.sources.extend(short.sources);
            }
            None => options.push(short),
        }
    }
}
