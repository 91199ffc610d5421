//! When two descriptions of one member differ.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use super::Change;
use crate::{MemberKind, Registry, spelling};

/// What it means when the source leaves a field out.
#[derive(Clone, Copy, PartialEq)]
enum Silence {
    /// There is none: an argument parser says all there is to say about it.
    Absent,
    /// Only a person may know.
    Unknown,
}

fn compared(kind: MemberKind) -> &'static [(&'static str, Silence)] {
    use Silence::{Absent, Unknown};
    match kind {
        MemberKind::Command => &[("about", Unknown), ("aliases", Absent), ("hidden", Absent), ("cfg", Unknown)],
        MemberKind::Flag => &[
            ("about", Unknown),
            ("short", Absent),
            ("aliases", Absent),
            ("value", Absent),
            ("value-optional", Absent),
            ("default", Unknown),
            ("choices", Unknown),
            ("env", Unknown),
            ("global", Absent),
            ("required", Absent),
            ("repeatable", Absent),
            ("last-wins", Unknown),
            ("multiple-values", Unknown),
            ("delimiter", Absent),
            ("requires", Unknown),
            ("hidden", Absent),
            ("cfg", Unknown),
        ],
        MemberKind::Argument => &[
            ("about", Unknown),
            ("default", Unknown),
            ("choices", Unknown),
            ("env", Unknown),
            ("required", Absent),
            ("last", Unknown),
            ("repeatable", Absent),
            ("delimiter", Absent),
            ("hidden", Absent),
            ("cfg", Unknown),
        ],
        MemberKind::Setting => &[
            ("about", Unknown),
            ("type", Unknown),
            ("default", Unknown),
            ("choices", Unknown),
            ("aliases", Unknown),
            ("env", Unknown),
            ("flag", Unknown),
            ("cfg", Unknown),
        ],
        MemberKind::Env => &[("direction", Absent), ("default", Unknown), ("choices", Unknown), ("cfg", Unknown)],
        MemberKind::Route => &[("cfg", Unknown)],
    }
}

/// What a registry takes the trouble to state. Leaving a field out misleads only where other members have it.
pub(super) struct Stated<'a> {
    fields: HashSet<(MemberKind, String)>,
    variables: IndexSet<&'a str>,
}

impl<'a> Stated<'a> {
    pub(super) fn by(registry: &'a Registry) -> Self {
        let mut fields = HashSet::new();
        let mut note = |kind, member: Value| {
            fields.extend(member.as_object().into_iter().flatten().map(|(field, _)| (kind, field.clone())));
        };
        for command in registry.scopes() {
            registry.flags_of(command).for_each(|(_, flag)| note(MemberKind::Flag, tree(flag)));
            registry.arguments_of(command).for_each(|(_, argument)| note(MemberKind::Argument, tree(argument)));
        }
        registry.commands.values().for_each(|command| note(MemberKind::Command, tree(command)));
        registry.settings.values().for_each(|setting| note(MemberKind::Setting, tree(setting)));
        let mut variables = registry.channel_variables();
        variables.extend(registry.env.keys().map(String::as_str));
        Self { fields, variables }
    }

    /// Each difference, with the value that mends it.
    pub(super) fn differences<T: Serialize>(
        &self,
        kind: MemberKind,
        declared: &T,
        found: &T,
    ) -> Vec<(Change, Option<Value>)> {
        let (declared, found) = (tree(declared), tree(found));
        let is_described = declared.get("about").is_some();
        let mut differences = Vec::new();
        for &(field, silence) in compared(kind) {
            let (ours, theirs) = (declared.get(field), found.get(field).filter(|value| !value.is_null()));
            let differs = match (ours, theirs) {
                (None, None) => false,
                (Some(ours), Some(theirs)) => !agree(field, ours, theirs),
                (Some(_), None) => silence == Silence::Absent,
                (None, Some(theirs)) => match field {
                    "value" | "global" | "direction" => true,
                    "env" => !theirs.as_str().is_some_and(|name| self.variables.contains(name)),
                    _ => is_described && self.fields.contains(&(kind, field.to_owned())),
                },
            };
            if differs {
                let change = Change::Differs { field, declared: worded(field, ours), found: worded(field, theirs) };
                differences.push((change, theirs.cloned()));
            }
        }
        differences
    }
}

fn tree(member: &impl Serialize) -> Value {
    serde_json::to_value(member).unwrap_or_default()
}

pub(super) fn agree(field: &str, declared: &Value, found: &Value) -> bool {
    let (ours, theirs) = (declared.as_str().unwrap_or_default(), found.as_str().unwrap_or_default());
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('.').to_owned();
    let summary = |text: &str| words(text.split("\n\n").next().unwrap_or_default());
    let set = |list: &Value| -> BTreeSet<_> {
        let item = |item: &Value| item.as_str().filter(|_| field != "choices").map_or(item.to_string(), spelling);
        list.as_array().into_iter().flatten().map(item).collect()
    };
    match field {
        "value" => true,
        "about" => words(ours) == words(theirs) || words(ours) == summary(theirs) || summary(ours) == words(theirs),
        "aliases" | "choices" | "requires" => set(declared) == set(found),
        "type" => ours == theirs || [ours, theirs].iter().all(|name| ["string", "path"].contains(name)),
        "flag" => spelling(ours) == spelling(theirs),
        "cfg" => ours.replace(' ', "") == theirs.replace(' ', ""),
        _ => declared == found || declared.as_f64().is_some_and(|number| Some(number) == found.as_f64()),
    }
}

fn worded(field: &str, value: Option<&Value>) -> String {
    match (field, value) {
        ("value", Some(_)) => "an option with a value".into(),
        ("value", None) => "a switch".into(),
        ("direction", None) => "\"in\"".into(),
        ("global" | "required" | "repeatable" | "hidden" | "value-optional", None) => "false".into(),
        (_, None) => "none".into(),
        (_, Some(value)) => value.to_string(),
    }
}
