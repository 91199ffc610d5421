//! Tasks, beyond the faults that the walk of the catalogue tries.

use std::collections::BTreeSet;

use super::walk::{odd, requirements, shows_failure, side_by_side};
use super::{LEGACY, URL, check, checks, judge};
use crate::support::{Project, Run};

const JOB: [&str; 4] = ["--tool", "job", "--arguments", r#"{"region":"x"}"#];
const MODERN: &str = "2026-07-28";

fn statuses(run: &Run) -> BTreeSet<String> {
    checks(run).iter().map(|one| one["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_check_works_with_a_tool_that_requires_a_task() {
    let setups = [(vec![], vec!["--tasks"]), (vec!["--url", URL], vec!["--tasks", "--port", "{port}"])];
    side_by_side(&setups, |(flags, args)| {
        let run = judge(&Project::new(&[]), "server", &[&JOB[..], flags, &["--fail-on", "practice"]].concat(), args);
        assert!(run.code == 0 && odd(&run).is_empty(), "{flags:?}: {:#?}", odd(&run));
        for id in ["tool-result-conforms", "tool-input-validated", "structured-content-mirrored"] {
            let passed = checks(&run).into_iter().filter(|one| one["id"] == id && one["status"] == "pass");
            assert_eq!(passed.map(|one| one["revision"].clone()).collect::<Vec<_>>(), [LEGACY, MODERN], "{id}");
        }
    });
}

#[test]
fn a_tools_own_fault_is_found_through_its_task() {
    let faults = [
        (LEGACY, "result-fits-output-schema", "tool-result-conforms"),
        (MODERN, "result-fits-output-schema", "tool-result-conforms"),
        (LEGACY, "tool-input-validated", "tool-input-validated"),
        (MODERN, "tool-input-validated", "tool-input-validated"),
        (LEGACY, "embedded-resource-complete", "message-shape"),
        (MODERN, "embedded-resource-complete", "message-shape"),
        (MODERN, "structured-content-mirrored", "structured-content-mirrored"),
        (LEGACY, "progress-increases", "progress-valid"),
    ];
    side_by_side(&faults, |(revision, fault, id)| {
        let flags = [&JOB[..], &["--revision", revision, "--only", id]].concat();
        let run = judge(&Project::new(&[]), "server", &flags, &["--tasks", "--fault", fault]);
        assert!(shows_failure(&check(&run, id)), "{fault} in {revision}: {}", run.stdout);
    });
}

#[test]
fn a_subject_without_tasks_passes_no_check_of_them() {
    let project = Project::new(&[("calls", "")]);
    let server = judge(
        &project,
        "server",
        &[
            "--tool",
            "idle",
            "--only",
            "task-negotiation,task-lifecycle,task-support-enforced,task-isolation,unknown-task-refused",
        ],
        &["--calls", "calls"],
    );
    assert_eq!(check(&server, "task-lifecycle")["detail"], "the server does not announce tasks");
    assert_eq!(project.read("calls"), "");
    let client = judge(&project, "client", &["--only", "client-task-*"], &[]);
    for run in [server, client] {
        assert_eq!((statuses(&run), odd(&run)), (["skip".to_owned()].into(), vec![]));
    }
}

#[test]
fn no_task_is_made_unless_a_tool_is_named() {
    let run = judge(&Project::new(&[]), "server", &["--only", "task-*,unknown-task-refused"], &["--tasks"]);
    assert_eq!(check(&run, "task-lifecycle")["detail"], "no tool is called unless `--tool` names one");
    let met = requirements(&checks(&run), "pass");
    assert!(met.contains("unknown-task-is-32602") && !met.contains("task-well-formed"), "{met:?}");
}

#[test]
fn two_sessions_with_one_token_are_one_caller() {
    let flags =
        ["--url", URL, "--revision", LEGACY, "--only", "task-isolation", "--header", "Authorization: Bearer sesame"];
    let args = ["--tasks", "--port", "{port}", "--token", "sesame", "--fault", "task-list-is-the-callers"];
    let run = judge(&Project::new(&[]), "server", &[&JOB[..], &flags].concat(), &args);
    assert_eq!(run.code, 0, "{}", run.stdout);
    assert!(requirements(&checks(&run), "skip").contains("task-list-is-the-callers"));
}

#[test]
fn in_the_extension_a_task_is_kept_from_another_user() {
    let flags = ["--url", URL, "--revision", MODERN, "--only", "task-isolation"];
    let args = ["--tasks", "--port", "{port}", "--issuer", "{issuer-url}", "--fault", "task-bound-to-user"];
    let run = judge(&Project::new(&[]), "server", &[&JOB[..], &flags].concat(), &args);
    assert_eq!(requirements(&checks(&run), "fail"), ["task-bound-to-user".to_owned()].into(), "{}", run.stdout);
}

#[test]
fn a_task_that_is_bound_only_to_its_session_is_open_to_another_user() {
    let flags = ["--url", URL, "--revision", LEGACY, "--only", "task-isolation"];
    let args = ["--tasks", "--port", "{port}", "--issuer", "{issuer-url}", "--fault", "session-belongs-to-user"];
    let run = judge(&Project::new(&[]), "server", &[&JOB[..], &flags].concat(), &args);
    assert!(check(&run, "task-isolation")["observed"].to_string().contains("tasks/get with another user's token"));
}

#[test]
fn a_soak_makes_no_tasks() {
    let flags =
        [&["mcp", "soak", "--format=json", "--only=calls-bounded"], &JOB[..], &["--", "python3", "-B"]].concat();
    let run = Project::new(&[]).upheld(&[&flags[..], &[&super::fixture("server"), "--tasks"]].concat());
    assert!(check(&run, "calls-bounded")["detail"].to_string().contains("must be called as a task"), "{}", run.stdout);
}

#[test]
fn the_extension_passes_through_a_bridge() {
    let flags = ["mcp", "gateway", "--format=json", "--revision", MODERN, "--only=tasks-relayed"];
    let run = Project::new(&[]).upheld(&[&flags[..], &["--", "{upstream-command}"]].concat());
    let met = requirements(&checks(&run), "pass");
    for part in ["results", "input", "cancellation"] {
        assert!(met.contains(&format!("gateway-relays-task-{part}")), "{}", run.stdout);
    }
}
