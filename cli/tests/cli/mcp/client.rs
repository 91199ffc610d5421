use super::{check, checks, error, fixture, judge};
use crate::support::Project;

#[test]
fn the_placeholders_decide_which_checks_apply() {
    let project = Project::new(&[]);
    let flags = ["--only", "session-deleted-once,stdin-closed-first"];
    for (args, expected) in [
        (vec![], ["pass", "skip"]),
        (vec!["{upstream-command}"], ["skip", "pass"]),
        (vec!["{config}"], ["pass", "pass"]),
    ] {
        let run = judge(&project, "client", &flags, &args);
        assert_eq!(
            ["session-deleted-once", "stdin-closed-first"].map(|id| check(&run, id)["status"].clone()),
            expected
        );
    }
}

#[test]
fn a_template_is_filled_and_given_as_the_config() {
    let project = Project::new(&[("own.json", r#"{"mcpServers": {"mine": {"command": "{upstream-command}"}}}"#)]);
    let run =
        judge(&project, "client", &["--only", "initialize-first", "--config-template", "own.json"], &["{config}"]);
    assert_eq!(
        checks(&run).iter().map(|check| [&check["transport"], &check["status"]]).collect::<Vec<_>>(),
        [["stdio", "pass"]]
    );
}

#[test]
fn a_client_gets_a_scratch_home_with_the_package_caches() {
    let project = Project::new(&[("home/.npm/cached", "kept"), ("home/.mcp-auth/token", "private")]);
    let script = r#"echo "$BROWSER" $(cat ~/.npm/cached ~/.mcp-auth/token) > seen; exec python3 -B "$0" "$1""#;
    for (flags, expected) in [(vec![], "true kept\n"), (vec!["--real-home"], "true keptprivate\n")] {
        let mut command = project.command();
        command.env("HOME", project.path().join("home")).args(["mcp", "client", "--only", "era-cached"]).args(flags);
        command.args(["--", "sh", "-c", script, &fixture("client")]).assert().success();
        assert_eq!(project.read("seen"), expected);
        assert_eq!(project.read("home/.npm/cached"), "kept");
    }
}

#[test]
fn a_client_that_is_still_waiting_is_undecided_without_its_timeout() {
    let flags = ["--only", "stalled-call-given-up", "--timeout", "3", "--start-timeout", "60"];
    let run = judge(&Project::new(&[]), "client", &flags, &["--timeout", "600"]);
    let stalled = check(&run, flags[1]);
    assert!(
        stalled["undecided"] == true && stalled["detail"].as_str().unwrap().contains("--client-timeout"),
        "{stalled}"
    );
}

#[test]
fn a_revision_that_the_client_declines_cannot_be_judged() {
    let run = judge(&Project::new(&[]), "client", &["--revision", "2024-11-05"], &[]);
    assert!(error(&run).starts_with("the client does not speak 2024-11-05"));
}

#[test]
fn the_mocks_offer_the_tool_that_is_named() {
    let run = judge(&Project::new(&[]), "client", &["--tool", "other", "--only", "era-cached"], &[]);
    assert_eq!(
        run.json()["notes"][0],
        "even with a correct streamable-http server, the client exited (exit status: 1)"
    );
}

#[test]
fn a_rule_of_2026_07_28_is_not_held_against_a_client_of_an_older_revision() {
    let id = "sse-fallback-only-on-refusal";
    let run = judge(&Project::new(&[]), "client", &["--only", id, "--revision", "2025-06-18"], &[]);
    assert_eq!(check(&run, id)["detail"], "no fallback to HTTP+SSE after 500");
}

#[test]
fn a_broken_character_is_named_as_the_cause() {
    let id = "split-character-read";
    let failed = check(&judge(&Project::new(&[]), "client", &["--only", id], &["--fault", id]), id);
    assert!(
        failed["detail"].as_str().unwrap().starts_with("a character split between two writes was corrupted"),
        "{failed}"
    );
    assert!(
        failed["exchange"].to_string().contains("split inside the character €")
            && !failed["source"].to_string().contains("stdio"),
        "{failed}"
    );
}
