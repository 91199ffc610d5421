//! The result of one protocol check.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::{Load, printable};

/// How strongly the specification asks for something. The strongest is the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Must,
    Should,
    /// The specification has no keyword for it.
    Practice,
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::Must => "must",
            Self::Should => "should",
            Self::Practice => "practice",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub id: String,
    pub revision: String,
    /// `stdio`, `streamable-http` or `http-sse`.
    pub transport: String,
    /// Of a gateway: `front`, where it serves; `back`, where it is a client; or `through`, with the back's transport.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub face: Option<String>,
    pub level: Level,
    pub status: Status,
    /// What was seen, or why the check was skipped.
    pub detail: String,
    /// Skipped because it could not reach its point, not because it does not apply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undecided: bool,
    /// The ledger's reason for a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excused: Option<String>,
    /// The specification's address for what is checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The verdict on each requirement that the check judges in this revision and transport.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<RequirementResult>,
    #[serde(flatten)]
    pub failure: Option<Failure>,
    /// What a soak measured for this check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub loads: Vec<Load>,
    /// Whether this result gives exit status 1.
    #[serde(skip)]
    pub fails_run: bool,
    /// Undecided, with signs of a failure. Such a run is no success.
    #[serde(skip)]
    pub suspected: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RequirementResult {
    pub id: String,
    pub level: Level,
    /// A pass only if the run exercised it.
    pub status: Status,
    /// Each different violation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<String>,
}

impl RequirementResult {
    pub fn new(id: &str, level: Level, status: Status, observed: Vec<String>) -> Self {
        Self { id: id.to_owned(), level, status, observed }
    }
}

/// The evidence for a failed check.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The id of the requirement that is violated.
    pub requirement: String,
    pub expected: String,
    pub observed: String,
    /// What went over the wire: `>` to the subject, `<` from it.
    pub exchange: Vec<String>,
    /// The subject's last lines on standard error.
    pub stderr: Vec<String>,
    /// The command that runs this one check.
    pub reproduce: String,
}

impl Check {
    pub fn new(id: &str, revision: &str, transport: &str, level: Level, status: Status, detail: String) -> Self {
        Self {
            id: id.to_owned(),
            revision: revision.to_owned(),
            transport: transport.to_owned(),
            face: None,
            level,
            status,
            detail,
            undecided: false,
            excused: None,
            source: None,
            requirements: Vec::new(),
            failure: None,
            loads: Vec::new(),
            fails_run: false,
            suspected: false,
        }
    }

    /// What was seen now, and beside it the ledger's reason, unless that only says the same.
    pub(crate) fn detail_and_excuse(&self) -> String {
        match self.excused.as_ref().filter(|reason| !reason.ends_with(&self.detail)) {
            Some(reason) => format!("{}; the ledger says: {reason}", self.detail),
            None => self.detail.clone(),
        }
    }

    /// The violations besides the one that the failure shows, each after its requirement.
    pub(crate) fn other_violations(&self) -> Vec<String> {
        let all = self.requirements.iter().flat_map(|one| one.observed.iter().map(move |observed| (&one.id, observed)));
        all.filter(|(_, observed)| **observed != self.detail)
            .map(|(id, observed)| format!("{id}: {observed}"))
            .collect()
    }
}

const RED: &str = "\x1b[1;31m";
const YELLOW: &str = "\x1b[1;33m";
const GREEN: &str = "\x1b[32m";
const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";

/// The checks of a report, for a terminal: each revision's list, then the failures in full, then the totals.
pub(crate) fn render_checks(checks: &[Check]) -> String {
    let mut out = String::new();
    for group in checks.chunk_by(|a, b| (&a.face, &a.revision, &a.transport) == (&b.face, &b.revision, &b.transport)) {
        render_group(&mut out, group);
    }
    for check in checks.iter().filter(|check| check.excused.is_none()) {
        if let Some(failure) = &check.failure {
            render_failure(&mut out, check, failure);
        }
    }
    out + &totals(checks)
}

