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

/// The fields that only generated files need.
fn details(kind: MemberKind) -> &'static [(&'static str, Silence)] {
    use Silence::{Absent, Unknown};
    match kind {
        MemberKind::Command => &[
            ("long-about", Unknown),
            ("usage", Unknown),
            ("examples", Unknown),
            ("after-help", Unknown),
            ("author", Unknown),
            ("command-required", Absent),
            ("help-command", Absent),
            ("one-of", Unknown),
            ("open-tables", Unknown),
        ],
        MemberKind::Flag => &[
            ("long-about", Unknown),
            ("heading", Unknown),
            ("multiple-values", Absent),
            ("require-equals", Absent),
            ("completes", Unknown),
            ("choice-about", Unknown),
            ("conflicts", Unknown),
        ],
        MemberKind::Argument => &[
            ("long-about", Unknown),
            ("heading", Unknown),
            ("value-name", Unknown),
            ("completes", Unknown),
            ("choice-about", Unknown),
        ],
        MemberKind::Setting => &[
            ("long-about", Unknown),
            ("nullable", Unknown),
            ("minimum", Unknown),
            ("maximum", Unknown),
            ("schema", Unknown),
            ("choice-about", Unknown),
        ],
        MemberKind::Env | MemberKind::Route => &[],
    }
}

fn is_detail(kind: MemberKind, field: &str) -> bool {
    details(kind).iter().any(|(detail, _)| *detail == field)
}

/// What a registry takes the trouble to state. Leaving a field out misleads only where other members have it.
pub(super) struct Stated<'a> {
    fields: HashSet<(MemberKind, String)>,
    variables: IndexSet<&'a str>,
    has_details: bool,
    /// Every detail that is left out counts as a difference.
    pub(super) wants_details: bool,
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
        note(MemberKind::Command, tree(&registry.program));
        registry.commands.values().for_each(|command| note(MemberKind::Command, tree(command)));
        registry.settings.values().for_each(|setting| note(MemberKind::Setting, tree(setting)));
        let mut variables = registry.channel_variables();
        variables.extend(registry.env.keys().map(String::as_str));
        let has_details = fields.iter().any(|(kind, field)| is_detail(*kind, field));
        Self { fields, variables, has_details, wants_details: false }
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
        let has_own_long_text = declared["about"].as_str().is_some_and(|about| about.contains("\n\n"))
            && declared["about"] != found["about"];
        let mut differences = Vec::new();
        for &(field, silence) in compared(kind).iter().chain(details(kind)) {
            let (ours, theirs) = (declared.get(field), found.get(field).filter(|value| !value.is_null()));
            let differs = match (ours, theirs) {
                (None, None) => false,
                (Some(ours), Some(theirs)) => !agree(field, ours, theirs),
                (Some(_), None) => silence == Silence::Absent,
                (None, Some(theirs)) => match field {
                    "value" | "global" | "direction" => true,
                    "env" => !theirs.as_str().is_some_and(|name| self.variables.contains(name)),
                    // A person's long `about` would no longer be shown.
                    "long-about" if has_own_long_text => false,
                    _ if self.wants_details && is_detail(kind, field) => true,
                    // Registries without details come from a release that took `num_args(1..)` for one value.
                    "repeatable" if kind == MemberKind::Argument && !self.has_details => self.wants_details,
                    _ => is_described && self.fields.contains(&(kind, field.to_owned())),
                },
            };
            if differs {
                let change = Change::Differs { field, declared: worded(field, ours), found: worded(field, theirs) };
                let mend = match (field, ours, theirs) {
                    ("schema" | "choice-about", Some(ours), Some(theirs)) => Some(merged(ours, theirs)),
                    _ => theirs.cloned(),
                };
                differences.push((change, mend));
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
        "value" | "value-name" | "completes" => true,
        "long-about" | "usage" | "examples" | "after-help" | "author" => fills(&words(ours), &words(theirs)),
        // A person may know of narrower limits than the type has.
        "minimum" => declared.as_i64() >= found.as_i64(),
        "maximum" => declared.as_i64() <= found.as_i64(),
        "open-tables" => set(declared).is_superset(&set(found)),
        "schema" | "choice-about" => includes(declared, found),
        "about" => words(ours) == words(theirs) || words(ours) == summary(theirs) || summary(ours) == words(theirs),
        "aliases" | "choices" | "requires" | "conflicts" => set(declared) == set(found),
        "type" => ours == theirs || [ours, theirs].iter().all(|name| ["string", "path"].contains(name)),
        "flag" => spelling(ours) == spelling(theirs),
        "cfg" => ours.replace(' ', "") == theirs.replace(' ', ""),
        _ => declared == found || declared.as_f64().is_some_and(|number| Some(number) == found.as_f64()),
    }
}

/// Whether `text` is `found` with any words for each `…`, which stands for a part that is computed.
fn fills(text: &str, found: &str) -> bool {
    let Some((first, rest)) = found.split_once('…') else { return text == found };
    let (middle, last) = rest.rsplit_once('…').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('…').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}

/// Whether `ours` has all that `theirs` has, at any depth.
fn includes(ours: &Value, theirs: &Value) -> bool {
    match theirs.as_object() {
        Some(entries) => entries.iter().all(|(key, inner)| includes(&ours[key], inner)),
        None => ours == theirs,
    }
}

/// `theirs`, and what only `ours` has, which a person may have written.
fn merged(ours: &Value, theirs: &Value) -> Value {
    let (Some(mut all), Some(entries)) = (ours.as_object().cloned(), theirs.as_object()) else { return theirs.clone() };
    all.extend(entries.iter().map(|(key, inner)| (key.clone(), merged(&ours[key], inner))));
    all.into()
}

fn worded(field: &str, value: Option<&Value>) -> String {
    match (field, value) {
        ("value", Some(_)) => "an option with a value".into(),
        ("value", None) => "a switch".into(),
        ("direction", None) => "\"in\"".into(),
        ("global" | "required" | "repeatable" | "hidden" | "value-optional", None) => "false".into(),
        ("command-required" | "help-command" | "multiple-values" | "require-equals", None) => "false".into(),
        (_, None) => "none".into(),
        (_, Some(value)) => value.to_string(),
    }
}
