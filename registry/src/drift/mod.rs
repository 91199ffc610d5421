//! Where a registry and the source disagree.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::names::{argument_shape, is_within, route_shape};
use crate::{Flag, Generate, MemberKind, Registry, spelling, validate, variable_matches};

mod fields;
mod renames;

pub(crate) use renames::{Member, Sides};

/// One disagreement about one member.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The member's key path in the registry; for an added one, the path that it would get.
    pub path: Vec<String>,
    pub kind: MemberKind,
    /// As typed.
    pub name: String,
    /// The command that a flag or argument belongs to; `""` at the top level and for other kinds.
    pub command: String,
    pub change: Change,
    /// The source's value for the field that differs; `None` where the field has to go.
    pub(crate) mend: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// In the source and not in the registry.
    Added,
    /// In the registry and not in the source.
    Removed,
    /// `field` is a key of the member, or `name` or `position`. The other two are worded for a message.
    Differs { field: &'static str, declared: String, found: String },
}

/// Compares a registry with what the source says. What the source leaves unsaid never drifts.
pub fn drift(declared: &Registry, found: &Registry) -> Vec<Drift> {
    walk(declared, &validate::loadable(found), false)
}

/// The drifts, and the details that only generated files need and that the registry leaves out.
pub(crate) fn drift_and_details(declared: &Registry, found: &Registry) -> Vec<Drift> {
    let Generate { reference, man, completions, config_schema, .. } = &declared.generate;
    let mut stated = fields::Stated::by(declared);
    stated.wants_details = [reference, man, completions, config_schema].iter().any(|file| file.is_some());
    Walk { declared, found: &validate::loadable(found), literal: false, stated, drifts: Vec::new() }.run()
}

/// With `literal`, a flag must be declared on the very command that the source declares it on.
pub(crate) fn walk(declared: &Registry, found: &Registry, literal: bool) -> Vec<Drift> {
    Walk { declared, found, literal, stated: fields::Stated::by(declared), drifts: Vec::new() }.run()
}

struct Walk<'a> {
    declared: &'a Registry,
    found: &'a Registry,
    literal: bool,
    stated: fields::Stated<'a>,
    drifts: Vec<Drift>,
}

