//! Why a registry cannot be read or written, and where to look.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The widest source line that an error shows.
const WIDEST_EXCERPT: usize = 200;

/// A stretch of one line. Lines and columns count from 1, and columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub width: u32,
}

/// Turns byte offsets of a text into positions.
#[derive(Debug, Clone)]
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn of(text: &str) -> Self {
        Self(std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    pub(crate) fn position(&self, text: &str, span: Range<usize>) -> Position {
        let start = text.floor_char_boundary(span.start);
        let end = text.floor_char_boundary(span.end).max(start);
        let line = self.0.partition_point(|&line_start| line_start <= start);
        let column = text[self.0[line - 1]..start].chars().count() + 1;
        let width = text[start..end].chars().take_while(|&character| character != '\n').count().max(1);
        Position { line: line as u32, column: column as u32, width: width as u32 }
    }
}

/// A refusal: what is wrong, where, and what to do.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Error {
    pub path: Option<PathBuf>,
    pub position: Option<Position>,
    pub message: String,
    pub suggestion: Option<String>,
    excerpt: Option<Box<str>>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { path: None, position: None, message: message.into(), suggestion: None, excerpt: None }
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.path = Some(path.to_owned());
        self
    }

    pub(crate) fn at(mut self, text: &str, span: Option<Range<usize>>) -> Self {
        self.position = span.map(|span| Lines::of(text).position(text, span));
        self.excerpt = self
            .position
            .and_then(|position| text.lines().nth(position.line as usize - 1))
            .filter(|line| line.len() <= WIDEST_EXCERPT)
            .map(|line| line.replace(char::is_control, " ").into());
        self
    }

    pub(crate) fn suggest(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion = Some(suggestion.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.position) {
            (Some(path), Some(at)) => write!(out, "{}:{}:{}: ", path.display(), at.line, at.column)?,
            (Some(path), None) => write!(out, "{}: ", path.display())?,
            (None, Some(at)) => write!(out, "line {}, column {}: ", at.line, at.column)?,
            (None, None) => {}
        }
        out.write_str(&self.message)?;
        let number = self.position.map(|at| at.line.to_string()).unwrap_or_default();
        let margin = " ".repeat(number.len());
        if let (Some(at), Some(line)) = (self.position, &self.excerpt) {
            let (indent, carets) = (" ".repeat(at.column as usize - 1), "^".repeat(at.width as usize));
            write!(out, "\n{margin} |\n{number} | {line}\n{margin} | {indent}{carets}")?;
        }
        match &self.suggestion {
            Some(suggestion) => write!(out, "\n{margin} = help: {suggestion}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
