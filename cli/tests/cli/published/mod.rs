//! `upheld docs`, `upheld diff`, and the rules on what is published.

mod diff;
mod docs;
mod rules;
#[cfg(unix)]
mod writing;

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Project, Run};

/// The project whose every promise holds, with its reference generated.
fn shelf() -> Project {
    let project = Project::from_fixture("published/shelf");
    let run = project.upheld(&["docs"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    project
}

fn files(project: &Project) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(project.path()).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(project.path()).unwrap().display().to_string();
        (name, fs::read_to_string(entry.path()).unwrap_or_default())
    };
    entries.map(read).collect()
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
