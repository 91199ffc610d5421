//! What a mock offers and remembers, whichever behaviours it has.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use hyper::Method;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use wiremock::Request;

use super::record::{Arrival, ConnectionId, Record};
use super::scenario::{Action, Behaviour, Scenario};
use crate::Options;
use crate::wire::frame::Frame;
use crate::wire::message::{CAPABILITIES_KEY, Message};
use crate::wire::rpc::{Incoming, JsonRpc};
use crate::wire::trace::Trace;

const KEPT_ARRIVALS: usize = 2_000;
const KEPT_BYTES: usize = 4 << 20;
/// A client gets the time to read this many pages, however slow the machine. One that is past them and still reading
/// at the deadline has no limit that protects it.
pub(crate) const MANY_PAGES: usize = 1500;

pub(crate) struct Mock {
    pub scenario: Scenario,
    /// The name of the tool that the client calls, and the arguments that it is known to send.
    pub tool: String,
    pub arguments: Value,
    /// Further tools, each with its result, or null for the usual one.
    pub other_tools: Mutex<Vec<(Value, Value)>>,
    pub timeout: Duration,
    pub record: watch::Sender<Record>,
    pub trace: Trace,
    /// `http://127.0.0.1:PORT`
    pub origin: OnceLock<String>,
    /// Open GET streams, the newest last.
    pub(super) streams: Mutex<Vec<mpsc::Sender<bytes::Bytes>>>,
    /// The response that an interrupted stream still owes.
    pub(super) owed: Mutex<Option<Value>>,
    /// Each waits for responses under the names of its requests.
    connections: Mutex<HashMap<ConnectionId, JsonRpc<&'static str>>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mock {
    pub fn new(scenario: Scenario, tool: &str, arguments: Value, timeout: Duration, trace: Trace) -> Arc<Self> {
        let (other_tools, record, origin, streams, owed, connections) = Default::default();
        let tool = tool.to_owned();
        Arc::new(Self {
            scenario,
            tool,
            arguments,
            other_tools,
            timeout,
            record,
            trace,
            origin,
            streams,
            owed,
            connections,
        })
    }

    /// With the tools that the user has named.
    pub fn of(options: &Options, scenario: Scenario, arguments: Value) -> Arc<Self> {
        let mock = Self::new(scenario, options.mock_tool(), arguments, options.timeout, Trace::default());
        let others: indexmap::IndexSet<&String> = options.tools.iter().map(|tool| &tool.name).collect();
        others.iter().skip(1).for_each(|name| mock.add_tool(json!({ "name": name }), Value::Null));
        mock
    }

    pub fn add_tool(&self, mut definition: Value, result: Value) {
        if definition.get("inputSchema").is_none() {
            definition["inputSchema"] = json!({ "type": "object" });
        }
        lock(&self.other_tools).push((definition, result));
    }

    /// Another mock with the same tool.
    pub fn companion(&self, scenario: Scenario) -> Arc<Self> {
        Self::new(scenario, &self.tool, self.arguments.clone(), self.timeout, Trace::default())
    }

    /// By this the tool is found behind a gateway that renames it.
    pub fn description(&self) -> String {
        format!("Answers with a fixed text, as upheld's mock `{}`.", self.tool)
    }

    pub fn is_modern(&self) -> bool {
        self.scenario.protocol.revision.is_modern()
    }

    /// Lets the held responses go out.
    pub fn release(&self) {
        self.update(|record| record.released = true);
    }

    /// Waits for as long as the scenario holds a response back.
    pub(super) async fn hold(&self) {
        self.trace.remark("the mock server delays the response");
        self.until(|record| record.released).await;
    }

    /// Returns when the client has been silent for `timeout`, or has taken four times that since `started`.
    pub async fn runs_out(&self, started: Instant, timeout: Duration) {
        let deadline = || {
            let record = self.record.borrow();
            // A client that keeps talking after a death or a stall has still not given the call up.
            let is_pinned = self.scenario.does(Action::Die)
                || self.scenario.does(Action::Stall)
                || record.pages_served >= MANY_PAGES;
            let since = record.triggered_at.filter(|_| is_pinned).or(record.last_heard).unwrap_or(started);
            (since.max(started) + timeout).min(started + timeout * 4)
        };
        while Instant::now() < deadline() {
            tokio::time::sleep_until(deadline()).await;
        }
    }

