use super::{check, error};
use crate::support::{Project, Run};

fn subject(project: &Project, role: &str, flags: &[&str], command: &[&str]) -> Run {
    project.upheld(&[&["mcp", role, "--format", "json"], flags, &["--"], command].concat())
}

/// A stdio server that answers `initialize`, and then each request as `answer` says.
fn server_that(answer: &str, flags: &[&str]) -> Run {
    let script = format!(
        r#"
import json, sys
def send(result): sys.stdout.buffer.write(b'{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' % (json.dumps(request["id"]).encode(), result)); sys.stdout.flush()
for number, line in enumerate(sys.stdin):
    try: request = json.loads(line)
    except ValueError: continue
    if request.get("method") == "initialize":
        send(b'{{"protocolVersion":"2025-11-25","capabilities":{{"tools":{{}}}},"serverInfo":{{"name":"s","version":"1"}}}}')
    elif "id" in request:
        {answer}
"#
    );
    let flags = [&["--revision", super::LEGACY, "--start-timeout", "60"], flags].concat();
    subject(&Project::new(&[("server.py", &script)]), "server", &flags, &["python3", "server.py"])
}

fn failure(run: &Run, id: &str) -> String {
    let check = check(run, id);
    assert_eq!((run.code, check["status"].as_str()), (1, Some("fail")), "{check}");
    check["observed"].as_str().unwrap().to_owned()
}

fn undecided(run: &Run, id: &str) -> String {
    let check = check(run, id);
    assert_eq!(check["undecided"], true, "{check}");
    check["detail"].as_str().unwrap().to_owned()
}

#[test]
fn a_subject_that_cannot_start_or_exits_at_once_is_not_judged() {
    let project = Project::new(&[]);
    for (role, flags) in [("server", vec![]), ("server", vec!["--url", super::URL]), ("client", vec![])] {
        assert!(error(&subject(&project, role, &flags, &["./missing", "{port}"])).contains("cannot start `./missing`"));
        let error = error(&subject(&project, role, &flags, &["sh", "-c", "echo no database >&2; exit 3", "{port}"]));
        assert!(error.contains("exit status: 3") && error.contains("no database"), "{error}");
    }
}

#[test]
fn a_subject_that_never_answers_or_floods_is_given_up_and_leaves_nothing() {
    for (role, flags) in [("server", vec![]), ("server", vec!["--url", super::URL]), ("client", vec![])] {
        for behaviour in ["sleep 600", "yes", "yes >&2", "cat /dev/zero"] {
            let project = Project::new(&[("pids", "")]);
            let script = format!("trap '' TERM; sleep 600 & echo $! $$ >> pids; {behaviour}");
            let flags = [&flags[..], &["--timeout", "0.2", "--start-timeout", "0.5"]].concat();
            error(&subject(&project, role, &flags, &["sh", "-c", &script, "{port}"]));
            for pid in project.read("pids").split_whitespace() {
                let alive = std::process::Command::new("/bin/sh").args(["-c", "kill -0 $0", pid]).output().unwrap();
                assert!(!alive.status.success(), "{role} {behaviour}");
            }
        }
    }
}

#[test]
fn broken_utf8_is_reported_and_the_other_checks_go_on() {
    let run = server_that(
        r#"send(b'{"tools":[],"x":"\xff"}')"#,
        &["--only", "message-shape,stdout-*,capabilities-answer,pagination-ends"],
    );
    assert!(failure(&run, "message-shape").starts_with("bytes that are not UTF-8"));
    assert_eq!(check(&run, "stdout-protocol-only")["status"], "pass");
    assert_eq!(check(&run, "capabilities-answer")["status"], "pass");
    assert_eq!(check(&run, "pagination-ends")["detail"], "no list has a second page");
}

