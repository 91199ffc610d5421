//! A report as SARIF 2.1.0, with all that GitHub's code scanning requires.

mod files;
mod fingerprint;
mod rules;

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use self::files::Location;
use crate::problem::Problem;
use crate::{Place, Report, View, printable};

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
                "rules": Value::from_iter(firsts.iter().map(|problem| rules::describe(problem, view))),
            } },
            "invocations": [{
                "executionSuccessful": report.error.is_none(),
                "exitCode": report.outcome(view.gate) as u8,
                "toolExecutionNotifications": Value::from_iter(errors.chain(notes)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results(&problems, view),
        }],
    });
    if let Some(subject) = &report.subject {
        log["runs"][0]["properties"] = json!({ "subject": subject });
    }
    format!("{log:#}\n")
}

/// In a message, `[text](address)` would be a link.
fn plain(text: &str) -> String {
    printable(text).replace("](", "]\\(")
}

fn message(text: &str) -> Value {
    json!({ "text": plain(text) })
}

fn results(problems: &[Problem], view: &View) -> Vec<Value> {
    let located: Vec<Option<Location>> = problems.iter().map(|it| files::of_place(it.place?, view)).collect();
    // Only a directory without any file leaves nothing to point at.
    let of_subject = files::of_subject(view).map_or_else(|| Place::new(".", 1, 1, 1), |at| at.place);
    let result = |((problem, at), hash): ((&Problem, &Option<Location>), String)| {
        let (text, related) = text_and_trail(problem, view);
        json!({
            "ruleId": problem.rule,
            "level": problem.level(),
            "message": { "text": text },
            "locations": [{
                "physicalLocation": physical(at.as_ref().map_or(&of_subject, |at| &at.place)),
                "logicalLocations": [{ "fullyQualifiedName": problem.subject }],
            }],
            "relatedLocations": related,
            "partialFingerprints": { "primaryLocationLineHash": hash, "member/v1": name(problem) },
        })
    };
    problems.iter().zip(&located).zip(fingerprints(problems, &located)).map(result).collect()
}

fn name(problem: &Problem) -> String {
    format!("{} {}", problem.rule, problem.subject)
}

/// That of its line, where a problem has a line to itself. Results of one rule with one fingerprint are one alert.
fn fingerprints(problems: &[Problem], located: &[Option<Location>]) -> Vec<String> {
    let mut sharing: HashMap<_, usize> = HashMap::new();
    for (problem, at) in problems.iter().zip(located).filter_map(|(problem, at)| Some((problem, at.as_ref()?))) {
        *sharing.entry((problem.rule, &at.file, at.place.line)).or_default() += 1;
    }
    let (mut lines, mut namesakes) = (HashMap::new(), HashMap::new());
    let mut all = Vec::new();
    for (problem, at) in problems.iter().zip(located) {
        let alone = at.as_ref().filter(|at| sharing[&(problem.rule, &at.file, at.place.line)] == 1);
        let of_line = alone.and_then(|at| {
            let read = || fingerprint::of_lines(&String::from_utf8_lossy(&std::fs::read(&at.file).unwrap_or_default()));
            lines.entry(&at.file).or_insert_with(read).get(at.place.line as usize - 1).cloned()
        });
        all.push(of_line.unwrap_or_else(|| {
            let number = namesakes.entry(name(problem)).and_modify(|count| *count += 1).or_insert(1);
            format!("{}:{number}", fingerprint::of_name(&name(problem)))
        }));
    }
    all
}

/// GitHub shows a related location only where the message links to it.
fn text_and_trail(problem: &Problem, view: &View) -> (String, Vec<Value>) {
    let (mut lines, mut related) = (vec![plain(&problem.message)], Vec::new());
    // The details begin with a line for each step.
    for (index, detail) in problem.details.iter().enumerate() {
        let step = problem.trail.get(index).and_then(|step| Some((step, files::of_place(&step.place, view)?.place)));
        let Some((step, at)) = step else {
            lines.push(plain(detail));
            continue;
        };
        let id = related.len() + 1;
        let file = printable(&at.file).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        lines.push(format!("[{file}:{}]({id}): {}", at.line, plain(&step.text)));
        related.push(json!({ "id": id, "physicalLocation": physical(&at), "message": message(&step.text) }));
    }
    (lines.join("\n"), related)
}

fn physical(Place { file, line, column, width }: &Place) -> Value {
    json!({
        "artifactLocation": { "uri": utf8_percent_encode(file, ESCAPED_IN_URI).to_string() },
        "region": { "startLine": line, "startColumn": column, "endLine": line, "endColumn": column.saturating_add(*width) },
    })
}
