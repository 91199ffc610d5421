//! A running upstream, and what it has recorded.

use std::sync::{Arc, mpsc};

use serde_json::Value;
use tokio::runtime::Handle;
use wiremock::{Match, MockServer};

use crate::Error;
use crate::mock::{self, Mock, Record, expect};
use crate::verdict::{Step, Stop};
use crate::wire::message::Message;

/// A mock server that records what it gets, up to 2,000 messages or 4 MiB. Dropping it closes its port, and verifies the
/// expectations of its wiremock mocks.
///
/// Assertions look at what has arrived so far, so make them once the client has finished.
pub struct Upstream {
    mock: Arc<Mock>,
    url: String,
    runtime: Handle,
    _running: tokio::sync::oneshot::Sender<()>,
    /// It is dropped on the test's own thread, where a failed expectation fails the test.
    wiremock: Arc<MockServer>,
}

impl Upstream {
    pub(super) fn serve(mock: Arc<Mock>, deletes: Option<u64>) -> Result<Self, Error> {
        let ((_running, stopped), (announce, announced)) = (tokio::sync::oneshot::channel(), mpsc::channel());
        let served = mock.clone();
        let thread = std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let mut listening = mock::listen(&served, deletes).await?;
                if let Some(wiremock) = listening.wiremock.take() {
                    let _ = announce.send((listening.url(), Handle::current(), wiremock));
                }
                let _ = stopped.await;
                std::io::Result::Ok(())
            })
        });
        match announced.recv() {
            Ok((url, runtime, wiremock)) => Ok(Self { mock, url, runtime, _running, wiremock: Arc::new(wiremock) }),
            Err(lost) => Err(thread.join().ok().and_then(Result::err).map_or_else(|| Error::setup(lost), Error::setup)),
        }
    }

    /// Mounts a wiremock mock of your own, which answers before those of the upstream. Its requests are recorded too.
    ///
    /// ```
    /// use upheld_conformance::testing::{Upstream, matchers::rpc_method, respond_with_error, wiremock::Mock};
    /// # mod example { include!("example_client.rs"); } use example::run_my_client;
    ///
    /// let upstream = Upstream::start()?;
    /// upstream.mount(Mock::given(rpc_method("tools/call")).respond_with(respond_with_error(-32603, "Busy")).expect(1));
    /// run_my_client(upstream.url());
    /// # Ok::<(), upheld_conformance::Error>(())
    /// ```
    pub fn mount(&self, mock: wiremock::Mock) {
        let (wiremock, (done, is_done)) = (self.wiremock.clone(), mpsc::channel());
        self.runtime.spawn(async move {
            wiremock.register(mock).await;
            drop(wiremock);
            done.send(())
        });
        let _ = is_done.recv();
    }

    /// Lets a stalled response go out.
    pub fn release(&self) {
        self.mock.release();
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

    /// The parameters of each request or notification with this method, in order.
    pub fn params(&self, method: &str) -> Vec<Value> {
        self.record().requests(method).map(|arrival| arrival.message["params"].clone()).collect()
    }

    /// The HTTP requests that a wiremock matcher accepts, in order.
    pub fn requests(&self, matcher: impl Match) -> Vec<wiremock::Request> {
        let mut requests: Vec<_> = self.record().matching(matcher).filter_map(|arrival| arrival.http.clone()).collect();
        // Each message of a batch has the request.
        requests.dedup_by(|one, other| Arc::ptr_eq(one, other));
        requests.into_iter().map(Arc::unwrap_or_clone).collect()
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
        self.require(self.record().fell_back(), "no message reached the HTTP+SSE endpoint");
    }

    /// Panics unless a POST was refused, and no message reached the endpoint of HTTP+SSE.
    #[track_caller]
    pub fn assert_no_fallback(&self) {
        self.require(self.record().triggered_at.is_some(), "no POST was refused");
        self.require(!self.record().fell_back(), "the client fell back to HTTP+SSE");
    }

    /// Panics unless there was a request, and each POST, GET and DELETE had this header. No value is shown.
    #[track_caller]
    pub fn assert_header_on_every_request(&self, name: &str, value: &str) {
        let record = self.record();
        self.require(!record.arrivals.is_empty(), "the mock received no request");
        if let Some(odd) = record.arrivals.iter().find(|arrival| arrival.header(name) != value) {
            let flaw = if odd.headers().contains_key(name) { "has a different value" } else { "is missing" };
            self.require(false, &format!("`{name}` {flaw} on {}", odd.name()));
        }
    }

    /// Panics unless a list was asked for, and each such list was read to its last page. It needs a paged upstream.
    #[track_caller]
    pub fn assert_all_pages_read(&self) {
        let lists = self.expect(expect::all_pages(&self.record(), self.mock.is_modern()));
        self.require(!lists.is_empty(), "the client requested no list");
    }

    /// Panics unless every request to these upstreams, one for each run of the client, had the same headers with the same
    /// values, and equal requests had them in the same order. Those of the protocol, the transport and tracers may differ.
    #[track_caller]
    pub fn assert_same_headers(runs: &[&Self]) {
        let [first, _, ..] = runs else { panic!("comparing runs needs at least two upstreams") };
        runs.iter()
            .for_each(|run| run.require(run.record().messages().next().is_some(), "the mock received no request"));
        let records: Vec<Record> = runs.iter().map(|run| run.record()).collect();
        first.expect(expect::same_headers(&records.iter().collect::<Vec<_>>()));
    }

    #[track_caller]
    fn assert_deletes(&self, wanted: usize) {
        self.require(!self.deletes().is_empty(), "no session was opened");
        let expected = format!("{wanted} for each session");
        self.expect(expect::deletes(&self.record(), &expected, |deletes| deletes == wanted));
    }

    fn record(&self) -> Record {
        self.mock.record.borrow().clone()
    }

    #[track_caller]
    fn expect<T>(&self, step: Step<T>) -> T {
        match step {
            Ok(value) => value,
            Err(Stop::Fail(it)) => {
                panic!("{}\n  expected: {}\n  exchange:\n    {}", it.observed, it.expected, it.exchange.join("\n    "))
            }
            Err(other) => panic!("{}", other.cause()),
        }
    }

    #[track_caller]
    fn require(&self, holds: bool, otherwise: &str) {
        assert!(holds, "{otherwise}\n  exchange:\n    {}", self.mock.trace.lines().join("\n    "));
    }
}
