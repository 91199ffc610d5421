//! The names on one side of a parity.

use upheld_registry::{MemberKind, Parity, ParitySet};
use upheld_report::Place;

use super::text::{Source, captured, pattern};
use crate::Subject;

pub(crate) struct Entry {
    /// As a report names it.
    pub(crate) name: String,
    /// The part of it that is compared.
    pub(crate) compared: String,
    pub(crate) place: Option<Place>,
}

/// The error is a whole clause.
pub(crate) type Side = Result<Vec<Entry>, String>;

pub(super) fn is_printed(parity: &Parity) -> bool {
    parity.left.is_printed() || parity.right.is_printed()
}

/// A set of members, or of the lines of a file.
pub(super) fn unrun(subject: &Subject, set: &ParitySet) -> Side {
    if let Some(kind) = set.kind {
        return members(subject, kind, set);
    }
    let source = Source::open(subject, set.file.as_deref().unwrap_or_default())?;
    lines(&source.text, set, |part| Some(source.place_of(part)))
}

pub(super) fn lines(text: &str, set: &ParitySet, locate: impl Fn(&str) -> Option<Place>) -> Side {
    let names = match &set.pattern {
        None => text.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
        Some(written) => {
            // Between two quotes a name may hold anything; elsewhere it ends with its word.
            let is_quoted = ["\"{name}\"", "'{name}'", "`{name}`"].iter().any(|quoted| written.contains(quoted));
            let name = if is_quoted { "[^\"'`\n]+" } else { r"[\w./-]*\w" };
            captured(&pattern(written, "{name}", name, false)?, text)
        }
    };
    Ok(names
        .into_iter()
        .map(|name| Entry { name: name.to_owned(), compared: name.to_owned(), place: locate(name) })
        .collect())
}

fn members(subject: &Subject, kind: MemberKind, set: &ParitySet) -> Side {
    let surface = subject.surface.spelt_out();
    let written = set.pattern.as_deref().map(|written| pattern(written, "{name}", ".+?", true)).transpose()?;
    let mut entries = Vec::new();
    for (name, command, path) in surface.members(kind) {
        let below = |words: &str| format!("{words} ").trim_start().to_owned();
        let compared = match (kind, set.command.as_deref()) {
            // A command that only groups others has no job of its own to mirror.
            (MemberKind::Command, _) if surface.commands.keys().any(|it| it.starts_with(&below(&name))) => None,
            (MemberKind::Command, Some(above)) => name.strip_prefix(&below(above)),
            (MemberKind::Route, _) if set.streaming.is_some_and(|it| it != surface.routes[&name].streaming) => None,
            (_, Some(wanted)) if wanted != command => None,
            _ => Some(name.as_str()),
        };
        let compared = compared.and_then(|it| written.as_ref().map_or(Some(it), |written| captured(written, it).pop()));
        if let Some(compared) = compared.map(str::to_owned) {
            let place = subject.place(&path.iter().map(String::as_str).collect::<Vec<_>>());
            entries.push(Entry { name, compared, place });
        }
    }
    Ok(entries)
}
