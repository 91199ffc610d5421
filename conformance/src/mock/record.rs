//! What a mock has seen of the client.

use std::sync::{Arc, LazyLock};

use hyper::{HeaderMap, Method};
use indexmap::IndexSet;
use serde_json::Value;
use tokio::time::Instant;
use wiremock::{Match, Request};

use super::login::Login;
use super::matchers::{self, ENDPOINT};
use crate::wire::frame::Flaw;
use crate::wire::message::{CANCELLED, Message, VERSION_KEY};
use crate::wire::trace::{brief, clip};
use crate::wire::{SESSION_HEADER, header};

/// What a client does for its user, the most telling first.
pub(crate) const WORK: [&str; 7] = [
    "tools/call",
    "resources/read",
    "prompts/get",
    "tools/list",
    "resources/list",
    "prompts/list",
    "resources/templates/list",
];

#[derive(Clone, Default)]
pub(crate) struct Record {
    /// The first ones; a flood is not kept.
    pub arrivals: Vec<Arrival>,
    pub kept_bytes: usize,
    pub last_heard: Option<Instant>,
    /// Every session id that was issued.
    pub sessions: IndexSet<String>,
    pub ended_sessions: IndexSet<String>,
    /// The capabilities that the client announced last.
    pub announced: Value,
    /// When the first behaviour that a check is about took effect.
    pub triggered_at: Option<Instant>,
    /// The held response may go out.
    pub released: bool,
    pub died: bool,
    /// A message went past the limit, and was not read.
    pub is_overrun: bool,
    /// The names of the requests that the mock has made.
    pub asked: Vec<&'static str>,
    pub pages_served: usize,
    pub streams_opened: usize,
    pub children: Vec<ChildProcess>,
    /// Where the latest call of a tool came.
    pub last_call: Option<ConnectionId>,
    /// The session whose DELETE is slow.
    pub slow_delete: Option<String>,
    pub login: Login,
}

/// Tells the sessions or processes of a run apart: a session id, and the number of a child.
pub(crate) type ConnectionId = (String, usize);

/// An HTTP request or a line of stdin.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub at: Instant,
    /// `None` on stdio.
    pub http: Option<Arc<Request>>,
    /// Null without one.
    pub message: Value,
    pub in_batch: bool,
    pub flaw: Option<(Flaw, String)>,
    /// A request whose id its session or process has had before.
    pub repeats_id: bool,
    /// For a response, the name of the mock's request.
    pub answers: Option<&'static str>,
    /// Which process got it, on stdio.
    pub child: usize,
}

/// One process of the stdio mock.
#[derive(Clone, Default)]
pub(crate) struct ChildProcess {
    pub pid: u32,
    /// It has been told to exit.
    pub leaving: bool,
    /// What cut it short, before it had left by itself.
    pub cut_short: Option<&'static str>,
    pub gone: bool,
}

impl Record {
    pub fn messages(&self) -> impl Iterator<Item = &Arrival> + Clone {
        self.arrivals.iter().filter(|arrival| !arrival.message.is_null())
    }

    pub fn requests<'a>(&'a self, method: &'a str) -> impl Iterator<Item = &'a Arrival> + Clone {
        self.messages().filter(move |arrival| arrival.message.method() == method)
    }

    /// What went to the MCP endpoint, or to stdin.
    pub fn at_endpoint(&self) -> impl Iterator<Item = &Arrival> + Clone {
        self.arrivals.iter().filter(|arrival| arrival.http.is_none() || arrival.path() == ENDPOINT)
    }

    pub fn after_trigger(&self) -> impl Iterator<Item = &Arrival> {
        self.arrivals.iter().filter(|arrival| self.triggered_at.is_some_and(|trigger| arrival.at > trigger))
    }

    pub fn response_to(&self, name: &str) -> Option<&Arrival> {
        self.messages().find(|arrival| arrival.answers == Some(name))
    }

    /// The HTTP requests that a wiremock matcher accepts.
    pub fn matching(&self, matcher: impl Match) -> impl Iterator<Item = &Arrival> {
        self.arrivals
            .iter()
            .filter(move |arrival| arrival.http.as_ref().is_some_and(|request| matcher.matches(request)))
    }

