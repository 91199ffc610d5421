//! The protocol's HTTP headers.

use hyper::Method;
use serde_json::json;

use crate::connection::Client;
use crate::connection::Intent;
use crate::connection::Session;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::server::script::NEVER_A_REVISION;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::Preparation;
use crate::verdict::{Step, Verdict, require, skip};
use crate::wire::message::HEADER_MISMATCH;
use crate::wire::mirror::{self, METHOD_HEADER, NAME_HEADER};
use crate::wire::{SESSION_HEADER, VERSION_HEADER};
use crate::{Revision, Role};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "bad-version-header-400",
        STREAMABLE,
        AnySession,
        bad_version_header,
        "Sends a request whose `MCP-Protocol-Version` header names a revision that does not exist."
    ),
    script!(
        "missing-version-header-tolerated",
        STREAMABLE,
        OwnConnection,
        missing_version_header,
        "Sends a request without the version header, as a client of 2025-03-26 would. Only a server that speaks that revision must serve it."
    ),
    script!(
        "missing-version-header-refused",
        STREAMABLE,
        OwnConnection,
        missing_version_header_refused,
        "Sends a request without the version header to a server that speaks nothing before 2025-06-18. Expects 400."
    ),
    script!(
        "header-mismatch-refused",
        STREAMABLE,
        AnySession,
        header_mismatch_refused,
        "Sends wrong `Mcp-Method`, `Mcp-Name` and version headers, and leaves out each of the first two. Expects 400 with error -32020."
    ),
    script!(
        "encoded-name-decoded",
        STREAMABLE,
        AnySession,
        encoded_name_decoded,
        "Sends `Mcp-Name` in its base64 form, for a name that does not exist. The server must not report a header mismatch."
    ),
    script!(
        "older-traffic-refused",
        STREAMABLE,
        AnySession,
        older_traffic_refused,
        "Sends GET, DELETE and a session id to a server that speaks only 2026-07-28."
    ),
];

async fn bad_version_header(client: &Client) -> Verdict {
    let session = client.session().await?;
    let call = session.send_invalid(session.harmless_request(), &[(VERSION_HEADER, Some(NEVER_A_REVISION))]);
    call.head().await?.require_status(400, "an unknown version in the header")?;
    Ok("HTTP 400".into())
}

/// Whether the server agrees to a revision whose clients send no version header.
async fn speaks_without_header(client: &Client) -> Step<bool> {
    let answer = client.try_version(Revision::V2025_03_26.date()).await.or_undecided("initialize failed")?;
    let agreed = answer.result().and_then(|result| Revision::legacy(&result["protocolVersion"]));
    Ok(agreed.is_some_and(|revision| revision < Revision::V2025_06_18))
}

async fn without_version_header(client: &Client) -> Step<crate::connection::Answer> {
    let session = client.session().await?;
    session.send_invalid(session.harmless_request(), &[(VERSION_HEADER, None)]).answer().await
}

async fn missing_version_header(client: &Client) -> Verdict {
    let answer = without_version_header(client).await?;
    if answer.is_refusal() && !speaks_without_header(client).await? {
        return skip(
            "the server does not speak 2025-03-26, the revision that is assumed when the version header is missing",
        );
    }
    require(
        !answer.is_refusal(),
        "the request is served",
        format!("a request without the version header got {answer}"),
    )?;
    Ok("served".into())
}

async fn missing_version_header_refused(client: &Client) -> Verdict {
    if speaks_without_header(client).await? {
        return skip("the server also speaks a revision that has no version header");
    }
    without_version_header(client).await?.require_status(400, "a request without the version header")?;
    Ok("HTTP 400".into())
}

