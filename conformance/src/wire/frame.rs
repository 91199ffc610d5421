//! Reads a line, an event or a body leniently, so that one fault does not hide the others.

use serde_json::Value;

use super::trace::excerpt;

/// Why a frame is not just a JSON-RPC message or batch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    NotUtf8,
    Empty,
    NotJson,
    NoMessage,
    SeveralLines,
}

pub(crate) struct Frame {
    /// What could be made out, even if it is flawed.
    pub messages: Vec<Value>,
    pub is_batch: bool,
    /// With the words for it.
    pub flaw: Option<(Flaw, String)>,
}

impl Flaw {
    fn describe(self, bytes: &[u8]) -> (Self, String) {
        let words = match self {
            Self::NotUtf8 => "bytes that are not UTF-8",
            Self::Empty => return (self, "an empty line".to_owned()),
            Self::NotJson => "text that is not JSON",
            Self::NoMessage => "JSON that is not a JSON-RPC message",
            Self::SeveralLines => "a message over several lines",
        };
        (self, format!("{words}: {}", excerpt(bytes)))
    }
}

impl Frame {
    pub fn read(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let mut flaw = matches!(text, std::borrow::Cow::Owned(_)).then_some(Flaw::NotUtf8);
        let value = serde_json::from_str(&text).unwrap_or_else(|_| {
            flaw.get_or_insert(if text.trim().is_empty() { Flaw::Empty } else { Flaw::NotJson });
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
            flaw.get_or_insert(Flaw::NoMessage);
        }
        Self { messages, is_batch, flaw: flaw.map(|flaw| flaw.describe(bytes)) }
    }

    /// On stdio, where a line break ends a message.
    pub fn read_line(bytes: &[u8]) -> Self {
        let frame = Self::read(bytes);
        let flaw = frame.flaw.or_else(|| bytes.contains(&b'\n').then(|| Flaw::SeveralLines.describe(bytes)));
        Self { flaw, ..frame }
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
