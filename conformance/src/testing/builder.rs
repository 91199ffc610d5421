//! What an upstream offers, and how it misbehaves.

use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Request, Respond, ResponseTemplate};

use super::upstream::Upstream;
use crate::mock::scenario::{Action, Behaviour, Pages, Scenario};
use crate::mock::{Mock, matchers};
use crate::revision::{Protocol, Transport};
use crate::wire::message;
use crate::wire::trace::Trace;
use crate::{Error, Revision};

/// Puts an [`Upstream`] together. Its methods can be combined.
///
/// ```
/// use serde_json::json;
/// use upheld_conformance::{Revision, testing::Upstream};
/// # mod example { include!("example_client.rs"); } use example::run_my_client;
///
/// let upstream = Upstream::builder()
///     .revision(Revision::V2025_06_18)
///     .tool(json!({ "name": "add" }), json!({ "content": [{ "type": "text", "text": "3" }] }))
///     .expect_deletes(1)
///     .start()?;
/// run_my_client(upstream.url());
/// assert_eq!(upstream.params("tools/call")[0]["name"], "echo");
/// # Ok::<(), upheld_conformance::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    revision: Option<Revision>,
    behaviours: Vec<Behaviour>,
    tools: Vec<(Value, Value)>,
    deletes: Option<u64>,
}

impl Upstream {
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// A correct server of Streamable HTTP, with sessions.
    pub fn start() -> Result<Self, Error> {
        Self::builder().start()
    }

    /// A server that answers each POST with `status`, and serves HTTP+SSE at the same URL.
    ///
    /// ```
    /// use upheld_conformance::testing::Upstream;
    /// # mod example { include!("example_client.rs"); } use example::run_my_client;
    ///
    /// let older = Upstream::refusing(405)?;
    /// run_my_client(older.url());
    /// older.assert_fell_back();
    ///
    /// let locked = Upstream::refusing(401)?;
    /// run_my_client(locked.url());
    /// locked.assert_no_fallback();
    /// # Ok::<(), upheld_conformance::Error>(())
    /// ```
    pub fn refusing(status: u16) -> Result<Self, Error> {
        Self::builder().refusing(status).start()
    }
}

impl Builder {
    /// Speaks only this revision. Otherwise it takes any up to 2025-11-25 that the client asks for.
    pub fn revision(self, revision: Revision) -> Self {
        Self { revision: Some(revision), ..self }
    }

    /// Lists one more tool, and answers its calls with `result`. The definition needs only a `name`.
    pub fn tool(mut self, definition: Value, result: Value) -> Self {
        self.tools.push((definition, result));
        self
    }

    /// Splits each list into three pages, with its items on the last.
    pub fn paged(self) -> Self {
        self.with(Behaviour::Pages(Pages::ItemsLast))
    }

    /// Answers each POST with `status`, and serves HTTP+SSE at the same URL.
    pub fn refusing(self, status: u16) -> Self {
        self.with(Behaviour::RefusePosts(status)).with(Behaviour::Sse)
    }

    /// Ends the session at the first request for `method`, which then gets 404.
    pub fn expire_session_on(self, method: &str) -> Self {
        self.with(Behaviour::ExpireSession(method.to_owned()))
    }

    /// Holds the response to the first request for `method` back, until [`Upstream::release`].
    pub fn stall_on(self, method: &str) -> Self {
        self.with(Behaviour::At(method.to_owned(), Action::Stall))
    }

    /// Drops every connection in the middle of the first response for `method`, and closes the port.
    pub fn crash_on(self, method: &str) -> Self {
        self.with(Behaviour::At(method.to_owned(), Action::Die))
    }

    /// A wiremock expectation: so many DELETEs end a live session. It is verified when the upstream is dropped.
    pub fn expect_deletes(self, times: u64) -> Self {
        Self { deletes: Some(times), ..self }
    }

    fn with(mut self, behaviour: Behaviour) -> Self {
        self.behaviours.push(behaviour);
        self
    }

    pub fn start(self) -> Result<Upstream, Error> {
        self.validate()?;
        let protocol =
            Protocol { transport: Transport::Streamable, revision: self.revision.unwrap_or(Revision::LAST_LEGACY) };
        let plain =
            if self.revision.is_some() { Scenario::plain(protocol) } else { Scenario::plain(protocol).agreeable() };
        let scenario = self.behaviours.into_iter().fold(plain, Scenario::with);
        let mock = Mock::new(scenario, "echo", json!({}), Duration::MAX, Trace::default());
        self.tools.into_iter().for_each(|(definition, result)| mock.add_tool(definition, result));
        Upstream::serve(mock, self.deletes)
    }

    fn validate(&self) -> Result<(), Error> {
        let is_modern = self.revision.is_some_and(Revision::is_modern);
        let needs_sessions = self.deletes.is_some()
            || self.behaviours.iter().any(|it| matches!(it, Behaviour::ExpireSession(_) | Behaviour::Sse));
        let status = self
            .behaviours
            .iter()
            .find_map(|it| if let Behaviour::RefusePosts(status) = it { Some(status) } else { None });
        Err(Error::new(match status.filter(|status| !(400..600).contains(*status)) {
            Some(status) => format!("{status} is not an HTTP error status; use one from 400 to 599"),
            None if is_modern && needs_sessions => "2026-07-28 has neither sessions nor HTTP+SSE".to_owned(),
            None if self.tools.iter().any(|(tool, result)| !tool["name"].is_string() || !result.is_object()) => {
                "a tool must be a JSON object with a `name`, and its result must be a JSON object".to_owned()
            }
            None => return Ok(()),
        }))
    }
}

/// A wiremock responder that answers a JSON-RPC request with this result, under the request's id.
pub fn respond_with_result(result: Value) -> impl Respond {
    move |request: &Request| {
        ResponseTemplate::new(200).set_body_json(message::result(&matchers::message(request)["id"], result.clone()))
    }
}

/// The same with an error.
pub fn respond_with_error(code: i64, text: &str) -> impl Respond + use<> {
    let text = text.to_owned();
    move |request: &Request| {
        ResponseTemplate::new(200).set_body_json(message::error(&matchers::message(request)["id"], code, &text))
    }
}