    pub fn deletes(&self, session: &str) -> usize {
        let (delete, session) = (matchers::endpoint("DELETE"), matchers::session(session));
        self.matching(move |request: &Request| delete.matches(request) && session.matches(request)).count()
    }

    pub fn call_saying(&self, message: &str) -> Option<&Arrival> {
        self.requests("tools/call").find(|call| call.said() == message)
    }

    pub fn is_cancelled(&self, call: &Arrival) -> bool {
        let names_it = |one: &Arrival| one.message["params"]["requestId"] == call.message["id"];
        self.requests(CANCELLED).any(|one| names_it(one) && one.connection() == call.connection())
    }

    /// Whether that child still runs, or that session has not been ended.
    pub fn is_open(&self, (session, child): &ConnectionId) -> bool {
        match self.children.get(*child) {
            Some(child) => !child.gone,
            None => self.sessions.contains(session) && !self.ended_sessions.contains(session),
        }
    }

    /// Whether every child is gone, and every session ended.
    pub fn has_let_go(&self) -> bool {
        self.children.iter().all(|child| child.gone) && self.sessions.is_subset(&self.ended_sessions)
    }

    /// Whether a message was posted to the endpoint that HTTP+SSE announced.
    pub fn fell_back(&self) -> bool {
        self.matching(matchers::sse_message()).next().is_some()
    }
}

impl Arrival {
    pub fn verb(&self) -> Option<&Method> {
        self.http.as_ref().map(|request| &request.method)
    }

    pub fn path(&self) -> &str {
        self.http.as_deref().map_or("", matchers::path_of)
    }

    pub fn headers(&self) -> &HeaderMap {
        static NONE: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
        self.http.as_ref().map_or(&NONE, |request| &request.headers)
    }

    /// As an exchange shows what came from the subject.
    pub fn evidence(&self) -> Vec<String> {
        self.lines().iter().map(|line| format!("< {line}")).collect()
    }

    pub fn header(&self, name: &str) -> String {
        header(self.headers(), name)
    }

    pub fn session(&self) -> String {
        self.header(SESSION_HEADER)
    }

    /// The `message` argument of a call.
    pub fn said(&self) -> &str {
        self.message["params"]["arguments"]["message"].as_str().unwrap_or_default()
    }

    pub fn connection(&self) -> ConnectionId {
        (self.session(), self.child)
    }

    pub fn is_modern(&self) -> bool {
        let method = self.message.method();
        method == "server/discover"
            || (method != "initialize" && self.message.is_request() && !self.message.meta(VERSION_KEY).is_null())
    }

    /// Whether any part of it has this text.
    pub fn holds(&self, text: &str) -> bool {
        self.http.as_ref().map_or_else(|| self.message.to_string().contains(text), |request| holds(request, text))
    }

    pub fn is_work(&self) -> bool {
        WORK.contains(&self.message.method())
    }

    /// `tools/list`, `DELETE` or `a response`.
    pub fn name(&self) -> String {
        match (self.message.method(), self.verb()) {
            ("", _) if !self.message.is_null() => "a response".to_owned(),
            ("", Some(verb)) => verb.to_string(),
            ("", None) => "a line".to_owned(),
            (method, _) => clip(method),
        }
    }

    /// As an exchange shows it. Only the protocol's own headers have their values shown: others may be secrets.
    pub fn lines(&self) -> Vec<String> {
        let is_protocols = |name: &str| name.starts_with("mcp-") || name == "last-event-id";
        let head = self.verb().map(|verb| {
            let shown = self.headers().keys().filter(|name| is_protocols(name.as_str()));
            let shown: String = shown.map(|name| format!("  {name}: {}", self.header(name.as_str()))).collect();
            clip(&format!("{verb} {}{shown}", self.path()))
        });
        head.into_iter()
            .chain(
                self.flaw
                    .clone()
                    .map(|(_, words)| words)
                    .or_else(|| (!self.message.is_null()).then(|| brief(&self.message))),
            )
            .collect()
    }
}

pub(super) fn holds(request: &Request, text: &str) -> bool {
    let headers = request.headers.values().map(|value| value.as_bytes());
    let mut parts = headers.chain([request.url.as_str().as_bytes(), &request.body]);
    parts.any(|part| String::from_utf8_lossy(part).contains(text))
}
