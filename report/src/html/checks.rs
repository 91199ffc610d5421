//! Protocol checks: a card for each failure, and the rest folded away.

use maud::{Markup, html};

use super::{Card, badge, block, fold, plot, prose};
use crate::problem::Problem;
use crate::{Check, Status, View, printable};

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

/// `None` for a check that needs no action.
pub(super) fn card(check: &Check, view: &View) -> Option<Card> {
    let fails = Problem::of_check(check, view)?.fails;
    Some(Card {
        fails,
        rule: check.id.clone(),
        message: check.detail.clone(),
        setting: column(check),
        evidence: evidence(check),
    })
}

/// Why the count of failed checks may be above that of the failures.
pub(super) fn tolerated(checks: &[Check]) -> Markup {
    let count = checks.iter().filter(|check| check.status == Status::Fail && !check.fails_run).count();
    html! { @if count > 0 { span.quiet { " (" (count) " of the failed are warnings, or excused)" } } }
}

fn evidence(check: &Check) -> Markup {
    html! {
        p.quiet {
            (column(check)) " · " (check.level.word())
            @if let Some(failure) = &check.failure { " · violates " code { (printable(&failure.requirement)) } }
            @if let Some(source) = check.source.as_ref().filter(|source| source.starts_with("https://")) {
                " · " a href=(source) rel="noreferrer" { "specification" }
            }
        }
        @if let Some(reason) = &check.excused { p { b { "The ledger says: " } (prose(reason)) } }
        @if let Some(failure) = &check.failure {
            p { b { "Expected: " } (prose(&failure.expected)) }
            @if failure.observed != check.detail { p { b { "Observed: " } (prose(&failure.observed)) } }
            @for other in check.other_violations() { p { b { "Also: " } (prose(&other)) } }
        }
        @if !check.loads.is_empty() { figure { (plot::figure("Growth of memory", &check.loads)) } }
        @if let Some(failure) = &check.failure {
            (block("Exchange", &failure.exchange))
            (block("Standard error", &failure.stderr))
            (block("Reproduce", std::slice::from_ref(&failure.reproduce)))
        }
    }
}

/// The checks that have no card.
pub(super) fn sections(checks: &[Check], view: &View) -> Markup {
    let rest: Vec<&Check> = checks.iter().filter(|check| Problem::of_check(check, view).is_none()).collect();
    let measured: Vec<&&Check> = rest.iter().filter(|it| !it.loads.is_empty() && it.status != Status::Fail).collect();
    let item = |check: &Check| {
        let (tone, id) = (standing(check).0, printable(&check.id));
        html! {
            @if check.status == Status::Fail {
                article data-tone=(tone) { h3 { code { (id) } " " (prose(&check.detail)) } (evidence(check)) }
            } @else {
                div.row data-tone=(tone) {
                    div { code { (id) } br; small.quiet { (column(check)) } }
                    div { (prose(&check.detail)) }
                }
            }
        }
    };
    let folds = [
        ("known", "Failed, and excused by the ledger"),
        ("undecided", "Undecided"),
        ("pass", "Passed"),
        ("skip", "Skipped"),
    ];
    html! {
        @if !measured.is_empty() {
            section {
                h2 { "Growth of memory" }
                @for check in measured {
                    figure data-tone=(standing(check).0) {
                        (plot::figure(&format!("{}: {}", check.id, standing(check).1), &check.loads))
                    }
                }
            }
        }
        @if !checks.is_empty() {
            section {
                h2 { "Other checks" }
                @for (word, title) in folds {
                    @let own = rest.iter().filter(|check| standing(check).1 == word);
                    (fold(title, &own.map(|check| item(check)).collect::<Vec<_>>()))
                }
                (matrix(checks))
            }
        }
    }
}

/// A row for each check, and a column for each revision and transport. One column would add nothing.
fn matrix(checks: &[Check]) -> Markup {
    let columns = distinct(checks, column);
    let cell = |id: &str, name: &str| {
        let own = checks.iter().filter(|check| check.id == id && column(check) == name).map(standing);
        html! { td { @for (tone, word) in own { (badge(tone, word)) } } }
    };
    html! {
        @if columns.len() > 1 {
            details.fold {
                summary { "All checks, by revision and transport" }
                div.wide {
                    table {
                        tr { th { "Check" } @for name in &columns { th { (name) } } }
                        @for id in distinct(checks, |check| check.id.as_str()) {
                            tr { td.name { code { (printable(id)) } } @for name in &columns { (cell(id, name)) } }
                        }
                    }
                }
            }
        }
    }
}
