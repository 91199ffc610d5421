//! The form of every message.

use super::Watcher;
use crate::Revision;
use crate::revision::{ANY, STDIO, Transport};
use crate::server::audit::{Arrival, Seen};
use crate::server::link::Link;
use crate::verdict::{Step, fail, require};
use crate::wire::message::Message;
use crate::wire::schema;
use crate::wire::trace::brief;

pub(super) const WATCHERS: &[Watcher] = &[
    Watcher::new(
        "message-shape",
        ANY,
        "message",
        message_shape,
        "Holds every message against JSON-RPC and the revision's schema, and every response against the open requests.",
    ),
    Watcher::new(
        "stdout-protocol-only",
        STDIO,
        "line",
        stdout_protocol_only,
        "Reads every line of stdout, from the start of each process to its end.",
    ),
    Watcher::new(
        "meta-keys-valid",
        ANY,
        "`_meta` object",
        meta_keys_valid,
        "Holds the `_meta` keys of results, list items and notifications, and extension ids, against their grammar.",
    ),
    Watcher::new(
        "request-ids-unique",
        ANY,
        "request",
        request_ids_unique,
        "Remembers the ids of the server's own requests in each session.",
    ),
];

fn message_shape(link: &Link, seen: &Seen) -> Option<Step<()>> {
    let revision = link.revision.get();
    match seen {
        Seen::Frame(frame) if frame.is_batch && !frame.messages.is_empty() && revision != Revision::V2025_03_26 => {
            Some(fail("one message at a time", "a batch, which only 2025-03-26 allows"))
        }
        // On stdio, other output is `stdout-protocol-only`'s to report.
        Seen::Frame(frame) if link.transport != Transport::Stdio || !frame.messages.is_empty() => {
            let is_encoding = |flaw: &&String| link.transport != Transport::Stdio || flaw.contains("not UTF-8");
            frame.flaw.as_ref().filter(is_encoding).map(|flaw| fail("a JSON-RPC message in UTF-8", flaw))
        }
        Seen::Message(arrival) => Some(
            schema::judge(arrival.message, arrival.asked(), revision).and_then(|()| answers_a_request(link, arrival)),
        ),
        _ => None,
    }
}

fn answers_a_request(link: &Link, arrival: &Arrival) -> Step<()> {
    let Arrival { message, concerns, .. } = *arrival;
    let (id, expected) = (&message["id"], "a response carries the id of an open request");
    match concerns {
        _ if !message.is_response() => Ok(()),
        Some(exchange) => {
            let sent = &exchange.request["id"];
            require(sent.is_string() == id.is_string(), expected, format!("the id {sent} came back as {id}"))
        }
        None if link.provoked.get() && message.get("error").is_some() => Ok(()),
        None if id.is_null() => fail(expected, "a response without an id, though every request was well-formed"),
        None => fail(expected, format!("a response with the id {}, which no open request has", brief(id))),
    }
}

fn stdout_protocol_only(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let Seen::Frame(frame) = seen else { return None };
    let expected = "only JSON-RPC messages on stdout, one a line; logs belong on stderr";
    Some(frame.flaw.as_ref().map_or(Ok(()), |flaw| fail(expected, flaw)))
}

fn meta_keys_valid(_: &Link, seen: &Seen) -> Option<Step<()>> {
    schema::judge_meta_keys(seen.arrival()?.message)
}

fn request_ids_unique(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let arrival = seen.arrival().filter(|arrival| arrival.message.is_request())?;
    let observed = format!("the id {} is used again", brief(&arrival.message["id"]));
    Some(require(!arrival.repeats_id, "a new id for each request of a session", observed))
}
