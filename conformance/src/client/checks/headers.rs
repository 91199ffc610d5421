//! HTTP headers.

use hyper::Method;
use indexmap::IndexMap;

use super::messages::before;
use super::{Check, check, holds_for};
use crate::Revision;
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::mock::plan::{Opening, Plan};
use crate::revision::STREAMABLE;
use crate::verdict::{Verdict, fail, require, skip};
use crate::wire::message::{Message, VERSION_KEY};
use crate::wire::trace::clip;
use crate::wire::{EVENT_STREAM, JSON, VERSION_HEADER};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "accept-header-sent",
        STREAMABLE,
        accept_header_sent,
        "A POST must accept JSON and event streams, and a GET event streams."
    ),
    check!(
        "version-header-sent",
        STREAMABLE,
        version_header_sent,
        "Looks at each POST, GET and DELETE after `initialize`; in 2026-07-28 at each request, whose body must agree."
    ),
    check!(
        "negotiated-version-used",
        STREAMABLE,
        negotiated_version_used,
        "Answers `initialize` with 2025-06-18. A client that goes on must name that revision in its header."
    ),
    check!(
        "headers-deterministic",
        STREAMABLE,
        headers_deterministic,
        "Compares the headers that are not the protocol's, the transport's or a tracer's, across all requests of two runs, \
         and their order on equal requests."
    ),
];

/// Headers, by their start, that rightly differ from one request to the next.
const VARYING: [&str; 27] = [
    "accept",
    "b3",
    "baggage",
    "cache-control",
    "connection",
    "content-",
    "date",
    "dpop",
    "expect",
    "forwarded",
    "host",
    "idempotency-key",
    "keep-alive",
    "last-event-id",
    "mcp-",
    "pragma",
    "sec-fetch-",
    "sentry-trace",
    "trace",
    "transfer-encoding",
    "upgrade",
    "http2-settings",
    "x-amz",
    "x-b3-",
    "x-correlation-id",
    "x-forwarded-",
    "x-request-id",
];

/// Whether it comes after the handshake of an older revision, and so must say what that settled.
pub(super) fn follows_handshake(trial: &Trial, arrival: &Arrival) -> bool {
    // A GET that overlaps `initialize` cannot know its outcome.
    let is_blind = arrival.verb == Some(Method::GET)
        && arrival.session().is_empty()
        && !before(trial, arrival)
            .any(|one| one.is_work() && !one.is_modern() || one.message.method().starts_with("notifications/"));
    let is_opening = arrival.is_modern() || arrival.message.method() == "initialize";
    !is_blind && !is_opening && before(trial, arrival).any(|one| one.message.method() == "initialize")
}

async fn accept_header_sent(stage: &Stage<'_>) -> Verdict {
    let judged = stage.each_arrival(|trial, arrival| {
        let wanted: &[&str] = match *arrival.verb.as_ref()? {
            Method::POST => &[JSON, EVENT_STREAM],
            Method::GET if follows_handshake(trial, arrival) => &[EVENT_STREAM],
            _ => return None,
        };
        let accept = arrival.header("accept").to_ascii_lowercase();
        let observed = format!("{} has `Accept: {}`", arrival.name(), clip(&accept));
        Some(require(
            wanted.iter().all(|kind| accept.contains(kind)),
            format!("Accept lists {}", wanted.join(" and ")),
            observed,
        ))
    });
    holds_for(judged.await?, "request")
}

fn names_version(arrival: &Arrival, version: &str) -> crate::verdict::Step<()> {
    let sent = arrival.header(VERSION_HEADER);
    let observed =
        format!("{} has {}", arrival.name(), if sent.is_empty() { "no such header".into() } else { clip(&sent) });
    require(sent == version, format!("MCP-Protocol-Version: {version}"), observed)
}

async fn version_header_sent(stage: &Stage<'_>) -> Verdict {
    let revision = stage.dialect.revision;
    let judged = stage.each_arrival(|trial, arrival| match revision.is_modern() {
        true => (arrival.message.is_request() && arrival.message.method() != "initialize")
            .then(|| names_version(arrival, arrival.message.meta(VERSION_KEY).as_str().unwrap_or(revision.date()))),
        false => follows_handshake(trial, arrival).then(|| names_version(arrival, revision.date())),
    });
    holds_for(judged.await?, "request")
}

async fn negotiated_version_used(stage: &Stage<'_>) -> Verdict {
    let older = Revision::V2025_06_18.date();
    stage.work().await?;
    let trial = stage.trial(Plan { opening: Opening::Insists(older), ..stage.plan() }).await?;
    if !trial.record.messages().any(|arrival| arrival.is_work() && !arrival.is_modern()) {
        return skip(format!("the client does not speak {older}"));
    }
    let mut later = trial.record.at_endpoint().filter(|arrival| follows_handshake(&trial, arrival));
    later.try_for_each(|arrival| names_version(arrival, older))?;
    Ok(format!("names {older}"))
}

/// The headers that the client's configuration gives it. Each mock has another port, which some values hold.
fn configured(arrival: &Arrival) -> IndexMap<String, String> {
    let names = arrival.headers.keys().map(|name| name.as_str());
    let names = names.filter(|name| !VARYING.iter().any(|start| name.starts_with(start)) && *name != "te");
    names.map(|name| (name.to_owned(), arrival.header(name).replace(&arrival.header("host"), ""))).collect()
}

async fn headers_deterministic(stage: &Stage<'_>) -> Verdict {
    let [plain, _] = stage.ordinary().await?;
    let Some(first) = plain.record.messages().next() else { return skip("the client sent no message") };
    let usual = configured(first);
    let expected = "the same configured headers on every request, and in every run";
    let judged = stage.each_arrival(|trial, arrival| {
        // A GET before the first message may be a look for OAuth metadata, made by other code.
        before(trial, arrival).chain([arrival]).find(|one| !one.message.is_null())?;
        let (now, what) = (configured(arrival), arrival.name());
        let when = if std::ptr::eq(trial, &*plain) { "" } else { " in a second run" };
        let odd = usual.keys().chain(now.keys()).find(|name| usual.get(*name) != now.get(*name));
        let equal = plain.record.at_endpoint().find(|one| one.name() == what).map_or(now.clone(), configured);
        let is_in_order = equal.len() != now.len() || equal.keys().eq(now.keys());
        let in_order = require(is_in_order, expected, format!("they come in another order on {what}{when}"));
        // The values may be secrets.
        Some(odd.map_or(in_order, |name| match (usual.contains_key(name), now.contains_key(name)) {
            (true, true) => fail(expected, format!("`{name}` has another value on {what}{when}")),
            (true, false) => fail(expected, format!("`{name}` is missing on {what}{when}")),
            (false, _) => fail(expected, format!("`{name}` is on {what}{when}, and not on {}", first.name())),
        }))
    });
    let names = if usual.is_empty() {
        "no configured header".into()
    } else {
        std::collections::BTreeSet::from_iter(usual.keys().cloned()).into_iter().collect::<Vec<_>>().join(", ")
    };
    Ok(format!("{}: {}", holds_for(judged.await?, "request")?, clip(&names)))
}
