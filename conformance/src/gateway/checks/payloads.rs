//! A gateway must not change what it carries.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Revision;
use crate::connection::{List, PROMPTS, RESOURCES, Session, TEMPLATES, TOOLS, Tool, all_features};
use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, tools};
use crate::gateway::difference::Comparison;
use crate::gateway::instance::offered;
use crate::mock::Mock;
use crate::mock::behaviour::payloads::{self, AWKWARD, NAME, UNKNOWN_FIELD};
use crate::mock::behaviour::questions::Question;
use crate::mock::behaviour::trigger::ASK;
use crate::mock::scenario::Behaviour;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Preparation, Step, fail, skip, undecided};
use crate::wire::message::{Message, ROOTS, feature_of};
use crate::wire::mirror;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "payload-preserved",
        ANY,
        payload_preserved,
        "Lists, calls, gets and reads items that contain every kind of content, unknown fields, large integers and unusual Unicode, and compares what was sent with what arrived, in both directions. Names and URIs may change, descriptions may grow, and fields may be added, except to arguments and structured content."
    ),
    check!(
        "server-requests-relayed",
        ANY,
        server_requests_relayed,
        "Connects to the gateway as a client that announces sampling, elicitation and roots. The upstream server requests each one that the gateway announces to it. Requests and responses must pass through unchanged; the roots may be the gateway's own."
    ),
];

const DEFINITIONS: &str = "gateway-preserves-definitions";
const RESULTS: &str = "gateway-preserves-results";
const ARGUMENTS: &str = "gateway-preserves-arguments";
const RELAYED: &str = "gateway-relays-server-requests";

/// One session through a gateway to the mock with the payloads.
struct Passage<'a> {
    session: &'a Session,
    mock: &'a Arc<Mock>,
    /// What the older of the two faces can carry.
    revision: Revision,
    observed: Observations,
}

impl Passage<'_> {
    /// The payload's item in a list, compared with its definition. A gateway need not offer every kind.
    async fn listed(&mut self, list: List, definition: fn(Revision) -> Value) -> Option<Value> {
        self.session.require_capability(list.capability).ok()?;
        let (items, sent) = (offered(self.session, list).await.ok()?, definition(self.revision));
        let has = |item: &Value, key: &str, text: &str| {
            item[key].as_str().is_some_and(|it| it.to_lowercase().contains(&text.to_lowercase()))
        };
        let description = sent["description"].as_str()?;
        let item = items.into_iter().find(|item| has(item, "name", NAME) || has(item, "description", description))?;
        self.compare(DEFINITIONS, &format!("an item of {}", list.method), &sent, &item);
        Some(item)
    }

    fn compare(&mut self, requirement: &'static str, what: &str, sent: &Value, received: &Value) {
        Comparison { what, requirement, observed: &mut self.observed }.compare(sent, received);
    }

    /// Compares a request's parameters at the upstream, and its result on the front.
    async fn exchange(&mut self, method: &str, mut params: Value, result: Value) {
        (params[UNKNOWN_FIELD], params["_meta"][UNKNOWN_FIELD]) = ("kept".into(), "kept".into());
        let answer = self.session.ask(method, params.clone()).await;
        let is_ours =
            |arrival: &&crate::mock::Arrival| mirror::name(&arrival.message).is_some_and(|name| name.contains(NAME));
        let arrived =
            self.mock.record.borrow().requests(method).filter(is_ours).last().map(|it| it.message["params"].clone());
        if let Some(mut arrived) = arrived {
            // What the front calls the thing is the gateway's own choice.
            let carried = params.members().filter(|(key, _)| !["name", "uri"].contains(&key.as_str()));
            let params: Value = carried.map(|(key, value)| (key.clone(), value.clone())).collect();
            // Without `_meta`, what is lost is its unknown field, and no argument.
            arrived["_meta"] = arrived.get("_meta").cloned().unwrap_or(json!({}));
            self.compare(ARGUMENTS, &format!("the request for {method}"), &params, &arrived);
        }
        match answer.and_then(|answer| answer.into_result(method)) {
            Ok(received) => self.compare(RESULTS, &format!("the result of {method}"), &result, &received),
            Err(stop) => self.observed.add(RESULTS, Err(stop)),
        }
    }
}