    pub async fn until(&self, reached: impl Fn(&Record) -> bool) {
        let _ = self.record.subscribe().wait_for(reached).await;
    }

    pub async fn reaches(&self, deadline: Duration, reached: impl Fn(&Record) -> bool) -> bool {
        crate::deadline::within(deadline, self.until(reached)).await.is_some()
    }

    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let mut changed = None;
        self.record.send_modify(|record| changed = Some(change(record)));
        changed.expect("`send_modify` calls its argument")
    }

    pub(super) fn note_overrun(&self) {
        self.update(|record| record.is_overrun = true);
    }

    /// Marks the moment that a check is about.
    pub(super) fn mark_trigger(&self) {
        self.trace.mark();
        self.update(|record| _ = record.triggered_at.get_or_insert_with(Instant::now));
    }

    pub(super) fn rpc<T>(&self, connection: ConnectionId, with: impl FnOnce(&mut JsonRpc<&'static str>) -> T) -> T {
        with(lock(&self.connections).entry(connection).or_default())
    }

    /// Issues a session id for this `initialize`, whose request id then counts as used in that session.
    pub(super) fn open_session(&self, initialize: &Value) -> String {
        let mut id = format!("upheld-session-{}", self.record.borrow().sessions.len() + 1);
        // A proxy may pass it on to its front, where ids must not be guessable.
        id.extend(self.scenario.has(&Behaviour::Strict).then(|| format!("-{:016x}", crate::wire::random())));
        self.update(|record| record.sessions.insert(id.clone()));
        self.rpc((id.clone(), 0), |rpc| rpc.receive(initialize));
        id
    }

    pub(super) fn end_session(&self, id: &str) {
        self.update(|record| record.ended_sessions.extend(record.sessions.get(id).cloned()));
        lock(&self.connections).remove(&(id.to_owned(), 0));
    }

    /// Records an HTTP request or a line, and gives the messages in it.
    pub(super) fn hear(&self, http: Option<&Request>, bytes: &[u8], child: usize) -> Vec<Arrival> {
        let Frame { mut messages, is_batch, flaw } = match http {
            None => Frame::read_line(bytes),
            Some(request) if request.method == Method::POST => Frame::read(bytes),
            Some(_) => Frame { messages: Vec::new(), is_batch: false, flaw: None },
        };
        messages.resize(messages.len().clamp(1, KEPT_ARRIVALS), Value::Null);
        let (at, http) = (Instant::now(), http.cloned().map(Arc::new));
        let arrival = |message| {
            let (http, flaw) = (http.clone(), flaw.clone());
            self.route(Arrival { at, http, message, in_batch: is_batch, flaw, child, repeats_id: false, answers: None })
        };
        let arrivals: Vec<Arrival> = messages.into_iter().map(arrival).collect();
        arrivals.iter().flat_map(Arrival::lines).for_each(|line| self.trace.received(&line));
        self.update(|record| {
            record.last_heard = Some(at);
            let call = arrivals.iter().rfind(|arrival| arrival.message.method() == "tools/call");
            record.last_call = call.map(Arrival::connection).or(record.last_call.take());
            let of_this_era = arrivals.iter().filter(|arrival| arrival.is_modern() == self.is_modern());
            let mut announced =
                of_this_era.flat_map(|it| [&it.message["params"]["capabilities"], it.message.meta(CAPABILITIES_KEY)]);
            announced.find(|capabilities| capabilities.is_object()).inspect(|it| record.announced = (*it).clone());
            if record.arrivals.len() < KEPT_ARRIVALS && record.kept_bytes < KEPT_BYTES {
                record.kept_bytes += bytes.len();
                record.arrivals.extend_from_slice(&arrivals);
            }
        });
        arrivals
    }

    fn route(&self, mut arrival: Arrival) -> Arrival {
        // These belong to no session.
        let opens_session = arrival.http.is_some() && arrival.message.method() == "initialize";
        if arrival.message.is_null() || arrival.is_modern() || opens_session {
            return arrival;
        }
        match self.rpc(arrival.connection(), |rpc| rpc.receive(&arrival.message)) {
            Incoming::Response(name) => arrival.answers = Some(name),
            Incoming::Request { repeats_id } => arrival.repeats_id = repeats_id,
            Incoming::Stray | Incoming::Notification => {}
        }
        arrival
    }
}
