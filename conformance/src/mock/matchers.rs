//! wiremock matchers for MCP over HTTP.

use serde_json::Value;
use wiremock::{Match, Request, matchers};

use crate::wire::frame::Frame;
use crate::wire::message::Message;
use crate::wire::{SESSION_HEADER, header};

pub(crate) const ENDPOINT: &str = "/mcp";
/// Where HTTP+SSE takes messages.
pub(crate) const MESSAGES: &str = "/messages";

/// Some clients add a slash to the URL that they were given.
pub(crate) fn path_of(request: &Request) -> &str {
    request.url.path().strip_suffix('/').filter(|path| !path.is_empty()).unwrap_or(request.url.path())
}

/// A request with this HTTP method to the MCP endpoint.
pub fn endpoint(method: &str) -> impl Match + use<> {
    let method = matchers::method(method);
    move |request: &Request| method.matches(request) && path_of(request) == ENDPOINT
}

/// A POST of a JSON-RPC request or notification with this method, such as `tools/call`.
pub fn rpc_method(method: &str) -> impl Match + use<> {
    let method = method.to_owned();
    move |request: &Request| message(request).method() == method
}

/// A request with this session id.
pub fn session(id: &str) -> impl Match + use<> {
    let id = id.to_owned();
    move |request: &Request| header(&request.headers, SESSION_HEADER) == id
}

/// A message to the endpoint that HTTP+SSE announced. A GET alone is no fallback.
pub fn sse_message() -> impl Match {
    |request: &Request| path_of(request) == MESSAGES && !message(request).is_null()
}

/// The first JSON-RPC message in the body; null if there is none.
pub(crate) fn message(request: &Request) -> Value {
    Frame::read(&request.body).messages.into_iter().next().unwrap_or_default()
}
