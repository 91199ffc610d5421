//! One difference between a program's surface and an earlier one.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Impact {
    /// Something that worked no longer does, or does something else.
    Break,
    /// A break, unless the program's own code makes up for it.
    #[serde(rename = "possible-break")]
    PossibleBreak,
    Addition,
    /// Worth knowing, and breaks nothing.
    Compatible,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub impact: Impact,
    pub program: String,
    pub name: String,
    /// The subcommand's words; `None` at the top level.
    pub command: Option<String>,
    pub message: String,
}

impl Change {
    /// An empty `command` is the top level.
    pub fn new(impact: Impact, program: &str, name: &str, command: &str, message: &str) -> Self {
        let command = (!command.is_empty()).then(|| command.to_owned());
        Self { impact, program: program.to_owned(), name: name.to_owned(), command, message: message.to_owned() }
    }
}

/// The changes under their headings, breaks first. With several programs, each line names its own.
pub(crate) fn grouped(changes: &[Change]) -> Vec<(&'static str, Vec<String>)> {
    let several = changes.iter().any(|change| change.program != changes[0].program);
    let line = |it: &Change| if several { format!("{}: {}", it.program, it.message) } else { it.message.clone() };
    [
        (Impact::Break, "Breaks"),
        (Impact::PossibleBreak, "Possible breaks"),
        (Impact::Addition, "Additions"),
        (Impact::Compatible, "Compatible changes"),
    ]
    .map(|(impact, title)| (title, changes.iter().filter(|it| it.impact == impact).map(line).collect::<Vec<_>>()))
    .into_iter()
    .filter(|(_, lines)| !lines.is_empty())
    .collect()
}

/// The changes of a report, for a terminal.
pub(crate) fn render_changes(changes: &[Change]) -> String {
    let list =
        |lines: Vec<String>| lines.iter().map(|line| format!("  {}\n", crate::printable(line))).collect::<String>();
    grouped(changes).into_iter().map(|(title, lines)| format!("{title}:\n{}\n", list(lines))).collect()
}
