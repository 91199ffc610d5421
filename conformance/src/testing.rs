//! Mock upstreams for a project's own tests of its MCP client.
//!
//! An [`Upstream`] is a server of 2025-11-25 on a loopback port, with a tool `echo` that needs no argument. It runs on
//! a thread of its own, so it serves blocking and asynchronous tests alike. A failed assertion shows the exchange.
//!
//! ```
//! use upheld_conformance::testing::Upstream;
//! # mod example { include!("testing/example_client.rs"); } use example::run_my_client;
//!
//! let upstream = Upstream::start()?;
//! run_my_client(upstream.url());
//!
//! upstream.assert_each_session_deleted_once();
//! upstream.assert_header_on_every_request("x-team", "blue");
//! assert_eq!(upstream.methods(), ["initialize", "tools/call"]);
//! # Ok::<(), upheld_conformance::Error>(())
//! ```

use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::mock::plan::{Opening, Plan};
use crate::mock::{Mock, Record};
use crate::outcome::Dialect;
use crate::revision::Transport;
use crate::verdict::count;
use crate::wire::message::Message;
use crate::{Error, Revision};

/// A mock server that records what it gets. Dropping it closes its port.
///
/// Assertions look at what has arrived so far, so make them once the client has finished.
pub struct Upstream {
    mock: Arc<Mock>,
    url: String,
    _running: tokio::sync::oneshot::Sender<()>,
}

impl Upstream {
    /// A correct server of Streamable HTTP, with sessions.
    pub fn start() -> Result<Self, Error> {
        Self::opening(Opening::Agreeable)
    }

    /// A server that answers each POST with `status`, and serves HTTP+SSE at the same URL.
    ///
    /// ```
    /// use upheld_conformance::testing::Upstream;
    /// # mod example { include!("testing/example_client.rs"); } use example::run_my_client;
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
        match status {
            400..600 => Self::opening(Opening::Refuses(status)),
            _ => Err(Error::new(format!("{status} is no status of a refusal, which is from 400 to 599"))),
        }
    }

    fn opening(opening: Opening) -> Result<Self, Error> {
        let dialect = Dialect { transport: Transport::Streamable, revision: Revision::LAST_LEGACY };
        let mock = Mock::new(Plan { opening, ..Plan::plain(dialect) }, "echo", serde_json::json!({}), Duration::MAX);
        let ((_running, stopped), (announce, announced)) = (tokio::sync::oneshot::channel(), mpsc::channel());
        let served = mock.clone();
        let serve = move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let listening = served.listen().await?;
                let _ = announce.send(listening.url());
                let _ = stopped.await;
                std::io::Result::Ok(())
            })
        };
        let thread = std::thread::spawn(serve);
        match announced.recv() {
            Ok(url) => Ok(Self { mock, url, _running }),
            Err(lost) => Err(thread.join().ok().and_then(Result::err).map_or_else(|| Error::setup(lost), Error::setup)),
        }
    }

    /// `http://127.0.0.1:PORT/mcp`
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The method of each request and notification, in order.
    pub fn methods(&self) -> Vec<String> {
        let record = self.record();
        record.messages().map(|arrival| arrival.message.method().to_owned()).filter(|name| !name.is_empty()).collect()
    }

    /// Each session id that was issued, with the number of DELETEs that it got.
    pub fn deletes(&self) -> Vec<(String, usize)> {
        let record = self.record();
        record.sessions.iter().map(|session| (session.clone(), record.deletes(session))).collect()
    }

    /// Panics unless a session was opened, and each got exactly one DELETE.
    #[track_caller]
    pub fn assert_each_session_deleted_once(&self) {
        self.assert_deletes(1);
    }

    /// Panics unless a session was opened, and none got a DELETE.
    #[track_caller]
    pub fn assert_no_session_deleted(&self) {
        self.assert_deletes(0);
    }

    /// Panics unless a message reached the endpoint that HTTP+SSE announced. A GET alone is no fallback.
    #[track_caller]
    pub fn assert_fell_back(&self) {
        self.require(self.record().fell_back(), "no message reached the endpoint of HTTP+SSE");
    }

    /// Panics unless a POST was refused, and no message reached the endpoint of HTTP+SSE.
    #[track_caller]
    pub fn assert_no_fallback(&self) {
        self.require(self.record().point.is_some(), "no POST was refused");
        self.require(!self.record().fell_back(), "the client fell back to HTTP+SSE");
    }

    /// Panics unless there was a request, and each POST, GET and DELETE had this header. No value is shown.
    #[track_caller]
    pub fn assert_header_on_every_request(&self, name: &str, value: &str) {
        let record = self.record();
        self.require(!record.arrivals.is_empty(), "no request came");
        if let Some(odd) = record.arrivals.iter().find(|arrival| arrival.header(name) != value) {
            let flaw = if odd.headers.contains_key(name) { "has another value" } else { "is missing" };
            self.require(false, &format!("`{name}` {flaw} on {}", odd.name()));
        }
    }

    #[track_caller]
    fn assert_deletes(&self, wanted: usize) {
        let deletes = self.deletes();
        self.require(!deletes.is_empty(), "no session was opened");
        for (session, got) in deletes {
            self.require(got == wanted, &format!("{} for {session}, not {wanted}", count(got, "DELETE")));
        }
    }

    fn record(&self) -> Record {
        self.mock.record.borrow().clone()
    }

    #[track_caller]
    fn require(&self, holds: bool, otherwise: &str) {
        assert!(holds, "{otherwise}\n  exchange:\n    {}", self.mock.trace.lines().join("\n    "));
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    include!("testing/example_client.rs");

    fn complaint(assertion: impl Fn()) -> String {
        *catch_unwind(AssertUnwindSafe(assertion)).unwrap_err().downcast().unwrap()
    }

    #[test]
    fn no_assertion_holds_of_a_client_that_never_came() {
        let upstream = Upstream::refusing(405).unwrap();
        assert!(complaint(|| upstream.assert_each_session_deleted_once()).starts_with("no session"));
        assert!(complaint(|| upstream.assert_no_session_deleted()).starts_with("no session"));
        assert!(complaint(|| upstream.assert_fell_back()).starts_with("no message"));
        assert!(complaint(|| upstream.assert_no_fallback()).starts_with("no POST"));
        assert!(complaint(|| upstream.assert_header_on_every_request("a", "b")).starts_with("no request"));
        run_my_client(upstream.url());
        assert!(complaint(|| upstream.assert_no_fallback()).starts_with("the client fell back"));
    }

    #[test]
    fn a_failed_assertion_names_the_request_and_shows_the_exchange() {
        let upstream = Upstream::start().unwrap();
        run_my_client(upstream.url());
        assert!(complaint(|| upstream.assert_no_session_deleted()).contains("< DELETE /mcp"));
        let odd = complaint(|| upstream.assert_header_on_every_request("x-team", "red"));
        assert!(odd.starts_with("`x-team` has another value on initialize") && !odd.contains("blue"));
        send(upstream.url(), "DELETE /mcp", "upheld-session-1", "");
        assert!(
            complaint(|| upstream.assert_each_session_deleted_once()).starts_with("2 DELETEs for upheld-session-1")
        );
    }
}
