//! `upheld mcp`, against the subjects in `fixtures/mcp`.

mod agent;
mod authorization;
mod bad_input;
mod client;
mod gateway;
#[cfg(target_os = "linux")]
mod interrupt;
mod ledger;
mod server;
#[cfg(target_os = "linux")]
mod soak;
mod specification;
mod tasks;
mod walk;

use serde_json::Value;

use crate::support::{Project, Run, fixtures};

const URL: &str = "http://127.0.0.1:{port}/mcp";
const LEGACY: &str = "2025-11-25";

fn fixture(role: &str) -> String {
    fixtures().join("mcp").join(role).to_str().unwrap().to_owned()
}

/// Runs `upheld mcp ROLE FLAGS -- FIXTURE ARGS` with a JSON report.
fn judge(project: &Project, role: &str, flags: &[&str], args: &[&str]) -> Run {
    project
        .upheld(&[&["mcp", role, "--format", "json"], flags, &["--", "python3", "-B", &fixture(role)], args].concat())
}

fn checks(run: &Run) -> Vec<Value> {
    run.json()["checks"].as_array().unwrap().clone()
}

fn check(run: &Run, id: &str) -> Value {
    checks(run).into_iter().find(|check| check["id"] == id).unwrap_or_else(|| panic!("no {id} in {}", run.stdout))
}

fn error(run: &Run) -> String {
    assert_eq!(run.code, 2, "{}", run.stdout);
    run.json()["error"].as_str().unwrap().to_owned()
}
