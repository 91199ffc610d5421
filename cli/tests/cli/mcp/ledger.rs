use serde_json::{Value, json};

use super::{LEGACY, check, error, judge};
use crate::support::{Project, Run};

fn held(entries: Value, flags: &[&str], fault: &str) -> Run {
    let project = Project::new(&[(
        "ledger.json",
        &format!("{:#}", json!({ "format": 1, "subject": "fixture", "requirements": entries })),
    )]);
    judge(
        &project,
        "server",
        &[&["--revision", LEGACY, "--requirements", "ledger.json"], flags].concat(),
        &["--fault", fault],
    )
}

fn rules(run: &Run) -> Vec<Value> {
    run.json()["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()).collect()
}

#[test]
fn a_written_ledger_holds_until_the_server_changes_either_way() {
    let project = Project::new(&[]);
    let run = |flag, fault| judge(&project, "server", &[flag, "ledger.json"], &["--fault", fault]);
    assert_eq!(run("--write-requirements", "tool-names-valid").code, 1);
    let text = project.read("ledger.json");
    let ledger: Value = serde_json::from_str(&text).unwrap();
    let entry =
        ledger["requirements"].as_array().unwrap().iter().find(|entry| entry["id"] == "tool-name-form").unwrap();
    assert_eq!(
        [&ledger["subject"], &entry["status"], &entry["level"], &entry["checks"][0]],
        ["fixture", "known-failure", "should", "tool-names-valid"]
    );

    let same = run("--requirements", "tool-names-valid");
    assert_eq!((same.code, rules(&same)), (0, vec![]));
    assert_eq!(check(&same, "tool-names-valid")["excused"], entry["reason"]);
    let changed = run("--requirements", "unknown-tool-refused");
    assert_eq!(changed.code, 1);
    assert_eq!(rules(&changed), ["ledger-excuse-stale", "ledger-claim-broken"]);

    assert!(error(&run("--write-requirements", "none")).contains("already exists"));
    assert_eq!(project.read("ledger.json"), text);
}

#[test]
fn a_claim_fails_the_run_at_any_level_and_is_pointed_at() {
    let run = held(json!([{ "id": "unknown-tool-refused", "status": "implemented" }]), &[], "unknown-tool-refused");
    let finding = &run.json()["findings"][0];
    assert_eq!((run.code, &finding["file"], &finding["line"]), (1, &json!("ledger.json"), &json!(6)));
}

#[test]
fn an_excuse_for_a_check_wins_over_the_claim_of_its_requirement() {
    let excuse =
        json!({ "id": "cursors-stable", "status": "not-implemented-by-choice", "reason": "The list is live." });
    let run = held(json!([{ "id": "cursors-hold", "status": "implemented" }, excuse]), &[], "cursors-stable");
    assert_eq!((run.code, rules(&run)), (0, vec![]));
}

#[test]
fn what_was_not_examined_is_neither_stale_nor_verified() {
    let entries = json!([
        { "id": "serves-http-sse", "status": "not-implemented-by-choice", "reason": "It is deprecated." },
        { "id": "cursors-hold", "status": "known-failure", "reason": "Only one of its checks is selected." },
        { "id": "session-deleted-once", "status": "implemented" },
        { "id": "origin-validated", "status": "implemented" },
        { "id": "tool-result-conforms", "status": "implemented" },
    ]);
    let run =
        held(entries, &["--only", "pagination-ends,endpoint-announced,origin-validated,tool-result-conforms"], "none");
    assert_eq!((run.code, rules(&run)), (0, vec![json!("ledger-claim-unverified")]));
}

#[test]
fn a_flawed_ledger_is_refused_with_the_cause() {
    let claim = json!({ "id": "ping-answered", "status": "implemented" });
    for (entries, cause) in [
        (
            json!([{ "id": "ping-answerd", "status": "implemented" }]),
            "ledger.json:6:13: `ping-answerd` is neither a requirement nor a check; did you mean `ping-answered`?",
        ),
        (json!([{ "id": "ping-answered", "status": "known-failure", "reason": " " }]), "needs a `reason`"),
        (json!([{ "id": "ping-answered", "status": "done" }]), "unknown variant `done`"),
        (
            json!([{ "id": "ping-answered", "status": "implemented", "transprot": "stdio" }]),
            "unknown field `transprot`",
        ),
        (json!([{ "id": "ping-answered", "status": "implemented", "transport": "http" }]), "`streamable-http`"),
        (
            json!([{ "id": "ping-answered", "status": "implemented", "observed": "a" }]),
            "still has an `observed` failure",
        ),
        (json!([claim, claim]), "recorded twice"),
        (json!([{ "id": "origin-checked", "status": "implemented", "transport": "stdio" }]), "does not apply to"),
        (json!({}), "not a ledger"),
    ] {
        let error = error(&held(entries, &[], "none"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_byte_order_mark_crlf_and_tabs_change_nothing() {
    let clean = "{\n\"format\": 1,\n\"requirements\": [\n {\"id\": \"ping-answered\", \"status\": \"implemented\"}]}\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace(" {", "\t{"));
    let [clean, saved] = [clean, &saved].map(|text| {
        let flags = ["--revision", LEGACY, "--only", "ping-answered", "--requirements", "né w/ledger.json"];
        judge(&Project::new(&[("né w/ledger.json", text)]), "server", &flags, &["--fault", "ping-answered"]).json()
                ["findings"]
                .take()
    });
    assert_eq!((&clean[0]["rule"], &clean[0]["line"]), (&json!("ledger-claim-broken"), &json!(4)));
    assert_eq!(clean, saved);
}

#[test]
fn a_ledger_in_utf16_or_past_the_limit_is_refused_by_name() {
    let project = Project::new(&[]);
    for (bytes, cause) in [(b"\xff\xfe{\0}\0".to_vec(), "is not UTF-8"), (vec![b' '; 17 << 20], "limit of 16 MiB")] {
        project.write("ledger.json", bytes);
        assert!(error(&judge(&project, "server", &["--requirements", "ledger.json"], &[])).contains(cause));
    }
}

#[test]
fn one_bug_is_one_known_failure_and_what_was_not_exercised_is_not_recorded() {
    let project = Project::new(&[]);
    judge(&project, "server", &["--write-requirements", "ledger.json"], &["--fault", "initialize-describes-server"]);
    let ledger: Value = serde_json::from_str(&project.read("ledger.json")).unwrap();
    let entries = ledger["requirements"].as_array().unwrap();
    let failures: Vec<_> =
        entries.iter().filter(|entry| entry["status"] == "known-failure").map(|entry| &entry["id"]).collect();
    assert_eq!(failures, ["initialize-describes-server"]);
    // No tool was called, and only a tool embeds a resource.
    assert!(entries.iter().all(|entry| entry["id"] != "embedded-resource-complete"));
}

#[test]
fn an_excuse_covers_only_the_failure_that_it_was_written_for() {
    let excuse = |observed| json!([{ "id": "tool-name-form", "status": "known-failure", "reason": "Clients know it.", "observed": observed }]);
    let same = held(excuse("a tool is named `erase*`"), &["--only", "tool-names-valid"], "tool-names-valid");
    assert_eq!((same.code, &check(&same, "tool-names-valid")["detail"]), (0, &json!("a tool is named `erase all`")));
    let other = held(excuse("a tool is named `wipe all`"), &["--only", "tool-names-valid"], "tool-names-valid");
    assert_eq!((other.code, rules(&other)), (1, vec![json!("ledger-failure-changed")]));
}

#[test]
fn a_ledger_of_the_first_release_holds_for_the_same_bug_and_not_for_another() {
    let reason = "message-shape: `result.serverInfo.version` is missing in the answer to initialize";
    let ids = ["messages-are-json-rpc", "messages-in-utf8", "initialize-describes-server", "binary-data-encoded"];
    let entries = ids.map(|id| json!({ "id": id, "status": "known-failure", "reason": reason, "level": "must", "checks": ["message-shape"] }));
    let run = |fault| held(json!(entries), &["--only", "message-shape"], fault);
    assert_eq!(run("initialize-describes-server").code, 0);
    let other = run("binary-data-encoded");
    assert!(other.code == 1 && rules(&other).contains(&json!("ledger-failure-changed")), "{}", other.stdout);
}

#[test]
fn a_ledger_of_the_first_release_does_not_depend_on_its_wording() {
    let run = |observed: &str| {
        let reason = format!("tool-names-valid: {observed}");
        let entries = json!([{ "id": "tool-name-form", "status": "known-failure", "reason": reason }]);
        held(entries, &["--only", "tool-names-valid"], "tool-names-valid").code
    };
    assert_eq!((run("it lists `erase all`"), run("it lists `wipe all`")), (0, 1));
}

#[test]
fn an_entry_can_be_limited_to_a_transport_or_a_revision() {
    let claim = json!({ "id": "ping-gets-empty-result", "status": "implemented" });
    for (key, value, code) in [
        ("transport", "stdio", 0),
        ("transport", "streamable-http", 1),
        ("revision", LEGACY, 0),
        ("revision", "2025-06-18", 1),
    ] {
        let excuse =
            json!({ "id": "ping-gets-empty-result", "status": "known-failure", "reason": "It says pong.", key: value });
        let run = held(json!([claim, excuse]), &["--only", "ping-answered"], "ping-answered");
        assert_eq!((run.code, rules(&run).len()), (code, code as usize), "{}", run.stdout);
    }
}
