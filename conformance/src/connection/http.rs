//! A connection to a server over Streamable HTTP or HTTP+SSE.

use std::rc::Rc;
use std::time::Duration;

use hyper::header::{AUTHORIZATION, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method};
use reqwest::Response;
use serde_json::Value;

use super::audit::{Channel, Seen};
use super::exchange::{Call, Exchange, KEPT};
use super::state::Connection;
use super::target::Target;
use crate::Revision;
use crate::auth::Challenge;
use crate::revision::Transport;
use crate::wire::frame::Frame;
use crate::wire::message::{Message, VERSION_KEY};
use crate::wire::sse::{Event, Parser};
use crate::wire::trace::{brief, clip, excerpt};
use crate::wire::{
    EVENT_STREAM, JSON, MESSAGE_LIMIT, SESSION_HEADER, TooLong, VERSION_HEADER, header, media_type, mirror,
};

/// Headers to set, or with `None` to leave out.
pub(crate) type Edits<'a> = [(&'a str, Option<&'a str>)];

/// A request that takes longer than this is being worked on, and no longer waits to be accepted.
const ACCEPTED_BY: Duration = Duration::from_millis(100);
/// Stands in a request's headers for the token, which is made as the request goes out.
const OWN_TOKEN: &str = "upheld's token";
/// A server may name the scopes that it misses one at a time.
const STEP_UPS: usize = 8;
const DEFAULT_RETRY: Duration = Duration::from_millis(100);

/// Where a stream that was closed early can be taken up.
#[derive(Default)]
struct Resumption {
    last_id: Option<String>,
    retry: Option<Duration>,
    /// The next event with data is the first, and the client is known to understand an empty one.
    may_prime: bool,
}

impl Connection {
    pub fn request(self: &Rc<Self>, method: Method, exchange: Rc<Exchange>, body: Vec<u8>, edits: &Edits) -> Call {
        let headers = self.headers(&method, &exchange.request, edits);
        let (connection, running) = (self.clone(), exchange.clone());
        let task = tokio::task::spawn_local(async move {
            let is_only_stream = connection.transport == Transport::Sse && method == Method::GET;
            let is_posted_aside = connection.transport == Transport::Sse && method == Method::POST;
            let ended = connection.perform(method, headers, body, &running).await;
            let awaits_stream = is_posted_aside && ended.is_ok() && !running.answer.borrow().is_refusal();
            let cause = ended.unwrap_or_else(|cause| cause);
            if is_only_stream {
                connection.lose(&cause);
            }
            if !(awaits_stream && running.request.is_request()) {
                running.end(&cause);
            }
        });
        Call { exchange, task: Some(task.abort_handle()), deadline: self.target.options.timeout }
    }

    fn headers(&self, method: &Method, message: &Value, edits: &Edits) -> HeaderMap {
        let mut headers = self.target.endpoint.as_ref().map(|endpoint| endpoint.headers.clone()).unwrap_or_default();
        let mut set = |name: &str, value: Option<&str>| {
            let Ok(name) = HeaderName::try_from(name) else { return };
            match value.and_then(|value| HeaderValue::from_bytes(value.as_bytes()).ok()) {
                Some(value) => headers.insert(name, value),
                None => headers.remove(name),
            };
        };
        set("accept", Some(if method == Method::GET { EVENT_STREAM } else { "application/json, text/event-stream" }));
        set("content-type", (method == Method::POST).then_some(JSON));
        if self.target.credentials.is_some() {
            set("authorization", Some(OWN_TOKEN));
        }
        set(SESSION_HEADER, self.session_id.borrow().as_deref());
        let revision = self.revision.get();
        if revision.is_modern() && message.method() != "initialize" {
            set(VERSION_HEADER, message.meta(VERSION_KEY).as_str().or(Some(revision.date())));
            set(mirror::METHOD_HEADER, message["method"].as_str());
            set(mirror::NAME_HEADER, mirror::name(message).map(mirror::encode).as_deref());
        } else if revision >= Revision::V2025_06_18 && !self.server_description.borrow().is_null() {
            set(VERSION_HEADER, Some(revision.date()));
        }
        edits.iter().for_each(|(name, value)| set(name, *value));
        headers
    }

