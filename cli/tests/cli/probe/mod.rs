//! Tests of `upheld probe` and of `record`, `init -- CMD` and `sync`, which run the program too.

mod bad_input;
mod combinations;
mod coreutils;
mod evidence;
mod example;
mod help;
#[cfg(target_os = "linux")]
mod hosts;
mod ignored;
#[cfg(target_os = "linux")]
mod leftovers;
#[cfg(target_os = "linux")]
mod record;
mod refusals;
mod routes;
mod rules;
mod settings;
mod time;

use serde_json::Value;

use crate::support::{Project, Run};

const ONE_SCENARIO: &str = "[[scenario]]\nname = \"plain\"\n";

/// A project whose program is `script`, run by `interpreter`. `members` follows the [program] table.
fn project_for(interpreter: &str, members: &str, script: &str) -> Project {
    let scenario = if members.contains("[[scenario]]") { "" } else { ONE_SCENARIO };
    let program = format!("[program]\nname = \"shelf\"\nrun = [\"{interpreter}\", \"{{root}}/program\"]\n");
    Project::new(&[("upheld.toml", &format!("format = 1\n{program}{members}\n{scenario}")), ("program", script)])
}

fn project(members: &str, script: &str) -> Project {
    project_for("bash", members, script)
}

fn probe(project: &Project) -> Run {
    project.upheld(&["probe", "--format", "json"])
}

/// upheld in `project`, on a kind of host that `fixtures/hosts/host.py` knows.
#[cfg(target_os = "linux")]
fn on_host(kind: &str, project: &Project, args: &[&str]) -> std::process::Command {
    let mut command = std::process::Command::new("python3");
    command.arg(crate::support::fixtures().join("hosts/host.py")).args([kind, env!("CARGO_BIN_EXE_upheld")]).args(args);
    command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").current_dir(project.path());
    command
}

fn probe_example(project: &Project, words: &[&str]) -> Run {
    project.upheld(&[&["probe", "--format", "json"], words].concat())
}

/// Each finding as "rule name".
fn findings(run: &Run) -> Vec<String> {
    let line = |finding: &Value| format!("{} {}", finding["rule"].as_str().unwrap(), finding["name"].as_str().unwrap());
    run.json()["findings"].as_array().unwrap().iter().map(line).collect()
}

fn names_in_state(run: &Run, state: &str) -> Vec<String> {
    let report = run.json();
    let members = report["members"].as_array().unwrap().iter().filter(|member| member["state"] == state);
    members.map(|member| member["name"].as_str().unwrap().to_owned()).collect()
}

/// Asserts the findings, and that every other member is proven.
#[track_caller]
fn assert_finds(project: &Project, expected: &[&str]) {
    let run = probe(project);
    assert_eq!(findings(&run), expected, "{}", run.stdout);
    assert!(names_in_state(&run, "unknown").is_empty(), "{}", run.stdout);
    assert_eq!(run.code, i32::from(!expected.is_empty()), "{}", run.stderr);
}
