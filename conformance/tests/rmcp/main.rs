//! The checks against an implementation that shares no code with them. This executable is that subject as well.

mod peer;
mod task_peer;

use std::collections::BTreeSet;

use libtest_mimic::{Arguments, Trial};
use upheld_conformance::{Options, Role, judge};
use upheld_report::{Report, Selection, Status};

fn main() -> peer::Outcome {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--be", "server"] => runtime()?.block_on(peer::serve_stdio()),
        ["--be", "server", port] => runtime()?.block_on(peer::serve_http(port.parse()?)),
        ["--be", "task-server"] => runtime()?.block_on(task_peer::serve_stdio()),
        ["--be", "client", server] => runtime()?.block_on(peer::call_echo(server)),
        ["--be", "relay", address] => std::process::exit(upheld_conformance::relay(address)?.into()),
        _ => {
            let tests: [(&str, fn()); 5] = [
                ("rmcp_server_over_stdio", server_over_stdio),
                ("rmcp_server_over_http", server_over_http),
                ("rmcp_server_with_tasks", server_with_tasks),
                ("rmcp_client_over_http", client_over_http),
                ("rmcp_client_over_stdio", client_over_stdio),
            ];
            let trial = |(name, test): (&str, fn())| {
                Trial::test(name, move || {
                    test();
                    Ok(())
                })
            };
            libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit()
        }
    }
}

fn be(words: &[&str]) -> Vec<String> {
    let own_path = std::env::current_exe().unwrap().to_str().unwrap().to_owned();
    ["/usr/bin/env", "-i", &own_path, "--be"].iter().chain(words).map(|word| word.to_string()).collect()
}

fn run(role: Role, words: &[&str], url: Option<&str>, left_out: &[&str]) -> Report {
    let mut options = Options::new(role);
    (options.command, options.relay, options.url) = (be(words), be(&["relay"]), url.map(String::from));
    let echo = upheld_conformance::ToolCall { name: "echo".into(), arguments: Default::default() };
    (options.tools, options.real_home) = (vec![echo], true);
    let ids = role.check_ids();
    let only: Vec<String> =
        ids.iter().filter(|id| !left_out.iter().any(|part| id.contains(part))).map(|id| id.to_string()).collect();
    judge(&options, &Selection::new(&only, &ids).unwrap(), &|_| {}).unwrap()
}

/// Requires that exactly `failing` fail, and that each of `passing` passes, in both eras where it applies.
fn assert_verdicts(report: &Report, failing: &[&str], passing: &[&str]) {
    let with = |status| report.checks.iter().filter(move |check| check.status == status);
    let failed: BTreeSet<&str> = with(Status::Fail).map(|check| check.id.as_str()).collect();
    assert_eq!(failed, failing.iter().copied().collect(), "{:#?}", with(Status::Fail).collect::<Vec<_>>());
    for id in passing {
        assert!(with(Status::Pass).any(|check| check.id == *id), "{id} did not pass");
    }
    let revisions: BTreeSet<&str> = with(Status::Pass).map(|check| check.revision.as_str()).collect();
    assert_eq!(revisions, ["2025-11-25", "2026-07-28"].into());
}

/// These wait out a deadline on a client without limits of its own.
const SLOW: [&str; 4] = ["stalled", "cancellations-valid", "endless", "silence"];

fn server_over_stdio() {
    let report = run(Role::Server, &["server"], None, &[]);
    assert_verdicts(
        &report,
        &["server-identified"],
        &["message-shape", "stdout-protocol-only", "capabilities-answer", "exits-on-stdin-close"],
    );
}

fn server_over_http() {
    let report = run(Role::Server, &["server", "{port}"], Some("http://127.0.0.1:{port}/mcp"), &[]);
    // It primes both the reply to `initialize` and the GET stream with the id 0.
    assert_verdicts(
        &report,
        &["server-identified", "event-ids-unique"],
        &["message-shape", "origin-validated", "ended-session-404", "header-mismatch-refused"],
    );
}

fn server_with_tasks() {
    let report = run(Role::Server, &["task-server"], None, &[]);
    assert_verdicts(
        &report,
        &["server-identified"],
        &["task-messages-valid", "unknown-task-refused", "task-lifecycle", "task-outcome", "task-isolation"],
    );
}

fn client_over_http() {
    let report = run(Role::Client, &["client"], None, &SLOW);
    // While it waits for the result of `initialize`, it takes the data of any event for a message.
    assert_verdicts(
        &report,
        &["session-deleted-on-sigterm", "sse-fallback", "sse-foreign-events-ignored"],
        &["session-deleted-once", "reinitializes-after-404", "pagination-followed", "version-header-sent"],
    );
}

fn client_over_stdio() {
    let report = run(Role::Client, &["client", "{upstream-command}"], None, &SLOW);
    // This client has no signal handler.
    assert_verdicts(
        &report,
        &["process-tree-reaped-on-sigterm", "starting-child-reaped"],
        &["crash-fails-pending-call", "stdin-closed-first", "stubborn-child-killed", "era-probed-first"],
    );
}
