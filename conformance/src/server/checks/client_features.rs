//! A server's requests for sampling, elicitation and roots.

use serde_json::{Value, json};

use crate::Revision;
use crate::connection::{Client, Connection, Seen, Session, Tool, Watcher, basic_features};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::each_tool::any_tool;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{ELICITATION, MISSING_CAPABILITY, Message, SAMPLING, feature_of};
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "only-offered-capabilities-used",
        ANY,
        OwnServer,
        only_offered_used,
        "Calls the `--tool` tools as a client that announces no capability, and as one that does not announce tool use in sampling, sampling context or URL elicitation. The server must not request what is not announced."
    ),
    script!(
        "declined-elicitation-survived",
        ANY,
        OwnServer,
        declined_survived,
        "Declines each elicitation that a `--tool` tool sends. The server must still answer the call, and keep working."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "feature-requests-valid",
    ANY,
    "sampling or elicitation request",
    feature_requests_valid,
    "Validates each sampling, elicitation and roots request, with its tool results and its URL. Needs a `--tool` that makes one.",
)];

/// What the server asks for while each tool is called, and what it makes of the capabilities that it misses.
async fn requests_in(session: &Session, observed: &mut Observations) -> Step<(usize, Vec<Value>)> {
    session.get_stream().await;
    session.round_trip().await.or_undecided("a request after the handshake failed")?;
    let (mut called, mut asked) = (0, session.connection.asked.take());
    for tool in Tool::all_in(session).await?.into_iter().flatten() {
        let answer = tool.complete(&tool.arguments).await;
        asked.extend(session.connection.asked.take());
        called += usize::from(answer.is_ok());
        if let Some(answer) = answer.ok().filter(|answer| answer.code() == Some(MISSING_CAPABILITY)) {
            let names_them = answer.error().is_some_and(|error| error["data"]["requiredCapabilities"].is_object());
            let is_complete = names_them && answer.status.is_none_or(|status| status == 400);
            let expected = "`data.requiredCapabilities`, and over HTTP status 400";
            observed.add("missing-capability-named", require(is_complete, expected, format!("the call got {answer}")));
        }
    }
    session.close().await;
    Ok((called, asked))
}

async fn only_offered_used(client: &Client) -> Step<Observations> {
    let (mut observed, revision) = (Observations::default(), client.connector.protocol.revision);
    let (called, asked) = requests_in(&client.session_with(json!({})).await?, &mut observed).await?;
    for request in &asked {
        let expected = "no request for a capability that the client did not announce";
        observed.add(PRIMARY, fail(expected, format!("the server asks for {}", clip(request.method()))));
    }
    observed.add(PRIMARY, if called > 0 { Ok(()) } else { skip("no tool is called unless `--tool` names one") });
    if revision >= Revision::V2025_11_25 && !client.options().tools.is_empty() && !client.options().has_upstream() {
        let (_, asked) = requests_in(&client.session_with(basic_features(revision)).await?, &mut observed).await?;
        asked.iter().for_each(|request| judge_parts(request, &mut observed));
    }
    Ok(observed.summarized("requests only what the client announces"))
}

/// Judges a request to a client that has announced only the plain form of its feature.
fn judge_parts(request: &Value, observed: &mut Observations) {
    let (params, expected) = (&request["params"], "only what the client has announced");
    if request.method() == ELICITATION {
        observed.add(
            "elicitation-mode-as-declared",
            require(params["mode"] != "url", expected, "the server sends a URL elicitation"),
        );
    } else if request.method() == SAMPLING {
        let (has_tools, context) =
            (!params["tools"].is_null() || !params["toolChoice"].is_null(), &params["includeContext"]);
        observed.add(
            "sampling-tools-as-declared",
            require(!has_tools, expected, "the server requests sampling with tools"),
        );
        let has_context = !context.is_null() && context != "none";
        observed.add(
            "sampling-context-as-declared",
            require(!has_context, expected, format!("the server requests sampling with the context {context}")),
        );
    }
}

async fn declined_survived(client: &Client) -> Step<Observations> {
    any_tool(client, async |tool| -> Verdict {
        let connection = &tool.session.connection;
        let usual = connection.scripted.borrow().clone();
        connection.scripted.borrow_mut().retain(|(feature, _)| feature != "elicitation");
        connection.scripted.borrow_mut().push(("elicitation".into(), json!({ "action": "decline" })));
        let answer = tool.complete(&tool.arguments).await;
        connection.scripted.replace(usual);
        if connection.asked.borrow().iter().all(|request| request.method() != ELICITATION) {
            return skip("no tool asks for an elicitation");
        }
        let answer = answer?;
        require(
            answer.response.is_some(),
            "a response to the call",
            format!("after upheld declined the elicitation, the call got {answer}"),
        )?;
        tool.session.round_trip().await?;
        Ok(format!("after a declined elicitation, the call gets {answer}"))
    })
    .await
}

fn feature_requests_valid(connection: &Connection, seen: &Seen) -> Option<Observations> {
    let arrival = seen.arrival()?;
    let (message, mut observed) = (arrival.message, arrival.validation());
    let embedded = message["result"]["inputRequests"].members().map(|(_, request)| request);
    let requests = embedded.chain([message]).filter(|it| feature_of(it.method()).is_some());
    let mut elicitations: Vec<&Value> = message["error"]["data"]["elicitations"].items().iter().collect();
    for request in requests {
        judge_tool_results(request["params"]["messages"].items(), &mut observed);
        elicitations.push(&request["params"]);
    }
    for params in elicitations.into_iter().filter(|params| params["mode"] == "url") {
        let is_valid = params["url"].as_str().is_some_and(|url| reqwest::Url::parse(url).is_ok());
        observed.add(
            "elicitation-url-valid",
            require(is_valid, "a valid URL", format!("the elicitation has the URL {}", brief(&params["url"]))),
        );
        connection.rpc.borrow_mut().is_new(ELICITATION, &params["elicitationId"].to_string());
    }
    if message.method() == "notifications/elicitation/complete" {
        let id = &message["params"]["elicitationId"];
        let is_known = connection.rpc.borrow().knows(ELICITATION, &id.to_string());
        let observed_id =
            format!("the server reports elicitation {} as complete, but never sent it to this client", brief(id));
        observed.add(
            "elicitation-completion-names-request",
            require(is_known, "the id of an elicitation that this client was sent", observed_id),
        );
    }
    Some(observed)
}

fn judge_tool_results(messages: &[Value], observed: &mut Observations) {
    fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        message["content"].items().iter().chain([&message["content"]]).filter(move |block| block["type"] == kind)
    }
    for (position, message) in messages.iter().enumerate() {
        let results = blocks(message, "tool_result").count();
        if results > 0 {
            let is_pure = results >= message["content"].items().len();
            observed.add(
                "tool-results-not-mixed",
                require(
                    is_pure,
                    "a message with tool results contains nothing else",
                    "the server mixes tool results with other content",
                ),
            );
        }
        let next = messages.get(position + 1).filter(|next| next["role"] == "user").unwrap_or(&Value::Null);
        for used in blocks(message, "tool_use") {
            let is_answered = blocks(next, "tool_result").any(|result| result["toolUseId"] == used["id"]);
            let lacking = format!("the use of the tool {} has no result", brief(&used["name"]));
            observed.add(
                "tool-uses-answered",
                require(is_answered, "a result for each tool use in the next message", lacking),
            );
        }
    }
}
