//! One promise and what is known about it.

use std::collections::BTreeMap;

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

impl State {
    pub(crate) const ALL: [Self; 5] = [Self::Proven, Self::Read, Self::Broken, Self::Waived, Self::Unknown];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::Read => "read",
            Self::Broken => "broken",
            Self::Waived => "waived",
            Self::Unknown => "unknown",
        }
    }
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
    /// Whether a test uses it, where the tests have been recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested: Option<bool>,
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
            tested: None,
        }
    }

    /// Its name after its command's words.
    pub fn title(&self) -> String {
        self.command.as_ref().map_or_else(|| self.name.clone(), |words| format!("{words} {}", self.name))
    }
}

/// How many members of each kind are in each of [`State::ALL`].
pub(crate) fn tally(members: &[Member]) -> BTreeMap<Kind, [usize; 5]> {
    let mut counts: BTreeMap<Kind, [usize; 5]> = BTreeMap::new();
    members.iter().for_each(|member| counts.entry(member.kind).or_default()[member.state as usize] += 1);
    counts
}
