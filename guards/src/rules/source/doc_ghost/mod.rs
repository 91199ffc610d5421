//! `doc-ghost`: a document or a help text names a command, flag, setting or variable that does not exist.

mod flags;
mod invocation;
mod settings;

use super::Case;
use crate::{Rule, Verdicts};
use upheld_report::{Finding, Place};

pub(super) const RULE: Rule = Rule {
    id: "doc-ghost",
    commands: &["check"],
    summary: "A document or a help text names a command, flag, setting or variable that does not exist.",
    explanation: "Command lines in Markdown and in help are parsed against the program, each flag on its own command. \
        Lists of options, pasted help, man pages, flags in running text and sample configuration are held \
        against it too.\n\n\
        Left alone: changelogs and upgrade notes, sentences on what was removed or is planned, the flags of \
        other programs, and any command whose flags cannot all be seen. For a Rust program, a variable that \
        nothing reads is reported as `env-unread`.\n\n\
        Correct the text, or build what it promises.",
};

/// A name that stands for nothing.
struct Ghost {
    name: String,
    /// The command that it was given to, where that is known.
    command: String,
    message: String,
    place: Place,
    certain: bool,
    /// Names that exist, for a suggestion.
    known: Vec<String>,
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let mut ghosts = flags::ghosts(case);
    ghosts.extend(settings::ghosts(case));
    if case.found.is_none() {
        let surface = &case.subject.surface;
        let channels = surface
            .settings
            .values()
            .filter_map(|setting| setting.env.clone())
            .chain(case.options().filter_map(|(_, option)| option.declared.env.clone()));
        let known: Vec<String> = surface.env.keys().cloned().chain(channels).collect();
        let undeclared = super::env_unread::documented(case)
            .into_iter()
            .filter(|promise| !known.iter().any(|name| upheld_registry::variable_matches(name, &promise.name)));
        ghosts.extend(undeclared.map(|promise| Ghost {
            message: format!("there is no variable `{}`", promise.name),
            name: promise.name,
            command: String::new(),
            place: promise.place,
            certain: promise.certain,
            known: known.clone(),
        }));
    }
    ghosts.sort_by(|a, b| {
        (&a.place.file, &a.name, !a.certain, a.place.line).cmp(&(&b.place.file, &b.name, !b.certain, b.place.line))
    });
    ghosts.dedup_by(|a, b| {
        a.place.file == b.place.file
            && a.name == b.name
            && (a.command == b.command || a.command.is_empty() || b.command.is_empty())
    });
    for ghost in ghosts {
        let near = upheld_registry::closest(&ghost.name, ghost.known.iter().map(String::as_str))
            .filter(|near| near.len() > 2 && *near != ghost.name);
        let help = near
            .map_or("correct the text, or waive it with a reason".to_owned(), |near| format!("did you mean `{near}`?"));
        verdicts.findings.push(
            Finding::new(RULE.id, ghost.name, ghost.message)
                .on(&ghost.command)
                .certain(ghost.certain)
                .at(ghost.place, "named here")
                .help(help),
        );
    }
}
