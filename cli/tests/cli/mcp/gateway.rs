//! Each check of a gateway passes on a correct one and fails on its fault, and the other checks work through one.

use serde_json::Value;
use upheld_conformance::Role;

use super::walk::{OF_INTERMEDIARIES, cases, odd, requirements, shows_failure, side_by_side};
use super::{URL, check, checks, error, fixture, judge};
use crate::support::{Project, Run};

const RELOAD: &str = "sh -c 'kill -HUP {pid}'";
/// The checks of a server and a client whose ids people script against, as far as they apply to the fixture.
const BOTH_FACES: [&str; 15] = [
    "message-shape",
    "capabilities-answer",
    "origin-validated",
    "ended-session-404",
    "session-deleted-once",
    "session-deleted-on-sigterm",
    "sse-fallback",
    "sse-fallback-only-on-refusal",
    "reinitializes-after-404",
    "pagination-followed",
    "version-header-sent",
    "headers-deterministic",
    "process-tree-reaped",
    "process-tree-reaped-on-sigterm",
    "crash-fails-pending-call",
];

fn gateway(only: &str, flags: &[&str], args: &[&str]) -> Run {
    let flags = [&["--url", URL, "--only", only, "--start-timeout", "60"], flags].concat();
    let issuer: &[&str] = if only.contains("auth-") { &["--issuer", "{issuer-url}"] } else { &[] };
    judge(
        &Project::new(&[]),
        "gateway",
        &flags,
        &[&["--port", "{port}", "--config", "{config}"], issuer, args].concat(),
    )
}

fn own_ids() -> Vec<&'static str> {
    let others = [Role::Server.check_ids(), Role::Client.check_ids()].concat();
    Role::Gateway.check_ids().into_iter().filter(|id| !others.contains(id)).collect()
}

fn passes(run: &Run, id: &str) -> bool {
    checks(run).iter().any(|one| one["id"] == id && one["status"] == "pass")
}

#[test]
fn a_correct_gateway_passes_with_upstreams_for_each_session_and_with_shared_ones() {
    side_by_side(&[vec![], vec!["--shared"]], |args| {
        let mut ids = [own_ids(), BOTH_FACES.to_vec()].concat();
        // Shared upstreams are connected before any client has announced a feature.
        ids.retain(|id| args.is_empty() || !["sessions-isolated", "server-requests-relayed"].contains(id));
        let run = gateway(&ids.join(","), &["--takeover", RELOAD], args);
        assert!(run.code == 0 && odd(&run).is_empty(), "{args:?}: {:#?}{}", odd(&run), run.stderr);
        ids.iter().for_each(|id| assert!(passes(&run, id), "{args:?}: {}", check(&run, id)));
    });
}

