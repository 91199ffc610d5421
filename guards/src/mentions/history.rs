//! Whether a block speaks of what was, or of what may be one day.

use upheld_facts::words::{bare, phrase_in};

use super::Program;
use crate::docs::{Block, BlockKind};

const HEADINGS: &[&str] = &[
    "changelog",
    "changes",
    "migration",
    "migrating",
    "upgrade",
    "upgrading",
    "roadmap",
    "todo",
    "to do",
    "future",
    "deprecation",
    "breaking",
    "release notes",
    "version history",
    "what's new",
];
const PHRASES: &[&str] = &[
    "removed",
    "no longer",
    "deprecated",
    "renamed",
    "formerly",
    "previously",
    "used to be",
    "replaced by",
    "replaces the",
    "older version",
    "earlier version",
    "old name",
    "legacy",
    "not yet",
    "planned",
    "in the future",
    "under consideration",
    "should support",
    "not supported",
    "unsupported",
    "there is no",
    "not implemented",
    "superseded",
    "obsolete",
    "does not have",
    "doesn't have",
    "has no",
];

/// Why the block is not about today.
pub(super) fn reason(program: &Program, block: &Block) -> Option<String> {
    in_text(&block.text).or_else(|| version_in(block)).or_else(|| around(program, block))
}

/// A sentence that names a version, as `v2`, in any language.
fn version_in(block: &Block) -> Option<String> {
    let is_sentence = block.kind == BlockKind::Prose && block.lead.is_empty();
    let mut words = block.text.split('`').step_by(2).flat_map(str::split_whitespace).filter(|_| is_sentence);
    let version =
        words.find(|word| word.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())))?;
    Some(format!("the text is about the version {}", version.trim_end_matches(|c: char| !c.is_ascii_digit())))
}

/// The same for one key of a sample, which has only its own comments.
pub(super) fn of_key(program: &Program, block: &Block, lines: &[&str], line: usize) -> Option<String> {
    let is_comment = |text: &&&str| text.trim_start().starts_with(['#', '/']);
    let mut own = lines.get(line).into_iter().chain(lines.get(..line)?.iter().rev().take_while(is_comment));
    own.find_map(|text| in_text(text)).or_else(|| around(program, block))
}

fn in_text(text: &str) -> Option<String> {
    phrase_in(text, PHRASES).map(|phrase| format!("the text says \"{phrase}\""))
}

fn around(program: &Program, block: &Block) -> Option<String> {
    // A heading such as `upgrade` may be just the name of a command.
    let is_own_name = |heading: &str| {
        bare(heading) == bare(&program.subject.name) || program.command_named(&heading.to_lowercase()).is_some()
    };
    let is_of_another_time = |heading: &str| phrase_in(heading, HEADINGS).or(phrase_in(heading, PHRASES)).is_some();
    let heading = || block.headings.iter().find(|it| is_of_another_time(it) && !is_own_name(it));
    let is_open_task = block.kind == BlockKind::Prose && block.raw.contains("[ ]");
    in_text(&block.intro)
        .or_else(|| heading().map(|heading| format!("it is under the heading \"{heading}\"")))
        .or_else(|| is_open_task.then(|| "it is an open item of a task list".to_owned()))
}
