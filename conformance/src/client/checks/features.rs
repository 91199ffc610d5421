//! Sampling, elicitation and roots, and the retries by which 2026-07-28 asks for them.

use serde_json::Value;

use super::serving::response;
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::behaviour::questions::{self, STATE, UNANNOUNCED_MODE, UNANNOUNCED_ROOTS};
use crate::mock::scenario::{Action, Behaviour};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Step, fail, require, skip, undecided};
use crate::wire::message::{ELICITATION, INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::wire::schema::Sender;
use crate::wire::trace::{brief, clip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "client-capabilities-served",
        ANY,
        capabilities_served,
        "Sends a roots, sampling and elicitation request, for each capability that the client announces. The client may decline, but not with -32601, and any result must be valid."
    ),
    check!(
        "unannounced-features-refused",
        ANY,
        unannounced_refused,
        "Requests roots from a client that does not announce them, and a URL elicitation from one that announces only forms."
    ),
    check!(
        "request-state-echoed",
        ANY,
        request_state_echoed,
        "Answers a call with `input_required`. The client's retry must have a new id, and `requestState` exactly as it was sent, or none if none was sent."
    ),
];

async fn announced_methods(context: &Context<'_>) -> Step<Vec<&'static str>> {
    let questions = questions::announced(&context.baseline().await?.record.announced);
    Ok(questions.iter().map(|question| question.method).collect())
}

async fn capabilities_served(context: &Context<'_>) -> Step<Observations> {
    let methods = announced_methods(context).await?;
    if methods.is_empty() {
        return skip("the client announces none of roots, sampling and elicitation");
    }
    let (sender, mut observed) = (Sender::client(context.protocol.revision), Observations::default());
    if sender.revision.is_modern() {
        // A client may decline by not retrying, which looks the same as being unable to.
        let (_, retry) = retry(context, Action::NeedInput).await?;
        for method in &methods {
            let given = retry["params"]["inputResponses"].get(method);
            let step = require(
                given.is_some(),
                format!("the input for {method} in the retry"),
                "the retry does not have that input",
            );
            observed.add("input-given-before-retry", step);
            given.into_iter().for_each(|input| observed.merge(judge_input(sender, input, method)));
        }
    } else {
        let trial = context.with_action(Action::Ask).await?;
        for method in &methods {
            let served = response(&trial, method).and_then(|response| {
                let error = format!("the client answered with the error {}", brief(&response["error"]));
                require(
                    response["error"]["code"] != METHOD_NOT_FOUND,
                    format!("the client handles {method}, since it announces that capability"),
                    error,
                )?;
                let judged = response.get("result").map(|input| judge_input(sender, input, method)).unwrap_or_default();
                observed.merge(
                    judged.with_evidence(|| vec![format!("> {method}"), format!("< {}", brief(response))], Vec::new),
                );
                Ok(())
            });
            observed.add("announced-client-capabilities-served", served);
        }
    }
    Ok(observed.summarized(format!("handles {}", methods.join(", "))))
}

fn judge_input(sender: Sender, input: &Value, method: &str) -> Observations {
    let mut observed = sender.judge_input(input, method);
    if method == ELICITATION && input["action"] == "accept" && input["content"].is_object() {
        let fits = match jsonschema::validate(&questions::requested_schema(), &input["content"]) {
            Ok(()) => Ok(()),
            Err(error) => fail(
                "content that matches the requested schema",
                clip(&format!("content{}: {error}", error.instance_path())),
            ),
        };
        observed.add("elicited-content-fits-schema", fits);
    }
    observed
}

async fn unannounced_refused(context: &Context<'_>) -> Step<Observations> {
    let (trial, mut observed) = (context.with_action(Action::Ask).await?, Observations::default());
    let got = |response: &Value| {
        response.get("error").map_or("a result".to_owned(), |error| format!("error {}", brief(&error["code"])))
    };
    // That a request gets a response at all is `client-refuses-unknown-method`'s to judge.
    let answer = |name| trial.record.response_to(name).map(|arrival| &arrival.message);
    let refusal = |response: &Value, what: &str, code: i64| {
        require(
            response["error"]["code"] == code,
            format!("error {code} for {what}"),
            format!("{what}, got {}", got(response)),
        )
        .map_err(|stop| stop.with_evidence(|| vec![format!("> {what}"), format!("< {}", brief(response))], Vec::new))
    };
    if let Some(response) = answer(UNANNOUNCED_ROOTS) {
        let has_roots = response["result"]["roots"].as_array().is_some_and(|roots| !roots.is_empty());
        observed.add(
            "client-features-announced",
            require(!has_roots, "the capability `roots`", "the client returns roots, but does not announce them"),
        );
        // Like an empty list of a server's, an empty result offers nothing.
        if response.get("error").is_some() {
            observed.add("unsupported-roots-is-32601", refusal(response, UNANNOUNCED_ROOTS, METHOD_NOT_FOUND));
        }
    }
    if let Some(response) = answer(UNANNOUNCED_MODE) {
        observed.add("unsupported-mode-is-32602", refusal(response, UNANNOUNCED_MODE, INVALID_PARAMS));
    }
    if observed.by_requirement.is_empty() {
        return skip("the client did not answer any request for a capability that it does not announce");
    }
    Ok(observed.summarized("handles only the capabilities that it announces"))
}

/// The call that needed input, and its retry.
async fn retry(context: &Context<'_>, action: Action) -> Step<(Value, Value)> {
    let method = context.work().await?;
    if method.ends_with("/list") {
        return skip("the client makes no request that may need input");
    }
    let trial = context.reaching(context.scenario_with(Behaviour::At(method.to_owned(), action))).await?;
    let mut calls = trial.record.requests(method).map(|arrival| arrival.message.clone());
    calls
        .next()
        .zip(calls.next())
        .map_or_else(|| undecided(format!("the client did not retry, and {}", trial.ending())), Ok)
}

async fn request_state_echoed(context: &Context<'_>) -> Step<Observations> {
    let (first, again) = retry(context, Action::NeedRetry).await?;
    let state = &again["params"]["requestState"];
    require(state == STATE, format!("the `requestState` {STATE:?}"), format!("the retry has {}", brief(state)))?;
    require(
        again["id"] != first["id"],
        "a new id for the retry",
        format!("the retry reuses the id {}", brief(&first["id"])),
    )?;
    let mut observed = Observations::from("retries with a new id and the same `requestState`".to_owned());
    if !announced_methods(context).await?.is_empty()
        && let Ok((_, again)) = retry(context, Action::NeedInputOnly).await
    {
        let state = again["params"].get("requestState");
        let step = require(
            state.is_none(),
            "no `requestState`, since the server sent none",
            format!("the retry has {}", brief(state.unwrap_or(&Value::Null))),
        );
        observed.add("state-not-made-up", step);
    }
    Ok(observed)
}