    /// Runs an exchange to its end and says how it ended: in order, or not.
    async fn perform(
        self: &Rc<Self>,
        method: Method,
        mut headers: HeaderMap,
        body: Vec<u8>,
        exchange: &Rc<Exchange>,
    ) -> Result<String, String> {
        let channel = match (self.transport, &method) {
            (Transport::Sse, _) => Channel::Only,
            (_, &Method::GET) if !headers.contains_key("last-event-id") => Channel::Standalone,
            _ => Channel::Reply,
        };
        // What a check has the server send again is that check's to judge.
        let is_replay = method == Method::GET && headers.contains_key("last-event-id");
        let is_posted_aside = self.transport == Transport::Sse && method == Method::POST;
        let mut response = self.start(method, &headers, body, exchange).await?;
        let status = response.status();
        self.last_status.set(Some(status.as_u16()));
        exchange.answer.send_modify(|answer| {
            answer.status = Some(status.as_u16());
            answer.headers = response.headers().clone();
        });
        if status.is_success() && exchange.request.is_request() && !is_posted_aside {
            let shown = || vec![format!("> {}", brief(&exchange.request)), format!("< {}", describe(&response))];
            self.observe(&Seen::Head(response.headers()), Some(exchange), &shown);
        }
        if media_type(response.headers()) != EVENT_STREAM {
            let body = read_body(response).await?;
            self.take_body(&body, status.is_success() && !is_posted_aside, exchange);
            return Ok(format!("got {}, but no response to the request", *exchange.answer.borrow()));
        }
        loop {
            // Without the header, a server must take the client for one that does not understand priming.
            let mut resumption =
                Resumption { may_prime: headers.contains_key(VERSION_HEADER), ..Resumption::default() };
            let ended = self.read_stream(response, channel, is_replay, exchange, &mut resumption).await;
            let is_open = exchange.request.is_request() && exchange.answer.borrow().response.is_none();
            let last_id = resumption.last_id.and_then(|id| HeaderValue::try_from(id).ok());
            let Some(last_id) = last_id.filter(|_| is_open && !self.revision.get().is_modern()) else {
                return ended.map(|()| "the event stream ended before the response".to_owned());
            };
            tokio::time::sleep(resumption.retry.unwrap_or(DEFAULT_RETRY)).await;
            headers = self.headers(&Method::GET, &Value::Null, &[]);
            headers.insert("last-event-id", last_id);
            response = self.start(Method::GET, &headers, Vec::new(), exchange).await?;
        }
    }

    /// Sends the request, and again with a wider token while the server asks for more scope.
    async fn start(
        &self,
        method: Method,
        headers: &HeaderMap,
        body: Vec<u8>,
        exchange: &Exchange,
    ) -> Result<Response, String> {
        let Target { credentials, endpoint, options, .. } = &*self.target;
        let wants_token = header(headers, "authorization") == OWN_TOKEN;
        let Some((credentials, endpoint)) = credentials.as_ref().zip(endpoint.as_ref()).filter(|_| wants_token) else {
            return self.send_once(method, headers, body, exchange).await;
        };
        credentials.discover(endpoint, options.timeout).await;
        let (mut headers, mut tries_left) = (headers.clone(), STEP_UPS);
        loop {
            let token = credentials.token(self.user.get());
            headers.insert(
                AUTHORIZATION,
                HeaderValue::try_from(format!("Bearer {token}")).map_err(|error| error.to_string())?,
            );
            let response = self.send_once(method.clone(), &headers, body.clone(), exchange).await?;
            let challenge = Challenge::of(response.headers()).filter(|_| response.status() == 403);
            credentials.widen(challenge.iter().flat_map(|challenge| challenge.scopes.clone()));
            if challenge.is_none() || tries_left == 0 || credentials.token(self.user.get()) == token {
                return Ok(response);
            }
            tries_left -= 1;
        }
    }

    async fn send_once(
        &self,
        method: Method,
        headers: &HeaderMap,
        body: Vec<u8>,
        exchange: &Exchange,
    ) -> Result<Response, String> {
        let endpoint = self.target.endpoint.as_ref().ok_or("the server has no URL")?;
        let mut url = self.post_url.get().filter(|_| method == Method::POST).unwrap_or(&endpoint.url).clone();
        if let Some((name, value)) = &*self.query.borrow() {
            url.query_pairs_mut().append_pair(name, value);
        }
        let telling = |name: &&HeaderName| !["accept", "content-type"].contains(&name.as_str());
        let shown = headers.keys().filter(telling).map(|name| {
            let is_users = endpoint.headers.get(name).is_some_and(|given| headers.get(name) == Some(given));
            format!(
                "  {name}: {}",
                if is_users || name == AUTHORIZATION { "[hidden]".to_owned() } else { header(headers, name.as_str()) }
            )
        });
        exchange.trace.sent(&format!("{method} {}{}", url.path(), shown.collect::<String>()));
        if !body.is_empty() {
            exchange.trace.sent(&excerpt(&body));
        }
        let request = endpoint.client.request(method, url).headers(headers.clone()).body(body);
        let slot = endpoint.connecting.acquire().await;
        let mut sending = std::pin::pin!(request.send());
        let early = tokio::time::timeout(ACCEPTED_BY, &mut sending).await;
        drop(slot);
        let response = match early {
            Ok(response) => response,
            Err(_) => sending.await,
        };
        let response = response.map_err(|error| root_cause(&error))?;
        exchange.trace.received(&describe(&response));
        Ok(response)
    }

