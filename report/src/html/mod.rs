//! A report as one page that needs no other file. The templates escape all that is put into them.

mod checks;
mod plot;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::change::grouped;
use crate::member::tally;
use crate::{Finding, Member, Place, Report, Severity, State, View, printable};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub(crate) fn render(report: &Report, view: &View) -> String {
    let (headline, remarks) = (report.headline(), report.remarks());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "upheld: " (headline) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { "upheld: " (headline) } (filter()) }
                @if let Some(subject) = &report.subject { p { "Subject: " code { (printable(subject)) } } }
                @if let Some(error) = &report.error { pre.bad { (printable(error)) } }
                @if !report.findings.is_empty() {
                    section { h2 { "Findings" } @for it in &report.findings { (finding(it, view)) } }
                }
                @for (title, lines) in grouped(&report.changes) {
                    section { h2 { (title) } ul { @for line in &lines { li data-tone="" { (prose(line)) } } } }
                }
                (checks::sections(&report.checks))
                @if !report.members.is_empty() { (members(&report.members)) }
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

/// Everything with a `data-tone` can be filtered.
fn filter() -> Markup {
    html! {
        search {
            input #words type="search" placeholder="Filter by name, rule or evidence" aria-label="Filter";
            select #tone aria-label="Show" {
                option value="" { "Everything" }
                option value="bad" { "Broken or failed" }
                option value="unsure" { "Warnings and unknown" }
                option value="aside" { "Waived or skipped" }
                option value="good" { "Proven, read or passed" }
            }
            output #shown {}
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

fn badge(tone: &str, word: &str) -> Markup {
    html! { span.badge.(tone) { (word) } }
}

fn finding(finding: &Finding, view: &View) -> Markup {
    let (tone, word) = if finding.severity == Severity::Error { ("bad", "error") } else { ("unsure", "warning") };
    let step = |at: &Place, text: &str| {
        html! { li { code { (printable(&view.in_repository(&at.file))) ":" (at.line) } " " (prose(text)) } }
    };
    html! {
        article data-tone=(tone) {
            h3 { (badge(tone, word)) " " span.quiet { (finding.rule) } " " (prose(&finding.message)) }
            ul {
                @if let Some(place) = &finding.place { (step(place, &finding.label)) }
                @for it in &finding.trail { (step(&it.place, &it.text)) }
            }
            @for note in &finding.notes { pre { (printable(note)) } }
            @if let Some(command) = &finding.reproduce { p { "Reproduce: " code { (printable(command)) } } }
            @if !finding.help.is_empty() { p { "Help: " (prose(&finding.help)) } }
        }
    }
}

fn members(members: &[Member]) -> Markup {
    let several = members.iter().any(|member| member.program != members[0].program);
    let tone = |state| match state {
        State::Proven | State::Read => "good",
        State::Broken => "bad",
        State::Waived => "aside",
        State::Unknown => "unsure",
    };
    html! {
        section {
            h2 { "Members" }
            table.counts {
                tr { td {} @for state in State::ALL { th { (state.word()) } } }
                @for (kind, counts) in tally(members) {
                    tr { th { (kind.noun()) "s" } @for count in counts { td.quiet[count == 0] { (count) } } }
                }
            }
            table {
                tr { th { "State" } @if several { th { "Program" } } th { "Kind" } th { "Member" } th { "Evidence" } }
                @for member in members {
                    tr data-tone=(tone(member.state)) {
                        td { (badge(tone(member.state), member.state.word())) }
                        @if several { td { (printable(&member.program)) } }
                        td.quiet { (member.kind.noun()) }
                        td.name { code { (printable(&member.title())) } }
                        td.evidence { (evidence(&member.evidence)) }
                    }
                }
            }
        }
    }
}

/// A sentence, and the diff below it.
fn evidence(text: &str) -> Markup {
    let (sentence, diff) = text.split_once('\n').unwrap_or((text, ""));
    html! { (prose(sentence)) @if !diff.is_empty() { pre { (printable(diff)) } } }
}
