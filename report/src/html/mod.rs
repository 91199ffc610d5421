//! A report as one page that needs no other file. The templates escape all that is put into them.

mod checks;
mod findings;
mod members;
mod plot;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::change::grouped;
use crate::problem::Problem;
use crate::{Outcome, Report, View, printable};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// More problems than this do not fit a screen with their evidence, so a list of them goes first.
const FEW: usize = 2;

/// One problem with its evidence.
struct Card {
    /// Whether it fails the run.
    fails: bool,
    rule: String,
    message: String,
    /// The revision and transport of a check, which may fail in several.
    setting: String,
    evidence: Markup,
}

pub(crate) fn render(report: &Report, view: &View) -> String {
    let (subject, headline, remarks) = (printable(&subject(report, view)), report.headline(), report.remarks());
    let (tone, verdict) = match report.outcome(view.gate) {
        Outcome::Upheld if report.checks.iter().any(|check| check.undecided) => ("unsure", "passed, in part undecided"),
        Outcome::Upheld => ("good", "passed"),
        Outcome::Failed => ("bad", "failed"),
        Outcome::NotJudged => ("unsure", "no verdict"),
    };
    let (failures, warnings): (Vec<_>, Vec<_>) = cards(report, view).into_iter().partition(|card| card.fails);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (subject) ": " (headline) " (upheld)" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1.long[subject.len() > 60] { (subject) }
                    p { (badge(tone, verdict)) " upheld: " (headline) (checks::tolerated(&report.checks)) }
                    (filter())
                }
                @if let Some(error) = &report.error { pre.bad { (printable(error)) } }
                (problems("Failures", "bad", &failures))
                (problems("Warnings", "unsure", &warnings))
                @for (title, lines) in grouped(&report.changes) {
                    section { h2 { (title) } ul { @for line in &lines { li data-tone="" { (prose(line)) } } } }
                }
                (checks::sections(&report.checks, view))
                (members::section(&report.members))
                @if !remarks.is_empty() {
                    h2 { "Notes" }
                    ul { @for note in &remarks { li { (prose(note)) } } }
                }
                script { (PreEscaped(include_str!("filter.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

/// What was judged: the subject of the checks, or else the programs, or else the directory.
fn subject(report: &Report, view: &View) -> String {
    let mut programs: Vec<&str> = (report.members.iter().map(|it| &it.program))
        .chain(report.findings.iter().map(|it| &it.program))
        .chain(report.changes.iter().map(|it| &it.program))
        .map(String::as_str)
        .filter(|name| !name.is_empty())
        .collect();
    programs.sort_unstable();
    programs.dedup();
    let directory = view.root.file_name().unwrap_or("upheld".as_ref()).to_string_lossy();
    report.subject.clone().unwrap_or_else(|| match programs.len() {
        0 => directory.into_owned(),
        1..=4 => programs.join(", "),
        count => format!("{directory} ({count} programs)"),
    })
}

fn cards(report: &Report, view: &View) -> Vec<Card> {
    let denied = report.members.iter().filter_map(|member| Problem::of_member(member, view));
    let denied = denied.chain(Problem::of_coverage(report, view)).map(|problem| Card {
        fails: problem.fails,
        rule: problem.rule.to_owned(),
        evidence: html! { @for detail in &problem.details { (evidence(detail)) } },
        message: problem.message,
        setting: String::new(),
    });
    let checks = report.checks.iter().filter_map(|check| checks::card(check, view));
    findings::cards(&report.findings, view).into_iter().chain(checks).chain(denied).collect()
}

fn problems(title: &str, tone: &str, cards: &[Card]) -> Markup {
    let id = |index: usize| format!("{}-{}", title.to_lowercase(), index + 1);
    html! {
        @if !cards.is_empty() {
            section {
                h2 { (title) " " span.quiet { (cards.len()) } }
                @if cards.len() > FEW {
                    ol.index {
                        @for (index, card) in cards.iter().enumerate() {
                            li { a href={ "#" (id(index)) } {
                                code.(tone) { (printable(&card.rule)) } " " (prose(&card.message))
                                " " small.quiet { (card.setting) }
                            } }
                        }
                    }
                }
                @for (index, card) in cards.iter().enumerate() {
                    article id=(id(index)) data-tone=(tone) {
                        h3 { code.(tone) { (printable(&card.rule)) } " " (prose(&card.message)) }
                        (card.evidence)
                    }
                }
            }
        }
    }
}

/// Everything with a `data-tone` can be filtered.
fn filter() -> Markup {
    html! {
        search {
            input #words type="search" placeholder="Filter" aria-label="Filter by name, rule or evidence";
            select #tone aria-label="Show" {
                option value="" { "Everything" }
                option value="bad" { "Failed" }
                option value="unsure" { "Warned or unknown" }
                option value="aside" { "Waived or skipped" }
                option value="good" { "Passed" }
            }
            output #shown {}
        }
    }
}

/// What needs no action, closed until it is asked for.
fn fold(title: &str, items: &[Markup]) -> Markup {
    html! {
        @if !items.is_empty() {
            details.fold { summary { (title) " " span.quiet { (items.len()) } } @for item in items { (item) } }
        }
    }
}

/// Text in which what stands between backticks is code.
fn prose(text: &str) -> Markup {
    let text = printable(text);
    let parts: Vec<&str> =
        if text.matches('`').count().is_multiple_of(2) { text.split('`').collect() } else { vec![&text] };
    html! { @for (index, part) in parts.iter().enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// A sentence, and the diff or the output below it.
fn evidence(text: &str) -> Markup {
    let (sentence, rest) =
        if text.starts_with("--- ") { ("", text) } else { text.split_once('\n').unwrap_or((text, "")) };
    html! { @if !sentence.is_empty() { p { (prose(sentence)) } } @if !rest.is_empty() { pre { (printable(rest)) } } }
}

/// A labelled block, at the full width of its card.
fn block(label: &str, lines: &[String]) -> Markup {
    html! {
        @if lines.iter().any(|line| !line.is_empty()) {
            h4 { (label) }
            pre { @for line in lines { span.line.json[line.contains("{\"")] { (printable(line)) "\n" } } }
        }
    }
}

fn badge(tone: &str, word: &str) -> Markup {
    html! { span.badge.(tone) { (word) } }
}
