//! upheld as the editor at the other end of an agent's stdio.

use std::cell::RefCell;
use std::collections::HashSet;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::TOOL;
use super::model::CALL_ID;
use crate::connection::{Output, Pipes};
use crate::deadline::within;
use crate::verdict::{Step, fail, seconds};
use crate::wire::frame::Frame;
use crate::wire::lines::Lines;
use crate::wire::message::{self, METHOD_NOT_FOUND, Message};
use crate::wire::rpc::{Incoming, JsonRpc};
use crate::wire::trace::{Trace, brief};

/// Far more calls than any check has the model make.
const KEPT_CALLS: usize = 1000;

pub(super) struct Editor {
    pub pipes: Pipes,
    pub trace: Trace,
    rpc: RefCell<JsonRpc<oneshot::Sender<Value>>>,
    /// The ids under which the agent has reported calls of the mocks' tool.
    mock_calls: RefCell<HashSet<String>>,
}

/// A request that has been sent.
pub(super) struct Pending {
    method: &'static str,
    response: oneshot::Receiver<Value>,
}

impl Editor {
    pub fn spawn(command: Command, trace: Trace) -> Result<Rc<Self>, String> {
        let (pipes, output) = Pipes::spawn(command)?;
        let editor = Rc::new(Self { pipes, trace, rpc: RefCell::default(), mock_calls: RefCell::default() });
        tokio::task::spawn_local(editor.clone().read(output));
        Ok(editor)
    }

    pub fn request(&self, method: &'static str, params: Value) -> Pending {
        let ((sender, response), mut rpc) = (oneshot::channel(), self.rpc.borrow_mut());
        let id = Value::from(rpc.next_id());
        if rpc.closed().is_none() {
            rpc.expect(&id, sender);
        }
        self.send(&message::request(id, method, params));
        Pending { method, response }
    }

    pub fn send(&self, message: &Value) {
        self.trace.sent(&brief(message));
        self.pipes.write(format!("{message}\n").into_bytes());
    }

    async fn read(self: Rc<Self>, mut output: Output) {
        let mut lines = Lines::default();
        while let Some(Ok(whole)) = output.chunks.recv().await.map(|chunk| lines.feed(&chunk)) {
            whole.iter().flat_map(|line| Frame::read_line(line).messages).for_each(|message| self.receive(message));
        }
        self.rpc.borrow_mut().close("the agent closed its stdout");
    }

    fn receive(&self, message: Value) {
        let incoming = self.rpc.borrow_mut().receive(&message);
        // Updates are many, and decide nothing.
        if message.method() != "session/update" && !message.is_null() {
            self.trace.received(&brief(&message));
        }
        match incoming {
            Incoming::Response(waiting) => _ = waiting.send(message),
            Incoming::Request { .. } if message.method() == "session/request_permission" => {
                self.send(&message::result(&message["id"], json!({ "outcome": self.permit(&message["params"]) })));
            }
            Incoming::Request { .. } => self.send(&message::error(&message["id"], METHOD_NOT_FOUND, "No such method")),
            Incoming::Notification => _ = self.is_mock_call(&message["params"]["update"]),
            Incoming::Stray => {}
        }
    }

    /// Allows a call of the mocks' tool, once, and nothing else.
    fn permit(&self, params: &Value) -> Value {
        let kind = if self.is_mock_call(&params["toolCall"]) { "allow_once" } else { "reject_once" };
        match params["options"].items().iter().find(|option| option["kind"] == kind) {
            Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
            None => json!({ "outcome": "cancelled" }),
        }
    }

    /// A request for permission may name the call only by the id of an earlier update.
    fn is_mock_call(&self, call: &Value) -> bool {
        let (Some(id), mut known) = (call["toolCallId"].as_str(), self.mock_calls.borrow_mut()) else { return false };
        let is_named = id.contains(CALL_ID) || call["title"].as_str().is_some_and(|title| title.contains(TOOL));
        if is_named && known.len() < KEPT_CALLS {
            known.insert(id.to_owned());
        }
        known.contains(id)
    }
}

impl Pending {
    /// `None` if there is no response in that time. It may be asked again then.
    pub async fn response_within(&mut self, deadline: Duration) -> Option<Step<Value>> {
        let (method, response) = (self.method, within(deadline, &mut self.response).await?);
        Some(response.or_else(|_| fail(format!("an answer to {method}"), format!("the agent exited during {method}"))))
    }

    pub async fn response(mut self, deadline: Duration) -> Step<Value> {
        let (method, response) = (self.method, self.response_within(deadline).await);
        let silence = format!("{method} got no answer within {}", seconds(deadline));
        response.unwrap_or_else(|| fail(format!("an answer to {method}"), silence))
    }

    pub async fn result(self, deadline: Duration) -> Step<Value> {
        let (method, mut response) = (self.method, self.response(deadline).await?);
        match response.get("error") {
            Some(error) => fail(format!("a result for {method}"), format!("{method} got the error {}", brief(error))),
            None => Ok(response["result"].take()),
        }
    }
}
