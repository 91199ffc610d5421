//! The result of one check for one protocol: a verdict on each of its requirements.

use upheld_report::{Check, Failure, Level, Load, RequirementResult, Status};

use crate::Role;
use crate::about::About;
use crate::catalogue::{self, Requirement};
use crate::observations::{Observations, Tally};
use crate::revision::Protocol;
use crate::verdict::{Mismatch, PRIMARY};

/// Where a check looks at a gateway or an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Face {
    Front,
    Back,
    Through,
}

impl Face {
    /// The checks of a server and a client call their subject by that name.
    pub fn reword(self, text: &str, role: Role) -> String {
        match (self, role) {
            (Self::Front, _) => text.replace("the server", "the gateway"),
            (Self::Back, Role::Agent) => {
                text.replace("the client", "the agent").replace("upheld's request", "upheld's prompt")
            }
            (Self::Back, _) => text.replace("the client", "the gateway"),
            (Self::Through, _) => text.to_owned(),
        }
    }
}

pub(crate) struct CheckResult {
    pub about: About,
    pub protocol: Protocol,
    pub face: Option<Face>,
    /// What a pass saw, or why the check was skipped or is undecided.
    pub detail: String,
    /// Empty if the check is for another revision or transport.
    pub requirements: Vec<Judged>,
    pub loads: Vec<Load>,
    /// Undecided, with signs of a failure.
    pub suspected: bool,
}

pub(crate) struct Judged {
    pub requirement: &'static Requirement,
    pub level: Level,
    is_met: bool,
    pub is_undecided: bool,
    pub violations: Vec<Violation>,
}

pub(crate) struct Violation {
    pub mismatch: Mismatch,
    pub fails_run: bool,
    /// The ledger's reason.
    pub excuse: Option<String>,
}

impl Judged {
    pub fn status(&self) -> Status {
        match self.violations.is_empty() {
            false => Status::Fail,
            true if self.is_met && !self.is_undecided => Status::Pass,
            true => Status::Skip,
        }
    }
}

impl CheckResult {
    /// A violation at `fail_on` or a stronger level fails the run.
    pub fn new(about: About, protocol: Protocol, mut observed: Observations, fail_on: Level) -> Self {
        let mut primary = observed.by_requirement.shift_remove(PRIMARY);
        // What stops a check before it has observed anything leaves all of its requirements open.
        let is_stopped =
            observed.by_requirement.is_empty() && primary.as_ref().is_some_and(|it| it.undecided.is_some());
        let (mut undecided, mut skipped, mut requirements) = (None, None, Vec::new());
        for requirement in about.requirements(protocol) {
            let mut tally: Tally = observed.by_requirement.shift_remove(requirement.id.as_str()).unwrap_or_default();
            tally.merge(primary.take().unwrap_or_default());
            let level = requirement.level_in(about.judged_as(protocol).revision);
            let violation = |mismatch| Violation { mismatch, fails_run: level <= fail_on, excuse: None };
            let violations = tally.violations.into_values().map(violation).collect();
            let is_undecided = is_stopped || tally.undecided.is_some();
            requirements.push(Judged { requirement, level, is_met: tally.met > 0, is_undecided, violations });
            (undecided, skipped) = (undecided.or(tally.undecided), skipped.or(tally.skipped));
        }
        let skipped = skipped.filter(|_| requirements.iter().all(|judged| !judged.is_met));
        let detail = undecided.or(skipped).unwrap_or(observed.summary);
        Self { about, protocol, face: None, detail, requirements, loads: Vec::new(), suspected: false }
    }

    pub fn status(&self) -> Status {
        let has = |status| self.requirements.iter().any(|judged| judged.status() == status);
        match has(Status::Fail) {
            true => Status::Fail,
            false if has(Status::Pass) && !self.is_undecided() => Status::Pass,
            false => Status::Skip,
        }
    }

    pub fn is_undecided(&self) -> bool {
        self.requirements.iter().any(|judged| judged.is_undecided) && self.worst().is_none()
    }

    /// The verdict on each requirement, beside this result.
    pub fn verdicts(&self) -> impl Iterator<Item = (&Self, &Judged)> {
        self.requirements.iter().map(move |judged| (self, judged))
    }

    /// The violation that a reader needs first.
    pub fn worst(&self) -> Option<(&Judged, &Violation)> {
        let all = self.requirements.iter().flat_map(|judged| judged.violations.iter().map(move |one| (judged, one)));
        all.min_by_key(|(judged, violation)| (!violation.fails_run, violation.excuse.is_some(), judged.level))
    }

    /// Changes each text that describes the subject.
    pub fn edit_texts(&mut self, edit: impl Fn(&str) -> String) {
        self.detail = edit(&self.detail);
        for Violation { mismatch, .. } in self.requirements.iter_mut().flat_map(|judged| &mut judged.violations) {
            let remarks = mismatch.exchange.iter_mut().filter(|line| line.starts_with('*'));
            remarks.chain([&mut mismatch.expected, &mut mismatch.observed]).for_each(|text| *text = edit(text));
        }
    }

    pub fn link(&self, requirement: &Requirement) -> String {
        requirement.link(self.about.judged_as(self.protocol).revision, Some(self.protocol.transport))
    }

    pub fn to_check(&self, reproduce: impl FnOnce() -> String) -> Check {
        let (Protocol { revision, transport }, worst) = (self.protocol, self.worst());
        let passed = self.requirements.iter().filter(|judged| judged.status() == Status::Pass);
        let cited = worst.map(|(judged, _)| judged).or(passed.min_by_key(|it| it.level)).or(self.requirements.first());
        let requirement = cited.map(|it| it.requirement).or(catalogue::judged_by(self.about.id).first().copied());
        let level = cited.map(|it| it.level).or(requirement.map(|it| it.level)).unwrap_or(Level::Practice);
        let detail = worst.map_or(&self.detail, |(_, violation)| &violation.mismatch.observed).clone();

        let mut check = Check::new(self.about.id, revision.date(), transport.name(), level, self.status(), detail);
        check.source = requirement.map(|requirement| self.link(requirement));
        check.face = self.face.map(|face| format!("{face:?}").to_lowercase());
        (check.undecided, check.suspected, check.loads) = (self.is_undecided(), self.suspected, self.loads.clone());
        check.requirements = self.requirements.iter().map(Judged::to_result).collect();
        if let Some((judged, Violation { mismatch, fails_run, excuse })) = worst {
            let mut failure = Failure::default();
            let Mismatch { expected, observed, exchange, stderr } = mismatch.clone();
            (failure.expected, failure.observed, failure.exchange, failure.stderr) =
                (expected, observed, exchange, stderr);
            (failure.requirement, failure.reproduce) = (judged.requirement.id.clone(), reproduce());
            (check.failure, check.fails_run, check.excused) = (Some(failure), *fails_run, excuse.clone());
        }
        check
    }
}

impl Judged {
    fn to_result(&self) -> RequirementResult {
        let observed = self.violations.iter().map(|violation| violation.mismatch.observed.clone()).collect();
        RequirementResult::new(&self.requirement.id, self.level, self.status(), observed)
    }
}
