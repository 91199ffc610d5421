//! What the first requests get.

use std::time::Duration;

use serde_json::{Value, json};

use crate::Revision;
use crate::mock::matchers::MESSAGES;
use crate::mock::rule::{Call, Reply, Rule};
use crate::wire::message::{
    self, METHOD_NOT_FOUND, MOCK_NAME, Message, SUBSCRIPTION_KEY, UNSUPPORTED_VERSION, VERSION_KEY,
};

pub(crate) const SLOW_HANDSHAKE: Duration = Duration::from_millis(300);
const FUTURE_REVISION: &str = "2099-01-01";

/// The revision that an agreeable server takes from an `initialize` request.
pub(crate) fn agreed_revision(request: &Value) -> Revision {
    Revision::legacy(&request["params"]["protocolVersion"]).unwrap_or(Revision::LAST_LEGACY)
}

pub(super) fn is_handshake(call: &Call) -> bool {
    ["initialize", "server/discover"].contains(&call.method())
}

pub(super) fn plain() -> Vec<Rule> {
    let capabilities = || json!({ "tools": {}, "prompts": {}, "resources": {}, "logging": {} });
    vec![
        Rule::on("initialize", move |call| {
            let (version, name) = (call.mock.scenario.protocol.revision.date(), message::implementation(MOCK_NAME));
            call.result(json!({ "protocolVersion": version, "capabilities": capabilities(), "serverInfo": name }))
        }),
        Rule::on("server/discover", move |call| {
            call.result(json!({ "supportedVersions": [Revision::MODERN.date()], "capabilities": capabilities() }))
        }),
        Rule::new(|call| ["ping", "logging/setLevel"].contains(&call.method()), |call| call.result(json!({}))),
        Rule::new(|call| call.method() == "subscriptions/listen" && call.mock.is_modern(), subscribe),
    ]
}

fn subscribe(call: &Call) -> Reply {
    let params = json!({ "_meta": { SUBSCRIPTION_KEY: call.arrival.message["id"] }, "notifications": {} });
    let acknowledgment = message::notification("notifications/subscriptions/acknowledged", params);
    Reply::stream(acknowledgment, |writer, acknowledgment| async move {
        writer.send(&acknowledgment).await;
        writer.closed().await;
    })
}

pub(super) fn unsupported_version(call: &Call, supported: &str) -> Reply {
    let mut error = call.error(UNSUPPORTED_VERSION, "Unsupported protocol version");
    let requested = call.arrival.message.meta(VERSION_KEY).as_str().or(call.params()["protocolVersion"].as_str());
    error["error"]["data"] = json!({ "supported": [supported], "requested": requested.unwrap_or_default() });
    Reply::Refusal(400, error)
}

fn not_initialized(call: &Call, code: i64) -> Reply {
    Reply::Refusal(400, call.error(code, "The server is not initialized"))
}

pub(super) fn one_era() -> Rule {
    Rule::refusing(|call| match (call.mock.is_modern(), call.arrival.is_modern()) {
        (true, _) => (call.method() == "initialize").then(|| unsupported_version(call, Revision::MODERN.date())),
        (false, false) => None,
        (false, true) if call.arrival.http.is_some() && call.arrival.path() != MESSAGES => {
            Some(not_initialized(call, -32000))
        }
        (false, true) => Some(not_initialized(call, METHOD_NOT_FOUND)),
    })
}

pub(super) fn never_answer() -> Rule {
    Rule::new(|_| true, |_| Reply::Nothing)
}

pub(super) fn too_new() -> Rule {
    Rule::new(
        |call| call.arrival.path() != MESSAGES,
        |call| {
            call.mock.mark_trigger();
            unsupported_version(call, FUTURE_REVISION)
        },
    )
}

pub(super) fn reject_probe(code: Option<i64>) -> Rule {
    Rule::new(
        |call| call.arrival.is_modern(),
        move |call| {
            call.mock.mark_trigger();
            code.map_or(Reply::Nothing, |code| not_initialized(call, code))
        },
    )
}

pub(super) fn slow() -> Rule {
    Rule::on("initialize", |call| call.next().instead(|response| Reply::Delayed(SLOW_HANDSHAKE, response)))
}

pub(super) fn insist_on(version: &'static str) -> Rule {
    Rule::on("initialize", move |call| {
        call.mock.mark_trigger();
        call.next().edit(|result| result["protocolVersion"] = version.into())
    })
}

pub(super) fn agree() -> Rule {
    Rule::on("initialize", |call| {
        call.next().edit(|result| result["protocolVersion"] = agreed_revision(&call.arrival.message).date().into())
    })
}
