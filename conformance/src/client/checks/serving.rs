//! What a server may ask of a client.

use serde_json::Value;

use super::{Check, check};
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::plan::Twist;
use crate::mock::twist::{STATE, UNKNOWN_METHOD, feature_requests};
use crate::revision::ANY;
use crate::verdict::{Step, Verdict, fail, require, skip, undecided};
use crate::wire::message::METHOD_NOT_FOUND;
use crate::wire::schema;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!("client-answers-ping", ANY, answers_ping, "Sends `ping` in the middle of a call."),
    check!(
        "client-refuses-unknown-method",
        ANY,
        refuses_unknown_method,
        "Calls a method that does not exist in the middle of a call. Expects an error."
    ),
    check!(
        "client-capabilities-served",
        ANY,
        capabilities_served,
        "Asks for each of roots, sampling and elicitation that the client announces. It may decline, but not with -32601."
    ),
    check!(
        "request-state-echoed",
        ANY,
        request_state_echoed,
        "Answers a call with `input_required`. A retry must have a new id, and the state exactly as it was given."
    ),
];

const NO_FEATURE: &str = "the client announces none of roots, sampling and elicitation";

/// The client's well-formed response to the mock's request for `method`.
fn response<'a>(stage: &Stage<'_>, trial: &'a Trial, method: &str) -> Step<&'a Value> {
    let Some(arrival) = trial.record.response_to(method) else {
        // A client that an earlier request has stopped never saw this one.
        let is_first_unanswered =
            trial.record.asked.iter().find(|asked| trial.record.response_to(asked).is_none()) == Some(&method);
        return match is_first_unanswered
            || (trial.record.asked.contains(&method) && trial.record.asked.last() != Some(&method))
        {
            true => fail(format!("a response to {method}"), format!("none came, and the client {}", trial.ending())),
            false => undecided(format!("the client {} before {method} was sent", trial.ending())),
        };
    };
    schema::judge(&arrival.message, method, stage.dialect.revision)?;
    Ok(&arrival.message)
}

async fn answers_ping(stage: &Stage<'_>) -> Verdict {
    let trial = stage.twisted(Twist::Ask).await?;
    let response = response(stage, &trial, "ping")?;
    require(
        response.get("result").is_some(),
        "an empty result for ping",
        format!("the error {}", brief(&response["error"])),
    )?;
    Ok("answered".into())
}

async fn refuses_unknown_method(stage: &Stage<'_>) -> Verdict {
    let trial = stage.twisted(Twist::Ask).await?;
    let error = response(stage, &trial, UNKNOWN_METHOD)?.get("error");
    require(error.is_some(), "an error for an unknown method", "a result")?;
    Ok(format!("error {}", error.map(|error| brief(&error["code"])).unwrap_or_default()))
}

async fn capabilities_served(stage: &Stage<'_>) -> Verdict {
    let features = feature_requests(&stage.baseline().await?.record.announced);
    let methods: Vec<&str> = features.iter().map(|(method, _)| *method).collect();
    if methods.is_empty() {
        return skip(NO_FEATURE);
    }
    if stage.dialect.revision.is_modern() {
        return inputs_given(stage, &methods).await;
    }
    let trial = stage.twisted(Twist::Ask).await?;
    for method in &methods {
        let error = &response(stage, &trial, method)?["error"];
        require(
            error["code"] != METHOD_NOT_FOUND,
            format!("{method} is served, as announced"),
            format!("it got the error {}", brief(error)),
        )?;
    }
    Ok(format!("serves {}", methods.join(", ")))
}

/// The call that needed input, and its retry.
async fn retry(stage: &Stage<'_>, twist: Twist) -> Step<(Value, Option<Value>, String)> {
    let method = stage.work().await?;
    if method.ends_with("/list") {
        return skip("the client makes no request that may need input");
    }
    let trial = stage.twisted(twist).await?;
    let mut calls = trial.record.requests(method).map(|arrival| arrival.message.clone());
    Ok((calls.next().unwrap_or_default(), calls.next(), trial.ending()))
}

async fn inputs_given(stage: &Stage<'_>, methods: &[&str]) -> Verdict {
    let (_, retry, ending) = retry(stage, Twist::NeedInput).await?;
    // A client may decline by not retrying, which looks the same as being unable to.
    let Some(retry) = retry else { return undecided(format!("the client did not retry, and {ending}")) };
    for method in methods {
        let Some(given) = retry["params"]["inputResponses"].get(method) else {
            return fail(format!("the input for {method} in the retry"), "the retry is without it");
        };
        schema::judge_result(given, method, stage.dialect.revision)?;
    }
    Ok(format!("serves {}", methods.join(", ")))
}

async fn request_state_echoed(stage: &Stage<'_>) -> Verdict {
    let (first, retry, ending) = retry(stage, Twist::NeedRetry).await?;
    let Some(retry) = retry else { return undecided(format!("the client did not retry, and {ending}")) };
    let state = &retry["params"]["requestState"];
    require(state == STATE, format!("the state {STATE:?}"), format!("the retry has {}", brief(state)))?;
    require(retry["id"] != first["id"], "a new id for the retry", format!("the id {} again", brief(&first["id"])))?;
    Ok("retries with a new id and the same state".into())
}
