//! Each check of a soak passes on a bounded subject, and fails on its leak.

use upheld_conformance::Role;

use super::walk::{odd, shows_failure, side_by_side};
use super::{URL, check, checks, error, fixture};
use crate::support::{Project, Run};

/// A leak shows in fewer sessions than a bound does.
fn soak(sessions: &str, flags: &[&str], args: &[&str]) -> Run {
    let own = ["mcp", "soak", "--url", URL, "--sessions", sessions, "--load-time", "600", "--start-timeout", "60"];
    // With an arena for each thread, glibc's heap creeps for longer than these short loads last.
    let subject = ["--", "env", "MALLOC_ARENA_MAX=1", "python3", "-B", &fixture("gateway"), "--port", "{port}"];
    Project::new(&[]).upheld(&[&own[..], flags, &subject, args].concat())
}

#[test]
fn a_server_with_a_cap_on_sessions_passes_each_check() {
    let run = soak("300", &["--format", "json"], &[]);
    assert!(run.code == 0 && checks(&run).iter().all(|one| one["status"] == "pass"), "{:#?}", odd(&run));
    let loads = &check(&run, "abandoned-sessions-bounded")["loads"];
    assert_eq!([&loads[0]["name"], &loads[2]["name"]], ["abandoned sessions", "ended sessions"]);
    assert_eq!(loads[0]["samples"].as_array().unwrap().last().unwrap()["done"], 300);
}

#[test]
fn each_check_fails_on_its_fault() {
    side_by_side(&Role::Soak.check_ids(), |id| {
        let run = soak("120", &["--format", "json", "--only", id, "--timeout", "4"], &["--fault", id]);
        assert!(run.code == 1 && shows_failure(&check(&run, id)), "{}", run.stdout);
    });
}

#[test]
fn a_leak_of_abandoned_sessions_is_plotted_and_ended_ones_are_not_blamed() {
    let run =
        soak("300", &["--only", "*-sessions-bounded", "--timeout", "4"], &["--fault", "abandoned-sessions-bounded"]);
    for part in
        ["FAIL  abandoned-sessions-bounded", "pass  graceful-sessions-bounded", " MiB |", "* abandoned sessions: 3"]
    {
        assert!(run.stdout.contains(part), "no {part} in {}", run.stdout);
    }
}

#[test]
fn an_idle_limit_is_given_its_time() {
    let args = ["--fault", "abandoned-sessions-bounded", "--idle", "4"];
    let run = soak("120", &["--format", "json", "--only", "abandoned-sessions-bounded", "--timeout", "5"], &args);
    assert_ne!(check(&run, "abandoned-sessions-bounded")["status"], "fail", "{}", run.stdout);
}

#[test]
fn a_stdio_server_is_soaked_with_calls() {
    let run = Project::new(&[]).upheld(&[
        "mcp",
        "soak",
        "--format",
        "json",
        "--sessions",
        "200",
        "--",
        "python3",
        "-B",
        &fixture("server"),
    ]);
    let passed: Vec<_> =
        checks(&run).into_iter().filter(|one| one["status"] == "pass").map(|one| one["id"].clone()).collect();
    assert_eq!(passed, ["calls-bounded", "descriptors-return", "sigterm-clean"], "{}", run.stdout);
}

#[test]
fn a_soak_starts_its_subject_and_aims_only_at_loopback() {
    let refusal =
        |words: &[&str]| error(&Project::new(&[]).upheld(&[&["mcp", "soak", "--format", "json"], words].concat()));
    assert!(refusal(&["--url", URL]).contains("a soak starts its subject"));
    // The command does not exist, so nothing would be sent even if the guard were gone.
    assert!(refusal(&["--url", "http://upheld.invalid/mcp", "--", "./missing"]).contains("only at loopback"));
    assert!(refusal(&["--sessions", "3", "--", "true"]).contains("at least 20"));
}
