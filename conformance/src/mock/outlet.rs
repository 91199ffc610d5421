//! Writes messages to a client, in the plan's spelling.

use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::Mock;
use super::plan::Spelling;
use crate::Revision;
use crate::revision::Transport;
use crate::wire::message::{self, CANCELLED};

/// Long enough for a reader to see the first part alone.
const GAP: Duration = Duration::from_millis(40);
const LARGE_BYTES: usize = 2 << 20;

/// An event stream, or stdout. It ends when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Outlet(mpsc::Sender<Bytes>);

impl Outlet {
    pub fn new() -> (Self, mpsc::Receiver<Bytes>) {
        let (sender, receiver) = mpsc::channel(16);
        (Self(sender), receiver)
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn closed(&self) {
        self.0.closed().await;
    }

    /// For the first bytes of a stream, which always fit.
    pub fn open_with(&self, text: &str) {
        let _ = self.0.try_send(Bytes::copy_from_slice(text.as_bytes()));
    }

    pub async fn write(&self, bytes: &[u8]) {
        let _ = self.0.send(Bytes::copy_from_slice(bytes)).await;
    }

    pub async fn send(&self, mock: &Mock, message: &Value) {
        let text = spell(mock, message);
        mock.trace.sent(&text);
        let cut = text.find('€').filter(|_| mock.plan.spelling.has(Spelling::SPLIT));
        let (start, rest) = text.as_bytes().split_at(cut.map_or(0, |at| at + 1));
        if !start.is_empty() {
            mock.trace.remark("written in two parts, cut inside the €");
            self.write(start).await;
            tokio::time::sleep(GAP).await;
        }
        self.write(rest).await;
    }

    /// Sends a response, with all that the spelling puts around it.
    pub async fn respond(&self, mock: &Mock, mut response: Value) {
        let spelling = mock.plan.spelling;
        let is_greeting = response["result"].get("capabilities").is_some();
        let may_prime =
            mock.plan.dialect.revision == Revision::V2025_11_25 && mock.plan.dialect.transport != Transport::Stdio;
        if spelling.has(Spelling::PRIMED) && may_prime {
            let number = mock.record.borrow().arrivals.len();
            self.write(line_ends(spelling, &format!("id: primed-{number}\ndata:\n\n")).as_bytes()).await;
        }
        if spelling.has(Spelling::CHATTY) && !is_greeting {
            self.send(mock, &message::notification("notifications/upheld/unknown", json!({}))).await;
            if !mock.is_modern() {
                self.send(mock, &message::notification(CANCELLED, json!({ "requestId": "upheld-never-sent" }))).await;
            }
        }
        if let Some(result) = response.get_mut("result").filter(|_| spelling.has(Spelling::LARGE) && !is_greeting) {
            result["_meta"]["dev.upheld/padding"] = "x".repeat(LARGE_BYTES).into();
        }
        self.send(mock, &response).await;
    }
}

fn spell(mock: &Mock, message: &Value) -> String {
    let spelling = mock.plan.spelling;
    if mock.plan.dialect.transport == Transport::Stdio {
        return format!("{message}\n");
    }
    let space = if spelling.has(Spelling::TIGHT) { "" } else { " " };
    let mut text = String::new();
    if spelling.has(Spelling::FOREIGN) {
        text += ": a comment\n\nevent: heartbeat\ndata: no message\n\n: another\n";
    }
    let json = message.to_string();
    let (first, rest) =
        json.split_at(json.find(',').filter(|_| spelling.has(Spelling::MULTILINE)).map_or(0, |at| at + 1));
    text += &format!("event:{space}message\n");
    text.extend([first, rest].iter().filter(|line| !line.is_empty()).map(|line| format!("data:{space}{line}\n")));
    text.push('\n');
    // A parser may hold a last CR back, to see whether LF follows.
    if spelling.has(Spelling::CR) {
        text += ":\n";
    }
    line_ends(spelling, &text)
}

fn line_ends(spelling: Spelling, text: &str) -> String {
    match spelling {
        _ if spelling.has(Spelling::CRLF) => text.replace('\n', "\r\n"),
        _ if spelling.has(Spelling::CR) => text.replace('\n', "\r"),
        _ => text.to_owned(),
    }
}
