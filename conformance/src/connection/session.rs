//! What a check says to the server.

use std::rc::Rc;
use std::time::Duration;

use hyper::Method;
use serde_json::{Value, json};

use super::exchange::{Answer, Call, Exchange, Intent};
use super::http::Edits;
use super::state::Connection;
use crate::Revision;
use crate::revision::Transport;
use crate::verdict::{Step, Stop, fail, require, skip, undecided};
use crate::wire::message::{
    self, CAPABILITIES_KEY, CLIENT_KEY, CLIENT_NAME, INITIALIZED, LOG_LEVEL_KEY, Message, VERSION_KEY,
};
use crate::wire::trace::{Trace, brief, excerpt};
use crate::wire::{EVENT_STREAM, SESSION_HEADER, header, media_type};

/// How often a request of 2026-07-28 is sent again with the input that it needs.
const RETRIES: usize = 16;

/// A connection, with the trace of the check that uses it.
#[derive(Clone)]
pub(crate) struct Session {
    pub connection: Rc<Connection>,
    pub trace: Trace,
}

impl Session {
    /// Starts the process, or opens the stream of HTTP+SSE. Streamable HTTP needs nothing.
    pub async fn attach(&self) -> Step<()> {
        match self.connection.transport {
            Transport::Stdio => self.connection.launch().map_err(|cause| Stop::mismatch("a server process", cause)),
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
        self.connection.get_stream.replace(Some(Rc::new(stream)));
        let base = self.connection.target.endpoint.as_ref().map(|endpoint| &endpoint.url);
        // Another origin would get the user's headers.
        match base.and_then(|base| base.join(&announced).ok().filter(|url| is_same_server(url, base))) {
            Some(url) => self.connection.post_url.set(url).or(Ok(())),
            None => fail("an endpoint on the same server", format!("the endpoint {}", brief(&announced.into()))),
        }
    }

    pub fn revision(&self) -> Revision {
        self.connection.revision.get()
    }

    pub fn timeout(&self) -> Duration {
        self.connection.target.options.timeout
    }

    pub fn capability(&self, name: &str) -> Value {
        self.connection.capability(name)
    }

    pub fn require_capability(&self, name: &str) -> Step<()> {
        if self.capability(name).is_null() { skip(format!("the server does not announce {name}")) } else { Ok(()) }
    }

    pub fn session_id(&self) -> Step<String> {
        self.connection.session_id.borrow().clone().map_or_else(|| skip("the server issues no session id"), Ok)
    }

    /// A request with a new id, and what its revision wants in every request.
    pub fn message(&self, method: &str, params: Value) -> Value {
        let id = self.connection.rpc.borrow_mut().next_id();
        message::request(id, method, self.with_meta(method, params))
    }

    /// A notification gets it too: a server of both eras may take one without it for the start of an older session.
    fn with_meta(&self, method: &str, mut params: Value) -> Value {
        if self.revision().is_modern() && method != "initialize" {
            params["_meta"][VERSION_KEY] = self.revision().date().into();
            params["_meta"][CAPABILITIES_KEY] = self.connection.features.borrow().clone();
            params["_meta"][CLIENT_KEY] = message::implementation(CLIENT_NAME);
            self.connection.log_level.get().inspect(|level| params["_meta"][LOG_LEVEL_KEY] = (*level).into());
        }
        params
    }

    pub fn initialize_message(&self, version: &str) -> Value {
        let (features, name) = (self.connection.features.borrow().clone(), message::implementation(CLIENT_NAME));
        let params = json!({ "protocolVersion": version, "capabilities": features, "clientInfo": name });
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
    pub fn harmless_request(&self) -> Value {
        self.message(if self.revision().is_modern() { "server/discover" } else { "ping" }, json!({}))
    }

    pub fn send_with(&self, message: Value, edits: &Edits) -> Call {
        let body = message.to_string().into_bytes();
        self.transmit(self.connection.expect(message, &self.trace), body, edits)
    }

    pub fn send(&self, message: Value) -> Call {
        self.send_with(message, &[])
    }

    /// Sends a message that is wrong on purpose, or has wrong headers.
    pub fn send_invalid(&self, message: Value, edits: &Edits) -> Call {
        self.send_with(message, edits).intended(Intent::Invalid)
    }

    /// Sends bytes that are no message.
    pub fn send_malformed(&self, bytes: &[u8]) -> Call {
        self.connection.sent_invalid.set(true);
        self.transmit(Exchange::new(Value::Null, &self.trace), bytes.to_vec(), &[]).intended(Intent::Invalid)
    }

    /// Sends `body` on behalf of `exchange`. `edits` set and remove HTTP headers.
    fn transmit(&self, exchange: Rc<Exchange>, body: Vec<u8>, edits: &Edits) -> Call {
        let Some(pipes) = self.connection.pipes.get() else {
            return self.connection.request(Method::POST, exchange, body, edits);
        };
        if pipes.write([body.as_slice(), b"\n"].concat()) {
            exchange.trace.sent(&excerpt(&body));
        }
        Call { exchange, task: None, deadline: self.timeout() }
    }

    pub(super) fn respond(connection: &Rc<Connection>, response: Value) -> Call {
        let waiting = connection.rpc.borrow().pending().last().map(|exchange| exchange.trace.clone());
        Self { connection: connection.clone(), trace: waiting.unwrap_or(connection.trace.clone()) }.send(response)
    }

    /// The GET stream of Streamable HTTP, on which a server may send its requests and notifications. It is opened once.
    pub async fn get_stream(&self) -> Option<Rc<Call>> {
        let has_one = self.connection.transport == Transport::Streamable && !self.revision().is_modern();
        let open = || Rc::new(self.http(Method::GET, &[]));
        let stream = has_one.then(|| self.connection.get_stream.borrow_mut().get_or_insert_with(open).clone())?;
        // Some frameworks hold the headers back until there is an event to send.
        stream.reaches(self.timeout() / 20, |answer| answer.status.is_some()).await;
        Some(stream)
    }

    /// A GET or a DELETE.
    pub fn http(&self, method: Method, edits: &Edits) -> Call {
        self.connection.request(method, Exchange::new(Value::Null, &self.trace), Vec::new(), edits)
    }

    pub async fn ask(&self, method: &str, params: Value) -> Step<Answer> {
        self.send(self.message(method, params)).answer().await
    }

    /// Asks for something that does not exist, or with an argument that is not allowed.
    pub async fn ask_in_vain(&self, method: &str, params: Value) -> Step<Answer> {
        self.send(self.message(method, params)).intended(Intent::NotFound).answer().await
    }

    /// The last answer to a request, which in 2026-07-28 is sent again with each input that the server asks for.
    /// `send` is given the parameters to add.
    pub async fn with_inputs(&self, send: impl Fn(Value) -> Call) -> Step<Answer> {
        let mut added = json!({});
        for _ in 0..RETRIES {
            let call = send(added);
            let answer = match call.answer().await {
                Err(Stop::Fail(slow)) if call.so_far().ended.is_none() => {
                    return undecided(format!("{}; try a longer `--timeout`", slow.observed));
                }
                answer => answer?,
            };
            let needs_input = |result: &&Value| self.revision().is_modern() && result["resultType"] == "input_required";
            let Some(result) = answer.result().filter(needs_input) else { return Ok(answer) };
            added = json!({});
            for (key, request) in result["inputRequests"].members() {
                let Some(input) = self.connection.input_for(request) else {
                    return undecided(format!(
                        "the server asks for {}, which upheld cannot provide",
                        brief(&request["method"])
                    ));
                };
                added["inputResponses"][key] = input;
            }
            result.get("requestState").inspect(|state| added["requestState"] = (*state).clone());
        }
        undecided(format!("the server still asks for input after {RETRIES} retries"))
    }

    /// Over HTTP, waits until the server has taken it, so that what follows comes after it.
    pub async fn notify(&self, method: &str, params: Value) -> Step<Answer> {
        let call = self.send(message::notification(method, self.with_meta(method, params)));
        if self.connection.transport == Transport::Stdio {
            return Ok(Answer::default());
        }
        call.until("an HTTP response", |answer| answer.status.is_some() && answer.ended.is_some()).await
    }

    /// Gives a call up, in the way of this revision and transport.
    pub async fn cancel(&self, call: Call) -> Step<()> {
        if !self.revision().is_modern() || self.connection.transport == Transport::Stdio {
            self.notify(message::CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" }))
                .await?;
        }
        Ok(())
    }

    /// Proves that the server still serves this connection, and has dealt with what came before.
    pub async fn round_trip(&self) -> Step<()> {
        let answer = self.send(self.harmless_request()).answer().await?;
        require(
            !answer.is_refusal(),
            "the server keeps answering on this connection",
            format!("the next request got {answer}"),
        )
    }

    /// Sends a first request, for which a process may take its starting time, and takes up what the answer settles.
    pub async fn send_first(&self, message: Value) -> Step<Answer> {
        let target = &self.connection.target;
        let mut call = self.send(message);
        if self.connection.transport == Transport::Stdio || !target.options.command.is_empty() {
            call.deadline = target.options.start_deadline();
        }
        let answer = call.answer().await?;
        target.is_ready.set(target.is_ready.get() || answer.result().is_some());
        if let Some(result) = answer.result().filter(|result| result.is_object()) {
            if call.exchange.request["method"] == "initialize" {
                self.connection.revision.set(Revision::legacy(&result["protocolVersion"]).unwrap_or(self.revision()));
                let id = answer.headers.contains_key(SESSION_HEADER).then(|| header(&answer.headers, SESSION_HEADER));
                self.connection.session_id.replace(id.filter(|_| self.connection.transport == Transport::Streamable));
            }
            self.connection.server_description.replace(result.clone());
        }
        Ok(answer)
    }

    pub async fn handshake(&self) -> Step<()> {
        let opening = self.opening_message();
        let method = opening["method"].as_str().unwrap_or_default().to_owned();
        self.send_first(opening).await?.into_result(&method)?;
        self.confirm().await
    }

    /// What the client owes after the answer to its first request.
    pub async fn confirm(&self) -> Step<()> {
        if !self.revision().is_modern() {
            let taken = self.notify(INITIALIZED, json!({})).await?;
            self.connection.acknowledgement.replace(Some(taken));
        }
        Ok(())
    }

    /// Ends the session or the process.
    pub async fn close(&self) {
        if let Some(pipes) = self.connection.pipes.get() {
            for id in self.connection.open_subscriptions() {
                let _ = self.notify(message::CANCELLED, json!({ "requestId": id })).await;
                let _ = self.round_trip().await;
            }
            pipes.shut_down().await;
        }
        self.connection.hang_up();
        if self.connection.session_id.borrow().is_some() {
            let _ = self.http(Method::DELETE, &[]).head().await;
            self.connection.session_id.take();
        }
    }
}

fn is_same_server(url: &reqwest::Url, base: &reqwest::Url) -> bool {
    let is_local = super::target::is_loopback;
    url.origin() == base.origin() || (is_local(url) && is_local(base) && url.port() == base.port())
}
