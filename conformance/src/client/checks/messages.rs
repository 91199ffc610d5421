//! The form of every message.

use crate::Revision;
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::Arrival;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Step, fail, require};
use crate::wire::frame::Flaw;
use crate::wire::message::Message;
use crate::wire::meta_keys;
use crate::wire::schema::Sender;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "client-message-shape",
        ANY,
        message_shape,
        "Validates each HTTP body and each stdio line that the client sends against JSON-RPC and the revision's schema."
    ),
    check!(
        "client-meta-keys-valid",
        ANY,
        meta_keys_valid,
        "Validates `_meta` keys and extension ids against their grammar."
    ),
    check!(
        "client-request-ids-unique",
        ANY,
        request_ids_unique,
        "Checks that no request id is used twice in a session, including the id of `initialize`."
    ),
    check!(
        "request-meta-sent",
        ANY,
        requests_by_schema,
        "Looks for the version and the capabilities in each request's `_meta`."
    ),
    check!("client-identified", ANY, requests_by_schema, "Looks for the client's name in each request's `_meta`."),
];

async fn message_shape(context: &Context<'_>) -> Step<Observations> {
    context.each_arrival("message", |_, arrival| judge(arrival, Sender::client(context.protocol.revision))).await
}

fn judge(arrival: &Arrival, sender: Sender) -> Observations {
    let (message, mut observed) = (&arrival.message, Observations::default());
    let of_transport = if arrival.http.is_some() { "client-posts-one-message" } else { "stdin-only-messages" };
    match &arrival.flaw {
        Some((Flaw::NotUtf8, words)) if !message.is_null() => {
            sender.observe(&mut observed, &["client-messages-in-utf8"], fail("a message in UTF-8", words))
        }
        Some((_, words)) => sender.observe(&mut observed, &[of_transport], fail("one JSON-RPC message", words)),
        None if message.is_null() => return observed,
        None => observed = observed.and("client-messages-in-utf8", Ok(())).and(of_transport, Ok(())),
    }
    if arrival.in_batch && sender.revision != Revision::V2025_03_26 {
        sender.observe(&mut observed, &[of_transport], fail("one message at a time", "a batch"));
    }
    if message.method() == "initialize" {
        observed.add(
            "initialize-not-batched",
            require(!arrival.in_batch, "`initialize` outside any batch", "`initialize` is in a batch"),
        );
    }
    let is_call =
        require(!message.is_response(), "no response from the client, since the server sent no request", "a response");
    sender.observe(&mut observed, &["client-sends-no-responses"], is_call);
    if !message.is_null() && !message.is_response() {
        observed.merge(sender.judge(message, ""));
    }
    observed
}

async fn meta_keys_valid(context: &Context<'_>) -> Step<Observations> {
    let requirements = ["client-meta-key-grammar", "client-extension-ids-prefixed"];
    context.each_arrival("`_meta` object", |_, arrival| meta_keys::judge(&arrival.message, requirements)).await
}

async fn request_ids_unique(context: &Context<'_>) -> Step<Observations> {
    context
        .each_arrival("request", |_, arrival| {
            let observed = format!("the id {} is used again", brief(&arrival.message["id"]));
            let is_later =
                arrival.message.is_request() && !arrival.is_modern() && arrival.message.method() != "initialize";
            is_later.then(|| require(!arrival.repeats_id, "a new id for each request of a session", observed))
        })
        .await
}

/// The result keeps what is about the check's own requirement.
async fn requests_by_schema(context: &Context<'_>) -> Step<Observations> {
    let sender = Sender::client(context.protocol.revision);
    context
        .each_arrival("request", |_, arrival| arrival.message.is_request().then(|| sender.judge(&arrival.message, "")))
        .await
}
