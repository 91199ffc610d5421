//! The form of every message.

use crate::Revision;
use crate::connection::Connection;
use crate::connection::Watcher;
use crate::connection::{Arrival, Seen};
use crate::observations::Observations;
use crate::revision::{ANY, STDIO, Transport};
use crate::server::script::watcher;
use crate::verdict::{Step, fail, require};
use crate::wire::frame::Flaw;
use crate::wire::message::Message;
use crate::wire::meta_keys;
use crate::wire::schema::Sender;
use crate::wire::trace::brief;

pub(crate) const WATCHERS: &[Watcher] = &[
    watcher!(
        "message-shape",
        ANY,
        "message",
        message_shape,
        "Validates every message against JSON-RPC and the revision's schema. Every response must answer a pending request.",
    ),
    watcher!(
        "stdout-protocol-only",
        STDIO,
        "line",
        stdout_protocol_only,
        "Checks that every line on stdout is a JSON-RPC message, from the start of each process to its exit.",
    ),
    watcher!(
        "meta-keys-valid",
        ANY,
        "`_meta` object",
        meta_keys_valid,
        "Validates the `_meta` keys of results, list items and notifications, and extension ids, against their grammar.",
    ),
    watcher!(
        "request-ids-unique",
        ANY,
        "request",
        request_ids_unique,
        "Checks that the server uses no id twice for its own requests in a session.",
    ),
];

fn message_shape(connection: &Connection, seen: &Seen) -> Observations {
    let (sender, mut observed) = (Sender::server(connection.revision.get()), Observations::default());
    match seen {
        Seen::Frame(frame) => {
            if frame.is_batch && !frame.messages.is_empty() && sender.revision != Revision::V2025_03_26 {
                let step = fail("one message at a time", "a batch, which only 2025-03-26 allows");
                sender.observe(&mut observed, &["server-respects-version"], step);
            }
            match &frame.flaw {
                Some((Flaw::NotUtf8, words)) if !frame.messages.is_empty() => {
                    sender.observe(&mut observed, &["messages-in-utf8"], fail("a message in UTF-8", words));
                }
                // On stdio, other output is `stdout-protocol-only`'s to report.
                Some((_, words)) if connection.transport != Transport::Stdio => {
                    sender.observe(&mut observed, &[], fail("a JSON-RPC message", words));
                }
                _ => {}
            }
        }
        Seen::Message(arrival) => {
            observed = arrival.validation().and("messages-in-utf8", Ok(())).and("server-respects-version", Ok(()));
            if arrival.message.is_response() {
                observed.add("response-repeats-id", answers_a_request(connection, arrival));
            }
        }
        _ => {}
    }
    observed
}

fn answers_a_request(connection: &Connection, arrival: &Arrival) -> Step<()> {
    let Arrival { message, concerns, .. } = *arrival;
    let (id, expected) = (&message["id"], "a response carries the id of a pending request");
    match concerns {
        Some(exchange) => {
            let sent = &exchange.request["id"];
            require(sent.is_string() == id.is_string(), expected, format!("the id {sent} came back as {id}"))
        }
        None if connection.sent_invalid.get() && message.get("error").is_some() => Ok(()),
        None if id.is_null() => fail(expected, "a response without an id, though every request was well-formed"),
        None => fail(expected, format!("a response with the id {}, which no pending request has", brief(id))),
    }
}

fn stdout_protocol_only(_: &Connection, seen: &Seen) -> Option<Observations> {
    let Seen::Frame(frame) = seen else { return None };
    let expected = "only JSON-RPC messages on stdout, one per line; logs belong on stderr";
    Some(match &frame.flaw {
        Some((Flaw::SeveralLines, words)) => Observations::of("server-message-on-one-line", fail(expected, words)),
        Some((flaw, words)) if *flaw != Flaw::NotUtf8 || frame.messages.is_empty() => {
            Observations::of("stdout-only-messages", fail(expected, words))
        }
        _ => Observations::of("stdout-only-messages", Ok(())).and("server-message-on-one-line", Ok(())),
    })
}

fn meta_keys_valid(_: &Connection, seen: &Seen) -> Option<Observations> {
    Some(meta_keys::judge(seen.arrival()?.message, ["meta-key-grammar", "extension-ids-prefixed"]))
}

fn request_ids_unique(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let arrival = seen.arrival().filter(|arrival| arrival.message.is_request())?;
    let observed = format!("the id {} is used again", brief(&arrival.message["id"]));
    Some(require(!arrival.repeats_id, "a new id for each request of a session", observed))
}
