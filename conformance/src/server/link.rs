//! One connection to the server: a process, an HTTP session or an event stream. Sorts what arrives on it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use reqwest::Url;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::audit::{Arrival, Audit, Channel, Seen};
use super::exchange::{Answer, Call, Exchange, KEPT};
use super::listing::Listings;
use super::stdio::Pipes;
use super::target::Target;
use crate::Revision;
use crate::outcome::Dialect;
use crate::revision::Transport;
use crate::wire::message::{self, Frame, METHOD_NOT_FOUND, Message, PROGRESS, SUBSCRIPTION_KEY};
use crate::wire::trace::{Trace, brief, clip, excerpt};

/// How many ids are remembered, and how many of the server's requests are answered, on one connection.
const REMEMBERED: usize = 100_000;
const ANSWERED: usize = 64;

pub(crate) struct Link {
    pub target: Rc<Target>,
    pub transport: Transport,
    pub revision: Cell<Revision>,
    pub audit: Rc<Audit>,
    /// Of the check that opened the connection.
    pub trace: Trace,
    pub handshake: Trace,
    pub pipes: OnceCell<Pipes>,
    /// Where HTTP+SSE takes messages.
    pub post_url: OnceCell<Url>,
    pub session_id: RefCell<Option<String>>,
    /// The result of `initialize` or `server/discover`; null before it.
    pub greeting: RefCell<Value>,
    pub listings: Listings,
    pub last_id: Cell<u64>,
    /// We sent something invalid, so an error without an id is in order.
    pub provoked: Cell<bool>,
    /// We announced roots, sampling and elicitation.
    pub announces_features: Cell<bool>,
    pub has_subscribed: Cell<bool>,
    /// A response came that belongs to no request.
    pub had_stray_response: Cell<bool>,
    pub spoke_before_endpoint: Cell<bool>,
    /// What `notifications/initialized` got.
    pub acknowledgement: RefCell<Option<Answer>>,
    /// The methods of the server's requests and notifications so far.
    pub heard: watch::Sender<BTreeSet<String>>,
    /// Streams that stay open, and our answers to the server's requests.
    pub background: RefCell<Vec<Call>>,
    pending: RefCell<BTreeMap<String, Rc<Exchange>>>,
    used_ids: RefCell<HashSet<u64>>,
    closed: RefCell<Option<String>>,
}

impl Link {
    pub fn new(target: Rc<Target>, dialect: Dialect, audit: Rc<Audit>, trace: Trace) -> Rc<Self> {
        Rc::new(Self {
            target,
            transport: dialect.transport,
            revision: Cell::new(dialect.revision),
            audit,
            trace,
            handshake: Trace::default(),
            pipes: OnceCell::new(),
            post_url: OnceCell::new(),
            session_id: RefCell::default(),
            greeting: RefCell::default(),
            listings: Listings::default(),
            last_id: Cell::new(0),
            provoked: Cell::new(false),
            announces_features: Cell::new(false),
            has_subscribed: Cell::new(false),
            had_stray_response: Cell::new(false),
            spoke_before_endpoint: Cell::new(false),
            acknowledgement: RefCell::default(),
            heard: watch::Sender::default(),
            background: RefCell::default(),
            pending: RefCell::default(),
            used_ids: RefCell::default(),
            closed: RefCell::default(),
        })
    }

    pub fn stderr(&self) -> Vec<String> {
        let process = self.pipes.get().map(|pipes| pipes.subject.clone()).or_else(|| self.target.process());
        process.map(|subject| subject.stderr.last_lines()).unwrap_or_default()
    }

    /// Makes ready for what will come back for `request`.
    pub fn expect(&self, request: Value, trace: &Trace) -> Rc<Exchange> {
        let exchange = Exchange::new(request, trace);
        if let Some(cause) = &*self.closed.borrow() {
            exchange.end(cause);
        } else if exchange.request.is_request() {
            self.pending.borrow_mut().insert(key(&exchange.request["id"]), exchange.clone());
        }
        exchange
    }

    /// Sends `body` on behalf of `exchange`. `edits` set and remove HTTP headers.
    pub fn transmit(self: &Rc<Self>, exchange: Rc<Exchange>, body: Vec<u8>, edits: &super::http::Edits) -> Call {
        let Some(pipes) = self.pipes.get() else { return self.request(hyper::Method::POST, exchange, body, edits) };
        exchange.trace.sent(&excerpt(&body));
        pipes.write([body.as_slice(), b"\n"].concat());
        Call { exchange, task: None, deadline: self.target.options.timeout }
    }

    pub fn open_subscriptions(&self) -> Vec<Value> {
        let pending = self.pending.borrow();
        let listens = pending.values().filter(|exchange| exchange.request.method() == "subscriptions/listen");
        listens.map(|exchange| exchange.request["id"].clone()).collect()
    }

