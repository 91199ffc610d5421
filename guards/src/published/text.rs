//! Reads the files that a registry names, and finds things in their lines.

use std::ops::Range;
use std::path::Path;

use regex_lite::Regex;
use upheld_report::Place;

use crate::Subject;

/// The file's text, or why it cannot be read.
pub(super) fn read(path: &Path) -> Result<String, String> {
    if !path.is_file() {
        return Err(if path.exists() { "is not a regular file" } else { "does not exist" }.into());
    }
    upheld_report::text_file::read(path).map_err(|error| format!("is skipped, because {error}"))
}

/// A file of the project.
pub(super) struct Source {
    /// As findings name it.
    pub(super) name: String,
    pub(super) text: String,
}

impl Source {
    /// `file` is relative to the registry. The error is a whole clause.
    pub(super) fn open(subject: &Subject, file: impl AsRef<Path>) -> Result<Self, String> {
        let path = subject.dir.join(file);
        let name = subject.relative(&path);
        let text = read(&path).map_err(|why| format!("`{name}` {why}"))?;
        Ok(Self { name, text })
    }

    pub(super) fn place(&self, span: Range<usize>) -> Place {
        let before = &self.text[..span.start];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        let width = self.text[span].chars().take_while(|&character| character != '\n').count();
        Place::new(&self.name, before.matches('\n').count() as u32 + 1, column as u32, width as u32)
    }

    /// Where `part`, which is a slice of this file's text, stands.
    pub(super) fn place_of(&self, part: &str) -> Place {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.place(start..start + part.len())
    }
}

/// The expression for a user's pattern: its own text, with `*` for any text and `capture` for the placeholder.
pub(super) fn pattern(written: &str, placeholder: &str, capture: &str, whole: bool) -> Result<Regex, String> {
    let literal = |text: &str| text.split('*').map(regex_lite::escape).collect::<Vec<_>>().join(".*?");
    let (before, after) = written.split_once(placeholder).unwrap_or((written, ""));
    let rest = if after.ends_with('*') { ".*" } else { "" };
    let (start, end) = if whole { ("^", "$") } else { ("", "") };
    let expression = format!("{start}{}({capture}){}{rest}{end}", literal(before), literal(after));
    Regex::new(&expression).map_err(|error| format!("the pattern `{written}` cannot be used: {error}"))
}

/// An expression that is part of this program.
pub(super) fn fixed(expression: &str) -> Regex {
    Regex::new(expression).expect("the expression is valid, and names in it are escaped")
}

/// What the first group stands for in each match, as slices of `text`.
pub(super) fn captured<'a>(expression: &Regex, text: &'a str) -> Vec<&'a str> {
    expression.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// The start of a text that may be long, for a note.
pub(crate) fn excerpt(text: &str, most_lines: usize) -> String {
    let shorten = |line: &str| match line.char_indices().nth(300) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let mut lines: Vec<_> = text.lines().take(most_lines).map(shorten).collect();
    let more = text.lines().count() - lines.len();
    lines.extend((more > 0).then(|| format!("… and {more} more lines")));
    lines.join("\n")
}
