//! A report as JUnit XML: a test case for each finding, member and check.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::problem::{Problem, setting};
use crate::{Check, Member, Report, State, Status, View, printable};

pub(crate) fn render(report: &Report, view: &View) -> String {
    let findings = report.findings.iter().map(|finding| {
        let problem = Problem::of_finding(finding, view);
        troubled(finding.rule, &problem.subject, &problem, view)
    });
    // A broken member is there as its findings.
    let members = report.members.iter().filter(|member| member.state != State::Broken);
    let gaps = Problem::of_coverage(report, view).into_iter().map(|gap| troubled(gap.rule, &gap.subject, &gap, view));
    let suites: [(&str, Vec<TestCase>); 5] = [
        ("run", vec![whole_run(report)]),
        ("findings", findings.collect()),
        ("members", members.map(|member| of_member(member, view)).collect()),
        ("coverage", gaps.collect()),
        ("checks", report.checks.iter().map(|check| of_check(check, view)).collect()),
    ];
    let mut junit = quick_junit::Report::new("upheld");
    for (name, cases) in suites.into_iter().filter(|(_, cases)| !cases.is_empty()) {
        let mut suite = TestSuite::new(name);
        suite.add_properties(report.subject.iter().map(|subject| ("subject".to_owned(), printable(subject))));
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    junit.to_string().expect("writing to a string cannot fail")
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(printable(name), status);
    case.set_classname(printable(class));
    case
}

fn passed(class: &str, name: &str, evidence: &str) -> TestCase {
    let mut case = case(class, name, TestCaseStatus::success());
    if !evidence.is_empty() {
        case.set_system_out(printable(evidence));
    }
    case
}

fn skipped(class: &str, name: &str, reason: &str) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(printable(reason));
    case(class, name, status)
}

/// JUnit has no warnings: what does not fail the run is skipped, with its text.
fn troubled(class: &str, name: &str, problem: &Problem, view: &View) -> TestCase {
    if !problem.fails {
        return skipped(class, name, &format!("warning: {}", problem.text()));
    }
    let place = problem.place.map(|at| (printable(&view.in_repository(&at.file)), at.line));
    let prefix = place.as_ref().map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(problem.rule).set_message(printable(&problem.message)).set_description(prefix + &problem.text());
    let mut case = case(class, name, status);
    if let Some((file, line)) = place {
        case.extra.extend([("file".into(), file.into()), ("line".into(), line.to_string().into())]);
    }
    case
}

/// Keeps a run with nothing else to list from looking like one that never took place.
fn whole_run(report: &Report) -> TestCase {
    let Some(error) = &report.error else { return passed("upheld", "could judge", &report.notes.join("\n")) };
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(printable(error));
    case("upheld", "could judge", status)
}

fn of_member(member: &Member, view: &View) -> TestCase {
    let (class, name) = (format!("{}.{}", member.program, member.kind.noun()), member.title());
    match (Problem::of_member(member, view), member.state) {
        (Some(problem), _) => troubled(&class, &name, &problem, view),
        (None, State::Proven | State::Read) => passed(&class, &name, &member.evidence),
        (None, state) => skipped(&class, &name, &format!("{}: {}", state.word(), member.evidence)),
    }
}

fn of_check(check: &Check, view: &View) -> TestCase {
    let class = setting(check);
    match (Problem::of_check(check, view), check.status) {
        (Some(problem), _) => troubled(&class, &check.id, &problem, view),
        (None, Status::Pass) => passed(&class, &check.id, &check.detail),
        (None, _) => skipped(&class, &check.id, &check.detail_and_excuse()),
    }
}
