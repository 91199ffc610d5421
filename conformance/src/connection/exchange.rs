//! One thing sent to the server, and all that comes back for it.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use hyper::HeaderMap;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use crate::verdict::{Step, fail, require, seconds, undecided};
use crate::wire::TooLong;
use crate::wire::trace::{Trace, brief, clip};

/// How many of a stream's messages and event ids are kept for a check to look at.
pub(crate) const KEPT: usize = 32;

pub(crate) const RATE_LIMITED: &str =
    "the server is rate-limiting requests (HTTP 429); use `--jobs 1` to send fewer at once";

pub(crate) struct Exchange {
    /// Null for a GET, a DELETE and bytes that are no message.
    pub request: Value,
    pub trace: Trace,
    pub answer: watch::Sender<Answer>,
    pub last_progress: Cell<Option<f64>>,
    pub intent: Cell<Intent>,
}

/// The answer to a request that is wrong on purpose is for the check that sent it to judge, and for no other.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intent {
    Valid,
    /// It is well-formed, and names something that does not exist. An error must still have the form of one.
    NotFound,
    Invalid,
}

/// What has come back so far.
#[derive(Clone, Default)]
pub(crate) struct Answer {
    pub status: Option<u16>,
    pub headers: HeaderMap,
    pub response: Option<Value>,
    /// Other messages that belong to the request, or came on its stream.
    pub related: Vec<Value>,
    pub event_ids: Vec<String>,
    /// The start of a body that is no event stream.
    pub body: String,
    /// Why nothing more will come.
    pub ended: Option<String>,
}

impl Exchange {
    pub fn new(request: Value, trace: &Trace) -> Rc<Self> {
        Rc::new(Self {
            request,
            trace: trace.clone(),
            answer: watch::Sender::default(),
            last_progress: Cell::new(None),
            intent: Cell::new(Intent::Valid),
        })
    }

    pub fn end(&self, cause: &str) {
        self.answer.send_modify(|answer| {
            answer.ended.get_or_insert_with(|| cause.to_owned());
        });
    }
}

/// A check's hold on an exchange. Dropping it closes an HTTP connection that is still open.
pub(crate) struct Call {
    pub exchange: Rc<Exchange>,
    pub task: Option<AbortHandle>,
    pub deadline: Duration,
}

impl Drop for Call {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

impl Call {
    /// Nothing can have come back yet, since nothing runs between sending and the next `await`.
    pub fn intended(self, intent: Intent) -> Self {
        self.exchange.intent.set(intent);
        self
    }

    pub fn so_far(&self) -> Answer {
        self.exchange.answer.borrow().clone()
    }

    /// Whether `reached` comes to hold within `deadline`, and before the exchange ends.
    pub async fn reaches(&self, deadline: Duration, reached: impl Fn(&Answer) -> bool) -> bool {
        let mut answer = self.exchange.answer.subscribe();
        crate::deadline::within(deadline, answer.wait_for(|now| reached(now) || now.ended.is_some())).await;
        reached(&answer.borrow())
    }

    pub async fn until(&self, expected: &str, reached: impl Fn(&Answer) -> bool) -> Step<Answer> {
        let is_reached = self.reaches(self.deadline, reached).await;
        if self.exchange.answer.borrow().status == Some(429) {
            return undecided(RATE_LIMITED);
        }
        if is_reached {
            return Ok(self.so_far());
        }
        let cause = self.so_far().ended.unwrap_or_else(|| format!("no response within {}", seconds(self.deadline)));
        if cause == TooLong.to_string() { undecided(cause) } else { fail(expected, cause) }
    }

    /// The response, or a refusal by HTTP status.
    pub async fn answer(&self) -> Step<Answer> {
        let expected = format!("an answer to {}", self.exchange.request["method"].as_str().unwrap_or("the request"));
        self.until(&expected, |now| now.response.is_some() || (now.is_refusal() && now.ended.is_some())).await
    }

    /// The HTTP status and headers, and the body of a refusal.
    pub async fn head(&self) -> Step<Answer> {
        self.until("an HTTP response", |now| now.status.is_some() && (!now.is_refusal() || now.ended.is_some())).await
    }
}

impl Answer {
    pub fn is_refusal(&self) -> bool {
        self.status.is_some_and(|status| status >= 300)
    }

    pub fn result(&self) -> Option<&Value> {
        self.response.as_ref()?.get("result").filter(|_| self.error().is_none())
    }

    pub fn error(&self) -> Option<&Value> {
        self.response.as_ref()?.get("error").filter(|error| !error.is_null())
    }

    pub fn code(&self) -> Option<i64> {
        self.error()?["code"].as_i64()
    }

    pub fn into_result(self, method: &str) -> Step<Value> {
        match self.result() {
            Some(result) => Ok(result.clone()),
            None => fail(format!("a result for {method}"), format!("{method} got {self}")),
        }
    }

    pub fn require_status(&self, status: u16, what: &str) -> Step<()> {
        require(self.status == Some(status), format!("HTTP {status} for {what}"), format!("{what} got {self}"))
    }

    pub fn require_code(&self, code: i64, what: &str) -> Step<()> {
        require(self.code() == Some(code), format!("error {code} for {what}"), format!("{what} got {self}"))
    }

    /// An error of 2026-07-28, which over HTTP has a status of its own.
    pub fn require_refusal(&self, status: u16, code: i64, what: &str) -> Step<()> {
        self.require_code(code, what)?;
        self.status.map_or(Ok(()), |_| self.require_status(status, what))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let content = match (self.error(), &self.response) {
            (Some(error), _) => Some(format!("error {} ({})", brief(&error["code"]), brief(&error["message"]))),
            (None, Some(_)) => Some("a result".to_owned()),
            (None, None) => (!self.body.is_empty()).then(|| clip(&self.body)),
        };
        match (self.status, content) {
            (Some(status), Some(content)) => write!(formatter, "HTTP {status} with {content}"),
            (Some(status), None) => write!(formatter, "HTTP {status}"),
            (None, content) => formatter.write_str(content.as_deref().unwrap_or("nothing")),
        }
    }
}
