//! The form of every message.

use super::{Check, check, holds_for};
use crate::Revision;
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::revision::ANY;
use crate::verdict::{Verdict, fail, require};
use crate::wire::message::{CAPABILITIES_KEY, CLIENT_KEY, Message, VERSION_KEY};
use crate::wire::schema::{self, CLIENT_CAPABILITIES, IMPLEMENTATION};
use crate::wire::shape::Shape;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "client-message-shape",
        ANY,
        message_shape,
        "Holds each body and each line of stdin against JSON-RPC and the revision's schema."
    ),
    check!(
        "client-meta-keys-valid",
        ANY,
        meta_keys_valid,
        "Holds `_meta` keys and extension ids against their grammar."
    ),
    check!("client-request-ids-unique", ANY, request_ids_unique, "Remembers the request ids of each session."),
    check!(
        "request-meta-sent",
        ANY,
        request_meta_sent,
        "Looks for the version and the capabilities in each request's `_meta`."
    ),
    check!("client-identified", ANY, client_identified, "Looks for the client's name in each request's `_meta`."),
];

async fn message_shape(stage: &Stage<'_>) -> Verdict {
    let revision = stage.dialect.revision;
    let judged = stage.each_arrival(|_, arrival| {
        Some(match (&arrival.flaw, &arrival.message) {
            (Some(flaw), _) => fail("a JSON-RPC message in UTF-8", flaw),
            (_, message) if message.is_null() => return None,
            _ if arrival.in_batch && revision != Revision::V2025_03_26 => fail("one message at a time", "a batch"),
            (_, message) if arrival.in_batch && message.method() == "initialize" => {
                fail("`initialize` by itself", "it is in a batch")
            }
            (_, message) if message.is_response() => fail("no response, as nothing was asked", "a response"),
            (_, message) => schema::judge(message, "", revision),
        })
    });
    holds_for(judged.await?, "message")
}

async fn meta_keys_valid(stage: &Stage<'_>) -> Verdict {
    holds_for(stage.each_arrival(|_, arrival| schema::judge_meta_keys(&arrival.message)).await?, "`_meta` object")
}

async fn request_ids_unique(stage: &Stage<'_>) -> Verdict {
    let judged = stage.each_arrival(|trial, arrival| {
        let is_in_session =
            |one: &Arrival| one.message.is_request() && !one.is_modern() && one.message.method() != "initialize";
        let earlier =
            before(trial, arrival).filter(|one| is_in_session(one) && one.connection() == arrival.connection());
        let id = &arrival.message["id"];
        is_in_session(arrival).then(|| {
            let is_reused = earlier.clone().any(|one| one.message["id"] == *id);
            require(!is_reused, "a new id for each request of a session", format!("the id {} is used again", brief(id)))
        })
    });
    holds_for(judged.await?, "request")
}

pub(super) fn before<'a>(trial: &'a Trial, arrival: &'a Arrival) -> impl Iterator<Item = &'a Arrival> + Clone {
    trial.record.at_endpoint().take_while(move |one| !std::ptr::eq(*one, arrival))
}

async fn request_meta_sent(stage: &Stage<'_>) -> Verdict {
    const FIELDS: Shape = Shape::Object(&[(VERSION_KEY, Shape::Text), (CAPABILITIES_KEY, CLIENT_CAPABILITIES)]);
    each_request_has(stage, &Shape::Object(&[("params", Shape::Object(&[("_meta", FIELDS)]))])).await
}

async fn client_identified(stage: &Stage<'_>) -> Verdict {
    const FIELDS: Shape = Shape::Object(&[(CLIENT_KEY, IMPLEMENTATION)]);
    each_request_has(stage, &Shape::Object(&[("params", Shape::Object(&[("_meta", FIELDS)]))])).await
}

async fn each_request_has(stage: &Stage<'_>, shape: &Shape) -> Verdict {
    let judged = stage.each_arrival(|_, arrival| {
        let message = &arrival.message;
        (message.is_request() && message.method() != "initialize")
            .then(|| shape.judge(message, "", stage.dialect.revision))
    });
    holds_for(judged.await?, "request")
}
