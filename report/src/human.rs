//! A report as a compiler would print it.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::change::render_changes;
use crate::check::render_checks;
use crate::{Finding, Gate, Kind, Member, Place, Report, Severity, State, printable};

const STATES: [(State, &str); 5] = [
    (State::Proven, "proven"),
    (State::Read, "read"),
    (State::Broken, "broken"),
    (State::Waived, "waived"),
    (State::Unknown, "unknown"),
];

type Sources<'a> = HashMap<&'a str, Option<String>>;

impl Report {
    /// Text with colour codes, for a stream that strips them where they are unwanted.
    /// `read` gives the content of a file that a finding names.
    pub fn to_human(&self, gate: Gate, read: &dyn Fn(&str) -> Option<String>) -> String {
        let mut out = String::new();
        if self.show_evidence {
            out.extend(self.members.iter().map(render_member));
            out.push('\n');
        }
        let mut sources = Sources::new();
        for finding in &self.findings {
            for place in finding.place.iter().chain(finding.trail.iter().map(|step| &step.place)) {
                sources.entry(&place.file).or_insert_with(|| read(&place.file));
            }
            out += &render_finding(finding, &sources);
            out += "\n\n";
        }
        if !self.checks.is_empty() {
            out += &render_checks(&self.checks);
        }
        out += &render_changes(&self.changes);
        if gate.deny_unknown && !self.show_evidence {
            out.extend(self.members.iter().filter(|m| m.state == State::Unknown).map(render_member));
        }
        for note in &self.notes {
            let _ = writeln!(out, "note: {}", printable(note));
        }
        if !self.members.is_empty() {
            if !out.is_empty() && !out.ends_with("\n\n") {
                out.push('\n');
            }
            out += &inventory(&self.members);
        }
        if self.error.is_none() && (self.checks.is_empty() || !self.findings.is_empty()) {
            out += &totals(&self.findings);
        }
        out
    }
}

fn render_finding(finding: &Finding, sources: &Sources) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.rule));
    if let Some(place) = &finding.place {
        group = with_place(group, sources, place, &finding.label, AnnotationKind::Primary);
    }
    for step in &finding.trail {
        group = with_place(group, sources, &step.place, &step.text, AnnotationKind::Context);
    }
    for note in &finding.notes {
        group = group.element(Level::NOTE.message(printable(note)));
    }
    if let Some(command) = &finding.reproduce {
        group = group.element(Level::NOTE.with_name("reproduce").message(printable(command)));
    }
    let help = format!("{} (`upheld explain {}`)", printable(&finding.help), finding.rule);
    group = group.element(Level::HELP.message(help.trim_start().to_owned()));
    Renderer::styled().render(&[group])
}

fn with_place<'a>(
    group: Group<'a>,
    sources: &'a Sources,
    place: &Place,
    label: &str,
    kind: AnnotationKind,
) -> Group<'a> {
    let number = place.line as usize;
    let source = sources.get(place.file.as_str()).and_then(Option::as_deref);
    let line = source.and_then(|text| text.trim_start_matches('\u{feff}').lines().nth(number.checked_sub(1)?));
    let Some(line) = line else {
        return group.element(Origin::path(printable(&place.file)).line(number));
    };
    let byte_at = |column: u32| line.char_indices().nth(column as usize).map_or(line.len(), |(at, _)| at);
    let start = place.column.saturating_sub(1);
    let span = byte_at(start)..byte_at(start.saturating_add(place.width.max(1)));
    let annotation = kind.span(span).label((!label.is_empty()).then(|| printable(label)));
    group.element(Snippet::source(line).path(printable(&place.file)).line_start(number).annotation(annotation))
}

fn render_member(member: &Member) -> String {
    let state = STATES.iter().find(|(state, _)| *state == member.state).map_or("", |(_, word)| word);
    let command = member.command.as_ref().map(|words| format!("{words} ")).unwrap_or_default();
    let evidence: String = member.evidence.lines().map(|line| format!("    {line}\n")).collect();
    printable(&format!("{state:8} {command}{}\n{evidence}", member.name))
}

fn inventory(members: &[Member]) -> String {
    let mut by_kind: BTreeMap<Kind, Vec<State>> = BTreeMap::new();
    for member in members {
        by_kind.entry(member.kind).or_default().push(member.state);
    }
    let mut table = format!("{:10}", "");
    table.extend(STATES.map(|(_, heading)| format!("{heading:>9}")));
    for (kind, states) in by_kind {
        let _ = write!(table, "\n{:10}", format!("{}s", kind.noun()));
        table.extend(STATES.map(|(state, _)| format!("{:>9}", states.iter().filter(|s| **s == state).count())));
    }
    table + "\n\n"
}

fn totals(findings: &[Finding]) -> String {
    let count = |severity: Severity, noun: &str| {
        let number = findings.iter().filter(|finding| finding.severity == severity).count();
        format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
    };
    format!("{}, {}\n", count(Severity::Error, "error"), count(Severity::Warning, "warning"))
}
