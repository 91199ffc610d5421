//! All that a rule may look at.

use std::ops::Deref;

use upheld_facts::{Command, Fate, Opt, Way};
use upheld_registry::{Drift, Registry};
use upheld_report::Finding;

use crate::mentions::{Mentions, Program};

pub(crate) struct Case<'a> {
    program: Program<'a>,
    /// What the source says, where it was read.
    pub found: Option<&'a Registry>,
    pub mentions: Mentions<'a>,
    /// Every disagreement of the registry with the source, whichever rule reports it.
    pub drifts: Vec<Drift>,
}

impl<'a> Deref for Case<'a> {
    type Target = Program<'a>;

    fn deref(&self) -> &Self::Target {
        &self.program
    }
}

impl<'a> Case<'a> {
    pub fn new(program: Program<'a>, found: Option<&'a Registry>, mentions: Mentions<'a>) -> Self {
        let mut case = Self { program, found, mentions, drifts: Vec::new() };
        case.drifts = super::registry_drift::all(&case);
        case
    }

    pub fn options(&self) -> impl Iterator<Item = (&'a Command, &'a Opt)> + use<'a> {
        self.facts.cli.commands.iter().flat_map(|command| command.options.iter().map(move |option| (command, option)))
    }

    /// Every flag and argument with the words of its command, which are left out where it is not known.
    pub fn all_options(&self) -> impl Iterator<Item = (&'a str, &'a Opt)> {
        let unplaced = self.facts.cli.unplaced.iter().map(|option| ("", option));
        self.options().map(|(command, option)| (command.words.as_str(), option)).chain(unplaced)
    }

    /// What becomes of the variable `name`; `None` where nothing reads it.
    pub fn fate_of_variable(&self, name: &str) -> Option<Fate> {
        let reads = self.accesses(name).filter(|access| matches!(access.way, Way::Read | Way::Flag | Way::Setting));
        reads.map(|access| access.fate.clone()).reduce(|all, next| all.or(|| next))
    }
}

/// `command --flag`, as it is typed.
pub(super) fn typed(command: &str, name: &str) -> String {
    format!("{command} {name}").trim_start().to_owned()
}

/// Adds the way that a dropped value goes, and any doubt about it.
pub(super) fn with_trail(mut finding: Finding, fate: &Fate) -> Finding {
    if let Fate::Dropped { trail, doubt } = fate {
        finding = trail.iter().fold(finding, |finding, (place, text)| finding.then(place.clone(), text));
        if let Some(doubt) = doubt {
            finding = finding.certain(false).note(doubt);
        }
    }
    finding
}

/// A setting's value as it would be typed, where it is a plain one.
pub(super) fn shown(value: &serde_json::Value) -> Option<String> {
    match value {
        serde_json::Value::String(text) => Some(text.clone()),
        serde_json::Value::Bool(_) | serde_json::Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}
