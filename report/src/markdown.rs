//! A report for a pull request.

use crate::change::grouped;
use crate::{Check, Finding, Kind, Member, Report, Severity, State, Status, printable};

impl Report {
    /// A program's own text is shown as text, and never acts as Markdown or HTML.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("## upheld: {}", self.headline())];
        blocks.extend(self.error.as_deref().map(fenced));
        blocks.extend(self.findings.iter().flat_map(finding));
        for (title, lines) in grouped(&self.changes) {
            blocks.extend([format!("### {title}"), list(&lines)]);
        }
        if !self.checks.is_empty() {
            blocks.extend(["### Checks".to_owned(), checks(&self.checks)]);
            blocks.extend(self.checks.iter().flat_map(failure));
        }
        if !self.members.is_empty() {
            blocks.extend(["### Members".to_owned(), inventory(&self.members)]);
        }
        if !self.notes.is_empty() {
            blocks.extend(["### Notes".to_owned(), list(&self.notes)]);
        }
        blocks.join("\n\n") + "\n"
    }

    fn headline(&self) -> String {
        let counted = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let findings = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let checks = |status| self.checks.iter().filter(|check| check.status == status).count();
        let mut parts = Vec::new();
        if self.error.is_some() {
            return "could not judge".to_owned();
        }
        if self.checks.is_empty() || !self.findings.is_empty() {
            parts
                .extend([counted(findings(Severity::Error), "error"), counted(findings(Severity::Warning), "warning")]);
        }
        if !self.checks.is_empty() {
            let (passed, failed, skipped) = (checks(Status::Pass), checks(Status::Fail), checks(Status::Skip));
            parts.push(format!("{passed} passed, {failed} failed, {skipped} skipped"));
        }
        parts.join(", ")
    }
}

fn finding(finding: &Finding) -> Vec<String> {
    let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
    let mut blocks = vec![format!("**{severity}** `{}`: {}", finding.rule, inline(&finding.message))];
    let places = finding.place.iter().map(|place| (place, &finding.label));
    let places = places.chain(finding.trail.iter().map(|step| (&step.place, &step.text)));
    let mut items: Vec<_> = places
        .map(|(at, label)| format!("- {} {}", code(&format!("{}:{}", at.file, at.line)), inline(label)))
        .collect();
    items.extend((!finding.help.is_empty()).then(|| format!("- help: {}", inline(&finding.help))));
    blocks.extend((!items.is_empty()).then(|| items.join("\n")));
    blocks.extend(finding.notes.iter().chain(&finding.reproduce).map(|note| fenced(note)));
    blocks
}

fn checks(checks: &[Check]) -> String {
    let row = |check: &Check| {
        let (status, detail) = match (check.status, &check.excused) {
            (Status::Pass, _) => ("pass", &check.detail),
            (Status::Skip, _) => ("skip", &check.detail),
            (Status::Fail, None) => ("**fail**", &check.detail),
            (Status::Fail, Some(reason)) => ("known", reason),
        };
        let (id, over) = (&check.id, inline(&format!("{} {}", check.revision, check.transport)));
        let cells = [code(id), over, check.level.word().to_owned(), status.to_owned(), inline(detail)];
        format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let rows: String = checks.iter().map(row).collect();
    format!("| Check | Revision | Level | Status | Detail |\n| --- | --- | --- | --- | --- |{rows}")
}

fn failure(check: &Check) -> Vec<String> {
    let Some(failure) = check.failure.as_ref().filter(|_| check.excused.is_none()) else { return Vec::new() };
    let title =
        format!("**fail** {} in {}", code(&check.id), inline(&format!("{} over {}", check.revision, check.transport)));
    let mut facts = vec![format!("expected: {}", failure.expected), format!("observed: {}", failure.observed)];
    facts.extend(check.source.iter().map(|source| format!("source: {source}")));
    let evidence = [failure.exchange.join("\n"), failure.stderr.join("\n"), failure.reproduce.clone()];
    [title, list(&facts)].into_iter().chain(evidence.iter().filter(|it| !it.is_empty()).map(|it| fenced(it))).collect()
}

fn inventory(members: &[Member]) -> String {
    let kinds: std::collections::BTreeSet<Kind> = members.iter().map(|member| member.kind).collect();
    let row = |kind: Kind| {
        let count = |state| members.iter().filter(|it| it.kind == kind && it.state == state).count().to_string();
        let counts = [State::Proven, State::Read, State::Broken, State::Waived, State::Unknown].map(count);
        format!("\n| {}s | {} |", kind.noun(), counts.join(" | "))
    };
    let rows: String = kinds.into_iter().map(row).collect();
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
        assert_eq!(report.to_markdown(), expected);
    }
}