    /// The body of a refusal is free-form, and is judged as a message only if it answers the request.
    fn take_body(self: &Rc<Self>, body: &[u8], is_success: bool, exchange: &Rc<Exchange>) {
        exchange.answer.send_modify(|answer| answer.body = excerpt(body));
        if body.is_empty() {
            return;
        }
        if is_success && (exchange.request.is_request() || exchange.request.is_array()) {
            return self.receive(body, Channel::Reply, Some(exchange));
        }
        match Frame::read(body).messages.pop().filter(|message| message.get("error").is_some()) {
            Some(error) if exchange.request.get("id") == Some(&error["id"]) => {
                self.receive(body, Channel::Reply, Some(exchange));
            }
            error => {
                exchange.trace.received(&excerpt(body));
                exchange.answer.send_modify(|answer| answer.response = answer.response.take().or(error));
            }
        }
    }

    async fn read_stream(
        self: &Rc<Self>,
        mut response: Response,
        channel: Channel,
        is_replay: bool,
        exchange: &Rc<Exchange>,
        resumption: &mut Resumption,
    ) -> Result<(), String> {
        let mut parser = Parser::default();
        while let Some(chunk) = response.chunk().await.map_err(|error| root_cause(&error))? {
            for event in parser.feed(&chunk).map_err(|limit| limit.to_string())? {
                if is_replay {
                    note_replayed(&event, exchange);
                } else {
                    self.take_event(&event, channel, exchange, resumption);
                }
            }
            // A flood must not keep the deadlines from being noticed.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    fn take_event(
        self: &Rc<Self>,
        event: &Event,
        channel: Channel,
        exchange: &Rc<Exchange>,
        resumption: &mut Resumption,
    ) {
        let id = event.id.as_deref().filter(|id| !id.is_empty());
        let opens_reply =
            resumption.may_prime && exchange.request.is_request() && exchange.answer.borrow().event_ids.is_empty();
        let repeats_id = id.is_some_and(|id| !self.rpc.borrow_mut().is_new("event", id));
        let shown = || {
            let data = excerpt(event.data.as_deref().unwrap_or_default());
            vec![
                format!("> {}", brief(&exchange.request)),
                format!("< id: {}  data: {data}", clip(id.unwrap_or("none"))),
            ]
        };
        self.observe(&Seen::Event { event, opens_reply, repeats_id }, Some(exchange), &shown);
        resumption.may_prime &= event.data.is_none();
        resumption.retry = event.retry.map(Duration::from_millis).or(resumption.retry);
        if let Some(id) = id.filter(|id| id.len() < 1 << 12) {
            resumption.last_id = Some(id.to_owned());
            exchange
                .answer
                .send_modify(|answer| answer.event_ids.extend((answer.event_ids.len() < KEPT).then(|| id.into())));
        }
        if let Some(data) = event.message() {
            self.receive(data, channel, (channel != Channel::Only).then_some(&**exchange));
        } else if let (Some("endpoint"), Some(data)) = (event.name.as_deref(), &event.data) {
            self.spoke_before_endpoint.set(!self.heard.borrow().is_empty());
            exchange.trace.received(&format!("event: endpoint  data: {}", excerpt(data)));
            exchange.answer.send_modify(|answer| answer.body = String::from_utf8_lossy(data).trim().to_owned());
        }
    }
}

fn note_replayed(event: &Event, exchange: &Exchange) {
    let Some(data) = event.message() else { return };
    exchange.trace.received(&excerpt(data));
    let responses = Frame::read(data).messages.into_iter().filter(Message::is_response);
    let ids = responses.map(|response| serde_json::json!({ "id": response["id"].as_u64() }));
    exchange.answer.send_modify(|answer| answer.related.extend(ids.take(KEPT.saturating_sub(answer.related.len()))));
}

pub(super) async fn read_body(mut response: Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| root_cause(&error))? {
        if body.len() + chunk.len() > MESSAGE_LIMIT {
            return Err(TooLong.to_string());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn describe(response: &Response) -> String {
    let headers = response.headers();
    let present = ["content-type", SESSION_HEADER, "location", "www-authenticate"]
        .into_iter()
        .filter(|name| headers.contains_key(*name));
    format!(
        "{}{}",
        response.status(),
        present.map(|name| format!("  {name}: {}", header(headers, name))).collect::<String>()
    )
}

pub(super) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let stage = if error.is_connect() { "cannot connect" } else { "the connection broke" };
    format!("{stage}: {}", causes.last().map(ToString::to_string).unwrap_or_default())
}
