//! What the specification allows is no failure, and a wrong request counts only against the check that made it.

use super::walk::odd;
use super::{URL, check, checks};
use crate::support::{Project, Run};

/// A correct server with one tool. `answer` may return another outcome for `request`.
const SERVER: &str = r#"
import json, sys, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
KEY, INFO = "io.modelcontextprotocol/", {"name": "s", "version": "1"}
def refusal(code): return {"error": {"code": code, "message": "no"}}
tool = {"name": "t", "inputSchema": {"type": "object"}}
def answer(request, method, version, headers):
    ANSWER
def usual(request, method, version):
    opening = {"capabilities": {"tools": {}}, "protocolVersion": "2025-11-25", "serverInfo": INFO, "supportedVersions": ["2026-07-28"]}
    result = {"initialize": opening, "server/discover": opening, "ping": {}, "tools/list": {"tools": [tool]}, "tools/call": {"content": []}}.get(method)
    return refusal(-32601) if result is None else {"result": result}
def respond(request, headers):
    params = request.get("params", {})
    method, version = request["method"], params.get("_meta", {}).get(KEY + "protocolVersion")
    outcome = answer(request, method, version, headers) or usual(request, method, version)
    if version == "2026-07-28" and "result" in outcome:
        outcome["result"].update(resultType="complete", ttlMs=0, cacheScope="public", _meta={KEY + "serverInfo": INFO})
    return outcome.pop("status", 200), json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = respond(request, self.headers) if "id" in request else (202, "")
        self.send_response(status); self.send_header("Content-Type", "application/json"); self.end_headers()
        self.wfile.write(body.encode())
if sys.argv[1:]: ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
for line in sys.stdin:
    try: request = json.loads(line); request["id"], request["method"]
    except Exception: continue
    print(respond(request, {})[1], flush=True)
"#;

fn server(answer: &str, flags: &[&str]) -> Run {
    let project = Project::new(&[("server.py", &SERVER.replace("ANSWER", answer))]);
    let port: &[&str] = if flags.contains(&URL) { &["{port}"] } else { &[] };
    project.upheld(
        &[&["mcp", "server", "--format=json", "--start-timeout=60"], flags, &["--", "python3", "server.py"], port]
            .concat(),
    )
}

#[test]
fn the_answer_to_a_made_up_version_counts_only_against_that_check() {
    let only = "--only=message-shape,server-identified,cache-hints-present,unsupported-version-refused";
    let results = checks(&server("pass", &["--revision=2026-07-28", only]));
    let failed: Vec<_> = results.iter().filter(|one| one["status"] == "fail").map(|one| &one["id"]).collect();
    assert_eq!(failed, ["unsupported-version-refused"]);
}

#[test]
fn a_server_without_2025_03_26_may_refuse_a_request_without_the_version_header() {
    let answer = r#"return {"status": 400, **refusal(-32600)} if method != "initialize" and "MCP-Protocol-Version" not in headers else None"#;
    let run = server(answer, &["--url", URL, "--only=missing-version-header-*"]);
    assert!(odd(&run).is_empty(), "{:#?}", odd(&run));
    assert_eq!(check(&run, "missing-version-header-refused")["status"], "pass");
}

#[test]
fn a_key_of_the_servers_own_may_be_refused_with_403() {
    let answer = r#"return None if headers.get("X-API-Key") == "letmein1" else {"status": 403, **refusal(-32600)}"#;
    let run = server(answer, &["--url", URL, "--header=X-API-Key: letmein1", "--only=token-required"]);
    assert_eq!((run.code, odd(&run)), (0, vec![]));
}

#[test]
fn a_list_may_change_over_time() {
    let run = server(
        r#"tool["name"] = str(time.time_ns())"#,
        &["--revision=2026-07-28", "--only=lists-same-on-every-connection"],
    );
    assert_eq!(
        check(&run, "lists-same-on-every-connection")["detail"],
        "every list changes over time, so two connections cannot be compared"
    );
}

#[test]
fn a_request_without_a_version_must_be_refused_by_a_server_of_only_2026_07_28() {
    let answer = r#"return refusal(-32602) if method == "initialize" or KEY + "clientCapabilities" not in request["params"]["_meta"] else None"#;
    let run = server(answer, &["--only=missing-meta-refused"]);
    assert_eq!(check(&run, "missing-meta-refused")["observed"], "a request without the version got a result");
}

#[test]
fn a_tool_that_must_be_called_as_a_task_is_not_called_plainly() {
    let answer = r#"tool["execution"] = {"taskSupport": "required"}; return refusal(-32601) if method == "tools/call" else None"#;
    let run = server(answer, &["--revision=2025-11-25", "--tool=t", "--only=tool-result-conforms,ping-answered"]);
    assert_eq!(
        (run.code, &check(&run, "tool-result-conforms")["detail"]),
        (0, &"`t` must be called as a task, but the server does not announce tasks".into())
    );
}

#[test]
fn a_call_that_is_over_before_its_cancellation_is_read_shows_nothing() {
    let run = server(
        r#"time.sleep(0.6 if method == "tools/call" else 0)"#,
        &["--revision=2025-11-25", "--tool=t", "--only=cancellation-honoured"],
    );
    assert_eq!(check(&run, "cancellation-honoured")["undecided"], true);
}

#[test]
fn stderr_is_shown_for_the_check_that_caused_it() {
    let answer = r#"print("got", method, file=sys.stderr, flush=True); return {"result": {}} if method.startswith("upheld/") else None"#;
    let run = server(answer, &["--revision=2025-11-25"]);
    assert_eq!(check(&run, "unknown-method-refused")["stderr"], serde_json::json!(["got upheld/upheld-no-such-name"]));
}
