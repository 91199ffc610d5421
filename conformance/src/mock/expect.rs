//! Expectations on what a mock has recorded, which the checks and the public `Upstream` share.
//!
//! wiremock verifies an expectation by a panic. These count with its matchers, and give a verdict with its evidence.

use indexmap::IndexMap;

use super::behaviour::pages::{LISTS, cursors};
use super::matchers::endpoint;
use super::record::{Arrival, Record};
use crate::verdict::{Step, count, fail, require};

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

/// Each session must have got a number of DELETEs that `is_right`.
pub(crate) fn deletes(record: &Record, expected: &str, is_right: impl Fn(usize) -> bool) -> Step<()> {
    let Some(session) = record.sessions.iter().find(|session| !is_right(record.deletes(session))) else {
        return Ok(());
    };
    let evidence = || {
        let last = record.messages().filter(|arrival| arrival.session() == *session).last();
        let seen = last.into_iter().chain(record.matching(endpoint("DELETE"))).flat_map(Arrival::evidence);
        [format!("> mcp-session-id: {session}")].into_iter().chain(seen.take(12)).collect()
    };
    let observed = format!("{} for {session}", count(record.deletes(session), "DELETE"));
    fail(expected, observed).map_err(|stop| stop.with_evidence(evidence, Vec::new))
}

/// Each list that was asked for must have been read to its third page. Gives those lists.
pub(crate) fn all_pages(record: &Record, is_modern: bool) -> Step<Vec<&'static str>> {
    let asked: Vec<_> = LISTS.into_iter().filter(|list| record.requests(list).next().is_some()).collect();
    for list in &asked {
        let is_asked =
            |cursor: &&&str| record.requests(list).any(|arrival| arrival.message["params"]["cursor"] == **cursor);
        let pages = 1 + cursors(is_modern).iter().take_while(is_asked).count();
        let why = if pages == 2 && is_modern { ", stopping at the empty cursor" } else { "" };
        require(
            pages == 3,
            format!("all 3 pages of {list}"),
            format!("the client read {} of {list}{why}", count(pages, "page")),
        )
        .map_err(|stop| {
            stop.with_evidence(|| record.requests(list).flat_map(Arrival::evidence).take(12).collect(), Vec::new)
        })?;
    }
    Ok(asked)
}

/// The headers that the client's configuration gives it. Each mock has another port, which some values hold.
pub(crate) fn configured_headers(arrival: &Arrival) -> IndexMap<String, String> {
    let names = arrival.headers().keys().map(|name| name.as_str());
    let names = names.filter(|name| !VARYING.iter().any(|start| name.starts_with(start)) && *name != "te");
    names.map(|name| (name.to_owned(), arrival.header(name).replace(&arrival.header("host"), ""))).collect()
}

/// Every request of these runs must have the configured headers of the first, and equal requests must have them in the
/// same order. Gives the number of requests. No value is shown, since they may be secrets.
pub(crate) fn same_headers(runs: &[&Record]) -> Step<usize> {
    let Some((first_run, first)) = runs.first().and_then(|run| Some((run, run.messages().next()?))) else {
        return Ok(0);
    };
    let (usual, expected) =
        (configured_headers(first), "the same configured headers on every request, and in every run");
    let mut judged = 0;
    for (number, run) in runs.iter().enumerate() {
        // A GET before the first message may be a look for OAuth metadata, made by other code.
        for arrival in run.at_endpoint().skip_while(|arrival| arrival.message.is_null()) {
            let (now, what, when) =
                (configured_headers(arrival), arrival.name(), if number == 0 { "" } else { " in a second run" });
            let odd = usual.keys().chain(now.keys()).find(|name| usual.get(*name) != now.get(*name));
            let equal = first_run.at_endpoint().find(|one| one.name() == what).map_or(now.clone(), configured_headers);
            let is_in_order = equal.len() != now.len() || equal.keys().eq(now.keys());
            let in_order =
                require(is_in_order, expected, format!("the headers are in a different order on {what}{when}"));
            let step = odd.map_or(in_order, |name| match (usual.contains_key(name), now.contains_key(name)) {
                (true, true) => fail(expected, format!("`{name}` has a different value on {what}{when}")),
                (true, false) => fail(expected, format!("`{name}` is missing on {what}{when}")),
                (false, _) => fail(expected, format!("`{name}` is on {what}{when}, and not on {}", first.name())),
            });
            step.map_err(|stop| stop.with_evidence(|| [first.evidence(), arrival.evidence()].concat(), Vec::new))?;
            judged += 1;
        }
    }
    Ok(judged)
}
