//! A report as SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::problem::Problem;
use crate::{Label, Place, Report, View, printable};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn render(report: &Report, view: &View) -> String {
    let problems = Problem::all(report, view);
    let mut firsts: Vec<&Problem> = problems.iter().collect();
    firsts.sort_by_key(|problem| problem.rule);
    firsts.dedup_by_key(|problem| problem.rule);
    let errors = report.error.iter().map(|error| json!({ "level": "error", "message": message(error) }));
    let notes = report.notes.iter().map(|note| json!({ "level": "note", "message": message(note) }));
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "upheld",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(firsts.iter().map(|problem| rule(problem, view))),
            } },
            "invocations": [{
                "executionSuccessful": report.error.is_none(),
                "exitCode": report.outcome(view.gate) as u8,
                "toolExecutionNotifications": Value::from_iter(errors.chain(notes)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(problems.iter().map(|problem| result(problem, view))),
        }],
    });
    if let Some(subject) = &report.subject {
        log["runs"][0]["properties"] = json!({ "subject": subject });
    }
    format!("{log:#}\n")
}

/// In a message, `[text](address)` would be a link.
fn message(text: &str) -> Value {
    json!({ "text": printable(text).replace("](", "]\\(") })
}

fn rule(problem: &Problem, view: &View) -> Value {
    let mut rule = json!({ "id": problem.rule });
    if let Some((summary, explanation)) = view.rules.get(problem.rule) {
        rule["shortDescription"] = json!({ "text": summary });
        rule["help"] = json!({ "text": explanation, "markdown": explanation });
    }
    if let Some(source) = problem.source.filter(|source| source.starts_with("https://")) {
        rule["helpUri"] = source.into();
    }
    rule
}

fn result(problem: &Problem, view: &View) -> Value {
    let related = |(index, step): (usize, &Label)| json!({ "id": index + 1, "physicalLocation": physical(Some(&step.place), view), "message": message(&step.text) });
    json!({
        "ruleId": problem.rule,
        "level": problem.level(),
        "message": message(&problem.text()),
        "locations": [{
            "physicalLocation": physical(problem.place, view),
            "logicalLocations": [{ "fullyQualifiedName": problem.subject }],
        }],
        "relatedLocations": Value::from_iter(problem.trail.iter().enumerate().map(related)),
        "partialFingerprints": { "member/v1": format!("{} {}", problem.rule, problem.subject) },
    })
}

/// Code hosts refuse a result with no file, so one with no place gets the judged directory.
fn physical(place: Option<&Place>, view: &View) -> Value {
    let file = view.in_repository(place.map_or(".", |place| &place.file));
    let uri = if file.is_empty() { ".".to_owned() } else { utf8_percent_encode(&file, ESCAPED_IN_URI).to_string() };
    let mut location = json!({ "artifactLocation": { "uri": uri } });
    if let Some(place) = place.filter(|place| place.line > 0) {
        let start = place.column.max(1);
        location["region"] =
            json!({ "startLine": place.line, "startColumn": start, "endColumn": start.saturating_add(place.width) });
    }
    location
}
