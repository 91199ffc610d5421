//! The registry that the source implies, and the command line that a registry implies.

use indexmap::IndexMap;
use upheld_facts::{Cli, Command, Facts, Fate, Opt, Setting, SettingShape, Way};
use upheld_registry::{Argument, Direction, Flag, Registry, ValueType};

use crate::{Subject, well_known};

/// Gives a subject whose registry declares no member those of the source.
pub(crate) fn fill(subject: &mut Subject, found: &Registry) {
    if subject.declared().is_none() {
        let (surface, found) = (&mut subject.surface, found.clone());
        (surface.flags, surface.arguments, surface.commands) = (found.flags, found.arguments, found.commands);
        (surface.settings, surface.env, surface.routes) = (found.settings, found.env, found.routes);
        surface.program.add_help(&found.program.as_command());
        surface.program.open_tables.extend(found.program.open_tables);
    }
}

pub(crate) fn found(subject: &Subject, facts: &Facts) -> Registry {
    let mut registry = Registry::new(&subject.name);
    for command in &facts.cli.commands {
        let mut declared = command.declared.clone();
        for option in &command.options {
            match option.positional {
                true => _ = declared.arguments.entry(option.key.clone()).or_insert_with(|| argument(option)),
                false => _ = declared.flags.entry(option.key.clone()).or_insert_with(|| option.declared.clone()),
            }
        }
        if command.words.is_empty() {
            registry.program.add_help(&declared);
            (registry.flags, registry.arguments) = (declared.flags, declared.arguments);
            let mut built_in = built_in(command);
            if let (Some(version), [_, below @ ..]) = (built_in.get_mut("version"), &facts.cli.commands[..]) {
                version.global = !below.is_empty() && below.iter().all(|command| command.has_version);
            }
            registry.flags.extend(built_in);
        } else {
            registry.commands.insert(command.words.clone(), declared);
        }
    }
    for setting in facts.settings.iter().filter(|setting| !setting.repeated && setting.is_member()) {
        let mut declared = setting.declared.clone();
        if declared.value_type == Some(ValueType::Array)
            && declared.default.as_ref().is_some_and(|list| list == &serde_json::json!([]))
        {
            declared.default = None;
        }
        registry.settings.insert(setting.key.clone(), declared);
    }
    let open = facts.settings.iter().filter(|setting| !setting.repeated && setting.shape == SettingShape::OpenTable);
    registry.program.open_tables = open.map(|table| table.key.clone()).collect();
    let is_listed = |name: &str| {
        !well_known::is_variable(name, &subject.name)
            && !facts.variables.accesses.iter().any(|access| access.way == Way::Flag && access.name == name)
    };
    for access in facts
        .variables
        .accesses
        .iter()
        .filter(|access| matches!(access.way, Way::Read | Way::Exported) && is_listed(&access.name))
    {
        let direction = if access.way == Way::Read { Direction::In } else { Direction::Out };
        let is_new = !registry.env.contains_key(&access.name);
        let variable = registry.env.entry(access.name.clone()).or_default();
        variable.direction = if is_new || variable.direction == direction { direction } else { Direction::Both };
    }
    registry.env.sort_keys();
    registry.routes = facts.routes.served.iter().map(|route| (route.name.clone(), route.declared.clone())).collect();
    registry
}

/// `--help` and `--version`, where the parser adds them.
pub(crate) fn built_in(command: &Command) -> IndexMap<String, Flag> {
    let is_free = |spelling: String| command.options.iter().all(|option| !option.spellings().contains(&spelling));
    let offered =
        [("help", 'h', "Print help.", command.has_help), ("version", 'V', "Print the version.", command.has_version)];
    let flag = |(long, short, about, _): (&str, char, &str, bool)| {
        let mut flag = Flag::default();
        (flag.about, flag.short) =
            (about.to_owned(), (command.has_short_help && is_free(format!("-{short}"))).then_some(short));
        (long.to_owned(), flag)
    };
    offered
        .into_iter()
        .filter(|(long, .., is_offered)| *is_offered && is_free(format!("--{long}")) && is_free(format!("-{long}")))
        .map(flag)
        .collect()
}

fn argument(option: &Opt) -> Argument {
    let (mut argument, flag) = (option.declared.as_argument(&option.key), &option.declared);
    (argument.last, argument.delimiter, argument.is_validated) = (option.last, flag.delimiter, flag.is_validated);
    argument
}

/// The members of a registry as facts, for a program whose source is not read.
pub(crate) fn declared(subject: &Subject) -> Facts {
    let registry = &subject.surface;
    let unread = || Fate::Unknown("its source is not read; `upheld probe` can prove it".into());
    let command = |words: &str, declared: &upheld_registry::Command| {
        let scope: &[&str] = if words.is_empty() { &[] } else { &["command", words] };
        let option = |table: &str, key: &str, declared: Flag| Opt {
            place: subject.place(&[scope, &[table, key]].concat()).unwrap_or_default(),
            key: key.to_owned(),
            positional: table == "argument",
            help: declared.about.clone(),
            identifier: key.to_owned(),
            hyphen_values: Default::default(),
            extra_values: 0,
            last: false,
            fate: unread(),
            marked_unused: false,
            gaps: Vec::new(),
            fallbacks: Vec::new(),
            declared,
        };
        let of_settings = registry
            .settings
            .values()
            .filter(|setting| setting.commands.is_empty() || setting.commands.iter().any(|named| named == words))
            .filter_map(|setting| {
                let mut flag = Flag::default();
                flag.value = (setting.value_type != Some(ValueType::Boolean)).then(String::new);
                Some(option("flag", setting.flag.as_ref()?, flag))
            });
        let own = declared.flags.iter().map(|(key, flag)| option("flag", key, flag.clone()));
        let options = own
            .chain(declared.arguments.keys().map(|key| option("argument", key, Flag::default())))
            .chain(of_settings)
            .collect();
        let place = subject.place(scope).unwrap_or_default();
        Command {
            words: words.to_owned(),
            declared: declared.clone(),
            place,
            options,
            has_help: true,
            has_short_help: true,
            has_version: true,
            ..Command::default()
        }
    };
    let mut top = upheld_registry::Command::default();
    (top.flags, top.arguments) = (registry.flags.clone(), registry.arguments.clone());
    let mut all = IndexMap::from([(String::new(), top)]);
    for (words, declared) in &registry.commands {
        words.match_indices(' ').for_each(|(at, _)| _ = all.entry(words[..at].to_owned()).or_default());
        all.insert(words.clone(), declared.clone());
    }
    let mut settings: IndexMap<&str, Setting> = IndexMap::new();
    for (key, declared) in &registry.settings {
        let new = |key: &str| Setting {
            fate: unread(),
            ..Setting::new(key.to_owned(), subject.place(&["setting", key]).unwrap_or_default())
        };
        key.match_indices('.').for_each(|(at, _)| {
            _ = settings.entry(&key[..at]).or_insert_with(|| Setting { shape: SettingShape::Table, ..new(&key[..at]) })
        });
        settings.insert(key, Setting { declared: declared.clone(), doc: declared.about.clone(), ..new(key) });
    }
    let commands = all.iter().map(|(words, declared)| command(words, declared)).collect();
    Facts { cli: Cli { commands, ..Cli::default() }, settings: settings.into_values().collect(), ..Facts::default() }
}
