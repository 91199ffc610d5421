//! The requests that any server may make of a client.

use serde_json::Value;

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::behaviour::questions::UNKNOWN_METHOD;
use crate::mock::scenario::Action;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Step, Verdict, fail, require, skip, undecided};
use crate::wire::message::is_empty_result;
use crate::wire::schema::Sender;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!("client-answers-ping", ANY, answers_ping, "Sends `ping` in the middle of a call. Expects an empty result."),
    check!(
        "client-refuses-unknown-method",
        ANY,
        refuses_unknown_method,
        "Calls a method that does not exist in the middle of a call. Expects an error."
    ),
];

/// The client's response to the mock's request of this name.
pub(super) fn response<'a>(trial: &'a Trial, name: &str) -> Step<&'a Value> {
    let Some(arrival) = trial.record.response_to(name) else {
        // A client that an earlier request has stopped never saw this one.
        let asked = &trial.record.asked;
        let is_first_unanswered = asked.iter().find(|asked| trial.record.response_to(asked).is_none()) == Some(&name);
        return match is_first_unanswered || (asked.contains(&name) && asked.last() != Some(&name)) {
            true => fail(format!("a response to {name}"), format!("none was sent, and the client {}", trial.ending())),
            false => undecided(format!("the client {} before {name} was sent", trial.ending())),
        };
    };
    Ok(&arrival.message)
}

async fn answers_ping(context: &Context<'_>) -> Verdict {
    let trial = context.with_action(Action::Ask).await?;
    let (response, expected) = (response(&trial, "ping")?, "an empty result for ping");
    require(response.get("result").is_some(), expected, format!("the error {}", brief(&response["error"])))?;
    require(is_empty_result(&response["result"]), expected, format!("the result {}", brief(&response["result"])))?;
    Ok("an empty result".into())
}

async fn refuses_unknown_method(context: &Context<'_>) -> Step<Observations> {
    if context.protocol.revision.is_modern() {
        return skip("in 2026-07-28 a server sends no requests");
    }
    let trial = context.with_action(Action::Ask).await?;
    let response = match response(&trial, UNKNOWN_METHOD) {
        Ok(response) => response,
        Err(stop) => return Ok(Observations::of("client-response-repeats-id", Err(stop))),
    };
    let refuses = require(response.get("error").is_some(), "an error for an unknown method", "a result");
    let observed = Sender::client(context.protocol.revision).judge(response, UNKNOWN_METHOD);
    let observed = observed.and("client-response-repeats-id", Ok(())).and("client-refuses-what-it-lacks", refuses);
    Ok(observed.summarized(format!("error {}", brief(&response["error"]["code"]))))
}