/// A request that has `Mcp-Name`, for something that does not exist.
fn named_request(session: &Session) -> Step<serde_json::Value> {
    let named =
        [("tools", "tools/call", "name"), ("prompts", "prompts/get", "name"), ("resources", "resources/read", "uri")];
    match named.into_iter().find(|(capability, ..)| session.require_capability(capability).is_ok()) {
        Some((_, method, "uri")) => Ok(session.message(method, json!({ "uri": format!("upheld://{NO_SUCH}") }))),
        Some((_, method, _)) => Ok(session.message(method, json!({ "name": NO_SUCH }))),
        None => skip("the server announces no tools, prompts or resources"),
    }
}

async fn header_mismatch_refused(client: &Client) -> Step<Observations> {
    let session = client.session().await?;
    let mut other_version = session.harmless_request();
    other_version["params"]["_meta"][crate::wire::message::VERSION_KEY] = NEVER_A_REVISION.into();
    let mut cases = vec![
        (session.harmless_request(), METHOD_HEADER, Some("tools/list"), "a wrong Mcp-Method"),
        (session.harmless_request(), METHOD_HEADER, None, "a missing Mcp-Method"),
        (other_version, VERSION_HEADER, Some(session.revision().date()), "a version header that differs from the body"),
    ];
    for (value, what) in [(Some("upheld-other"), "a wrong Mcp-Name"), (None, "a missing Mcp-Name")] {
        cases.extend(named_request(&session).ok().map(|request| (request, NAME_HEADER, value, what)));
    }
    let (tried, mut observed) = (cases.len(), Observations::default());
    for (request, name, value, what) in cases {
        let answer = session.send_invalid(request, &[(name, value)]).answer().await?;
        // The body's version is also unsupported, and the specification does not say which is looked at first.
        let is_unsupported = name == VERSION_HEADER && answer.code() == Some(crate::wire::message::UNSUPPORTED_VERSION);
        let code = answer.code().filter(|_| is_unsupported).unwrap_or(HEADER_MISMATCH);
        let (requirement, step) = match client.options().role == Role::Gateway {
            // An intermediary owes only a status.
            true if answer.error().is_none() => (
                "intermediary-refuses-with-a-status",
                require(answer.is_refusal(), "an HTTP error status", format!("{what} got {answer}")),
            ),
            _ => ("headers-match-body", answer.require_refusal(400, code, what)),
        };
        observed.add(requirement, step.map_err(|stop| stop.with_evidence(|| client.exchange(), Vec::new)));
        if client.options().role == Role::Gateway && answer.is_refusal() {
            observed.add("intermediary-refuses-with-a-status", Ok(()));
        }
    }
    Ok(observed.summarized(format!("{tried} wrong or missing headers were refused")))
}

async fn encoded_name_decoded(client: &Client) -> Verdict {
    let session = client.session().await?;
    let request = named_request(&session)?;
    let encoded = mirror::wrapped(mirror::name(&request).unwrap_or_default());
    let answer =
        session.send_with(request, &[(NAME_HEADER, Some(&encoded))]).intended(Intent::NotFound).answer().await?;
    let expected = "the header is decoded before it is compared";
    require(answer.code() != Some(HEADER_MISMATCH), expected, format!("an encoded Mcp-Name got {answer}"))?;
    Ok("decoded".into())
}

async fn older_traffic_refused(client: &Client) -> Verdict {
    if client.connector.target.speaks_legacy.get() {
        return skip("the server also speaks an older revision");
    }
    let session = client.session().await?;
    for method in [Method::GET, Method::DELETE] {
        session.http(method.clone(), &[]).head().await?.require_status(405, method.as_str())?;
    }
    let stale = [(SESSION_HEADER, Some("upheld-old")), ("last-event-id", Some("1"))];
    let answer = session.send_invalid(session.harmless_request(), &stale).answer().await?;
    let expected = "the server ignores a session id, and sends none";
    require(answer.result().is_some(), expected, format!("a request with a session id got {answer}"))?;
    require(!answer.headers.contains_key(SESSION_HEADER), expected, "the response has a session id")?;
    Ok("GET and DELETE get 405, and a session id is ignored".into())
}
