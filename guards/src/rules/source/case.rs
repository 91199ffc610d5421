//! All that a rule may look at.

use upheld_facts::words::{bare, says};
use upheld_facts::{Access, Command, Facts, Fate, Opt, Way};
use upheld_facts::{Layout, Package};
use upheld_registry::{Registry, variable_matches};
use upheld_report::Finding;

use crate::docs::{Block, Library, Page};
use crate::{Subject, well_known};

pub(crate) struct Case<'a> {
    pub subject: &'a Subject,
    pub package: Option<&'a Package>,
    pub layout: &'a Layout,
    pub facts: &'a Facts,
    /// What the source says, where it was read.
    pub found: Option<&'a Registry>,
    /// Every program of the run, this one too.
    pub all: Vec<(&'a Subject, &'a Facts)>,
    pub pages: Vec<&'a Page>,
    pub library: &'a Library,
}

impl<'a> Case<'a> {
    pub fn options(&self) -> impl Iterator<Item = (&'a Command, &'a Opt)> {
        self.facts.cli.commands.iter().flat_map(|command| command.options.iter().map(move |option| (command, option)))
    }

    /// Every flag and argument with the words of its command, which are left out where it is not known.
    pub fn all_options(&self) -> impl Iterator<Item = (&'a str, &'a Opt)> {
        let unplaced = self.facts.cli.unplaced.iter().map(|option| ("", option));
        self.options().map(|(command, option)| (command.words.as_str(), option)).chain(unplaced)
    }

    /// The blocks that tell users how the program is today.
    pub fn promises(&self) -> impl Iterator<Item = (&'a Page, &'a Block)> {
        let blocks = self
            .pages
            .iter()
            .filter(|page| page.promises)
            .flat_map(|page| page.blocks.iter().map(move |block| (*page, block)));
        blocks.filter(|(_, block)| !block.generated)
    }

    /// Whether `block` speaks of what was, or may be one day.
    pub fn is_history(&self, block: &Block) -> bool {
        let headings = [
            "change",
            "migrat",
            "upgrad",
            "roadmap",
            "todo",
            "to do",
            "planned",
            "future",
            "removed",
            "deprecat",
            "breaking",
            "history",
            "release",
            "what's new",
        ];
        Self::tells_history(&block.text)
            || Self::tells_history(&block.intro)
            || block.headings.iter().any(|heading| says(heading, &headings) && !self.is_own_name(heading))
            || block.raw.contains("[ ]")
    }

    /// Whether `heading` is just the name of the program or of one of its commands, such as `upgrade`.
    fn is_own_name(&self, heading: &str) -> bool {
        let (heading, program) = (bare(heading), bare(&self.subject.name));
        let words = heading.strip_prefix(&program).unwrap_or(&heading);
        words.is_empty() || self.facts.cli.commands.iter().any(|command| bare(&command.words) == words)
    }

    pub fn tells_history(text: &str) -> bool {
        let phrases = [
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
            "has no ",
        ];
        says(text, &phrases)
    }

    /// What the program's own variables start with.
    pub fn prefixes(&self) -> Vec<String> {
        if let Some(prefix) = &self.subject.surface.program.env_prefix {
            return vec![prefix.clone()];
        }
        let names = [Some(&self.subject.name), self.package.map(|package| &package.name)];
        let names: Vec<String> =
            names.into_iter().flatten().map(|name| name.to_uppercase().replace(['-', '.'], "_")).collect();
        let trimmed = names
            .iter()
            .map(|name| name.trim_start_matches("CARGO_").trim_end_matches("_CLI").trim_end_matches("_RS").to_owned());
        // An abbreviation of the name counts once a variable that is read has it.
        let is_short_for = |short: &str, name: &String| {
            let mut letters = name.chars();
            short.len() > 1
                && name.starts_with(&short[..1])
                && short.chars().all(|letter| letters.any(|other| other == letter))
        };
        let own = self
            .facts
            .variables
            .accesses
            .iter()
            .filter(|access| access.way != Way::Elsewhere && !self.is_well_known(&access.name));
        let used = own
            .filter_map(|access| access.name.split_once('_'))
            .map(|(first, _)| first)
            .filter(|first| first.is_ascii() && names.iter().any(|name| is_short_for(first, name)));
        let mut all: Vec<String> =
            names.iter().cloned().chain(trimmed).chain(used.map(str::to_owned)).map(|name| name + "_").collect();
        all.sort();
        all.dedup();
        all
    }

    pub fn is_well_known(&self, variable: &str) -> bool {
        well_known::is_variable(variable, &self.subject.name)
    }

    pub fn accesses(&self, name: &str) -> impl Iterator<Item = &'a Access> {
        self.facts
            .variables
            .accesses
            .iter()
            .filter(move |access| variable_matches(&access.name, name) || variable_matches(name, &access.name))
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
