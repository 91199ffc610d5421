//! A report for GitHub Actions: an annotation for each problem, then the usual text for the log.

use crate::problem::Problem;
use crate::{Format, Report, View, printable};

pub(crate) fn render(report: &Report, view: &View) -> String {
    let mut out: String = Problem::all(report, view).iter().map(|problem| annotation(problem, view)).collect();
    out.extend(report.error.iter().map(|error| format!("::error title=upheld could not judge::{}\n", data(error))));
    out + &without_workflow_commands(&report.render(Format::Plain, view))
}

fn annotation(problem: &Problem, view: &View) -> String {
    let place = problem.place.map(|at| {
        let (file, end) = (property(&view.in_repository(&at.file)), at.column.saturating_add(at.width));
        format!("file={file},line={},col={},endColumn={end},", at.line, at.column)
    });
    let title = property(problem.rule);
    format!("::{} {}title={title}::{}\n", problem.level(), place.unwrap_or_default(), data(&problem.text()))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Breaks up what a runner would obey: `::name` at the start of a line, and `##[` anywhere.
pub fn without_workflow_commands(text: &str) -> String {
    let defused = |line: &str| {
        // `::: FILE` leads to a finding's second file, and names no command.
        let is_command = line.trim_start().strip_prefix("::").is_some_and(|rest| !rest.starts_with(": "));
        if is_command { line.replacen("::", "\\::", 1) } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(defused).collect::<String>().replace("##[", "## [")
}
