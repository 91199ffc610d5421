//! Findings, failed checks and denied unknowns in the one shape that CI formats need.

use crate::{Check, Finding, Label, Member, Place, Report, Severity, State, Status, View};

/// The rule that a denied unknown member is filed under.
pub(crate) const UNKNOWN_MEMBER: &str = "unknown-member";
const NOT_EXAMINED: &str = "not-examined";

pub(crate) struct Problem<'a> {
    pub(crate) rule: &'a str,
    /// What it is about. With the rule, this tells it from others wherever its line moves.
    pub(crate) subject: String,
    /// Whether it fails the run.
    pub(crate) fails: bool,
    pub(crate) message: String,
    /// The evidence and what to do, a paragraph each.
    pub(crate) details: Vec<String>,
    pub(crate) place: Option<&'a Place>,
    pub(crate) trail: &'a [Label],
    /// The specification's address for it.
    pub(crate) source: Option<&'a str>,
}

impl<'a> Problem<'a> {
    pub(crate) fn all(report: &'a Report, view: &View) -> Vec<Self> {
        let findings = report.findings.iter().map(|finding| Self::of_finding(finding, view));
        let checks = report.checks.iter().filter_map(|check| Self::of_check(check, view));
        let members = report.members.iter().filter_map(|member| Self::of_member(member, view));
        findings.chain(checks).chain(members).chain(Self::of_coverage(report, view)).collect()
    }

    pub(crate) fn of_coverage(report: &Report, view: &View) -> Vec<Self> {
        let denied = report.coverage.iter().filter(|coverage| view.gate.deny_unknown && coverage.is_open());
        let problem = |gap: String| Self::new(NOT_EXAMINED, gap.split(", because").take(1).collect(), gap, Vec::new());
        crate::coverage::gaps(denied).into_iter().map(problem).collect()
    }

    fn new(rule: &'a str, subject: String, message: String, details: Vec<String>) -> Self {
        Self { rule, subject, fails: true, message, details, place: None, trail: &[], source: None }
    }

    pub(crate) fn of_finding(finding: &'a Finding, view: &View) -> Self {
        let step =
            |step: &Label| format!("{}:{}: {}", view.in_repository(&step.place.file), step.place.line, step.text);
        let mut details: Vec<String> = finding.trail.iter().map(step).chain(finding.notes.iter().cloned()).collect();
        details.extend(finding.reproduce.iter().map(|command| format!("reproduce: {command}")));
        details.extend((!finding.help.is_empty()).then(|| format!("help: {}", finding.help)));
        let subject = joined(&[&finding.program, finding.command.as_deref().unwrap_or_default(), &finding.name]);
        Self {
            fails: finding.severity == Severity::Error || view.gate.deny_warnings,
            place: finding.place.as_ref(),
            trail: &finding.trail,
            ..Self::new(finding.rule, subject, finding.message.clone(), details)
        }
    }

    pub(crate) fn of_check(check: &'a Check, view: &View) -> Option<Self> {
        let fails = check.fails_run || (check.undecided && view.gate.deny_unknown);
        if !fails && (check.status != Status::Fail || check.excused.is_some()) {
            return None;
        }
        let subject = setting(check);
        let verb = if check.undecided { "is undecided" } else { "fails" };
        let message = format!("`{}` ({}) {verb} in {subject}: {}", check.id, check.level.word(), check.detail);
        let fields = check.failure.iter().flat_map(|failure| {
            [
                ("violates: ", failure.requirement.clone()),
                ("expected: ", failure.expected.clone()),
                ("observed: ", failure.observed.clone()),
                ("also:\n", check.other_violations().join("\n")),
                ("exchange:\n", failure.exchange.join("\n")),
                ("stderr:\n", failure.stderr.join("\n")),
                ("reproduce: ", failure.reproduce.clone()),
            ]
        });
        let details = fields.filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}{text}")).collect();
        Some(Self { fails, source: check.source.as_deref(), ..Self::new(&check.id, subject, message, details) })
    }

    pub(crate) fn of_member(member: &'a Member, view: &View) -> Option<Self> {
        (member.state == State::Unknown && view.gate.deny_unknown).then(|| {
            let message = format!("`{}` could not be judged, and unknown members are denied", member.title());
            Self::new(
                UNKNOWN_MEMBER,
                joined(&[&member.program, &member.title()]),
                message,
                vec![member.evidence.clone()],
            )
        })
    }

    /// The message, and the details below it.
    pub(crate) fn text(&self) -> String {
        crate::printable(&[std::slice::from_ref(&self.message), &self.details].concat().join("\n"))
    }

    /// The word that GitHub and SARIF both use.
    pub(crate) fn level(&self) -> &'static str {
        if self.fails { "error" } else { "warning" }
    }
}

/// Such as "2025-11-25 over stdio, back face".
pub(crate) fn setting(check: &Check) -> String {
    let face = check.face.as_ref().map(|face| format!(", {face} face")).unwrap_or_default();
    format!("{} over {}{face}", check.revision, check.transport)
}

fn joined(words: &[&str]) -> String {
    words.iter().copied().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