#[test]
fn endless_pages_end_at_the_limit() {
    let run = server_that(
        r#"send(b'{"tools":[],"nextCursor":"%d"}' % number)"#,
        &["--only", "pagination-ends", "--timeout", "60"],
    );
    assert_eq!(undecided(&run, "pagination-ends"), "tools/list has more pages than upheld's limit of 10000");
}

#[test]
fn an_endless_line_ends_at_the_limit() {
    let run = server_that("while True: sys.stdout.write('x' * 65536)", &["--only", "ping-answered", "--timeout", "60"]);
    assert_eq!(undecided(&run, "ping-answered"), "a message is longer than upheld's limit of 64 MiB");
}

#[test]
fn a_flood_of_messages_does_not_put_off_the_deadline() {
    let flood = r#"while True: print('{"jsonrpc":"2.0","id":1,"method":"ping"}')"#;
    assert_eq!(
        failure(&server_that(flood, &["--only", "ping-answered", "--timeout", "0.5"]), "ping-answered"),
        "no response within 0.5 s"
    );
}

#[test]
fn bad_usage_names_its_cause_and_no_secret() {
    let project = Project::new(&[]);
    for (words, cause) in [
        (&["server"][..], "name the server"),
        (&["client"], "name the client"),
        (&["server", "--url", "localhost:1"], "not an http:// or https:// URL"),
        (&["server", "--url", "http://127.0.0.1:{port}/", "--", "true"], "`{port}` must be in the command too"),
        (&["server", "--revision", "2025", "--", "true"], "unknown revision `2025`"),
        (&["server", "--timeout", "0", "--", "true"], "`--timeout` takes seconds"),
        (&["server", "--tool", "a", "--arguments", "[]", "--", "true"], "not a JSON object"),
        (&["server", "--arguments", "{}", "--", "true"], "`--arguments` needs `--tool`"),
        (
            &["server", "--tool=a", "--tool=b", "--arguments={}", "--arguments={}", "--", "true"],
            "put each after its own",
        ),
        (&["server", "--answer", "sample={}", "--", "true"], "not `sample`"),
        (&["server", "--answer", "elicitation={}", "--", "true"], "`result.action` is missing"),
        (&["server", "--header", "s3cr3t", "--", "true"], "takes `Name: value`"),
        (&["server", "--header-env", "Key=s3cr3t", "--", "true"], "give its name, not its value"),
        (&["server", "--header", "Key: s3cr3t", "--", "true"], "headers need `--url`"),
        (&["server", "--only", "sse-fallback", "--", "true"], "matches none of"),
    ] {
        let run = project.upheld(&[&["mcp"], words].concat());
        assert!(
            run.code == 2 && run.stderr.contains(cause) && !run.stderr.contains("s3cr3t"),
            "{words:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn an_endless_body_or_event_ends_at_the_limit() {
    let server = "import socket, sys\nlistener = socket.create_server(('127.0.0.1', int(sys.argv[1])))\nwhile True:\n \
                  peer = listener.accept()[0]\n try:\n  peer.recv(1 << 16)\n  \
                  peer.sendall(b'HTTP/1.1 200 OK\\r\\ncontent-type: %s\\r\\n\\r\\ndata:' % sys.argv[2].encode())\n  \
                  while True: peer.sendall(b'x' * 65536)\n except OSError: pass\n";
    for kind in ["application/json", "text/event-stream"] {
        let flags = ["--url", super::URL, "--timeout", "120", "--revision", super::LEGACY];
        let error = error(&subject(&Project::new(&[]), "server", &flags, &["python3", "-c", server, "{port}", kind]));
        assert!(error.contains("longer than upheld's limit of 64 MiB"), "{error}");
    }
}

#[test]
fn a_clients_endless_line_ends_at_the_limit() {
    let command = ["sh", "-c", "cat /dev/zero | $0", "{upstream-command}"];
    let error = error(&subject(&Project::new(&[]), "client", &["--timeout", "120"], &command));
    assert!(error.contains("longer than upheld's limit of 64 MiB"), "{error}");
}
