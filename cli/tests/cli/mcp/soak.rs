//! Each check of a soak passes on a bounded subject, and fails on its leak.

use upheld_conformance::Role;

use super::walk::{cases, odd, shows_failure, side_by_side};
use super::{URL, check, checks, error, fixture};
use crate::support::{Project, Run};

/// A leak shows in fewer sessions than a bound does.
fn soak(sessions: &str, flags: &[&str], args: &[&str]) -> Run {
    let own = ["mcp", "soak", "--url", URL, "--sessions", sessions, "--load-time", "600", "--start-timeout", "60"];
    // With an arena for each thread, glibc's heap creeps for longer than these short loads last.
    let subject = ["--", "env", "MALLOC_ARENA_MAX=1", "python3", "-B", &fixture("gateway"), "--port", "{port}"];
    Project::new(&[]).upheld(&[&own[..], flags, &subject, args].concat())
}

/// Soaks a subject of the benchmark with calls over stdio.
fn soak_calls(flags: &[&str], behaviour: &str) -> Run {
    let own = ["mcp", "soak", "--format", "json", "--load-time", "600"];
    let subject = ["--", "python3", "-B", &fixture("soak/server.py"), behaviour, "300"];
    Project::new(&[("ledger", EXCUSE)]).upheld(&[&own[..], flags, &subject].concat())
}

const EXCUSE: &str = r#"{"format": 1, "subject": "soak", "requirements":
    [{"id": "calls-bounded", "status": "known-failure", "reason": "It keeps a log."}]}"#;

#[test]
fn a_server_that_keeps_nothing_of_its_sessions_passes() {
    let own =
        ["mcp", "soak", "--format=json", "--url", URL, "--sessions=5500", "--load-time=600", "--only=*-sessions-*"];
    let subject = ["--", "python3", "-B", &fixture("soak/server.py"), "none", "0", "{port}"];
    let run = Project::new(&[]).upheld(&[&own[..], &subject].concat());
    assert!(run.code == 0 && checks(&run).iter().all(|one| one["status"] == "pass"), "{:#?}", odd(&run));
    let load = &check(&run, "abandoned-sessions-bounded")["loads"][0];
    assert_eq!(load["name"], "abandoned sessions");
    assert_eq!(load["samples"].as_array().unwrap().last().unwrap()["done"], 5500);
}

#[test]
fn a_server_that_keeps_nothing_of_its_streams_passes() {
    let run = soak("8000", &["--format", "json", "--only", "reconnects-bounded"], &[]);
    assert_eq!(check(&run, "reconnects-bounded")["status"], "pass", "{:#?}", odd(&run));
}

#[test]
fn a_table_that_doubles_is_a_leak_although_it_is_level_at_the_end() {
    // It last doubles at 16,384 calls.
    let run = soak_calls(&["--only", "calls-bounded", "--sessions", "8000"], "doubling");
    assert!(run.code == 1 && shows_failure(&check(&run, "calls-bounded")), "{}", run.stdout);
}

#[test]
fn a_load_that_ends_undecided_while_memory_grows_is_no_success() {
    // The cache is full at 10,000 calls.
    let flags = ["--only", "calls-bounded,sigterm-clean", "--sessions", "4000"];
    let run = soak_calls(&flags, "lru");
    assert_eq!(error(&run), "memory still grew when the load of `calls-bounded` ended, so there is no verdict");
    assert_eq!(check(&run, "calls-bounded")["undecided"], true);
    assert_eq!(soak_calls(&[&flags[..], &["--requirements", "ledger"]].concat(), "lru").code, 0);
}

#[test]
fn a_load_too_short_to_show_a_small_leak_does_not_pass() {
    let run = soak_calls(&["--only", "calls-bounded,sigterm-clean", "--sessions", "20"], "steady");
    let calls = check(&run, "calls-bounded");
    assert!(
        calls["undecided"] == true && calls["detail"].as_str().unwrap().contains("too short to show a leak"),
        "{calls}"
    );
}

#[test]
fn each_check_fails_on_its_fault() {
    side_by_side(&cases(&Role::Soak.check_ids(), "gateway"), |case| {
        let run =
            soak("120", &["--format", "json", "--only", case.checks[0], "--timeout", "4"], &["--fault", case.fault]);
        assert_eq!(case.problem(&run), None);
    });
}

#[test]
fn a_leak_of_abandoned_sessions_is_plotted_and_ended_ones_are_not_blamed() {
    let run =
        soak("300", &["--only", "*-sessions-bounded", "--timeout", "4"], &["--fault", "abandoned-sessions-bounded"]);
    for part in ["FAIL  abandoned-sessions-bounded", " MiB |", "* abandoned sessions: 3"] {
        assert!(run.stdout.contains(part), "no {part} in {}", run.stdout);
    }
    assert!(!run.stdout.contains("FAIL  graceful"), "{}", run.stdout);
}

#[test]
fn an_idle_limit_is_given_its_time() {
    let args = ["--fault", "abandoned-sessions-bounded", "--idle", "4"];
    let run = soak("120", &["--format", "json", "--only", "abandoned-sessions-bounded", "--timeout", "5"], &args);
    assert_ne!(check(&run, "abandoned-sessions-bounded")["status"], "fail", "{}", run.stdout);
}

#[test]
fn a_stdio_server_is_soaked_with_calls() {
    let run = soak_calls(&["--sessions", "15000"], "lru");
    let passed: Vec<_> =
        checks(&run).into_iter().filter(|one| one["status"] == "pass").map(|one| one["id"].clone()).collect();
    assert_eq!(passed, ["calls-bounded", "descriptors-return", "sigterm-clean"], "{}", run.stdout);
}

#[test]
fn a_soak_starts_its_subject_and_aims_only_at_loopback() {
    let refusal =
        |words: &[&str]| error(&Project::new(&[]).upheld(&[&["mcp", "soak", "--format", "json"], words].concat()));
    assert!(refusal(&["--url", URL]).contains("a soak test must start the program"));
    // The command does not exist, so nothing would be sent even if the guard were gone.
    assert!(refusal(&["--url", "http://upheld.invalid/mcp", "--", "./missing"]).contains("only against loopback"));
    assert!(refusal(&["--sessions", "3", "--", "true"]).contains("at least 20"));
}