impl Walk<'_> {
    fn run(mut self) -> Vec<Drift> {
        self.program();
        self.commands();
        for command in self.declared.scopes().union(&self.found.scopes()) {
            self.flags(command);
            self.arguments(command);
        }
        self.settings();
        self.variables();
        self.routes();
        self.drifts
    }

    fn push(&mut self, kind: MemberKind, command: &str, key: &str, change: Change) -> &mut Drift {
        let name = if kind == MemberKind::Flag { spelling(key) } else { key.to_owned() };
        let path = kind.path(command, key);
        self.drifts.push_mut(Drift { path, kind, name, command: command.to_owned(), change, mend: None })
    }

    fn compare<T: Serialize + PartialEq>(&mut self, kind: MemberKind, command: &str, key: &str, ours: &T, theirs: &T) {
        if ours != theirs {
            for (change, mend) in self.stated.differences(kind, ours, theirs) {
                self.push(kind, command, key, change).mend = mend;
            }
        }
    }

    /// The program's `about` is its author's to word, so only its details are compared.
    fn program(&mut self) {
        let (ours, theirs) = (&self.declared.program, &self.found.program);
        if crate::model::is_default(ours) {
            return;
        }
        let differences = self.stated.differences(MemberKind::Command, ours, theirs);
        for (change, mend) in differences {
            if !matches!(change, Change::Differs { field: "about", .. }) {
                let drift = self.push(MemberKind::Command, "", &theirs.name, change);
                (drift.path, drift.mend) = (vec!["program".to_owned()], mend);
            }
        }
    }

    fn commands(&mut self) {
        let (declared, found) = (self.declared.scopes(), self.found.scopes());
        for (words, ours) in &self.declared.commands {
            if let Some(theirs) = self.found.commands.get(words) {
                self.compare(MemberKind::Command, "", words, ours, theirs);
            } else if found.contains(words.as_str()) {
                self.compare(MemberKind::Command, "", words, ours, &crate::Command::default());
            } else {
                self.push(MemberKind::Command, "", words, Change::Removed);
            }
        }
        for words in self.found.commands.keys().filter(|words| !declared.contains(words.as_str())) {
            self.push(MemberKind::Command, "", words, Change::Added);
        }
    }

    fn flags(&mut self, command: &str) {
        let (declared, found) = (self.declared, self.found);
        let mut unmatched: IndexMap<_, _> = found.flags_of(command).map(|entry| (spelling(entry.0), entry)).collect();
        let order: Vec<_> = unmatched.keys().cloned().collect();
        let pairs: Vec<_> = declared.flags_of(command).map(|it| (it, unmatched.swap_remove(&spelling(it.0)))).collect();
        for ((key, ours), theirs) in pairs {
            let name = spelling(key);
            let renamed = unmatched.iter().find(|(_, (key, flag))| flag.spellings(key).contains(&name));
            if let Some((_, theirs)) = theirs {
                self.compare(MemberKind::Flag, command, key, ours, theirs);
            } else if let Some((new_name, &(new_key, _))) = renamed {
                let change = Change::Differs { field: "name", declared: name, found: new_name.clone() };
                self.push(MemberKind::Flag, command, key, change).mend = Some(new_key.as_str().into());
                unmatched.swap_remove(&spelling(new_key));
            } else if let Some(theirs) = offered_elsewhere(found, command, &name, ours).filter(|_| !self.literal) {
                self.compare(MemberKind::Flag, command, key, ours, &Flag { global: ours.global, ..theirs });
            } else if !found.settings.values().any(|setting| setting.flag_on(command).as_ref() == Some(&name)) {
                self.push(MemberKind::Flag, command, key, Change::Removed);
            }
        }
        for &(key, flag) in order.iter().filter_map(|name| unmatched.get(name)) {
            let is_inherited = !self.literal && is_inherited(declared, command, key);
            if !is_inherited && !is_a_settings_flag(declared, command, key, flag) {
                self.push(MemberKind::Flag, command, key, Change::Added);
            }
        }
    }

    fn arguments(&mut self, command: &str) {
        let declared: Vec<_> = self.declared.arguments_of(command).collect();
        let found: Vec<_> = self.found.arguments_of(command).collect();
        let mut matched = Vec::new();
        for (position, &(key, ours)) in declared.iter().enumerate() {
            let exact = found.iter().position(|&(other, _)| other == key);
            match exact.or_else(|| found.iter().position(|(other, _)| argument_shape(other) == argument_shape(key))) {
                Some(index) => {
                    self.compare(MemberKind::Argument, command, key, ours, found[index].1);
                    matched.push((index, position, key));
                }
                None => drop(self.push(MemberKind::Argument, command, key, Change::Removed)),
            }
        }
        if let Some(&[_, (index, position, key)]) = matched.windows(2).find(|pair| pair[0].0 > pair[1].0) {
            let (declared, found) = ((position + 1).to_string(), (index + 1).to_string());
            let mut in_order = matched.clone();
            in_order.sort();
            self.push(MemberKind::Argument, command, key, Change::Differs { field: "position", declared, found })
                .mend = Some(in_order.iter().map(|(.., key)| key.as_str()).collect());
        }
        for (index, (key, _)) in found.iter().enumerate() {
            if !matched.iter().any(|&(taken, ..)| taken == index) {
                self.push(MemberKind::Argument, command, key, Change::Added);
            }
        }
    }

    fn settings(&mut self) {
        let (declared, found) = (SettingKeys::of(self.declared), SettingKeys::of(self.found));
        let scopes = self.found.scopes();
        let flags = scopes.iter().flat_map(|command| self.found.flags_of(command));
        let mut offered: HashSet<_> = flags.flat_map(|(key, flag)| flag.spellings(key)).collect();
        offered.extend(self.found.settings.values().filter_map(|setting| setting.flag.as_deref().map(spelling)));
        for (key, ours) in &self.declared.settings {
            if let Some(theirs) = self.found.settings.get(key) {
                self.compare(MemberKind::Setting, "", key, ours, theirs);
            } else if !found.cover(key) {
                self.push(MemberKind::Setting, "", key, Change::Removed);
            }
            if let Some(flag) = ours.flag.as_deref().filter(|flag| !offered.contains(&spelling(flag))) {
                self.push(MemberKind::Flag, "", flag, Change::Removed).path =
                    vec!["setting".into(), key.clone(), "flag".into()];
            }
        }
        for (key, theirs) in &self.found.settings {
            if !declared.cover(key) && !theirs.aliases.iter().any(|alias| declared.cover(alias)) {
                self.push(MemberKind::Setting, "", key, Change::Added);
            }
        }
    }

    fn variables(&mut self) {
        let (declared, found) = (VariableNames::of(self.declared), VariableNames::of(self.found));
        for (name, ours) in &self.declared.env {
            if let Some(theirs) = self.found.env.get(name) {
                self.compare(MemberKind::Env, "", name, ours, theirs);
            } else if !found.cover(name) {
                self.push(MemberKind::Env, "", name, Change::Removed);
            }
        }
        for name in self.found.env.keys().filter(|name| !declared.cover(name)) {
            self.push(MemberKind::Env, "", name, Change::Added);
        }
    }

    fn routes(&mut self) {
        let declared: HashSet<_> = self.declared.routes.keys().map(|key| route_shape(key)).collect();
        let found: HashMap<_, _> = self.found.routes.iter().map(|(key, route)| (route_shape(key), route)).collect();
        let for_any_method = |shape: &str| format!("ANY {}", shape.split_once(' ').unwrap_or_default().1);
        for (key, ours) in &self.declared.routes {
            let shape = route_shape(key);
            if let Some(theirs) = found.get(&shape) {
                self.compare(MemberKind::Route, "", key, ours, theirs);
            } else if !found.contains_key(&for_any_method(&shape)) {
                self.push(MemberKind::Route, "", key, Change::Removed);
            }
        }
        let paths: HashSet<_> = declared.iter().map(|shape| for_any_method(shape)).collect();
        for key in self.found.routes.keys() {
            if !declared.contains(&route_shape(key)) && !paths.contains(&route_shape(key)) {
                self.push(MemberKind::Route, "", key, Change::Added);
            }
        }
    }
}

