//! Logins as people's programs make them. The faults of authorization are in the walk of the catalogue.

use std::net::TcpListener;

use serde_json::Value;

use super::walk::{odd, side_by_side};
use super::{LEGACY, URL, check, checks, error, judge};
use crate::support::{Project, Run};

const WITH_ISSUER: [&str; 4] = ["--port", "{port}", "--issuer", "{issuer-url}"];

fn server(flags: &[&str], args: &[&str]) -> Run {
    judge(&Project::new(&[]), "server", &[&["--url", URL, "--start-timeout=60"], flags].concat(), args)
}

fn client(only: &str, args: &[&str]) -> Run {
    judge(
        &Project::new(&[]),
        "client",
        &["--only", only, "--start-timeout=60", "--timeout=20"],
        &[args, &["--timeout=30"]].concat(),
    )
}

fn passed(run: &Run) -> Vec<Value> {
    checks(run).into_iter().filter(|one| one["status"] == "pass").map(|one| one["id"].clone()).collect()
}

#[test]
fn the_other_checks_run_behind_the_token_on_each_transport() {
    side_by_side(&[vec![], vec!["--sse", "--era=legacy"]], |args| {
        let run = server(&["--revision", LEGACY], &[&WITH_ISSUER[..], args].concat());
        assert_eq!((run.code, odd(&run)), (0, vec![]), "{args:?}");
        for id in ["ping-answered", "token-required", "auth-session-bound-to-user"] {
            assert_eq!(check(&run, id)["status"], "pass", "{args:?} {id}");
        }
    });
}

#[test]
fn a_server_that_protects_only_its_calls_is_judged_by_those_and_gets_the_scope_that_they_need() {
    let flags = [
        "--revision",
        LEGACY,
        "--tool=work",
        r#"--arguments={"region":"a"}"#,
        "--only=tool-result-conforms,auth-challenge-*,auth-expired-refused",
    ];
    let args = [&WITH_ISSUER[..], &["--only-calls"]].concat();
    let run = server(&flags, &args);
    assert_eq!((odd(&run), passed(&run).len()), (vec![], 4));
    let faulty = server(&flags, &[&args[..], &["--fault=token-expiry-validated"]].concat());
    assert_eq!(check(&faulty, "auth-expired-refused")["observed"], "tools/call with an expired token got HTTP 200");
}

#[test]
fn a_server_with_an_issuer_of_its_own_is_judged_without_a_token() {
    let own = ["--port", "{port}", "--issuer", "https://issuer.invalid"];
    let run = server(&[], &own);
    assert_eq!(
        (run.code, passed(&run)),
        (0, vec!["auth-challenge-names-metadata".into(), "auth-challenge-names-scope".into()])
    );
    assert_eq!(check(&run, "ping-answered")["undecided"], true);
    assert!(run.json()["notes"][0].as_str().unwrap().contains("`--header`"));
    assert_eq!(server(&[], &[&own[..], &["--fault=resource-metadata-offered"]].concat()).code, 1);
}

#[test]
fn metadata_on_another_host_is_not_fetched() {
    let script = r#"
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(401); self.send_header("WWW-Authenticate", 'Bearer resource_metadata="http://host.invalid/m"'); self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()"#;
    let run = Project::new(&[("server.py", script)]).upheld(&[
        "mcp",
        "server",
        "--format=json",
        "--start-timeout=60",
        "--url",
        URL,
        "--",
        "python3",
        "server.py",
        "{port}",
    ]);
    let result = check(&run, "auth-challenge-names-metadata");
    assert_eq!(result["detail"], "the metadata is at http://host.invalid/m, and upheld does not contact other hosts");
}

#[test]
fn a_fixed_token_is_not_taken_for_oauth_but_its_401_needs_a_challenge() {
    let flags = ["--header=Authorization: Bearer sesame", "--revision", LEGACY, "--only=token-required,auth-*"];
    let args = ["--port", "{port}", "--token=sesame"];
    let run = server(&flags, &args);
    assert_eq!((odd(&run), passed(&run)), (vec![], vec!["token-required".into()]));
    let bare = server(&flags, &[&args[..], &["--fault=refusal-has-challenge"]].concat());
    assert_eq!(check(&bare, "token-required")["observed"], "the 401 response has no `WWW-Authenticate` header");
    let open = server(&flags, &[&args[..], &["--fault=only-post-guarded"]].concat());
    assert_eq!(check(&open, "token-required")["observed"], "a GET with a wrong token got HTTP 200");
}

#[test]
fn a_server_that_refuses_the_mock_issuers_token_is_told_what_it_said() {
    let run = server(&[], &["--port", "{port}", "--issuer", "{issuer-url}", "--token=other"]);
    assert!(error(&run).contains("/mcp and the scope `notes:read`"), "{}", error(&run));
    assert!(
        error(&server(&["--header=Authorization: Bearer x"], &WITH_ISSUER)).contains("leave out the `Authorization`")
    );
}

#[test]
fn a_client_is_logged_in_through_its_variable_an_opener_or_a_printed_address() {
    side_by_side(&["BROWSER", "xdg-open", "print"], |way| {
        let run = client("auth-pkce-s256,auth-state-checked", &["--login", way]);
        assert_eq!((odd(&run), passed(&run).len()), (vec![], 2), "{way}");
    });
}

#[test]
fn logins_with_a_fixed_callback_port_take_turns() {
    let port = (9000..12_000).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap().to_string();
    let run = client("auth-issuer-*,auth-state-checked", &["--login=BROWSER", "--callback-port", &port]);
    assert_eq!((odd(&run), passed(&run).len()), (vec![], 4));
}

#[test]
fn the_browser_stays_on_loopback() {
    let run = client("auth-state-checked", &["--login=BROWSER", "--timeout=1", "--fault=redirect-uri-local-or-https"]);
    let detail = check(&run, "auth-state-checked")["detail"].to_string();
    assert!(detail.contains("client.invalid") && detail.contains("only http:// URLs on loopback"), "{detail}");
}

#[test]
fn a_client_without_oauth_is_skipped() {
    let run = client("auth-*,initialize-first", &[]);
    assert_eq!((run.code, odd(&run), passed(&run)), (0, vec![], vec!["initialize-first".into()]));
}

#[test]
fn a_client_that_acts_for_itself_needs_no_browser() {
    let args = [
        "--login=direct",
        "--grant=client_credentials",
        "--client",
        "{client-id}",
        "{client-secret}",
        "{upstream-url}",
    ];
    let run = client("auth-given-*,auth-pkce-*,auth-resource-sent,auth-step-up", &args);
    assert_eq!((odd(&run), passed(&run)), (vec![], vec!["auth-given-client-used".into(), "auth-resource-sent".into()]));
}

#[test]
fn no_report_has_a_token_or_a_secret_that_the_subject_logs() {
    let run = client("auth-client-authenticates", &["--login=direct", "--fault=client-uses-registered-method"]);
    let logged = check(&run, "auth-client-authenticates")["stderr"].to_string();
    assert!(logged.contains("'client_secret': '[hidden]'"), "{logged}");
    let is_hex = |word: &str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    for run in [run, client("auth-token-not-in-url", &["--login=direct", "--fault=client-keeps-token-out-of-url"])] {
        assert_eq!(run.code, 1);
        assert!(
            !run.stdout.contains("eyJ") && !run.stdout.split(|it: char| !it.is_alphanumeric()).any(is_hex),
            "{}",
            run.stdout
        );
    }
}
