//! What a run reports after Ctrl-C.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use upheld_sandbox::{Process, Signal};

use super::{LEGACY, fixture};
use crate::support::Project;

/// Once the server has been pinged, its next start hangs.
const SERVER: &str = r#"grep -qs pinged log && exec sleep 601; exec python3 -B "$0" --log pinged --fault "$1" 2>>log"#;

/// Interrupts a run in which `ping-answered` has finished and another check has not. Gives its exit status and report.
fn interrupt(project: &Project, fault: &str, flag: &str) -> (Option<i32>, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_upheld"));
    command
        .args(["mcp", "server", "--revision", LEGACY, "--start-timeout=600", "--report=r.json", flag])
        .args(["--only=ping-answered", "--only=exits-on-stdin-close"])
        .args(["--", "sh", "-c", SERVER, &fixture("server"), fault])
        .current_dir(project.path());
    let upheld = Process::spawn(command).unwrap();
    while !upheld.tree().iter().any(|process| process.command == "sleep 601") {
        assert!(upheld.wait(Duration::from_millis(20)).is_none());
    }
    upheld.signal(Signal::Interrupt);
    let status = upheld.wait(Duration::from_secs(60)).unwrap();
    assert!(upheld.wait_for_tree(Duration::from_secs(60)), "{:?}", upheld.tree());
    (status.code(), serde_json::from_str(&project.read("r.json")).unwrap())
}

#[test]
fn an_interrupted_run_reports_the_finished_checks_and_writes_no_ledger() {
    for (fault, status, code) in [("none", "pass", 2), ("ping-answered", "fail", 1)] {
        let project = Project::new(&[]);
        let (exit, report) = interrupt(&project, fault, "--write-requirements=ledger.json");
        let checks: Vec<_> = report["checks"].as_array().unwrap().iter().map(|it| [&it["id"], &it["status"]]).collect();
        assert_eq!((exit, json!(checks)), (Some(code), json!([["ping-answered", status]])), "{report}");
        assert!(report["notes"].to_string().contains("the run was interrupted"), "{report}");
        assert!(!project.path().join("ledger.json").exists());
    }
}

#[test]
fn in_an_interrupted_run_the_ledger_excuses_failures_and_no_excuse_is_stale() {
    let entry = json!({ "id": "ping-answered", "status": "known-failure", "reason": "Known." });
    let ledger = json!({ "format": 1, "subject": "fixture", "requirements": [entry] }).to_string();
    for fault in ["none", "ping-answered"] {
        let (exit, report) = interrupt(&Project::new(&[("ledger.json", &ledger)]), fault, "--requirements=ledger.json");
        assert_eq!((exit, &report["findings"]), (Some(2), &json!([])), "{report}");
    }
}
