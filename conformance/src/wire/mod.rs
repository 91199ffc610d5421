//! What both roles need to read and write the protocol.

pub(crate) mod frame;
pub(crate) mod lines;
pub(crate) mod message;
pub(crate) mod meta_keys;
pub(crate) mod mirror;
pub(crate) mod rpc;
pub(crate) mod schema;
pub(crate) mod sse;
pub(crate) mod tasks;
pub(crate) mod trace;
pub(crate) mod uri_template;

/// The largest message that is read.
pub(crate) const MESSAGE_LIMIT: usize = 64 << 20;
/// The most pages of one list that are read or served.
pub(crate) const PAGE_LIMIT: usize = 10_000;

pub(crate) const SESSION_HEADER: &str = "mcp-session-id";
pub(crate) const VERSION_HEADER: &str = "mcp-protocol-version";
pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// A line, an event or a body went past [`MESSAGE_LIMIT`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a message is longer than upheld's limit of 64 MiB")]
pub(crate) struct TooLong;

/// A header's value as text; empty when it is absent.
pub(crate) fn header(headers: &hyper::HeaderMap, name: &str) -> String {
    let values: Vec<_> = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
    values.join(", ")
}

/// The content type, without its parameters.
pub(crate) fn media_type(headers: &hyper::HeaderMap) -> String {
    header(headers, "content-type").split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A number that differs from call to call and from run to run. It guards nothing.
pub(crate) fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}