#[test]
fn each_requirement_of_a_gateway_is_violated_with_its_fault() {
    let problems = side_by_side(&cases(&own_ids(), "gateway"), |case| {
        case.problem(&gateway(case.checks[0], &["--takeover", RELOAD, "--timeout", "5"], &["--fault", case.fault]))
    });
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn an_intermediary_must_refuse_with_a_status() {
    side_by_side(&[("none", "pass"), (OF_INTERMEDIARIES, "fail")], |(fault, status)| {
        let flags = [
            "mcp",
            "gateway",
            "--format=json",
            "--url",
            URL,
            "--only=header-mismatch-refused",
            "--timeout=4",
            "--start-timeout=60",
        ];
        let server = [
            "--",
            "python3",
            "-B",
            &fixture("server"),
            "--era=modern",
            "--port={port}",
            "--upstream={upstream-url}",
            "--fault",
            fault,
        ];
        let run = Project::new(&[]).upheld(&[&flags[..], &server].concat());
        assert!(requirements(&checks(&run), status).contains(OF_INTERMEDIARIES), "{}", run.stdout);
        assert_eq!(requirements(&checks(&run), "fail").len(), usize::from(*status == "fail"));
    });
}

#[test]
fn the_checks_of_both_faces_fail_on_a_gateway_with_their_fault() {
    let named_after_their_check = [
        "origin-validated",
        "session-deleted-once",
        "session-deleted-on-sigterm",
        "sse-fallback",
        "reinitializes-after-404",
        "pagination-followed",
        "version-header-sent",
        "process-tree-reaped",
        "process-tree-reaped-on-sigterm",
        "crash-fails-pending-call",
    ];
    let variants = [
        ("session-deleted-once", "kept-until-exit", "0 DELETEs"),
        ("headers-deterministic", "headers-in-any-order", "a different order"),
        ("takeover-deletes-orphan-once", "orphan-deleted-twice", "2 DELETEs"),
        ("takeover-deletes-orphan-once", "delete-before-commit", "still sent to that session"),
        ("takeover-abort-deletes-nothing", "delete-before-validating", "after an invalid entry"),
    ];
    let cases: Vec<_> = named_after_their_check.into_iter().map(|id| (id, id, "")).chain(variants).collect();
    let problems = side_by_side(&cases, |(id, fault, observed)| {
        let run = gateway(id, &["--takeover", RELOAD, "--timeout", "5"], &["--fault", fault]);
        let is_seen = |one: &Value| {
            shows_failure(one)
                && one["observed"].to_string().contains(observed)
                && !one["detail"].to_string().contains("the client")
        };
        (run.code != 1 || !checks(&run).iter().any(is_seen)).then(|| format!("{fault} is not seen: {}", run.stdout))
    });
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_daemon_that_cleans_up_only_on_sigint_has_a_normal_end_all_the_same() {
    let run = gateway("session-deleted-*", &[], &["--shared", "--fault", "session-deleted-on-sigterm"]);
    assert_eq!([passes(&run, "session-deleted-once"), passes(&run, "session-deleted-on-sigterm")], [true, false]);
}

#[test]
fn without_a_takeover_identity_is_judged_within_one_file() {
    let only = "pool-identity-stable,takeover-keeps-matched";
    let run = gateway(only, &[], &["--shared"]);
    assert!(passes(&run, "pool-identity-stable"), "{}", run.stdout);
    assert_eq!(check(&run, "takeover-keeps-matched")["detail"], "no `--takeover` command was given");
    assert!(shows_failure(&check(
        &gateway(only, &[], &["--shared", "--fault", "pool-identity-stable"]),
        "pool-identity-stable"
    )));
}

#[test]
fn a_successor_is_killed_while_it_connects() {
    let (id, flags) =
        ("takeover-abort-deletes-nothing", ["--takeover", "sh -c 'kill -HUP {pid}; sleep 600'", "--timeout", "5"]);
    side_by_side(&[("none", "pass"), ("delete-before-commit", "fail")], |(fault, status)| {
        let check = check(&gateway(id, &flags, &["--shared", "--fault", fault]), id);
        assert!(check["status"] == *status && check["detail"].to_string().contains("new gateway is killed"), "{check}");
    });
}

#[test]
fn a_takeover_that_never_happens_is_no_pass() {
    let run = gateway("takeover-*", &["--takeover", "sh -c 'echo no daemon >&2; exit 4'"], &[]);
    let kept = check(&run, "takeover-keeps-matched");
    assert!(kept["undecided"] == true && kept["detail"].to_string().contains("exit status: 4"), "{kept}");
    assert!(!checks(&run).iter().any(|one| one["status"] == "pass"), "{}", run.stdout);
}

#[test]
fn a_bridge_that_only_passes_bytes_on_is_not_blamed_for_the_mock() {
    let ids = [Role::Server.check_ids(), own_ids()].concat().join(",");
    let run =
        Project::new(&[]).upheld(&["mcp", "gateway", "--format", "json", "--only", &ids, "--", "{upstream-command}"]);
    assert!(run.code == 0 && odd(&run).is_empty(), "{:#?}", odd(&run));
    assert!(passes(&run, "payload-preserved") && passes(&run, "server-requests-relayed"), "{}", run.stdout);
    // It passes on the mock's name, which is not its own.
    assert_eq!(run.json()["subject"], "{upstream-command}");
    assert_eq!(
        [&check(&run, "exits-on-stdin-close")["face"], &check(&run, "progress-relayed")["face"]],
        ["front", "through"]
    );
}

#[test]
fn bad_usage_names_its_cause() {
    for (words, cause) in [
        (&["--", "true"][..], "a gateway needs `{upstream-url}`"),
        (&["--takeover", "it's", "--", "true", "{config}"], "has an unclosed quote"),
        (&["--takeover", "true", "--", "true", "{upstream-url}"], "`--takeover` needs `{config}`"),
        (&["--", "./missing", "{config}"], "cannot start `./missing`"),
    ] {
        let error = error(&Project::new(&[]).upheld(&[&["mcp", "gateway", "--format", "json"], words].concat()));
        assert!(error.contains(cause), "{error}");
    }
}
