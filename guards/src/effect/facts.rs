//! What the runs established. The probe rules are functions of this.

use upheld_report::Kind;

/// A member, and where the registry declares it.
#[derive(Debug, Clone)]
pub(crate) struct Topic {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) command: String,
    pub(crate) path: Vec<String>,
}

impl Topic {
    pub(crate) fn new(kind: Kind, name: &str, command: &str, path: &[&str]) -> Self {
        Self {
            kind,
            name: name.into(),
            command: command.into(),
            path: path.iter().map(|part| part.to_string()).collect(),
        }
    }

    /// Such as "`list --limit`".
    pub(crate) fn quoted(&self) -> String {
        format!("`{}`", format!("{} {}", self.command, self.name).trim_start())
    }
}

/// Two runs that were compared.
#[derive(Debug, Clone, Default)]
pub(crate) struct Case {
    /// The scenario and mode.
    pub(crate) label: String,
    pub(crate) without: String,
    pub(crate) with: String,
    /// Where they differ, and a short diff; empty if they do not.
    pub(crate) channels: String,
    pub(crate) diff: String,
}

#[derive(Debug, Clone)]
pub(crate) enum Standing {
    Proven(Case),
    /// Proven in a way that has no diff.
    Seen(String),
    Silent {
        case: Case,
        tried: String,
        guessed: bool,
    },
    /// Its refusal is among the study's.
    Refused,
    Unknown(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Refused {
    /// The spelling, channel or value, in words.
    pub(crate) what: String,
    pub(crate) reason: String,
    pub(crate) case: Case,
    pub(crate) certain: bool,
}

/// Something does nothing where its peer works: a mode, a channel or a spelling.
#[derive(Debug, Clone)]
pub(crate) struct Gap {
    pub(crate) silent: String,
    pub(crate) working: String,
    pub(crate) case: Case,
    pub(crate) proof: Case,
}

/// Two things of a member, and the runs that set them against each other.
#[derive(Debug, Clone)]
pub(crate) struct Pair {
    pub(crate) first: String,
    pub(crate) second: String,
    pub(crate) case: Case,
}

#[derive(Debug, Clone)]
pub(crate) struct Study {
    pub(crate) topic: Topic,
    pub(crate) standing: Standing,
    /// Commands below the member's own on which it showed nothing.
    pub(crate) silent_commands: Vec<String>,
    pub(crate) refusals: Vec<Refused>,
    pub(crate) silent_modes: Vec<Gap>,
    pub(crate) silent_channels: Vec<Gap>,
    /// Short forms and aliases that do not act as the main spelling does.
    pub(crate) unlike_spellings: Vec<Pair>,
    /// Fields of a route that change nothing.
    pub(crate) silent_fields: Vec<(String, Case)>,
    /// A channel that should have won, and the one that did.
    pub(crate) inversions: Vec<Pair>,
    /// Choices that act alike.
    pub(crate) twins: Vec<Pair>,
    /// The declared default, where giving it changes something.
    pub(crate) false_default: Option<(String, Case)>,
    /// How a route was seen to be missing.
    pub(crate) unserved: Option<(String, Case)>,
}

impl Study {
    pub(crate) fn new(topic: Topic, standing: Standing) -> Self {
        Self {
            topic,
            standing,
            silent_commands: Vec::new(),
            refusals: Vec::new(),
            silent_modes: Vec::new(),
            silent_channels: Vec::new(),
            unlike_spellings: Vec::new(),
            silent_fields: Vec::new(),
            inversions: Vec::new(),
            twins: Vec::new(),
            false_default: None,
            unserved: None,
        }
    }
}

/// Something that was seen in one run.
#[derive(Debug, Clone)]
pub(crate) struct Sighting {
    pub(crate) topic: Topic,
    pub(crate) detail: String,
    pub(crate) case: Case,
    pub(crate) certain: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// The members came from `--help`, and one example need not exercise them.
    pub(crate) tentative: bool,
    pub(crate) studies: Vec<Study>,
    pub(crate) failed_scenarios: Vec<Sighting>,
    pub(crate) irreproducible: Vec<Sighting>,
    pub(crate) disparities: Vec<Sighting>,
    pub(crate) leaks: Vec<Sighting>,
    pub(crate) missing_variables: Vec<Sighting>,
    pub(crate) undeclared_variables: Vec<Sighting>,
    pub(crate) idle_child_flags: Vec<Sighting>,
    pub(crate) stray_requests: Vec<Sighting>,
}