    /// Nothing more will arrive.
    pub fn lose(&self, cause: &str) {
        self.closed.borrow_mut().get_or_insert_with(|| cause.to_owned());
        self.pending.take().values().for_each(|exchange| exchange.end(cause));
    }

    /// Whether `id` is new among the ids of its `kind`.
    pub fn is_fresh(&self, kind: &str, id: &str) -> bool {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((kind, id));
        let mut used = self.used_ids.borrow_mut();
        if used.len() < REMEMBERED { used.insert(hash) } else { !used.contains(&hash) }
    }

    /// Takes in a line, an event's data or a body. `carrier` is the HTTP exchange that brought it.
    pub fn receive(self: &Rc<Self>, bytes: &[u8], channel: Channel, carrier: Option<&Rc<Exchange>>) {
        let (frame, text) = (Frame::read(bytes), excerpt(bytes));
        self.audit.observe(self, &Seen::Frame(&frame), &|| vec![format!("< {text}")]);
        if frame.messages.is_empty() {
            self.trace_stray(&text, carrier);
        }
        for message in frame.messages {
            let concerns = self.concerned(&message);
            let repeats_id = message.is_request() && !self.is_fresh("request", &key(&message["id"]));
            let arrival = Arrival { message: &message, channel, concerns: concerns.as_deref(), repeats_id };
            let request =
                concerns.as_ref().or(carrier).map(|exchange| &exchange.request).filter(|sent| !sent.is_null());
            let shown =
                || request.map(|sent| format!("> {}", brief(sent))).into_iter().chain([format!("< {text}")]).collect();
            self.audit.observe(self, &Seen::Message(arrival), &shown);
            match &concerns {
                Some(exchange) => exchange.trace.received(&text),
                None => self.trace_stray(&text, carrier),
            }
            self.deliver(message, concerns, carrier);
        }
    }

    fn trace_stray(&self, text: &str, carrier: Option<&Rc<Exchange>>) {
        let waiting = self.pending.borrow().values().next().cloned();
        carrier.or(waiting.as_ref()).map_or(&self.trace, |exchange| &exchange.trace).received(text);
    }

    fn concerned(&self, message: &Value) -> Option<Rc<Exchange>> {
        let pending = self.pending.borrow();
        if message.method() == PROGRESS {
            let token = message["params"].get("progressToken").filter(|token| !token.is_null())?;
            return pending.values().find(|exchange| exchange.request.meta("progressToken") == token).cloned();
        }
        let id = if message.is_response() { &message["id"] } else { message.meta(SUBSCRIPTION_KEY) };
        // An id that came back as another type is a fault to report, and no reason to wait out the deadline.
        let retyped = id.as_str().map_or_else(|| format!("\"{id}\""), str::to_owned);
        pending.get(&key(id)).or_else(|| pending.get(&retyped)).cloned()
    }

    fn deliver(self: &Rc<Self>, message: Value, concerns: Option<Rc<Exchange>>, carrier: Option<&Rc<Exchange>>) {
        if let (true, Some(exchange)) = (message.is_response(), &concerns) {
            self.pending.borrow_mut().remove(&key(&exchange.request["id"]));
            return exchange.answer.send_modify(|answer| answer.response = Some(message));
        }
        if message.is_request() && !self.revision.get().is_modern() && self.background.borrow().len() < ANSWERED {
            let reply = match message.method() {
                "ping" => message::result(&message["id"], json!({})),
                _ => message::error(&message["id"], METHOD_NOT_FOUND, "upheld announced no such capability"),
            };
            let body = reply.to_string().into_bytes();
            let call = self.transmit(Exchange::new(reply, &self.trace), body, &[]);
            self.background.borrow_mut().push(call);
        }
        if message.is_response() {
            self.had_stray_response.set(true);
        } else {
            self.heard.send_if_modified(|heard| heard.len() < KEPT && heard.insert(clip(message.method())));
        }
        if let Some(exchange) = concerns.as_ref().or(carrier) {
            if message.method() == PROGRESS {
                exchange.last_progress.set(message["params"]["progress"].as_f64());
            }
            exchange.answer.send_if_modified(|answer| {
                let has_room = answer.related.len() < KEPT;
                answer.related.extend(has_room.then(|| without_bulk(message)));
                has_room
            });
        }
    }
}

/// JSON has one kind of number, so `1.0` is the id `1`.
fn key(id: &Value) -> String {
    id.as_f64().map_or_else(|| id.to_string(), |number| number.to_string())
}

/// Checks look at a related message's method, id and parameters, and never at large ones.
fn without_bulk(message: Value) -> Value {
    if message.to_string().len() < 1 << 16 { message } else { json!({ "method": clip(message.method()) }) }
}
