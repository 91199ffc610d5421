use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;
use wiremock::Mock;

use super::matchers::rpc_method;
use super::*;
use crate::Revision;

include!("example_client.rs");

fn complaint(assertion: impl Fn()) -> String {
    *catch_unwind(AssertUnwindSafe(assertion)).unwrap_err().downcast().unwrap()
}

#[test]
fn no_assertion_holds_of_a_client_that_never_came() {
    let upstream = Upstream::refusing(405).unwrap();
    assert!(complaint(|| upstream.assert_each_session_deleted_once()).starts_with("no session"));
    assert!(complaint(|| upstream.assert_no_session_deleted()).starts_with("no session"));
    assert!(complaint(|| upstream.assert_fell_back()).starts_with("no message"));
    assert!(complaint(|| upstream.assert_no_fallback()).starts_with("no POST"));
    assert!(
        complaint(|| upstream.assert_header_on_every_request("a", "b")).starts_with("the mock received no request")
    );
    run_my_client(upstream.url());
    assert!(complaint(|| upstream.assert_no_fallback()).starts_with("the client fell back"));
}

#[test]
fn a_failed_assertion_names_the_request_and_shows_the_exchange() {
    let upstream = Upstream::start().unwrap();
    run_my_client(upstream.url());
    assert!(complaint(|| upstream.assert_no_session_deleted()).contains("< DELETE /mcp"));
    let odd = complaint(|| upstream.assert_header_on_every_request("x-team", "red"));
    assert!(odd.starts_with("`x-team` has a different value on initialize") && !odd.contains("blue"));
    send(upstream.url(), "DELETE /mcp", "upheld-session-1", "");
    assert!(complaint(|| upstream.assert_each_session_deleted_once()).starts_with("2 DELETEs for upheld-session-1"));
}

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}"#;
const CALL: &str = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"add","arguments":{"a":1}}}"#;

/// All that comes back for a POST in the first session, which may end early.
fn post(upstream: &Upstream, headers: &str, body: &str) -> String {
    use std::io::{Read, Write};
    let mut socket = std::net::TcpStream::connect(upstream.url().split('/').nth(2).unwrap()).unwrap();
    let session = if body == INITIALIZE { "" } else { "mcp-session-id: upheld-session-1\r\n" };
    write!(
        socket,
        "POST /mcp HTTP/1.1\r\n{headers}{session}connection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    let mut response = String::new();
    let _ = socket.read_to_string(&mut response);
    response
}

fn initialized(builder: Builder) -> Upstream {
    let upstream = builder.start().unwrap();
    post(&upstream, "", INITIALIZE);
    upstream
}

#[test]
fn it_speaks_the_chosen_revision_and_serves_an_added_tool() {
    let result = json!({ "content": [{ "type": "text", "text": "three" }] });
    let upstream =
        Upstream::builder().revision(Revision::V2025_03_26).tool(json!({ "name": "add" }), result).start().unwrap();
    assert!(post(&upstream, "", INITIALIZE).contains(r#""protocolVersion":"2025-03-26""#));
    assert!(post(&upstream, "", r#"{"jsonrpc":"2.0","id":3,"method":"tools/list"}"#).contains(r#""name":"add""#));
    assert!(post(&upstream, "", CALL).contains("three"));
    assert_eq!(upstream.params("tools/call"), [json!({ "name": "add", "arguments": { "a": 1 } })]);
    assert!(Upstream::builder().tool(json!("add"), json!({})).start().is_err());
}

#[test]
fn a_404_a_stall_and_a_crash_can_be_scripted() {
    let expiring = initialized(Upstream::builder().expire_session_on("tools/call"));
    assert!(post(&expiring, "", CALL).starts_with("HTTP/1.1 404"));

    let stalling = initialized(Upstream::builder().stall_on("tools/call"));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| post(&stalling, "", CALL));
        while stalling.params("tools/call").is_empty() {
            std::thread::yield_now();
        }
        assert!(post(&stalling, "", CALL).contains("upheld-echo") && !call.is_finished());
        stalling.release();
        assert!(call.join().unwrap().contains("upheld-echo"));
    });

    let crashing = initialized(Upstream::builder().crash_on("tools/call"));
    let response = post(&crashing, "", CALL);
    assert!(response.starts_with("HTTP/1.1 200") && !response.contains("upheld-echo"), "{response}");
}

#[test]
fn a_mock_of_ones_own_answers_first_and_expectations_are_verified() {
    let upstream = initialized(Upstream::builder());
    upstream
        .mount(Mock::given(rpc_method("tools/call")).respond_with(respond_with_result(json!({ "own": 1 }))).expect(1));
    assert!(post(&upstream, "", CALL).ends_with(r#""id":2,"result":{"own":1}}"#));
    assert_eq!(upstream.requests(rpc_method("tools/call")).len(), 1);

    let unmet = complaint(|| drop(initialized(Upstream::builder().expect_deletes(1))));
    assert!(unmet.contains("a DELETE of a live session"), "{unmet}");
}

#[test]
fn headers_are_compared_between_runs_and_pages_are_counted() {
    let run = |headers| {
        let upstream = Upstream::builder().paged().start().unwrap();
        post(&upstream, headers, INITIALIZE);
        post(&upstream, headers, r#"{"jsonrpc":"2.0","id":3,"method":"tools/list"}"#);
        upstream
    };
    let first = run("a: 1\r\nb: 2\r\n");
    Upstream::assert_same_headers(&[&first, &run("a: 1\r\nb: 2\r\n")]);
    assert!(
        complaint(|| Upstream::assert_same_headers(&[&first, &run("b: 2\r\na: 1\r\n")]))
            .starts_with("the headers are in a different order")
    );
    assert!(
        complaint(|| Upstream::assert_same_headers(&[&first, &run("a: 1\r\nb: 3\r\n")]))
            .starts_with("`b` has a different value")
    );
    assert!(complaint(|| first.assert_all_pages_read()).starts_with("the client read 1 page of tools/list"));
}
