//! Writes messages to a client, in the scenario's framing.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::scenario::Framing;
use super::state::{Mock, lock};
use crate::revision::Transport;
use crate::wire::message::{self, CANCELLED};

/// Long enough for a reader to see the first part alone.
const GAP: Duration = Duration::from_millis(40);
const LARGE_BYTES: usize = 2 << 20;

/// An event stream, or stdout. It ends when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Writer {
    pub mock: Arc<Mock>,
    bytes: mpsc::Sender<Bytes>,
}

impl Writer {
    pub fn new(mock: &Arc<Mock>) -> (Self, mpsc::Receiver<Bytes>) {
        let (bytes, receiver) = mpsc::channel(16);
        (Self { mock: mock.clone(), bytes }, receiver)
    }

    /// The GET streams that are open, the newest last.
    pub fn get_streams(mock: &Arc<Mock>) -> Vec<Self> {
        let mut streams = lock(&mock.streams);
        streams.retain(|stream| !stream.is_closed());
        streams.iter().map(|bytes| Self { mock: mock.clone(), bytes: bytes.clone() }).collect()
    }

    pub fn keep_as_get_stream(self) {
        let mut streams = lock(&self.mock.streams);
        streams.retain(|stream| !stream.is_closed());
        streams.push(self.bytes);
    }

    pub async fn closed(&self) {
        self.bytes.closed().await;
    }

    /// For the first bytes of a stream, which always fit.
    pub fn open_with(&self, text: &str) {
        let _ = self.bytes.try_send(Bytes::copy_from_slice(text.as_bytes()));
    }

    pub async fn write(&self, bytes: &[u8]) {
        let _ = self.bytes.send(Bytes::copy_from_slice(bytes)).await;
    }

    pub async fn send(&self, message: &Value) {
        let mock = &self.mock;
        let text = frame(mock, message);
        mock.trace.sent(&text);
        let cut = text.find('€').filter(|_| mock.scenario.framing.has(Framing::SPLIT));
        let (start, rest) = text.as_bytes().split_at(cut.map_or(0, |at| at + 1));
        if !start.is_empty() {
            mock.trace.mark();
            mock.trace.remark("sent in two writes, split inside the character €");
            self.write(start).await;
            tokio::time::sleep(GAP).await;
        }
        self.write(rest).await;
    }

    /// Sends a response, with all that the framing puts around it.
    pub async fn respond(&self, mut response: Value) {
        let mock = &self.mock;
        let framing = mock.scenario.framing;
        let is_handshake = response["result"].get("capabilities").is_some();
        if framing.has(Framing::PRIMED) && mock.scenario.protocol.transport != Transport::Stdio {
            mock.trace.mark();
            mock.trace.sent("id: primed  data:");
            let number = mock.record.borrow().arrivals.len();
            self.write(line_ends(framing, &format!("id: primed-{number}\ndata:\n\n")).as_bytes()).await;
        }
        if framing.has(Framing::CHATTY) && !is_handshake {
            self.send(&message::notification("notifications/upheld/unknown", json!({}))).await;
            if !mock.is_modern() {
                self.send(&message::notification(CANCELLED, json!({ "requestId": "upheld-never-sent" }))).await;
            }
        }
        if framing.has(Framing::UNKNOWN_COMPLETION) && !is_handshake {
            let params = json!({ "elicitationId": "upheld-never-asked" });
            self.send(&message::notification("notifications/elicitation/complete", params)).await;
        }
        if let Some(result) = response.get_mut("result").filter(|_| framing.has(Framing::LARGE) && !is_handshake) {
            result["_meta"]["dev.upheld/padding"] = "x".repeat(LARGE_BYTES).into();
        }
        self.send(&response).await;
    }
}

fn frame(mock: &Mock, message: &Value) -> String {
    let framing = mock.scenario.framing;
    if mock.scenario.protocol.transport == Transport::Stdio {
        return format!("{message}\n");
    }
    let space = if framing.has(Framing::TIGHT) { "" } else { " " };
    let mut text = String::new();
    if framing.has(Framing::FOREIGN) {
        text += ": a comment\n\nevent: heartbeat\ndata: no message\n\n: another\n";
    }
    let json = message.to_string();
    let (first, rest) =
        json.split_at(json.find(',').filter(|_| framing.has(Framing::MULTILINE)).map_or(0, |at| at + 1));
    text += &format!("event:{space}message\n");
    text.extend([first, rest].iter().filter(|line| !line.is_empty()).map(|line| format!("data:{space}{line}\n")));
    text.push('\n');
    // A parser may hold a last CR back, to see whether LF follows.
    if framing.has(Framing::CR) {
        text += ":\n";
    }
    line_ends(framing, &text)
}

fn line_ends(framing: Framing, text: &str) -> String {
    match framing {
        _ if framing.has(Framing::CRLF) => text.replace('\n', "\r\n"),
        _ if framing.has(Framing::CR) => text.replace('\n', "\r"),
        _ => text.to_owned(),
    }
}
