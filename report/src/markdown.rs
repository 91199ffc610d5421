//! A report for a pull request.

use crate::change::grouped;
use crate::member::tally;
use crate::problem::{Problem, setting};
use crate::{Check, Finding, Member, Report, Severity, Status, View, printable};

pub(crate) fn render(report: &Report, view: &View) -> String {
    let mut blocks = vec![format!("## upheld: {}", report.headline())];
    blocks.extend(report.subject.iter().map(|subject| format!("Subject: {}", code(subject))));
    blocks.extend(report.error.as_deref().map(fenced));
    blocks.extend(report.findings.iter().flat_map(|it| finding(it, view)));
    for (title, lines) in grouped(&report.changes) {
        blocks.extend([format!("### {title}"), list(&lines)]);
    }
    if !report.checks.is_empty() {
        blocks.extend(["### Checks".to_owned(), checks(&report.checks)]);
        blocks.extend(report.checks.iter().flat_map(failure));
    }
    if !report.members.is_empty() {
        blocks.extend(["### Members".to_owned(), inventory(&report.members)]);
    }
    let denied: Vec<String> =
        report.members.iter().filter_map(|it| Some(Problem::of_member(it, view)?.text())).collect();
    blocks.extend((!denied.is_empty()).then(|| list(&denied)));
    if let remarks @ [_, ..] = &report.remarks()[..] {
        blocks.extend(["### Notes".to_owned(), list(remarks)]);
    }
    blocks.join("\n\n") + "\n"
}

fn finding(finding: &Finding, view: &View) -> Vec<String> {
    let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
    let mut blocks = vec![format!("**{severity}** `{}`: {}", finding.rule, inline(&finding.message))];
    let places = finding.place.iter().map(|place| (place, &finding.label));
    let places = places.chain(finding.trail.iter().map(|step| (&step.place, &step.text)));
    let mut items: Vec<_> = places
        .map(|(at, label)| {
            format!("- {} {}", code(&format!("{}:{}", view.in_repository(&at.file), at.line)), inline(label))
        })
        .collect();
    items.extend((!finding.help.is_empty()).then(|| format!("- help: {}", inline(&finding.help))));
    blocks.extend((!items.is_empty()).then(|| items.join("\n")));
    blocks.extend(finding.notes.iter().chain(&finding.reproduce).map(|note| fenced(note)));
    blocks
}

fn checks(checks: &[Check]) -> String {
    let row = |check: &Check| {
        let status = match (check.status, &check.excused) {
            (Status::Pass, _) => "pass",
            (Status::Skip, _) => "skip",
            (Status::Fail, None) => "**fail**",
            (Status::Fail, Some(_)) => "known",
        };
        let (id, over) = (&check.id, inline(&setting(check)));
        let cells =
            [code(id), over, check.level.word().to_owned(), status.to_owned(), inline(&check.detail_and_excuse())];
        format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let rows: String = checks.iter().map(row).collect();
    format!("| Check | Revision | Level | Status | Detail |\n| --- | --- | --- | --- | --- |{rows}")
}

fn failure(check: &Check) -> Vec<String> {
    let Some(failure) = check.failure.as_ref().filter(|_| check.excused.is_none()) else { return Vec::new() };
    let title = format!("**fail** {} in {}", code(&check.id), inline(&setting(check)));
    let mut facts = vec![format!("expected: {}", failure.expected), format!("observed: {}", failure.observed)];
    facts.insert(0, format!("violates: {}", failure.requirement));
    facts.extend(check.other_violations().iter().map(|other| format!("also: {other}")));
    facts.extend(check.source.iter().map(|source| format!("source: {source}")));
    let evidence = [failure.exchange.join("\n"), failure.stderr.join("\n"), failure.reproduce.clone()];
    [title, list(&facts)].into_iter().chain(evidence.iter().filter(|it| !it.is_empty()).map(|it| fenced(it))).collect()
}

fn inventory(members: &[Member]) -> String {
    let row = |(kind, counts): (crate::Kind, [usize; 5])| {
        format!("\n| {}s | {} |", kind.noun(), counts.map(|count| count.to_string()).join(" | "))
    };
    let rows: String = tally(members).into_iter().map(row).collect();
    format!("| | Proven | Read | Broken | Waived | Unknown |\n| --- | ---: | ---: | ---: | ---: | ---: |{rows}")
}

fn list(lines: &[String]) -> String {
    let item = |line: &String| {
        let text = inline(line);
        // What would start a block of its own.
        let sign = text
            .find(|character: char| !character.is_ascii_digit())
            .filter(|&at| text[at..].starts_with(['#', '-', '+', '.', ')']));
        sign.map_or(format!("- {text}"), |at| format!("- {}\\{}", &text[..at], &text[at..]))
    };
    lines.iter().map(item).collect::<Vec<_>>().join("\n")
}

/// One line in which what stands between backticks is code, and the rest is text.
fn inline(text: &str) -> String {
    let line = printable(text.trim()).replace('\n', " ");
    let parts: Vec<_> = line.split('`').collect();
    if parts.len() % 2 == 0 || line.contains("``") {
        return escaped(&line);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { escaped(part) }).collect()
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn fence_for(text: &str, shortest: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

fn code(text: &str) -> String {
    let (text, fence) = (printable(text).replace('\n', " "), fence_for(text, 1));
    if fence.len() > 1 { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

fn fenced(text: &str) -> String {
    let (fence, language) = (fence_for(text, 3), if text.starts_with("--- ") { "diff" } else { "text" });
    format!("{fence}{language}\n{}\n{fence}", printable(text.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Change, Impact, Place};

    #[test]
    fn a_programs_text_stays_text() {
        let mut report = Report::default();
        let finding = Finding::new("inert", "--x", "`--x` says <b>*hi*</b>\n# there");
        report.findings.push(finding.at(Place::new("a`b.rs", 3, 1, 1), "[here](x)").note("```\n</details>"));
        report.changes.push(Change::new(Impact::Addition, "shelf", "--y", "", "# one ` tick"));
        let expected = "## upheld: 1 error, 0 warnings\n\n\
            **error** `inert`: `--x` says &lt;b&gt;\\*hi\\*&lt;/b&gt; # there\n\n\
            - `` a`b.rs:3 `` \\[here\\](x)\n\n\
            ````text\n```\n</details>\n````\n\n\
            ### Additions\n\n\
            - \\# one \\` tick\n";
        assert_eq!(render(&report, &View::new("/".as_ref(), crate::Gate::default())), expected);
    }
}