/// More undecided checks than this share a line if they have one reason.
const COMMON: usize = 5;
/// Told from other skips without colour too.
const UNDECIDED: &str = "skip?";

fn render_group(out: &mut String, group: &[Check]) {
    let face = group[0].face.as_ref().map(|face| format!("{face}: ")).unwrap_or_default();
    let _ = writeln!(out, "{BOLD}{face}{} over {}{PLAIN}", group[0].revision, group[0].transport);
    let width = group.iter().map(|check| check.id.len()).max().unwrap_or(0);
    let is_common = |check: &Check| group.iter().filter(|other| other.detail == check.detail).count() > COMMON;
    let mut skipped: Vec<(&Check, Vec<&str>)> = Vec::new();
    for check in group {
        let (colour, word) = match (check.status, &check.excused) {
            (Status::Pass, _) => (GREEN, "pass"),
            (Status::Fail, Some(_)) => (YELLOW, "known"),
            (Status::Fail, None) => (if check.fails_run { RED } else { YELLOW }, "FAIL"),
            (Status::Skip, _) if check.undecided && !is_common(check) => (YELLOW, UNDECIDED),
            (Status::Skip, _) => {
                match skipped.iter_mut().find(|(first, _)| first.detail == check.detail) {
                    Some((_, ids)) => ids.push(&check.id),
                    None => skipped.push((check, vec![&check.id])),
                }
                continue;
            }
        };
        let _ =
            writeln!(out, "  {colour}{word:5}{PLAIN} {:width$}  {}", check.id, one_line(&check.detail_and_excuse()));
        if !check.loads.is_empty() {
            let _ = writeln!(out, "\n{}\n", crate::load::plot(&check.loads).join("\n"));
        }
    }
    for (first, ids) in skipped {
        let word = if first.undecided { format!("{YELLOW}{UNDECIDED}{PLAIN}") } else { "skip ".to_owned() };
        let _ = writeln!(out, "  {word} {}: {}", ids.join(", "), one_line(&first.detail));
    }
    out.push('\n');
}

fn render_failure(out: &mut String, check: &Check, failure: &Failure) {
    let (colour, word) = if check.fails_run { (RED, "error") } else { (YELLOW, "warning") };
    let Check { id, revision, transport, level, .. } = check;
    let _ = writeln!(out, "{colour}{word}[{id}]{PLAIN}: {} in {revision} over {transport}", level.word());
    let mut field = |name: &str, lines: &[String]| {
        for (index, line) in lines.iter().enumerate() {
            let label = if index == 0 { format!("{name}:") } else { String::new() };
            let _ = writeln!(out, "  {BOLD}{label:>10}{PLAIN} {}", one_line(line));
        }
    };
    field("violates", std::slice::from_ref(&failure.requirement));
    field("expected", std::slice::from_ref(&failure.expected));
    field("observed", std::slice::from_ref(&failure.observed));
    field("exchange", &failure.exchange);
    field("stderr", &failure.stderr);
    field("also", &check.other_violations());
    field("source", check.source.as_slice());
    field("reproduce", std::slice::from_ref(&failure.reproduce));
    out.push('\n');
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

fn totals(checks: &[Check]) -> String {
    let count = |test: &dyn Fn(&Check) -> bool| checks.iter().filter(|check| test(check)).count();
    let aside = |parts: &[(usize, &str)]| {
        let parts: Vec<_> = parts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    };
    let tolerated = count(&|check| check.status == Status::Fail && !check.fails_run && check.excused.is_none());
    format!(
        "{} passed, {} failed{}, {} skipped{}\n",
        count(&|check| check.status == Status::Pass),
        count(&|check| check.status == Status::Fail),
        aside(&[(count(&|check| check.excused.is_some()), "excused by the ledger"), (tolerated, "below --fail-on")]),
        count(&|check| check.status == Status::Skip),
        aside(&[(count(&|check| check.undecided), "undecided")]),
    )
}
