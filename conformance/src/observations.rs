//! What a check saw of each requirement that it judges.

use indexmap::IndexMap;

use crate::about::About;
use crate::pattern;
use crate::revision::Protocol;
use crate::verdict::{Mismatch, PRIMARY, Step, Stop};

/// How many different violations of one requirement are kept.
const KEPT: usize = 50;

#[derive(Debug, Clone, Default)]
pub(crate) struct Observations {
    /// What a pass says.
    pub summary: String,
    pub by_requirement: IndexMap<&'static str, Tally>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    /// How often the requirement was exercised and met.
    pub met: usize,
    /// By their pattern, so that a repeated one counts once.
    pub violations: IndexMap<String, Mismatch>,
    pub undecided: Option<String>,
    pub skipped: Option<String>,
}

impl Tally {
    pub fn merge(&mut self, other: Self) {
        self.met += other.met;
        for (pattern, violation) in other.violations {
            if self.violations.len() < KEPT {
                self.violations.entry(pattern).or_insert(violation);
            }
        }
        self.undecided = self.undecided.take().or(other.undecided);
        self.skipped = self.skipped.take().or(other.skipped);
    }
}

impl Observations {
    pub fn of(requirement: &'static str, step: Step<()>) -> Self {
        Self::default().and(requirement, step)
    }

    /// One that does not hold for the subject's revision and transport is dropped from the result.
    pub fn add(&mut self, requirement: &'static str, step: Step<()>) {
        let mut tally = Tally::default();
        match step {
            Ok(()) => tally.met = 1,
            Err(Stop::Skip(reason)) => tally.skipped = Some(reason),
            Err(Stop::Undecided(cause)) => tally.undecided = Some(cause),
            Err(Stop::Fail(mismatch)) => _ = tally.violations.insert(pattern::of(&mismatch.observed), *mismatch),
        }
        self.by_requirement.entry(requirement).or_default().merge(tally);
    }

    pub fn and(mut self, requirement: &'static str, step: Step<()>) -> Self {
        self.add(requirement, step);
        self
    }

    pub fn merge(&mut self, other: Self) {
        for (requirement, tally) in other.by_requirement {
            self.by_requirement.entry(requirement).or_default().merge(tally);
        }
        if self.summary.is_empty() {
            self.summary = other.summary;
        }
    }

    /// Drops what is about other requirements than those that this check judges here.
    pub fn restrict_to(&mut self, about: About, protocol: Protocol) {
        self.by_requirement.retain(|id, _| *id == PRIMARY || about.requirements(protocol).any(|own| own.id == *id));
    }

    pub fn summarized(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    pub fn violations(&self) -> impl Iterator<Item = &Mismatch> {
        self.by_requirement.values().flat_map(|tally| tally.violations.values())
    }

    pub fn violations_mut(&mut self) -> impl Iterator<Item = &mut Mismatch> {
        self.by_requirement.values_mut().flat_map(|tally| tally.violations.values_mut())
    }

    /// Says which of several things, such as tools, each violation and open question is about.
    pub fn about(mut self, name: &str) -> Self {
        for tally in self.by_requirement.values_mut() {
            let violations = std::mem::take(&mut tally.violations).into_values();
            let named = violations.map(|it| Mismatch { observed: format!("{} (`{name}`)", it.observed), ..it });
            tally.violations = named.map(|violation| (pattern::of(&violation.observed), violation)).collect();
            tally.undecided.iter_mut().for_each(|cause| *cause += &format!(" (`{name}`)"));
        }
        self
    }

    pub fn is_undecided(&self) -> bool {
        self.by_requirement.values().any(|tally| tally.undecided.is_some())
    }

    /// Gives each violation the evidence that it still lacks.
    pub fn with_evidence(mut self, exchange: impl Fn() -> Vec<String>, stderr: impl Fn() -> Vec<String>) -> Self {
        self.violations_mut().for_each(|violation| violation.add_evidence(&exchange, &stderr));
        self
    }
}

impl From<String> for Observations {
    fn from(summary: String) -> Self {
        Self::of(PRIMARY, Ok(())).summarized(summary)
    }
}

impl From<()> for Observations {
    fn from((): ()) -> Self {
        Self::of(PRIMARY, Ok(()))
    }
}

impl<T: Into<Observations>> From<Step<T>> for Observations {
    fn from(step: Step<T>) -> Self {
        step.map_or_else(|stop| Self::of(PRIMARY, Err(stop)), Into::into)
    }
}

impl<T: Into<Observations>> From<Option<T>> for Observations {
    fn from(seen: Option<T>) -> Self {
        seen.map(Into::into).unwrap_or_default()
    }
}
