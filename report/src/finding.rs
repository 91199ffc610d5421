//! A promise that is not kept, and where to see it.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The finding is certain.
    Error,
    Warning,
}

/// A stretch of one line. `file` has forward slashes and is relative to the checked path.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// In characters.
    #[serde(skip)]
    pub width: u32,
}

impl Place {
    pub fn new(file: impl Into<String>, line: u32, column: u32, width: u32) -> Self {
        Self { file: file.into(), line, column, width }
    }
}

/// One step of a finding's evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Label {
    #[serde(flatten)]
    pub place: Place,
    pub text: String,
}

/// The one word that can stand in place of a misspelt one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Correction {
    #[serde(flatten)]
    pub place: Place,
    pub old: String,
    pub new: String,
}

impl Correction {
    pub fn new(place: Place, old: &str, new: &str) -> Self {
        Self { place, old: old.to_owned(), new: new.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub program: String,
    /// A flag as typed, a setting's dotted key, a variable, `GET /path` or a function.
    pub name: String,
    /// The subcommand's words; `None` at the top level.
    pub command: Option<String>,
    #[serde(flatten)]
    pub place: Option<Place>,
    pub message: String,
    pub help: String,
    /// Shown under `place`.
    #[serde(skip)]
    pub label: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trail: Vec<Label>,
    /// Evidence that has no place in a file, such as a diff. May span lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// A command line that shows the fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// What `check --fix` would change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<Correction>,
}

impl Finding {
    /// An error; see [`Finding::certain`].
    pub fn new(rule: &'static str, name: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            program: String::new(),
            name: name.into(),
            command: None,
            place: None,
            message: message.into(),
            help: String::new(),
            label: String::new(),
            trail: Vec::new(),
            notes: Vec::new(),
            reproduce: None,
            corrections: Vec::new(),
        }
    }

    /// What is not certain is a warning.
    pub fn certain(mut self, certain: bool) -> Self {
        self.severity = if certain { Severity::Error } else { Severity::Warning };
        self
    }

    /// An empty `command` is the top level.
    pub fn on(mut self, command: &str) -> Self {
        self.command = (!command.is_empty()).then(|| command.to_owned());
        self
    }

    pub fn at(mut self, place: Place, label: impl Into<String>) -> Self {
        self.place = Some(place);
        self.label = label.into();
        self
    }

    pub fn then(mut self, place: Place, text: impl Into<String>) -> Self {
        self.trail.push(Label { place, text: text.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }
}
