//! The requests that a mock makes of a client.

use serde_json::{Value, json};

use crate::Revision;
use crate::mock::record::ConnectionId;
use crate::mock::writer::Writer;
use crate::wire::message::{self, ELICITATION, ROOTS, SAMPLING};

pub(crate) const UNKNOWN_METHOD: &str = "upheld/no-such-method";
pub(crate) const UNANNOUNCED_ROOTS: &str = "roots/list, which the client does not announce";
pub(crate) const UNANNOUNCED_MODE: &str = "a URL elicitation, which the client does not announce";
pub(crate) const STATE: &str = " opaque+/= {\"n\": 01} ";

#[derive(Clone)]
pub(crate) struct Question {
    /// By this its answer is found. For a feature that is announced it is the method.
    pub name: &'static str,
    pub method: &'static str,
    pub params: Value,
}

impl Question {
    pub fn new(method: &'static str, params: Value) -> Self {
        Self { name: method, method, params }
    }
}

pub(crate) fn requested_schema() -> Value {
    json!({ "type": "object", "properties": { "remark": { "type": "string" }, "count": { "type": "integer" } } })
}

/// The requests that a client with these capabilities must serve.
pub(crate) fn announced(capabilities: &Value) -> Vec<Question> {
    let has = |feature: &str| capabilities[feature].is_object();
    // A client that takes only URLs would open one.
    let takes_forms = has("elicitation")
        && (capabilities["elicitation"].get("url").is_none() || capabilities["elicitation"].get("form").is_some());
    let sampling =
        json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": "Say yes." } }], "maxTokens": 8 });
    let questions = [
        has("roots").then(|| Question::new(ROOTS, json!({}))),
        has("sampling").then(|| Question::new(SAMPLING, sampling)),
        takes_forms
            .then(|| Question::new(ELICITATION, json!({ "message": "Go on?", "requestedSchema": requested_schema() }))),
    ];
    questions.into_iter().flatten().collect()
}

/// The requests that it must refuse. The URL leads nowhere.
pub(super) fn unannounced(capabilities: &Value, revision: Revision) -> Vec<Question> {
    let lacks_urls = revision == Revision::V2025_11_25
        && capabilities["elicitation"].is_object()
        && capabilities["elicitation"].get("url").is_none();
    let by_url =
        json!({ "mode": "url", "message": "Go on?", "url": "https://upheld.invalid/", "elicitationId": "upheld-1" });
    let questions = [
        capabilities["roots"]
            .is_null()
            .then(|| Question { name: UNANNOUNCED_ROOTS, ..Question::new(ROOTS, json!({})) }),
        lacks_urls.then(|| Question { name: UNANNOUNCED_MODE, ..Question::new(ELICITATION, by_url) }),
    ];
    questions.into_iter().flatten().collect()
}

/// The result by which 2026-07-28 asks, under keys that are the questions' names.
pub(super) fn input_required(questions: Vec<Question>, state: Option<&str>) -> Value {
    let mut result = json!({ "resultType": "input_required" });
    state.inspect(|state| result["requestState"] = (*state).into());
    for Question { name, method, params } in questions {
        result["inputRequests"][name] = json!({ "method": method, "params": params });
    }
    result
}

/// They go one by one, so that a client that dies of one shows which.
pub(super) async fn ask(writer: &Writer, connection: ConnectionId, questions: Vec<Question>) {
    let mock = &writer.mock;
    for Question { name, method, params } in questions {
        let id = mock.rpc(connection.clone(), |rpc| {
            let id = Value::from(format!("upheld-request-{}", rpc.next_id()));
            rpc.expect(&id, name);
            id
        });
        mock.update(|record| record.asked.push(name));
        writer.send(&message::request(id, method, params)).await;
        mock.reaches(mock.timeout / 2, |record| record.response_to(name).is_some()).await;
        mock.update(|record| record.last_heard = Some(tokio::time::Instant::now()));
    }
}
