//! `upheld docs`, `upheld diff`, and the rules on what is published.

mod diff;
mod docs;
mod rules;

use crate::support::{Project, Run};

/// The project whose every promise holds, with its reference generated.
fn shelf() -> Project {
    let project = Project::from_fixture("published/shelf");
    let run = project.upheld(&["docs"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    project
}

fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert!(text.contains(old), "{file} has no {old}");
    project.write(file, text.replacen(old, new, 1));
}

/// Each finding as `rule name`.
fn findings(run: &Run) -> Vec<String> {
    let report = run.json();
    assert!(report["error"].is_null(), "{}", report["error"]);
    let named = |it: &serde_json::Value| format!("{} {}", it["rule"].as_str().unwrap(), it["name"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(named).collect()
}
