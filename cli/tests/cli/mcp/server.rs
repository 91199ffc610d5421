use std::collections::BTreeSet;

use super::{LEGACY, URL, check, checks, error, fixture, judge};
use crate::support::{Project, Run};

fn revisions(run: &Run) -> Vec<String> {
    let judged = checks(run).into_iter().filter(|check| check["status"] == "pass");
    judged.map(|check| check["revision"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn the_newest_revision_of_each_era_is_judged() {
    let project = Project::new(&[]);
    for (era, expected) in
        [("both", vec![LEGACY, "2026-07-28"]), ("legacy", vec![LEGACY]), ("modern", vec!["2026-07-28"])]
    {
        assert_eq!(revisions(&judge(&project, "server", &["--only", "ids-echoed"], &["--era", era])), expected);
    }
}

#[test]
fn every_older_revision_can_be_named() {
    let run = judge(&Project::new(&[]), "server", &["--revision", "2024-11-05,2025-06-18"], &[]);
    assert_eq!((run.code, revisions(&run)), (0, vec!["2024-11-05".to_owned(), "2025-06-18".to_owned()]));
}

#[test]
fn a_revision_that_is_not_spoken_cannot_be_judged() {
    let run = judge(&Project::new(&[]), "server", &["--revision", "2026-07-28"], &["--era", "legacy"]);
    assert!(error(&run).starts_with("the server does not speak 2026-07-28"));
}

#[test]
fn no_tool_is_called_but_the_one_that_is_named() {
    let project = Project::new(&[("calls", "")]);
    let run = judge(&project, "server", &["--revision", LEGACY], &["--calls", "calls"]);
    assert_eq!(check(&run, "tool-result-conforms")["detail"], "no tool is called unless `--tool` names one");
    assert_eq!(project.read("calls"), "");
    judge(&project, "server", &["--revision", LEGACY, "--tool", "idle"], &["--calls", "calls"]);
    assert_eq!(project.read("calls").lines().collect::<BTreeSet<_>>(), ["idle {}"].into());
}

#[test]
fn a_destructive_tool_is_called_only_once_that_is_confirmed() {
    let project = Project::new(&[("calls", "")]);
    let server = ["--", "python3", "-B", &fixture("server"), "--calls", "calls"];
    for role in ["server", "soak"] {
        let run = project.upheld(&[&["mcp", role, "--format", "json", "--tool", "erase"], &server[..]].concat());
        assert!(error(&run).contains("`erase` as destructive") && error(&run).contains("--allow-destructive"));
    }
    assert_eq!(project.read("calls"), "");
    judge(&project, "server", &["--revision", LEGACY, "--tool", "erase", "--allow-destructive"], &server[4..]);
    assert!(project.read("calls").contains("erase"));
}

#[test]
fn a_named_tool_that_the_server_lacks_is_no_success() {
    let run = judge(&Project::new(&[]), "server", &["--tool", "idle", "--tool", "idel"], &[]);
    assert!(error(&run).starts_with("the server lists no tool `idel`, only"), "{}", run.stdout);
}

#[test]
fn what_is_not_announced_is_skipped_and_a_run_of_skips_is_no_success() {
    let flags = ["--only", "unknown-resource-refused"];
    let run = judge(&Project::new(&[]), "server", &flags, &["--fault", "resources-announced"]);
    assert_eq!(check(&run, flags[1])["detail"], "the server does not announce resources");
    assert!(error(&run).starts_with("nothing was examined"));
}

#[test]
fn a_check_that_kills_the_server_is_the_only_one_to_fail() {
    let project = Project::new(&[]);
    for (flags, args) in [(vec![], vec![]), (vec!["--url", URL], vec!["--port", "{port}"])] {
        let flags = [&flags[..], &["--revision", LEGACY]].concat();
        let run =
            judge(&project, "server", &flags, &[&args[..], &["--fault", "invalid-cancellation-ignored"]].concat());
        let odd = checks(&run).into_iter().filter(|check| check["status"] == "fail" || check["undecided"] == true);
        assert_eq!(odd.map(|check| check["id"].clone()).collect::<Vec<_>>(), ["invalid-cancellation-ignored"]);
    }
}

#[test]
fn a_server_that_runs_only_once_at_a_time_is_judged_all_the_same() {
    let script = "import fcntl, runpy, sys\nlock = open('lock', 'w')\nfcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n\
                  runpy.run_path(sys.argv.pop(1))\n";
    let project = Project::new(&[("once.py", script)]);
    let run = project.upheld(&[
        "mcp",
        "server",
        "--format",
        "json",
        "--deny",
        "unknown",
        "--",
        "python3",
        "-B",
        "once.py",
        &fixture("server"),
    ]);
    assert_eq!(run.code, 0, "{}", run.stdout);
}

#[test]
fn fail_on_says_which_failures_count() {
    let project = Project::new(&[]);
    let code = |fault, flags: &[&str]| {
        judge(&project, "server", &[flags, &["--revision", LEGACY]].concat(), &["--fault", fault]).code
    };
    assert_eq!([code("tool-names-valid", &[]), code("tool-names-valid", &["--fail-on", "must"])], [1, 0]);
    assert_eq!([code("unknown-tool-refused", &[]), code("unknown-tool-refused", &["--fail-on", "practice"])], [0, 1]);
}

#[test]
fn a_failure_shows_its_evidence_and_a_command_that_finds_it_again() {
    let project = Project::new(&[]);
    let run = project.upheld(&["mcp", "server", "--", "python3", "-B", &fixture("server"), "--fault", "ping-answered"]);
    for part in [
        "error[ping-answered]: must in 2025-11-25 over stdio",
        "expected: an empty result",
        r#"observed: the result {"pong":true}"#,
        r#""method":"ping""#,
        "subject: fixture",
        "violates: ping-gets-empty-result",
        "source: https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/ping#behavior-requirements",
    ] {
        assert!(run.stdout.contains(part), "no {part} in {}", run.stdout);
    }
    // It was written before this check began.
    assert!(!run.stdout.contains("fixture is ready"), "{}", run.stdout);
    let words = shlex::split(run.stdout.split_once("reproduce: upheld ").unwrap().1.lines().next().unwrap()).unwrap();
    let again = project.upheld(&words.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(again.code == 1 && again.stdout.ends_with("0 passed, 1 failed, 0 skipped\n"), "{}", again.stdout);
}

#[test]
fn a_token_comes_from_a_variable_and_is_in_no_report() {
    let project = Project::new(&[]);
    let server = fixture("server");
    // The token is in the command too.
    let start = r#"exec python3 -B "$0" --token "$1" --port "$2" --fault origin-validated"#;
    for (format, header) in [
        ("human", ["--header-env", "Authorization=TOKEN"]),
        ("json", ["--header", "Authorization: Bearer s3cr3t-t0k3n"]),
    ] {
        let mut command = project.command();
        command
            .env("TOKEN", "Bearer s3cr3t-t0k3n")
            .args(["mcp", "server", "--format", format, "--url", URL])
            .args(header);
        command.args(["--only", "origin-validated,token-required", "--write-requirements", format]);
        let output = command.args(["--", "sh", "-c", start, &server, "s3cr3t-t0k3n", "{port}"]).output().unwrap();
        let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap() + &project.read(format);
        assert!(all.contains("a wrong and a missing token get 401") && all.contains("[hidden]"), "{all}");
        assert!(!all.contains("s3cr3t"), "{all}");
    }
    let prints_it = ["--", "sh", "-c", r#"echo "token $0" >&2; exit 1"#, "s3cr3t-t0k3n", "{port}"];
    let run = project.upheld(
        &[&["mcp", "server", "--url", URL, "--header", "Authorization: Bearer s3cr3t-t0k3n"][..], &prints_it].concat(),
    );
    assert!(run.stderr.contains("token [hidden]") && !run.stderr.contains("s3cr3t"), "{}", run.stderr);
}

#[test]
fn a_server_that_wants_a_token_says_how_to_give_one() {
    let run = judge(&Project::new(&[]), "server", &["--url", URL], &["--port", "{port}", "--token", "sesame"]);
    assert_eq!(run.code, 1);
    assert!(run.json()["notes"][0].as_str().unwrap().contains("`--header`"));
}

#[test]
fn a_port_that_is_taken_is_not_judged_in_the_commands_place() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run =
        judge(&Project::new(&[]), "server", &["--url", &format!("http://{}/mcp", taken.local_addr().unwrap())], &[]);
    assert!(error(&run).starts_with("another process is already listening at"));
}

#[test]
fn a_saved_subject_runs_in_its_registrys_directory_and_proves_its_claims() {
    let registry = format!(
        "format = 1\n[program]\nname = 'notes'\n[mcp.notes]\nrevisions = ['{LEGACY}']\ntool = 'idle'\n\
         command = ['python3', '-B', '{}', '--calls', 'calls', '--fault', 'unknown-tool-refused']\n\
         [[claim]]\nfile = 'README.md'\nsays = 'Typos are refused.'\ncheck = 'unknown-tool-refused'\n\
         [[claim]]\nfile = 'README.md'\nsays = 'It answers pings.'\ncheck = 'ping-answered'\n",
        fixture("server")
    );
    let project = Project::new(&[("sub/upheld.toml", &registry)]);
    let saved = |name| project.upheld(&["mcp", "server", "--format", "json", "--saved", name, "--registry", "sub"]);
    let run = saved("notes");
    let findings = run.json()["findings"].as_array().unwrap().clone();
    assert_eq!((run.code, findings.len()), (1, 1), "{}", run.stdout);
    assert_eq!([&findings[0]["rule"], &findings[0]["name"]], ["claim-unproven", "Typos are refused."]);
    assert!(project.read("sub/calls").contains("idle"));
    assert!(error(&saved("other")).ends_with("has no `[mcp.other]`, only notes"));
}

#[test]
fn each_tool_gets_its_own_arguments_and_its_requests_are_answered() {
    let project = Project::new(&[]);
    let tools = ["--tool", "idle", "--tool", "work", "--arguments", r#"{"region":"x"}"#];
    let answers = [
        "--answer",
        r#"elicitation={"action":"accept","content":{"who":"me"}}"#,
        "--answer",
        r#"elicitation={"action":"cancel"}"#,
    ];
    let run = judge(
        &project,
        "server",
        &[&tools[..], &answers, &["--only", "tool-result-conforms"]].concat(),
        &["--calls", "calls"],
    );
    assert_eq!((run.code, revisions(&run).len()), (0, 2), "{}", run.stdout);
    assert_eq!(project.read("calls").lines().collect::<BTreeSet<_>>(), ["idle {}", r#"work {"region": "x"}"#].into());
    for line in project.read("calls.answers").lines() {
        let answers: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            [&answers["form"]["content"]["who"], &answers["url"]["action"], &answers["sampling"]["role"]],
            ["me", "cancel", "assistant"]
        );
        assert!(answers["roots"]["roots"].is_array());
    }
}

#[test]
fn a_server_that_is_not_ready_is_asked_again_until_the_start_timeout() {
    let run = |start_timeout, ready_after| {
        let flags = ["--url", URL, "--only", "ids-echoed", "--start-timeout", start_timeout];
        judge(&Project::new(&[]), "server", &flags, &["--port", "{port}", "--ready-after", ready_after])
    };
    assert_eq!(revisions(&run("60", "1.5")), [LEGACY, "2026-07-28"]);
    assert!(error(&run("15", "600")).contains("HTTP 503"));
}

/// The server fixture, which answers its first `argv[2]` requests with the HTTP status `argv[3]`.
const READY_AFTER_REQUESTS: &str = r#"
import itertools, sys
sys.path.insert(0, sys.argv.pop(1))
refusals, status, requests = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count()
import web
def admit(handler, body):
    if next(requests) < refusals:
        raise web.Refusal(-32603, "Starting", status)
web.Handler.admit = admit
web.serve_http()
"#;

#[test]
fn a_server_that_becomes_ready_between_two_handshakes_is_credited_with_every_revision() {
    // After a 503 the next handshake is `server/discover`, then HTTP+SSE. After a 400 it is an older `initialize`.
    for (refusals, status) in [("1", "503"), ("2", "503"), ("3", "503"), ("1", "400")] {
        let flags = ["mcp", "server", "--format", "json", "--url", URL, "--only", "ids-echoed", "--"];
        let server = ["python3", "-B", "-c", READY_AFTER_REQUESTS, &fixture("server"), refusals, status];
        let run = Project::new(&[]).upheld(&[&flags[..], &server, &["--port", "{port}"]].concat());
        assert_eq!(revisions(&run), [LEGACY, "2026-07-28"], "after {refusals} times {status}");
    }
}
