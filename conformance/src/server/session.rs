//! What a check says to the server.

use std::rc::Rc;
use std::time::Duration;

use hyper::Method;
use serde_json::{Value, json};

use super::exchange::{Answer, Call, Exchange};
use super::http::Edits;
use super::link::Link;
use crate::Revision;
use crate::revision::Transport;
use crate::verdict::{Step, Stop, fail, require, skip};
use crate::wire::message::{self, CAPABILITIES_KEY, CLIENT_KEY, INITIALIZED, VERSION_KEY};
use crate::wire::trace::{Trace, brief};
use crate::wire::{EVENT_STREAM, SESSION_HEADER, header, media_type};

/// A connection, with the trace of the check that uses it.
#[derive(Clone)]
pub(crate) struct Session {
    pub link: Rc<Link>,
    pub trace: Trace,
}

impl Session {
    /// Starts the process, or opens the stream of HTTP+SSE. Streamable HTTP needs nothing.
    pub async fn attach(&self) -> Step<()> {
        match self.link.transport {
            Transport::Stdio => self.link.launch().map_err(|cause| Stop::mismatch("a server process", cause)),
            Transport::Streamable => Ok(()),
            Transport::Sse => self.open_stream().await,
        }
    }

    async fn open_stream(&self) -> Step<()> {
        let stream = self.http(Method::GET, &[]);
        let head = stream.head().await?;
        let is_stream = !head.is_refusal() && media_type(&head.headers) == EVENT_STREAM;
        require(is_stream, "an event stream", format!("GET got {head}"))?;
        let announced = stream.until("an `endpoint` event", |answer| !answer.body.is_empty()).await?.body;
        self.link.background.borrow_mut().push(stream);
        let base = self.link.target.endpoint.as_ref().map(|endpoint| &endpoint.url);
        // Another origin would get the user's headers.
        match base.and_then(|base| base.join(&announced).ok().filter(|url| is_same_server(url, base))) {
            Some(url) => self.link.post_url.set(url).or(Ok(())),
            None => fail("an endpoint on the same server", format!("the endpoint {}", brief(&announced.into()))),
        }
    }

    pub fn revision(&self) -> Revision {
        self.link.revision.get()
    }

    pub fn timeout(&self) -> Duration {
        self.link.target.options.timeout
    }

    pub fn capability(&self, name: &str) -> Value {
        self.link.greeting.borrow()["capabilities"][name].clone()
    }

    pub fn require_capability(&self, name: &str) -> Step<()> {
        if self.capability(name).is_null() { skip(format!("the server does not announce {name}")) } else { Ok(()) }
    }

    pub fn session_id(&self) -> Step<String> {
        self.link.session_id.borrow().clone().map_or_else(|| skip("the server issues no session id"), Ok)
    }

    /// A request with a new id, and what its revision wants in every request.
    pub fn message(&self, method: &str, params: Value) -> Value {
        self.link.last_id.set(self.link.last_id.get() + 1);
        message::request(self.link.last_id.get(), method, self.with_meta(method, params))
    }

    /// A notification gets it too: a server of both eras may take one without it for the start of an older session.
    fn with_meta(&self, method: &str, mut params: Value) -> Value {
        if self.revision().is_modern() && method != "initialize" {
            params["_meta"][VERSION_KEY] = self.revision().date().into();
            params["_meta"][CAPABILITIES_KEY] = json!({});
            params["_meta"][CLIENT_KEY] = message::implementation();
        }
        params
    }

    pub fn initialize_message(&self, version: &str) -> Value {
        let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": message::implementation() });
        self.message("initialize", params)
    }

    /// The request that opens a conversation in this revision.
    pub fn opening_message(&self) -> Value {
        match self.revision() {
            revision if revision.is_modern() => self.message("server/discover", json!({})),
            revision => self.initialize_message(revision.date()),
        }
    }

    /// A request that any server must answer at once, and that changes nothing.
    pub fn idle_message(&self) -> Value {
        self.message(if self.revision().is_modern() { "server/discover" } else { "ping" }, json!({}))
    }

