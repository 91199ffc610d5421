//! The protocol's HTTP headers.

use hyper::Method;
use serde_json::json;

use super::lifecycle::NEVER_A_REVISION;
use super::{NO_SUCH, Script, script};
use crate::revision::STREAMABLE;
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::verdict::{Step, Verdict, require, skip};
use crate::wire::message::HEADER_MISMATCH;
use crate::wire::mirror::{self, METHOD_HEADER, NAME_HEADER};
use crate::wire::{SESSION_HEADER, VERSION_HEADER};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "bad-version-header-400",
        STREAMABLE,
        AnySession,
        bad_version_header,
        "Sends a request whose version header names a revision that never existed."
    ),
    script!(
        "missing-version-header-tolerated",
        STREAMABLE,
        AnySession,
        missing_version_header,
        "Sends a request without the version header, as a client of 2025-03-26 would."
    ),
    script!(
        "header-mismatch-refused",
        STREAMABLE,
        AnySession,
        header_mismatch_refused,
        "Sends `Mcp-Method`, `Mcp-Name` and the version wrong, and the first two not at all. Expects 400 with error -32020."
    ),
    script!(
        "encoded-name-decoded",
        STREAMABLE,
        AnySession,
        encoded_name_decoded,
        "Sends `Mcp-Name` in its base64 form, for a name that does not exist. That must be no header mismatch."
    ),
    script!(
        "older-traffic-refused",
        STREAMABLE,
        AnySession,
        older_traffic_refused,
        "Sends GET, DELETE and a session id to a server that speaks only 2026-07-28."
    ),
];

async fn bad_version_header(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let call = session.send_with(session.idle_message(), &[(VERSION_HEADER, Some(NEVER_A_REVISION))]);
    call.head().await?.require_status(400, "an unknown version in the header")?;
    Ok("HTTP 400".into())
}

async fn missing_version_header(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let answer = session.send_with(session.idle_message(), &[(VERSION_HEADER, None)]).answer().await?;
    require(!answer.is_refusal(), "the request is served", format!("a request without the header got {answer}"))?;
    Ok("served".into())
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

async fn header_mismatch_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let mut other_version = session.idle_message();
    other_version["params"]["_meta"][crate::wire::message::VERSION_KEY] = NEVER_A_REVISION.into();
    let mut cases = vec![
        (session.idle_message(), METHOD_HEADER, Some("tools/list"), "a wrong Mcp-Method"),
        (session.idle_message(), METHOD_HEADER, None, "a missing Mcp-Method"),
        (other_version, VERSION_HEADER, Some(session.revision().date()), "a version header that differs from the body"),
    ];
    for (value, what) in [(Some("upheld-other"), "a wrong Mcp-Name"), (None, "a missing Mcp-Name")] {
        cases.extend(named_request(&session).ok().map(|request| (request, NAME_HEADER, value, what)));
    }
    let tried = cases.len();
    for (request, name, value, what) in cases {
        let answer = session.send_with(request, &[(name, value)]).answer().await?;
        // The body's version is also unsupported, and the specification does not say which is looked at first.
        let is_unsupported = name == VERSION_HEADER && answer.code() == Some(crate::wire::message::UNSUPPORTED_VERSION);
        answer.require_refusal(400, answer.code().filter(|_| is_unsupported).unwrap_or(HEADER_MISMATCH), what)?;
    }
    Ok(format!("{tried} mismatches refused"))
}

async fn encoded_name_decoded(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let request = named_request(&session)?;
    let encoded = mirror::wrapped(mirror::name(&request).unwrap_or_default());
    let answer = session.send_with(request, &[(NAME_HEADER, Some(&encoded))]).answer().await?;
    let expected = "the header is decoded before it is compared";
    require(answer.code() != Some(HEADER_MISMATCH), expected, format!("an encoded Mcp-Name got {answer}"))?;
    Ok("decoded".into())
}

async fn older_traffic_refused(probe: &Probe) -> Verdict {
    if probe.pass.target.speaks_legacy.get() {
        return skip("the server also speaks an older revision");
    }
    let session = probe.session().await?;
    for method in [Method::GET, Method::DELETE] {
        session.http(method.clone(), &[]).head().await?.require_status(405, method.as_str())?;
    }
    let stale = [(SESSION_HEADER, Some("upheld-old")), ("last-event-id", Some("1"))];
    let answer = session.send_with(session.idle_message(), &stale).answer().await?;
    let expected = "a session id is ignored, and none is sent";
    require(answer.result().is_some(), expected, format!("a request with a session id got {answer}"))?;
    require(!answer.headers.contains_key(SESSION_HEADER), expected, "the response has a session id")?;
    Ok("GET and DELETE get 405, and a session id is ignored".into())
}
