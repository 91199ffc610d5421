//! JSON-RPC messages: making them, and reading them leniently so that one fault does not hide the others.

use serde_json::{Value, json};

use super::trace::excerpt;

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const HEADER_MISMATCH: i64 = -32020;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub(crate) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub(crate) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

pub(crate) const CANCELLED: &str = "notifications/cancelled";
pub(crate) const INITIALIZED: &str = "notifications/initialized";
pub(crate) const PROGRESS: &str = "notifications/progress";

/// What a server may ask of a client, each with the capability that allows it.
pub(crate) const CLIENT_FEATURES: [(&str, &str); 3] =
    [("roots/list", "roots"), ("sampling/createMessage", "sampling"), ("elicitation/create", "elicitation")];

pub(crate) fn implementation() -> Value {
    json!({ "name": "upheld", "version": env!("CARGO_PKG_VERSION") })
}

pub(crate) fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}

pub(crate) fn result(id: &Value, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

pub(crate) fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

pub(crate) trait Message {
    /// Empty for a response.
    fn method(&self) -> &str;
    fn is_request(&self) -> bool;
    fn is_response(&self) -> bool;
    fn meta(&self, key: &str) -> &Value;
    /// The elements of an array; none for anything else.
    fn items(&self) -> &[Value];
}

impl Message for Value {
    fn method(&self) -> &str {
        self["method"].as_str().unwrap_or_default()
    }

    fn is_request(&self) -> bool {
        self.get("method").is_some() && self.get("id").is_some()
    }

    fn is_response(&self) -> bool {
        self.is_object() && self.get("method").is_none()
    }

    fn meta(&self, key: &str) -> &Value {
        &self[if self.is_response() { "result" } else { "params" }]["_meta"][key]
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

/// One line, event or body.
pub(crate) struct Frame {
    /// What could be made out, even if it is flawed.
    pub messages: Vec<Value>,
    pub is_batch: bool,
    /// Why the frame is not just a JSON-RPC message or batch.
    pub flaw: Option<String>,
}

impl Frame {
    pub fn read(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let mut flaw = matches!(text, std::borrow::Cow::Owned(_)).then_some("bytes that are not UTF-8");
        let value = serde_json::from_str(&text).unwrap_or_else(|_| {
            flaw.get_or_insert(if text.trim().is_empty() { "an empty line" } else { "text that is not JSON" });
            // A banner without a line end runs into the message that follows it.
            text.find('{').and_then(|start| serde_json::from_str(&text[start..]).ok()).unwrap_or(Value::Null)
        });
        let (is_batch, mut messages) = match value {
            Value::Array(messages) => (true, messages),
            message => (false, vec![message]),
        };
        let all = messages.len();
        messages.retain(resembles_message);
        if messages.len() < all.max(1) {
            flaw.get_or_insert("JSON that is no JSON-RPC message");
        }
        let flaw = flaw.map(|flaw| format!("{flaw}: {}", excerpt(bytes)).trim_end_matches([':', ' ']).to_owned());
        Self { messages, is_batch, flaw }
    }
}

/// Tells a faulty message from a structured log line.
fn resembles_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    has("jsonrpc") || (has("id") && (has("result") || has("error"))) || (has("method") && (has("params") || has("id")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_salvaged_from_a_flawed_frame() {
        for bytes in [&b"Ready! {\"id\":1,\"result\":{}}"[..], b"{\"id\":1,\"result\":{\"a\":\"\xff\"}}"] {
            let frame = Frame::read(bytes);
            assert!(frame.flaw.is_some() && frame.messages.len() == 1);
        }
    }

    #[test]
    fn logs_are_no_messages() {
        for bytes in [&b"{\"level\":30,\"method\":\"GET\"}"[..], b"42", b"[]", b"", &[b'['; 100_000]] {
            let frame = Frame::read(bytes);
            assert!(frame.flaw.is_some() && frame.messages.is_empty());
        }
    }
}
