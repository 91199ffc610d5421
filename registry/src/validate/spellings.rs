//! Every name can be typed, and means one member.

use std::collections::HashMap;

use super::Fault;
use crate::names::{is_within, route_shape, split_command};
use crate::{MemberKind, Registry, Setting, spelling};

pub(super) fn faults(registry: &Registry) -> Vec<Fault> {
    let mut faults = malformed(registry);
    for command in registry.scopes() {
        flags(registry, command, &mut faults);
    }
    commands(registry, &mut faults);
    settings(registry, &mut faults);
    let mut routes = Taken::default();
    for (key, route) in &registry.routes {
        faults.extend(routes.take(route_shape(key), key, &route.cfg, || MemberKind::Route.path("", key)));
    }
    faults
}

/// The spellings in one namespace, each with its owner and the condition under which that exists.
#[derive(Default)]
struct Taken<'a>(HashMap<String, (&'a str, &'a Option<String>)>);

impl<'a> Taken<'a> {
    fn take(
        &mut self,
        name: String,
        owner: &'a str,
        cfg: &'a Option<String>,
        path: impl FnOnce() -> Vec<String>,
    ) -> Option<Fault> {
        let &mut (first, first_cfg) = self.0.entry(name.clone()).or_insert((owner, cfg));
        let may_exclude_each_other = cfg.is_some() && first_cfg.is_some() && cfg != first_cfg;
        (first != owner && !may_exclude_each_other).then(|| {
            let message = format!("`{first}` and `{owner}` have the same spelling, `{name}`");
            Fault::new(&path(), message, "give one of them another spelling, or remove it")
        })
    }
}

fn with(mut path: Vec<String>, field: &str) -> Vec<String> {
    path.push(field.to_owned());
    path
}

fn flags(registry: &Registry, command: &str, faults: &mut Vec<Fault>) {
    let mut taken = Taken::default();
    let path = |key| MemberKind::Flag.path(command, key);
    for (key, flag) in registry.flags_of(command) {
        faults.extend(taken.take(spelling(key), key, &flag.cfg, || path(key)));
    }
    // A command may declare a global flag again, under the same name.
    let inherited = registry.inherited_flags(command).filter(|(key, _)| !taken.0.contains_key(&spelling(key)));
    for (key, flag) in inherited.collect::<Vec<_>>() {
        for name in flag.spellings(key) {
            taken.0.entry(name).or_insert((key, &flag.cfg));
        }
    }
    for (key, flag) in registry.flags_of(command) {
        let short = flag.short.map(|letter| ("short", format!("-{letter}")));
        for (field, name) in short.into_iter().chain(flag.aliases.iter().map(|alias| ("aliases", spelling(alias)))) {
            faults.extend(taken.take(name, key, &flag.cfg, || with(path(key), field)));
        }
    }
}

fn commands(registry: &Registry, faults: &mut Vec<Fault>) {
    let mut taken = Taken(registry.commands.iter().map(|(words, c)| (words.clone(), (&**words, &c.cfg))).collect());
    for (words, command) in &registry.commands {
        for alias in &command.aliases {
            let name = format!("{} {alias}", split_command(words).0).trim_start().to_owned();
            let path = || with(MemberKind::Command.path("", words), "aliases");
            faults.extend(taken.take(name, words, &command.cfg, path));
        }
    }
}

fn settings(registry: &Registry, faults: &mut Vec<Fault>) {
    let mut keys = Taken(registry.settings.iter().map(|(key, s)| (key.clone(), (&**key, &s.cfg))).collect());
    let mut variables = Taken::default();
    let mut flags: HashMap<String, Vec<(&str, &Setting)>> = HashMap::new();
    for (key, setting) in &registry.settings {
        let path = |field| move || with(MemberKind::Setting.path("", key), field);
        for alias in &setting.aliases {
            faults.extend(keys.take(alias.clone(), key, &setting.cfg, path("aliases")));
        }
        if let Some(name) = &setting.env {
            faults.extend(variables.take(name.clone(), key, &setting.cfg, path("env")));
        }
        if let Some(name) = setting.flag.as_deref().map(spelling) {
            let earlier = flags.entry(name.clone()).or_default();
            if let Some(&(first, other)) = earlier.iter().find(|(_, other)| share_a_command(setting, other)) {
                let mut taken = Taken(HashMap::from([(name.clone(), (first, &other.cfg))]));
                faults.extend(taken.take(name, key, &setting.cfg, path("flag")));
            }
            earlier.push((key, setting));
        }
    }
}

fn share_a_command(one: &Setting, other: &Setting) -> bool {
    let overlap = |a: &str, b: &str| a == b || (!a.is_empty() && !b.is_empty() && (is_within(a, b) || is_within(b, a)));
    one.commands.is_empty()
        || other.commands.is_empty()
        || one.commands.iter().any(|a| other.commands.iter().any(|b| overlap(a, b)))
}

fn malformed(registry: &Registry) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut refuse = |kind: MemberKind, command: &str, key: &str, suggestion: &str| {
        let message = format!("{key:?} cannot be the name of this {}", kind.noun());
        faults.push(Fault::new(&kind.path(command, key), message, suggestion));
    };
    let is_word = |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c.is_control());
    for words in registry.commands.keys().filter(|words| !words.split(' ').all(is_word)) {
        refuse(MemberKind::Command, "", words, "write its words with one space between them, as in \"remote add\"");
    }
    for command in registry.scopes() {
        for (key, _) in registry.flags_of(command).filter(|(key, _)| !is_word(key) || key.contains('=')) {
            refuse(MemberKind::Flag, command, key, "write the long name alone, and name its value in `value`");
        }
        for (key, _) in registry.arguments_of(command).filter(|(key, _)| key.trim().is_empty()) {
            refuse(MemberKind::Argument, command, key, "name it as the help text does");
        }
    }
    for key in registry.settings.keys().filter(|key| key.split('.').any(str::is_empty)) {
        refuse(MemberKind::Setting, "", key, "write its dotted key, as in \"output.width\"");
    }
    for name in registry.env.keys().filter(|name| !is_word(name) || name.contains('=')) {
        refuse(MemberKind::Env, "", name, "write the name alone, and its value in `default`");
    }
    let is_method = |method: &str| !method.is_empty() && method.chars().all(|c| c.is_ascii_uppercase() || c == '-');
    let is_route = |key: &str| key.split_once(' ').is_some_and(|(m, path)| is_method(m) && path.starts_with('/'));
    for key in registry.routes.keys().filter(|key| !is_route(key)) {
        refuse(MemberKind::Route, "", key, "write a method in capitals and a path, as in \"GET /v1/books\"");
    }
    faults
}
