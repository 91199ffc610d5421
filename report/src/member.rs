//! One promise and what is known about it.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Command,
    Flag,
    Argument,
    Setting,
    Env,
    Route,
}

impl Kind {
    /// The word for it in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Flag => "flag",
            Self::Argument => "argument",
            Self::Setting => "setting",
            Self::Env => "variable",
            Self::Route => "route",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// An effect was seen.
    Proven,
    /// The source uses it.
    Read,
    Broken,
    Waived,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    pub kind: Kind,
    pub program: String,
    pub name: String,
    /// The subcommand's words; `None` at the top level.
    pub command: Option<String>,
    pub state: State,
    pub evidence: String,
}

impl Member {
    /// An empty `command` is the top level.
    pub fn new(kind: Kind, name: impl Into<String>, command: &str, state: State, evidence: impl Into<String>) -> Self {
        Self {
            kind,
            program: String::new(),
            name: name.into(),
            command: (!command.is_empty()).then(|| command.to_owned()),
            state,
            evidence: evidence.into(),
        }
    }
}
