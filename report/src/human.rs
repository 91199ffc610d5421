//! A report as a compiler would print it.

use std::collections::HashMap;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::change::render_changes;
use crate::check::render_checks;
use crate::excerpt::lines_of;
use crate::member::tally;
use crate::{Finding, Member, Place, Report, Severity, State, Suppression, View, printable};

/// The name to show and the lines of each file that a finding names.
type Sources<'a> = HashMap<&'a str, (String, Vec<Vec<char>>)>;

const QUOTED_AROUND: usize = 400;

pub(crate) fn render(report: &Report, view: &View) -> String {
    let mut out: String = report.subject.iter().map(|subject| format!("subject: {}\n\n", printable(subject))).collect();
    if report.show_evidence {
        out.extend(report.members.iter().map(render_member));
        out.extend(report.suppressed.iter().map(|it| render_suppression(it, view)));
        out.push('\n');
    }
    let mut sources = Sources::new();
    for finding in &report.findings {
        for Place { file, .. } in finding.place.iter().chain(finding.trail.iter().map(|step| &step.place)) {
            sources.entry(file).or_insert_with(|| (printable(&view.local(file)), lines_of(&view.root.join(file))));
        }
        out += &render_finding(finding, &sources);
        out += "\n\n";
    }
    if !report.checks.is_empty() {
        out += &render_checks(&report.checks);
    }
    out += &render_changes(&report.changes);
    if view.gate.deny_unknown && !report.show_evidence {
        out.extend(report.members.iter().filter(|member| member.state == State::Unknown).map(render_member));
    }
    for note in report.remarks() {
        let _ = writeln!(out, "note: {}", printable(&note));
    }
    let unknown = report.members.iter().filter(|member| member.state == State::Unknown).count();
    let undecided = report.checks.iter().filter(|check| check.undecided).count();
    for (count, noun) in [(unknown, "unknown member"), (undecided, "undecided check")] {
        if view.gate.deny_unknown && count > 0 {
            let _ = writeln!(out, "note: `--deny unknown` fails on {}", crate::counted(count, noun));
        }
    }
    if view.gate.deny_unknown && report.coverage.iter().any(crate::Coverage::is_open) {
        out += "note: `--deny unknown` fails on what was not examined (`upheld explain not-examined`)\n";
    }
    if !report.members.is_empty() {
        if !out.is_empty() && !out.ends_with("\n\n") {
            out.push('\n');
        }
        out += &inventory(&report.members);
    }
    out.extend(report.finding_totals().map(|totals| totals + "\n"));
    out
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
    mut group: Group<'a>,
    sources: &'a Sources,
    place: &Place,
    label: &str,
    kind: AnnotationKind,
) -> Group<'a> {
    let number = place.line as usize;
    let (path, lines) = &sources[place.file.as_str()];
    let Some(line) = number.checked_sub(1).and_then(|index| lines.get(index)) else {
        return group.element(Origin::path(path).line(number));
    };
    let start = (place.column.saturating_sub(1) as usize).min(line.len());
    let end = start.saturating_add(place.width.max(1) as usize).min(line.len());
    // Of a long line, only the part around the place is quoted.
    let (from, to) = (start.saturating_sub(QUOTED_AROUND), end.saturating_add(QUOTED_AROUND).min(line.len()));
    let bytes = |end: usize| line[from..end].iter().map(|character| character.len_utf8()).sum::<usize>();
    let span = bytes(start)..bytes(end);
    let annotation = kind.span(span).label((!label.is_empty()).then(|| printable(label)));
    if from > 0 {
        group = group.element(Origin::path(path).line(number).char_column(start + 1));
    }
    group.element(
        Snippet::source(String::from_iter(&line[from..to]))
            .path((from == 0).then_some(path))
            .line_start(number)
            .annotation(annotation),
    )
}

fn render_member(member: &Member) -> String {
    let evidence: String = member.evidence.lines().map(|line| format!("    {line}\n")).collect();
    printable(&format!("{:8} {}\n{evidence}", member.state.word(), member.title()))
}

fn render_suppression(Suppression { place, rule, name, reason }: &Suppression, view: &View) -> String {
    printable(&format!("suppressed[{rule}] {name} at {}:{}\n    {reason}\n", view.local(&place.file), place.line))
}

fn inventory(members: &[Member]) -> String {
    let mut table = format!("{:10}", "");
    table.extend(State::ALL.map(|state| format!("{:>9}", state.word())));
    for (kind, counts) in tally(members) {
        let _ = write!(table, "\n{:10}", format!("{}s", kind.noun()));
        table.extend(counts.map(|count| format!("{count:>9}")));
    }
    table + "\n\n"
}
