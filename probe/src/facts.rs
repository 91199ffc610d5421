//! What the runs established. The probe rules are functions of this.

use upheld_report::Kind;

/// A member, and where the registry declares it.
#[derive(Debug, Clone)]
pub struct MemberId {
    pub kind: Kind,
    pub name: String,
    pub command: String,
    pub path: Vec<String>,
}

impl MemberId {
    pub fn new(kind: Kind, name: &str, command: &str, path: &[&str]) -> Self {
        Self {
            kind,
            name: name.into(),
            command: command.into(),
            path: path.iter().map(|part| part.to_string()).collect(),
        }
    }

    /// Such as "list --limit".
    pub fn title(&self) -> String {
        format!("{} {}", self.command, self.name).trim_start().to_owned()
    }

    pub fn quoted(&self) -> String {
        format!("`{}`", self.title())
    }
}

/// Two runs that were compared.
#[derive(Debug, Clone, Default)]
pub struct Case {
    /// The scenario and mode.
    pub label: String,
    pub without: String,
    pub with: String,
    /// Where they differ, and a short diff; empty if they do not.
    pub channels: String,
    pub diff: String,
}

#[derive(Debug, Clone)]
pub enum Verdict {
    Proven(Case),
    /// Proven in a way that has no diff.
    Seen(String),
    Silent {
        case: Case,
        tried: String,
        guessed: bool,
        effort: Effort,
    },
    /// Its refusal is among the result's.
    Refused,
    Unknown(String),
}

/// How far the search for an effect went.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub scenarios: usize,
    pub combinations: usize,
    /// The bound on the runs left some combinations untried.
    pub is_cut_short: bool,
}

#[derive(Debug, Clone)]
pub struct Refused {
    /// The spelling, channel or value, in words.
    pub what: String,
    pub reason: String,
    pub case: Case,
    pub certain: bool,
}

/// Something does nothing where its peer works: a mode, a channel or a spelling.
#[derive(Debug, Clone)]
pub struct Gap {
    pub silent: String,
    pub working: String,
    pub case: Case,
    pub proof: Case,
}

/// Two things of a member, and the runs that set them against each other.
#[derive(Debug, Clone)]
pub struct Pair {
    pub first: String,
    pub second: String,
    pub case: Case,
}

#[derive(Debug, Clone)]
pub struct MemberResult {
    pub id: MemberId,
    pub verdict: Verdict,
    /// Commands below the member's own on which it showed nothing.
    pub silent_commands: Vec<String>,
    pub refusals: Vec<Refused>,
    pub silent_modes: Vec<Gap>,
    pub silent_channels: Vec<Gap>,
    /// Short forms and aliases that do not act as the main spelling does.
    pub unlike_spellings: Vec<Pair>,
    /// Fields of a route that change nothing.
    pub silent_fields: Vec<(String, Case)>,
    /// A channel that should have won, and the one that did.
    pub inversions: Vec<Pair>,
    /// Choices that act alike, and whether they ever give a result. Two filters may both just match nothing.
    pub equal_choices: Vec<(Pair, bool)>,
    /// The declared default, where giving it changes something.
    pub false_default: Option<(String, Case)>,
    /// How a route was seen to be missing.
    pub unserved: Option<(String, Case)>,
    /// Whether a test uses it, where the tests have been recorded.
    pub tested: Option<bool>,
}

impl MemberResult {
    pub fn new(id: MemberId, verdict: Verdict) -> Self {
        Self {
            id,
            verdict,
            silent_commands: Vec::new(),
            refusals: Vec::new(),
            silent_modes: Vec::new(),
            silent_channels: Vec::new(),
            unlike_spellings: Vec::new(),
            silent_fields: Vec::new(),
            inversions: Vec::new(),
            equal_choices: Vec::new(),
            false_default: None,
            unserved: None,
            tested: None,
        }
    }
}

/// Something that was seen in one run.
#[derive(Debug, Clone)]
pub struct Incident {
    pub id: MemberId,
    pub detail: String,
    pub case: Case,
    pub certain: bool,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// The members came from `--help`, and one example need not exercise them.
    pub is_example: bool,
    /// How the probe was stopped before its end.
    pub stopped: Option<String>,
    /// There were scenarios, and none of them works.
    pub has_no_baseline: bool,
    pub results: Vec<MemberResult>,
    /// How many settings were tried in the configuration file, if none of them has an effect there.
    pub unread_config: Option<(usize, Case)>,
    pub failed_scenarios: Vec<Incident>,
    pub irreproducible: Vec<Incident>,
    pub disparities: Vec<Incident>,
    pub leaks: Vec<Incident>,
    pub missing_variables: Vec<Incident>,
    pub undeclared_variables: Vec<Incident>,
    pub idle_child_flags: Vec<Incident>,
    pub stray_requests: Vec<Incident>,
}
