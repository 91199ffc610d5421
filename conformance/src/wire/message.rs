//! JSON-RPC messages, and the names that MCP gives them.

use serde_json::{Value, json};

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const HEADER_MISMATCH: i64 = -32020;
pub(crate) const MISSING_CAPABILITY: i64 = -32021;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub(crate) const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub(crate) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub(crate) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

pub(crate) const CANCELLED: &str = "notifications/cancelled";
pub(crate) const INITIALIZED: &str = "notifications/initialized";
pub(crate) const LOG: &str = "notifications/message";
pub(crate) const PROGRESS: &str = "notifications/progress";

pub(crate) const ROOTS: &str = "roots/list";
pub(crate) const SAMPLING: &str = "sampling/createMessage";
pub(crate) const ELICITATION: &str = "elicitation/create";

/// What a server may ask of a client, each with the capability that allows it.
pub(crate) const CLIENT_FEATURES: [(&str, &str); 3] =
    [(ROOTS, "roots"), (SAMPLING, "sampling"), (ELICITATION, "elicitation")];

pub(crate) const CLIENT_NAME: &str = "upheld-test-client";
pub(crate) const MOCK_NAME: &str = "upheld-mock-server";

/// The least severe first.
pub(crate) const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// The client capability that allows a server this request.
pub(crate) fn feature_of(method: &str) -> Option<&'static str> {
    CLIENT_FEATURES.into_iter().find(|(known, _)| *known == method).map(|(_, feature)| feature)
}

pub(crate) fn implementation(name: &str) -> Value {
    json!({ "name": name, "version": env!("CARGO_PKG_VERSION") })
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

pub(crate) fn is_empty_result(result: &Value) -> bool {
    result.as_object().is_some_and(|fields| fields.keys().all(|key| key == "_meta" || key == "resultType"))
}

pub(crate) trait Message {
    /// Empty for a response.
    fn method(&self) -> &str;
    fn is_request(&self) -> bool;
    fn is_response(&self) -> bool;
    fn meta(&self, key: &str) -> &Value;
    /// The elements of an array; none for anything else.
    fn items(&self) -> &[Value];
    /// The members of an object; none for anything else.
    fn members(&self) -> impl Iterator<Item = (&String, &Value)>;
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

    fn members(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}