/// One global flag and the same flag on each command are two ways to say one thing. This is what they have in common.
fn on_every_command(found: &Registry, command: &str, name: &str) -> Option<Flag> {
    let is_leaf = |words: &&String| {
        *words != command && is_within(words, command) && found.commands_below(words).next().is_none()
    };
    let flags = found.commands.keys().filter(is_leaf).map(|words| found.flags_taken(words).get(name).copied());
    let essence = |flag: &Flag| {
        let (about, long_about, heading, choice_about, conflicts, completes) = Default::default();
        Flag {
            about,
            long_about,
            heading,
            choice_about,
            conflicts,
            completes,
            default: None,
            global: false,
            ..flag.clone()
        }
    };
    let flags: Vec<_> = flags.map(|flag| flag.map(essence)).collect::<Option<_>>()?;
    flags.first().filter(|first| flags.iter().all(|flag| flag == *first)).cloned()
}

fn offered_elsewhere(found: &Registry, command: &str, name: &str, declared: &Flag) -> Option<Flag> {
    let inherited = found.scopes().contains(command).then(|| found.flags_taken(command).get(name).copied()).flatten();
    inherited.cloned().or_else(|| declared.global.then(|| on_every_command(found, command, name))?)
}

fn is_inherited(declared: &Registry, command: &str, key: &str) -> bool {
    declared.inherited_flags(command).any(|(other, _)| spelling(other) == spelling(key))
}

fn is_a_settings_flag(declared: &Registry, command: &str, key: &str, found: &Flag) -> bool {
    let spellings = found.spellings(key);
    let is_channel = |setting: &crate::Setting| {
        let flag = if found.global { setting.flag.as_deref().map(spelling) } else { setting.flag_on(command) };
        flag.is_some_and(|flag| spellings.contains(&flag))
    };
    declared.settings.values().any(is_channel)
}

/// A table may be declared as one setting, or by the settings in it.
struct SettingKeys<'a> {
    named: HashSet<&'a str>,
    tables: HashSet<&'a str>,
    /// Settings that have no declared setting inside them.
    whole: HashSet<&'a str>,
}

impl<'a> SettingKeys<'a> {
    fn of(registry: &'a Registry) -> Self {
        let keys = || registry.settings.keys().map(String::as_str);
        let aliases = registry.settings.values().flat_map(|setting| &setting.aliases).map(String::as_str);
        let tables: HashSet<_> = keys().flat_map(tables_above).collect();
        let whole = keys().filter(|key| !tables.contains(key)).collect();
        Self { named: keys().chain(aliases).collect(), tables, whole }
    }

    fn cover(&self, key: &str) -> bool {
        self.named.contains(key) || self.tables.contains(key) || tables_above(key).any(|it| self.whole.contains(it))
    }
}

fn tables_above(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('.').map(|(at, _)| &key[..at])
}

struct VariableNames<'a> {
    all: HashSet<&'a str>,
    patterns: Vec<&'a str>,
}

impl<'a> VariableNames<'a> {
    fn of(registry: &'a Registry) -> Self {
        let all: HashSet<_> = registry.env.keys().map(String::as_str).chain(registry.channel_variables()).collect();
        Self { patterns: all.iter().copied().filter(|name| name.contains('*')).collect(), all }
    }

    fn cover(&self, name: &str) -> bool {
        self.all.contains(name)
            || self.patterns.iter().any(|pattern| variable_matches(pattern, name))
            || (name.contains('*') && self.all.iter().any(|other| variable_matches(name, other)))
    }
}
