//! A whole run: its JSON form and its exit status.

use serde::Serialize;

use crate::{Change, Check, Coverage, Finding, Member, Severity, State, Status, Suppression, counted};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    format: u32,
    /// The program that the checks are about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Why nothing could be judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub findings: Vec<Finding>,
    pub members: Vec<Member>,
    pub checks: Vec<Check>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suppressed: Vec<Suppression>,
    /// Whether a terminal gets each member with its evidence.
    #[serde(skip)]
    pub show_evidence: bool,
    /// What a reader needs to weigh the result: lowered rules, waivers, what could not be seen.
    pub notes: Vec<String>,
}

/// What fails a run besides errors.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Gate {
    pub deny_warnings: bool,
    pub deny_unknown: bool,
}

/// The discriminant is the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Upheld = 0,
    Failed = 1,
    NotJudged = 2,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            format: FORMAT,
            subject: None,
            error: None,
            findings: Vec::new(),
            members: Vec::new(),
            checks: Vec::new(),
            changes: Vec::new(),
            coverage: Vec::new(),
            suppressed: Vec::new(),
            show_evidence: false,
            notes: Vec::new(),
        }
    }
}

impl Report {
    pub fn not_judged(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }

    /// Adds the results for another program.
    pub fn merge(&mut self, other: Report) {
        self.subject = self.subject.take().or(other.subject);
        self.error = self.error.take().or(other.error);
        self.findings.extend(other.findings);
        self.members.extend(other.members);
        self.checks.extend(other.checks);
        self.changes.extend(other.changes);
        self.coverage.extend(other.coverage);
        self.suppressed.extend(other.suppressed);
        self.show_evidence |= other.show_evidence;
        for note in other.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    pub fn outcome(&self, gate: Gate) -> Outcome {
        if self.error.is_some() {
            return Outcome::NotJudged;
        }
        let fails = |finding: &Finding| gate.deny_warnings || finding.severity == Severity::Error;
        let failed = self.findings.iter().any(fails)
            || self.checks.iter().any(|check| check.fails_run || (gate.deny_unknown && check.undecided))
            || (gate.deny_unknown && self.members.iter().any(|m| m.state == State::Unknown))
            || (gate.deny_unknown && self.coverage.iter().any(Coverage::is_open));
        if failed { Outcome::Failed } else { Outcome::Upheld }
    }

    /// The gaps in the coverage, and the notes.
    pub(crate) fn remarks(&self) -> Vec<String> {
        [crate::coverage::gaps(&self.coverage), self.notes.clone()].concat()
    }

    /// Such as "1 error, 0 warnings", unless that would read as a pass of members that are all unknown; nothing
    /// where only checks were run, or nothing could be judged.
    pub(crate) fn finding_totals(&self) -> Option<String> {
        let count = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let is_unknown = |member: &Member| member.state == State::Unknown;
        if self.error.is_none()
            && self.findings.is_empty()
            && !self.members.is_empty()
            && self.members.iter().all(is_unknown)
        {
            return Some("no member was verified".to_owned());
        }
        (self.error.is_none() && (self.checks.is_empty() || !self.findings.is_empty())).then(|| {
            format!("{}, {}", counted(count(Severity::Error), "error"), counted(count(Severity::Warning), "warning"))
        })
    }

    pub(crate) fn headline(&self) -> String {
        if self.error.is_some() {
            return "could not judge".to_owned();
        }
        let [passed, failed, skipped] = [Status::Pass, Status::Fail, Status::Skip]
            .map(|status| self.checks.iter().filter(|check| check.status == status).count());
        let checks = (!self.checks.is_empty()).then(|| format!("{passed} passed, {failed} failed, {skipped} skipped"));
        let unknown = self.members.iter().filter(|member| member.state == State::Unknown).count();
        let unknown = (unknown > 0).then(|| counted(unknown, "unknown member"));
        [self.finding_totals(), checks, unknown].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn to_json(&self) -> String {
        let mut json = serde_json::to_string_pretty(self).expect("a report has only string keys");
        json.push('\n');
        json
    }
}
