//! The conformance matrix: a row for each check, a column for each revision and transport.

use maud::{Markup, html};

use super::{badge, plot, prose};
use crate::{Check, Status, printable};

fn distinct<'a, T: PartialEq>(checks: &'a [Check], key: impl Fn(&'a Check) -> T) -> Vec<T> {
    let mut found = Vec::new();
    for key in checks.iter().map(key) {
        if !found.contains(&key) {
            found.push(key);
        }
    }
    found
}

fn column(check: &Check) -> String {
    printable(&crate::problem::setting(check))
}

/// Its tone and its word.
fn standing(check: &Check) -> (&'static str, &'static str) {
    match check.status {
        Status::Pass => ("good", "pass"),
        Status::Fail if check.excused.is_some() => ("aside", "known"),
        Status::Fail => ("bad", "fail"),
        Status::Skip if check.undecided => ("unsure", "undecided"),
        Status::Skip => ("aside", "skip"),
    }
}

pub(super) fn sections(checks: &[Check]) -> Markup {
    let columns = distinct(checks, column);
    let row = |id: &str| {
        let own: Vec<&Check> = checks.iter().filter(|check| check.id == id).collect();
        let tones: Vec<&str> = own.iter().map(|check| standing(check).0).collect();
        html! {
            tr data-tone=(tones.join(" ")) {
                td.name { code { (printable(id)) } }
                td.quiet { @if let Some(level) = own.iter().map(|check| check.level).min() { (level.word()) } }
                @for name in &columns {
                    td.evidence { @for check in own.iter().filter(|check| column(check) == *name) { (cell(check)) } }
                }
            }
        }
    };
    html! {
        @if !checks.is_empty() {
            section {
                h2 { "Conformance" }
                table {
                    tr { th { "Check" } th { "Level" } @for name in &columns { th { (name) } } }
                    @for id in distinct(checks, |check| check.id.as_str()) { (row(id)) }
                }
            }
        }
        @if checks.iter().any(|check| !check.loads.is_empty()) {
            section {
                h2 { "Soak" }
                @for check in checks.iter().filter(|check| !check.loads.is_empty()) {
                    figure data-tone=(standing(check).0) {
                        (plot::figure(&format!("{}: {}", check.id, standing(check).1), &check.loads))
                    }
                }
            }
        }
    }
}

fn cell(check: &Check) -> Markup {
    let (tone, word) = standing(check);
    html! {
        details open[tone == "bad"] {
            summary { (badge(tone, word)) }
            @if let Some(reason) = &check.excused { p { "The ledger says: " (prose(reason)) } }
            @if let Some(failure) = &check.failure {
                p { b { "Violates: " } code { (printable(&failure.requirement)) } }
                p { b { "Expected: " } (prose(&failure.expected)) }
                p { b { "Observed: " } (prose(&failure.observed)) }
                @for other in check.other_violations() { p { b { "Also: " } (prose(&other)) } }
                @for (title, lines) in [("Exchange", &failure.exchange), ("Standard error", &failure.stderr)] {
                    @if !lines.is_empty() { p { b { (title) } } pre { (printable(&lines.join("\n"))) } }
                }
                p { "Reproduce: " code { (printable(&failure.reproduce)) } }
            } @else {
                p { (prose(&check.detail)) }
            }
            @if let Some(source) = check.source.as_ref().filter(|source| source.starts_with("https://")) {
                p { a href=(source) rel="noreferrer" { "Specification" } }
            }
        }
    }
}