async fn payload_preserved(context: &Context<'_>) -> Step<Observations> {
    let revision = context.front.revision.min(context.back.revision);
    // A gateway is not blamed for what its front's revision cannot say.
    let scenario = context.strict().with(Behaviour::Payloads(revision));
    let mocks = [context.mock(0, scenario)];
    let (_, tools) = context.open(&mocks).await?;
    let mut passage =
        Passage { session: &tools[0].session, mock: &mocks[0], revision, observed: Observations::default() };
    let Some(tool) = passage.listed(TOOLS, payloads::tool).await else {
        return fail(
            "the gateway lists each of the upstream server's tools",
            "the upstream tool that uses every kind of field is not listed",
        );
    };
    let mut kinds = vec!["tools"];
    for fails in [false, true] {
        let arguments = if fails { json!({ "text": "", "outcome": "failure" }) } else { payloads::data() };
        let params = json!({ "name": tool["name"], "arguments": arguments });
        passage.exchange("tools/call", params, payloads::call_result(revision, fails)).await;
    }
    if let Some(prompt) = passage.listed(PROMPTS, payloads::prompt).await {
        let params = json!({ "name": prompt["name"], "arguments": { "text": AWKWARD } });
        passage.exchange("prompts/get", params, payloads::prompt_result(revision)).await;
        kinds.push("prompts");
    }
    if let Some(resource) = passage.listed(RESOURCES, payloads::resource).await {
        passage.exchange("resources/read", json!({ "uri": resource["uri"] }), payloads::read_result(revision)).await;
        kinds.push("resources");
    }
    kinds.extend(passage.listed(TEMPLATES, payloads::template).await.map(|_| "templates"));
    Ok(passage.observed.summarized(format!("{} pass through unchanged", kinds.join(", "))))
}

async fn server_requests_relayed(context: &Context<'_>) -> Step<Observations> {
    let mocks = [context.mock(0, context.with_triggers())];
    let instance = context.set_up(&mocks).await?;
    let features = all_features(context.front.revision);
    let session = context.start_with(&instance, features.clone()).await?;
    session.connection.scripted.replace(payloads::answers());
    session.get_stream().await;
    let tool: Tool = tools(&instance, &session, &mocks).await?.remove(0);
    let arguments = json!({ "message": ASK });
    let called = tool.complete(&arguments).await;
    // Each request that is lost takes the upstream half a timeout.
    let is_done = |record: &crate::mock::Record| {
        record.asked.len() >= crate::mock::behaviour::questions::announced(&record.announced).len()
    };
    if called.is_err()
        && mocks[0].record.borrow().call_saying(ASK).is_some()
        && mocks[0].reaches(mocks[0].timeout, is_done).await
    {
        let is_answered =
            |record: &crate::mock::Record| record.asked.last().is_none_or(|last| record.response_to(last).is_some());
        mocks[0].reaches(mocks[0].timeout / 2, is_answered).await;
    }

    let (mock, mut observed, mut relayed) = (&mocks[0], Observations::default(), Vec::new());
    let feature = |method: &str| feature_of(method).unwrap_or_default();
    for question in payloads::questions(mock).into_iter().filter(|it| features.get(feature(it.method)).is_some()) {
        if mock.record.borrow().asked.contains(&question.name) {
            relayed.extend(
                judge_relay(&question, feature(question.method), &session, mock, &mut observed)
                    .then_some(question.method),
            );
        }
    }
    if observed.by_requirement.is_empty() {
        called.or_undecided("the tool call failed")?;
        return match mock.record.borrow().call_saying(ASK) {
            Some(_) => skip("the gateway does not announce sampling, elicitation or roots to its upstream server"),
            None => undecided("the call did not reach the upstream"),
        };
    }
    Ok(observed.summarized(format!("relays {}", relayed.join(", "))))
}

/// Says whether the request reached the front.
fn judge_relay(
    question: &Question,
    feature: &str,
    session: &Session,
    mock: &Mock,
    observed: &mut Observations,
) -> bool {
    let (method, record) = (question.method, mock.record.borrow());
    let request = session.connection.asked.borrow().iter().find(|request| request.method() == method).cloned();
    let response = record.response_to(method).map(|arrival| &arrival.message);
    let retried = record.requests("tools/call").find_map(|call| call.message["params"]["inputResponses"].get(method));
    let input = response.and_then(|response| response.get("result")).or(retried);
    let got = || {
        response.map_or("no answer".to_owned(), |response| brief(response.get("error").unwrap_or(&response["result"])))
    };
    let expected = format!("{method} reaches the client, and the response reaches the upstream server");
    let Some(request) = request else {
        if method != ROOTS || input.is_none() {
            observed.add(
                RELAYED,
                fail(expected, format!("{method} did not reach the client, and the upstream server got {}", got())),
            );
        }
        return false;
    };
    let params = request.get("params").filter(|params| params.is_object()).cloned().unwrap_or(json!({}));
    Comparison { what: &format!("the request for {method}"), requirement: RELAYED, observed }
        .compare(&question.params, &params);
    let answer = payloads::answers().into_iter().find(|(name, _)| name == feature).map(|(_, answer)| answer);
    match input.zip(answer) {
        Some((input, answer)) => {
            Comparison { what: &format!("the answer to {method}"), requirement: RELAYED, observed }
                .compare(&answer, input)
        }
        None => observed.add(
            RELAYED,
            fail(expected, format!("the client answered {method}, but the upstream server got {}", got())),
        ),
    }
    true
}
