//! What a mock does when the `message` of a call asks for it. A check gives these triggers through a gateway.

use serde_json::{Value, json};

use super::action::die;
use super::handshake::is_handshake;
use super::payloads;
use super::questions::{self, STATE, input_required};
use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::writer::Writer;
use crate::wire::message::{self, Message, PROGRESS};

/// Reports progress, and answers once the record says `released`, unless it was cancelled.
pub(crate) const HOLD: &str = "hold";
pub(crate) const CRASH: &str = "crash";
/// Adds a tool, and notifies of that.
pub(crate) const CHANGE: &str = "change";
/// Asks for each client feature that was announced.
pub(crate) const ASK: &str = "ask";
pub(crate) const ADDED_TOOL: &str = "upheld-added";
pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

pub(super) fn rules() -> Vec<Rule> {
    let on = |trigger: &'static str, reply: fn(&Call, Value) -> Reply| {
        Rule::new(
            move |call| call.arrival.said().starts_with(trigger),
            move |call| call.next().instead(|it| reply(call, it)),
        )
    };
    let capabilities = json!({ "tools": { "listChanged": true }, "prompts": {}, "resources": {} });
    vec![
        Rule::new(is_handshake, move |call| call.next().edit(|result| result["capabilities"] = capabilities.clone())),
        on(HOLD, hold),
        on(CRASH, |_, response| Reply::stream(response, |writer, _| die(writer))),
        on(CHANGE, |_, response| Reply::stream(response, change)),
        on(ASK, ask),
    ]
}

fn hold(call: &Call, response: Value) -> Reply {
    let call = call.arrival.clone();
    Reply::stream(response, |writer, response| async move {
        let token = call.message.meta("progressToken");
        if !token.is_null() {
            writer
                .send(&message::notification(PROGRESS, json!({ "progressToken": token, "progress": 1, "total": 2 })))
                .await;
        }
        writer.mock.hold().await;
        let is_cancelled = writer.mock.record.borrow().is_cancelled(&call);
        if !is_cancelled {
            writer.respond(response).await;
        }
    })
}

async fn change(writer: Writer, response: Value) {
    writer.mock.add_tool(json!({ "name": ADDED_TOOL }), Value::Null);
    let streams = Writer::get_streams(&writer.mock);
    for stream in if streams.is_empty() { std::slice::from_ref(&writer) } else { &streams } {
        stream.send(&message::notification(TOOLS_CHANGED, json!({}))).await;
    }
    writer.respond(response).await;
}

fn ask(call: &Call, response: Value) -> Reply {
    let (connection, questions) = (call.arrival.connection(), payloads::questions(call.mock));
    if !call.mock.is_modern() {
        return Reply::stream(response, |writer, response| async move {
            questions::ask(&writer, connection, questions).await;
            writer.respond(response).await;
        });
    }
    if call.params()["requestState"] == STATE || questions.is_empty() {
        return Reply::Response(response);
    }
    call.mock.update(|record| record.asked.extend(questions.iter().map(|question| question.name)));
    call.result(input_required(questions, Some(STATE)))
}
