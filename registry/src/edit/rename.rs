//! Gives a member another name, in its own entry and wherever the registry refers to it.

use toml_edit::DocumentMut;

use super::document::{self, rewrite};
use crate::drift::Member;
use crate::names::is_within;
use crate::{MemberKind, Registry, spelling};

/// The findings of these rules are about a name that is gone, so their waivers still mean the old one.
const ABOUT_OLD_NAMES: [&str; 3] = ["doc-ghost", "breaking-change", "registry-drift"];

/// `declared` is what `document` says before the change.
pub(super) fn rename(document: &mut DocumentMut, declared: &Registry, old: &Member, new: &Member) {
    waivers(document, declared, old, new);
    match old.kind {
        MemberKind::Command => return command(document, declared, &old.name, &new.name),
        MemberKind::Flag => flag_references(document, declared, old, &new.name),
        _ => {}
    }
    if let Some(key) = new.path.last().filter(|_| !old.is_settings_flag()) {
        document::rename(document, &old.path, key);
    }
}

fn command(document: &mut DocumentMut, declared: &Registry, old: &str, new: &str) {
    let renamed = |words: &str| is_within(words, old).then(|| format!("{new}{}", &words[old.len()..]));
    for words in declared.commands.keys() {
        if let Some(key) = renamed(words).filter(|key| !declared.commands.contains_key(key)) {
            document::rename(document, &MemberKind::Command.path("", words), &key);
        }
    }
    for path in [
        &["scenario", "*", "command"][..],
        &["waiver", "*", "command"],
        &["setting", "*", "commands", "*"],
        &["parity", "*", "*", "command"],
    ] {
        rewrite(document.as_item_mut(), path, &renamed);
    }
    for (index, _) in declared.parities.iter().enumerate().filter(|(_, it)| it.right.kind == Some(MemberKind::Command))
    {
        rewrite(document.as_item_mut(), &["parity", &index.to_string(), "pairs", "*"], &renamed);
    }
}

/// Whether the name of `old` stands for that member on `command`; with `None`, on every command.
fn means(declared: &Registry, old: &Member, command: Option<&str>) -> bool {
    let mut namesakes =
        declared.members(old.kind).into_iter().filter(|(name, on, _)| *name == old.name && *on != old.command);
    match command {
        Some(command) => is_within(command, &old.command) && namesakes.all(|(_, on, _)| on != command),
        None => namesakes.next().is_none(),
    }
}

fn waivers(document: &mut DocumentMut, declared: &Registry, old: &Member, new: &Member) {
    let is_ambiguous = old.kind != MemberKind::Setting && declared.settings.contains_key(&old.name);
    let renamed = |name: &str| {
        let is_meant = name == old.name || (old.kind == MemberKind::Command && is_within(name, &old.name));
        (is_meant && !is_ambiguous).then(|| format!("{}{}", new.name, &name[old.name.len()..]))
    };
    for (index, waiver) in declared.waivers.iter().enumerate().filter(|(_, waiver)| renamed(&waiver.name).is_some()) {
        if !ABOUT_OLD_NAMES.contains(&waiver.rule.as_str()) && means(declared, old, waiver.command.as_deref()) {
            rewrite(document.as_item_mut(), &["waiver", &index.to_string(), "name"], &renamed);
        }
    }
}

fn flag_references(document: &mut DocumentMut, declared: &Registry, old: &Member, new: &str) {
    let root = document.as_item_mut();
    let named = |name: &str| (spelling(name) == old.name).then(|| new.to_owned());
    let typed = |word: &str| {
        let value = word.strip_prefix(&old.name).filter(|rest| rest.is_empty() || rest.starts_with('='))?;
        Some(format!("{new}{value}"))
    };
    for command in declared.scopes().into_iter().filter(|command| means(declared, old, Some(command))) {
        let table: &[&str] = if command.is_empty() { &[] } else { &["command", command] };
        for list in ["requires", "conflicts"] {
            rewrite(root, &[table, &["flag", "*", list, "*"]].concat(), &named);
        }
        let own = if command.is_empty() { &["program"] } else { table };
        rewrite(root, &[own, &["one-of", "*", "*"]].concat(), &typed);
        for (index, _) in declared.scenarios.iter().enumerate().filter(|(_, scenario)| scenario.command == command) {
            for list in [&["before", "*"][..], &["args", "*"], &["modes", "*", "args", "*"]] {
                rewrite(root, &[&["scenario", &index.to_string()], list].concat(), &typed);
            }
        }
    }
    if means(declared, old, None) {
        rewrite(root, &["setting", "*", "flag"], &named);
    }
}