    pub fn send_with(&self, message: Value, edits: &Edits) -> Call {
        let body = message.to_string().into_bytes();
        self.link.transmit(self.link.expect(message, &self.trace), body, edits)
    }

    pub fn send(&self, message: Value) -> Call {
        self.send_with(message, &[])
    }

    /// Sends what the server may rightly refuse.
    pub fn send_invalid(&self, bytes: &[u8]) -> Call {
        self.link.provoked.set(true);
        self.link.transmit(Exchange::new(Value::Null, &self.trace), bytes.to_vec(), &[])
    }

    /// A GET or a DELETE.
    pub fn http(&self, method: Method, edits: &Edits) -> Call {
        self.link.request(method, Exchange::new(Value::Null, &self.trace), Vec::new(), edits)
    }

    pub async fn ask(&self, method: &str, params: Value) -> Step<Answer> {
        self.send(self.message(method, params)).answer().await
    }

    /// Over HTTP, waits until the server has taken it, so that what follows comes after it.
    pub async fn notify(&self, method: &str, params: Value) -> Step<Answer> {
        let call = self.send(message::notification(method, self.with_meta(method, params)));
        if self.link.transport == Transport::Stdio {
            return Ok(Answer::default());
        }
        call.until("an HTTP response", |answer| answer.status.is_some() && answer.ended.is_some()).await
    }

    /// Gives a call up, in the way of this revision and transport.
    pub async fn cancel(&self, call: Call) -> Step<()> {
        if !self.revision().is_modern() || self.link.transport == Transport::Stdio {
            self.notify(message::CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" }))
                .await?;
        }
        Ok(())
    }

    /// Proves that the server still serves this connection, and has dealt with what came before.
    pub async fn round_trip(&self) -> Step<()> {
        let answer = self.send(self.idle_message()).answer().await?;
        require(!answer.is_refusal(), "the connection is still served", format!("the next request got {answer}"))
    }

    /// Sends a first request, for which a process may take its starting time, and takes up what the answer settles.
    pub async fn greet(&self, message: Value) -> Step<Answer> {
        let target = &self.link.target;
        let mut call = self.send(message);
        if self.link.transport == Transport::Stdio || !target.options.command.is_empty() {
            call.deadline = target.options.start_deadline();
        }
        let answer = call.answer().await?;
        if let Some(result) = answer.result().filter(|result| result.is_object()) {
            if call.exchange.request["method"] == "initialize" {
                self.link.revision.set(Revision::legacy(&result["protocolVersion"]).unwrap_or(self.revision()));
                let id = answer.headers.contains_key(SESSION_HEADER).then(|| header(&answer.headers, SESSION_HEADER));
                self.link.session_id.replace(id.filter(|_| self.link.transport == Transport::Streamable));
            }
            self.link.greeting.replace(result.clone());
        }
        Ok(answer)
    }

    pub async fn handshake(&self) -> Step<()> {
        let opening = self.opening_message();
        let method = opening["method"].as_str().unwrap_or_default().to_owned();
        self.greet(opening).await?.into_result(&method)?;
        self.confirm().await
    }

    /// What the client owes after the answer to its first request.
    pub async fn confirm(&self) -> Step<()> {
        if !self.revision().is_modern() {
            let taken = self.notify(INITIALIZED, json!({})).await?;
            self.link.acknowledgement.replace(Some(taken));
        }
        Ok(())
    }

    /// Ends the session or the process.
    pub async fn close(&self) {
        if let Some(pipes) = self.link.pipes.get() {
            for id in self.link.open_subscriptions() {
                let _ = self.notify(message::CANCELLED, json!({ "requestId": id })).await;
                let _ = self.round_trip().await;
            }
            pipes.shut_down().await;
        }
        self.link.background.take();
        if self.link.session_id.borrow().is_some() {
            let _ = self.http(Method::DELETE, &[]).head().await;
            self.link.session_id.take();
        }
    }
}

fn is_same_server(url: &reqwest::Url, base: &reqwest::Url) -> bool {
    let is_local = super::target::is_loopback;
    url.origin() == base.origin() || (is_local(url) && is_local(base) && url.port() == base.port())
}
