//! How many runs a probe makes, and what it says when it is stopped.

use super::{findings, names_in_state, project};
use crate::support::Project;

const HANGS: &str =
    "case $1 in --help) printf '  --fast  A.\\n  --slow  B.\\n' ;; --fast) echo more ;; --slow) sleep 601 ;; esac";
const MEMBERS: &str = "[probe]\ntimeout = 600\n[flag.fast]\n[flag.slow]\n";

#[test]
fn a_member_costs_at_most_25_runs_on_average() {
    let members: String = (0..40).map(|number| format!("[flag.f{number}]\nvalue = 'N'\n")).collect();
    let run =
        project(&members, "case $1 in --f?) echo \"$((${1#--f} + 7)) books\" ;; esac").upheld(&["probe", "--evidence"]);
    let runs: usize = run.stderr.split_whitespace().rev().find_map(|word| word.parse().ok()).unwrap();
    assert!(runs <= 25 * 40 && run.stdout.contains("30 errors"), "{runs}: {}", run.stdout);
}

#[test]
fn at_the_time_limit_the_rest_is_unknown() {
    let registered = project(MEMBERS, HANGS).upheld(&["probe", "--format=json", "--time-limit=4"]);
    let args = ["probe", "--format=json", "--time-limit=4", "--timeout=600", "--", "sh", "program"];
    let example = Project::new(&[("program", HANGS)]).upheld(&args);
    assert_eq!((registered.code, example.code), (2, 0));
    for run in [registered, example] {
        assert!(findings(&run).is_empty() && run.stdout.contains("stopped at the time limit of 4 s"), "{}", run.stdout);
        assert!(names_in_state(&run, "unknown").contains(&"--slow".to_owned()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_gives_a_report_of_what_is_known() {
    use std::time::Duration;
    use upheld_sandbox::{Process, Signal};

    let project = project(MEMBERS, HANGS);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_upheld"));
    command
        .args(["probe", "--jobs=1", "--report=r.json"])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .current_dir(project.path());
    let upheld = Process::spawn(command).unwrap();
    while !upheld.tree().iter().any(|process| process.command == "sleep 601") {
        assert!(upheld.wait(Duration::from_millis(20)).is_none());
    }
    upheld.signal(Signal::Interrupt);
    assert_eq!(upheld.wait(Duration::from_secs(60)).unwrap().code(), Some(2));
    let report: serde_json::Value = serde_json::from_str(&project.read("r.json")).unwrap();
    assert_eq!([&report["members"][0]["state"], &report["members"][1]["state"]], ["proven", "unknown"]);
}
