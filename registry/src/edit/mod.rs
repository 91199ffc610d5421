//! Edits a registry, keeping its comments, its order and its line ends.

mod document;
mod layout;
mod reconcile;
mod recorded;
mod rename;

use std::collections::HashSet;

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item};

pub use reconcile::{Certainty, Reconciled, reconcile};
pub use recorded::{add_recorded, without_recorded};

use crate::load::{interpret, normalized};
use crate::names::is_within;
use crate::{Change, Drift, Error, MemberKind, Registry, Waiver, drift, validate};

/// Mending can uncover more: a renamed flag's other fields, a new argument's position. That takes at most these rounds.
const ROUNDS: usize = 3;

/// The registry `text` with the drifts in `apply` mended from `found`. Other drifts stay.
pub fn sync(text: &str, found: &Registry, apply: &[Drift]) -> Result<String, Error> {
    let mut registry = interpret(text)?.1;
    if apply.is_empty() {
        return Ok(text.to_owned());
    }
    let found = validate::loadable(found);
    let tree = serde_json::to_value(&found).unwrap_or_default();
    let identity = |drift: &Drift| (drift.path.clone(), field_of(drift));
    let applied: HashSet<_> = apply.iter().map(identity).collect();
    let left: HashSet<_> = drift(&registry, &found).iter().map(identity).filter(|it| !applied.contains(it)).collect();
    let (mut edited, mut pending) = (normalized(text), apply.to_vec());
    for round in 1..=2 * ROUNDS + 1 {
        let mut document = editable(&edited)?;
        pending.sort_by_key(|drift| matches!(field_of(drift), Some("name" | "position")));
        pending.iter().for_each(|drift| mend(&mut document, &registry, &tree, drift));
        for fault in validate::member_faults(&read_back(&document)?) {
            give_way(&mut document, &tree, &pending, &fault.path);
        }
        (edited, registry) = (document.to_string(), read_back(&document)?);
        // Spellings can clash for good while a global flag is declared in another place than the source has it.
        pending = drift::walk(&registry, &found, round > ROUNDS);
        pending.retain(|drift| !left.contains(&identity(drift)));
        if pending.is_empty() {
            break;
        }
    }
    finish(text, edited)
}

/// The registry `text` with those of `waivers` that it does not have yet.
pub fn add_waivers(text: &str, waivers: &[Waiver]) -> Result<String, Error> {
    let identity = |it: &Waiver| (it.rule.clone(), it.name.clone(), it.command.clone(), it.file.clone());
    let mut present: HashSet<_> = interpret(text)?.1.waivers.iter().map(identity).collect();
    let mut document = editable(&normalized(text))?;
    for waiver in waivers.iter().filter(|waiver| present.insert(identity(waiver))) {
        let Ok(Value::Object(fields)) = serde_json::to_value(waiver) else { continue };
        push(&mut document, "waiver", layout::table(&fields, false));
    }
    finish(text, document.to_string())
}

/// Adds an entry to a list, in the style that the list is written in.
fn push(document: &mut DocumentMut, list: &str, table: toml_edit::Table) {
    match document.entry(list).or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tables) => tables.push(table),
        inline => inline.as_array_mut().into_iter().for_each(|array| array.push(table.clone().into_inline_table())),
    }
}

fn field_of(drift: &Drift) -> Option<&'static str> {
    match drift.change {
        Change::Differs { field, .. } => Some(field),
        _ => None,
    }
}

fn editable(text: &str) -> Result<DocumentMut, Error> {
    text.parse().map_err(|error: toml_edit::TomlError| unsound(error.message()))
}

fn read_back(document: &DocumentMut) -> Result<Registry, Error> {
    toml_edit::de::from_str(&document.to_string()).map_err(|error| unsound(error.message()))
}

fn unsound(cause: &str) -> Error {
    Error::new(format!("the registry is left as it was, because it would not load after the change: {cause}"))
}

/// Makes sure that the result loads, and gives it the original's byte order mark and line ends.
fn finish(original: &str, edited: String) -> Result<String, Error> {
    interpret(&edited).map_err(|error| unsound(&error.message).suggest("fix that by hand, and run this again"))?;
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let uses_crlf = original.matches("\r\n").count() * 2 > original.matches('\n').count();
    Ok(format!("{mark}{}", if uses_crlf { edited.replace('\n', "\r\n") } else { edited }))
}

fn mend(document: &mut DocumentMut, declared: &Registry, found: &Value, drift: &Drift) {
    let (path, mend) = (&drift.path, drift.mend.as_ref());
    match drift.change {
        Change::Added => {
            let member = path.iter().try_fold(found, |tree, part| tree.get(part)).and_then(Value::as_object);
            let Some(mut fields) = member.cloned() else { return };
            if drift.kind == MemberKind::Command {
                fields.retain(|key, _| key != "flag" && key != "argument");
            }
            document::insert(document, path, layout::table(&fields, false));
        }
        Change::Removed => {
            document::remove(document, path);
            if drift.kind == MemberKind::Command {
                withdraw_command(document, declared, &drift.name);
            }
        }
        Change::Differs { field: "name", .. } => {
            document::rename(document, path, mend.and_then(Value::as_str).unwrap_or_default());
        }
        Change::Differs { field: "position", .. } => {
            let order = mend.and_then(|order| serde_json::from_value::<Vec<String>>(order.clone()).ok());
            document::reorder(document, &path[..path.len() - 1], &order.unwrap_or_default());
        }
        Change::Differs { field, .. } => document::set(document, path, field, mend),
    }
}

/// Ends a contradiction at `path`, such as an old default under a new type, by removing the side that the source does
/// not state. Probe values are a person's, and are left to that person.
fn give_way(document: &mut DocumentMut, found: &Value, mended: &[Drift], path: &[String]) {
    let Some((field, member)) = path.split_last() else { return };
    let sides: &[&str] = match field.as_str() {
        "default" => &["default", "choices", "type"],
        "choices" => &["choices", "type"],
        "short" | "aliases" | "env" => return document::remove(document, path),
        _ => return,
    };
    let in_source = member.iter().fold(found, |tree, part| &tree[part]);
    let is_stated = |side: &str| {
        !in_source[side].is_null() || mended.iter().any(|it| it.path == member && field_of(it) == Some(side))
    };
    let unstated = sides.iter().filter(|side| !is_stated(side));
    let losers = if is_stated(field) { sides.len() } else { 1 };
    unstated.take(losers).for_each(|side| document::set(document, member, side, None));
}

/// Takes a command that is gone out of the settings that name it.
fn withdraw_command(document: &mut DocumentMut, declared: &Registry, words: &str) {
    for (key, _) in declared.settings.iter().filter(|(_, setting)| !setting.commands.is_empty()) {
        let commands = document.get_mut("setting").and_then(|it| it.as_table_like_mut()?.get_mut(key));
        let commands = commands.and_then(|setting| setting.as_table_like_mut()?.get_mut("commands")?.as_array_mut());
        let Some(commands) = commands else { continue };
        commands.retain(|named| !named.as_str().is_some_and(|named| is_within(named, words)));
        if commands.is_empty() {
            let path = MemberKind::Setting.path("", key);
            ["commands", "flag"].iter().for_each(|field| document::set(document, &path, field, None));
        }
    }
}
