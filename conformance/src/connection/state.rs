//! One connection to the server: a process, an HTTP session or an event stream. Sorts what arrives on it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use reqwest::Url;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::answers;
use super::audit::{Arrival, Audit, Channel, Seen};
use super::exchange::{Answer, Call, Exchange, Intent, KEPT};
use super::list::Listings;
use super::pipes::Pipes;
use super::target::Target;
use super::task_log::TaskLog;
use crate::Revision;
use crate::revision::{Protocol, Transport};
use crate::wire::frame::Frame;
use crate::wire::message::{self, LOG, METHOD_NOT_FOUND, Message, PROGRESS, SUBSCRIPTION_KEY, feature_of};
use crate::wire::rpc::{Incoming, JsonRpc};
use crate::wire::schema::Sender;
use crate::wire::tasks;
use crate::wire::trace::{Trace, brief, clip, excerpt};

/// How many of the server's requests are answered after each of ours, so that a flood does not pile up answers.
const ANSWERED: usize = 256;

/// Sends a response of ours, over whichever transport the connection has.
pub(super) type Respond = fn(&Rc<Connection>, Value) -> Call;

pub(crate) struct Connection {
    pub target: Rc<Target>,
    pub transport: Transport,
    pub revision: Cell<Revision>,
    pub rpc: RefCell<JsonRpc<Rc<Exchange>>>,
    /// Of the check that opened the connection.
    pub trace: Trace,
    pub handshake: Trace,
    pub pipes: OnceCell<Pipes>,
    /// Where HTTP+SSE takes messages.
    pub post_url: OnceCell<Url>,
    /// Whose token it sends, where upheld makes them.
    pub user: Cell<&'static str>,
    /// Added to the address of each request.
    pub query: RefCell<Option<(&'static str, String)>>,
    pub last_status: Cell<Option<u16>>,
    pub session_id: RefCell<Option<String>>,
    /// The result of `initialize` or `server/discover`; null before it.
    pub server_description: RefCell<Value>,
    pub listings: Listings,
    /// We sent something invalid, so an error without an id is in order.
    pub sent_invalid: Cell<bool>,
    /// False after a handshake that was wrong on purpose, which leaves the revision open.
    pub is_audited: Cell<bool>,
    /// The client capabilities that we announce.
    pub features: RefCell<Value>,
    /// The answers that the server's requests get in place of the defaults.
    pub scripted: RefCell<Vec<(String, Value)>>,
    /// The server's requests for client features, since a check last took them.
    pub asked: RefCell<Vec<Value>>,
    /// The levels of its log messages, likewise.
    pub log_levels: RefCell<BTreeSet<String>>,
    /// The level that each request of 2026-07-28 asks for.
    pub log_level: Cell<Option<&'static str>>,
    /// A response came that belongs to no request.
    pub had_stray_response: Cell<bool>,
    pub spoke_before_endpoint: Cell<bool>,
    /// What `notifications/initialized` got.
    pub acknowledgement: RefCell<Option<Answer>>,
    /// The methods of the server's requests and notifications so far.
    pub heard: watch::Sender<BTreeSet<String>>,
    /// The GET stream, once it has been asked for.
    pub get_stream: RefCell<Option<Rc<Call>>>,
    /// Our answers to the server's requests that are still on their way.
    pub answering: RefCell<Vec<Call>>,
    pub tasks: RefCell<TaskLog>,
    answered: Cell<usize>,
    audit: Rc<Audit<Self>>,
    respond: Respond,
}

impl Connection {
    pub(super) fn new(
        target: Rc<Target>,
        protocol: Protocol,
        audit: Rc<Audit<Self>>,
        trace: Trace,
        respond: Respond,
    ) -> Rc<Self> {
        Rc::new(Self {
            scripted: RefCell::new(target.options.answers.clone()),
            target,
            transport: protocol.transport,
            revision: Cell::new(protocol.revision),
            rpc: RefCell::default(),
            trace,
            handshake: Trace::default(),
            pipes: OnceCell::new(),
            post_url: OnceCell::new(),
            user: Cell::new(crate::auth::USER),
            query: RefCell::default(),
            last_status: Cell::new(None),
            session_id: RefCell::default(),
            server_description: RefCell::default(),
            listings: Listings::default(),
            sent_invalid: Cell::new(false),
            is_audited: Cell::new(true),
            features: RefCell::new(json!({})),
            asked: RefCell::default(),
            log_levels: RefCell::default(),
            log_level: Cell::new(None),
            had_stray_response: Cell::new(false),
            spoke_before_endpoint: Cell::new(false),
            acknowledgement: RefCell::default(),
            heard: watch::Sender::default(),
            get_stream: RefCell::default(),
            answering: RefCell::default(),
            tasks: RefCell::default(),
            answered: Cell::new(0),
            audit,
            respond,
        })
    }

    pub fn capability(&self, name: &str) -> Value {
        self.server_description.borrow()["capabilities"][name].clone()
    }

    /// Makes ready for what will come back for `request`.
    pub fn expect(&self, request: Value, trace: &Trace) -> Rc<Exchange> {
        let (exchange, mut rpc) = (Exchange::new(request, trace), self.rpc.borrow_mut());
        if let Some(cause) = rpc.closed() {
            exchange.end(cause);
        } else if exchange.request.is_request() {
            self.answered.set(0);
            rpc.expect(&exchange.request["id"], exchange.clone());
            exchange.request.meta("progressToken").as_str().map(|token| rpc.is_new(PROGRESS, token));
        }
        exchange
    }

    pub fn open_subscriptions(&self) -> Vec<Value> {
        let rpc = self.rpc.borrow();
        let listens = rpc.pending().filter(|exchange| exchange.request.method() == "subscriptions/listen");
        listens.map(|exchange| exchange.request["id"].clone()).collect()
    }

    /// Nothing more will arrive.
    pub fn lose(&self, cause: &str) {
        self.rpc.borrow_mut().close(cause).iter().for_each(|exchange| exchange.end(cause));
    }

    /// Closes the HTTP connections that are still open.
    pub fn hang_up(&self) {
        self.get_stream.take();
        self.answering.take();
    }

    /// Shows the watchers what came for `exchange`, unless that was invalid on purpose.
    pub(super) fn observe(&self, seen: &Seen, exchange: Option<&Exchange>, evidence: &dyn Fn() -> Vec<String>) {
        let is_exempt = match exchange.map(|exchange| exchange.intent.get()) {
            Some(Intent::Invalid) => true,
            Some(Intent::NotFound) => seen.result().is_some(),
            _ => false,
        };
        if self.is_audited.get() && !is_exempt {
            self.audit.observe(self, seen, evidence);
        }
    }

    /// Takes in a line, an event's data or a body. `carrier` is the HTTP exchange that brought it.
    pub(super) fn receive(self: &Rc<Self>, bytes: &[u8], channel: Channel, carrier: Option<&Exchange>) {
        let frame = if self.transport == Transport::Stdio { Frame::read_line(bytes) } else { Frame::read(bytes) };
        let text = excerpt(bytes);
        self.observe(&Seen::Frame(&frame), carrier, &|| vec![format!("< {text}")]);
        if frame.messages.is_empty() {
            self.trace_stray(&text, carrier);
        }
        for message in frame.messages {
            let incoming = self.rpc.borrow_mut().receive(&message);
            let concerns = if let Incoming::Response(exchange) = &incoming {
                Some(exchange.clone())
            } else {
                self.named_by(&message)
            };
            let (concerns, repeats_id) =
                (concerns.as_deref(), matches!(incoming, Incoming::Request { repeats_id: true }));
            let (sender, validated) = (Sender::server(self.revision.get()), OnceCell::new());
            let arrival = Arrival { message: &message, sender, channel, concerns, carrier, repeats_id, validated };
            let request = concerns.or(carrier).map(|exchange| &exchange.request).filter(|sent| !sent.is_null());
            let evidence =
                || request.map(|sent| format!("> {}", brief(sent))).into_iter().chain([format!("< {text}")]).collect();
            self.observe(&Seen::Message(&arrival), concerns.or(carrier), &evidence);
            self.tasks.borrow_mut().note(&message, concerns, self.revision.get());
            match concerns {
                Some(exchange) => exchange.trace.received(&text),
                None => self.trace_stray(&text, carrier),
            }
            match incoming {
                Incoming::Response(exchange) => exchange.answer.send_modify(|answer| answer.response = Some(message)),
                other => self.take(other, message, concerns.or(carrier)),
            }
        }
    }

    fn trace_stray(&self, text: &str, carrier: Option<&Exchange>) {
        let waiting = self.rpc.borrow().pending().next().cloned();
        carrier.or(waiting.as_deref()).map_or(&self.trace, |exchange| &exchange.trace).received(text);
    }

    /// The open request whose progress or subscription a notification names.
    fn named_by(&self, message: &Value) -> Option<Rc<Exchange>> {
        let rpc = self.rpc.borrow();
        if message.method() != PROGRESS {
            return rpc.waiting_for(message.meta(SUBSCRIPTION_KEY)).cloned();
        }
        let token = message["params"].get("progressToken").filter(|token| !token.is_null())?;
        rpc.pending().find(|exchange| exchange.request.meta("progressToken") == token).cloned()
    }

    /// Deals with a message that answers none of our requests.
    fn take(self: &Rc<Self>, incoming: Incoming<Rc<Exchange>>, message: Value, related: Option<&Exchange>) {
        match incoming {
            Incoming::Stray => self.had_stray_response.set(true),
            Incoming::Request { .. } if self.tasks.borrow_mut().holds(&message) => {}
            Incoming::Request { .. } if !self.revision.get().is_modern() => self.serve(&message),
            _ if message.method() == LOG && self.log_levels.borrow().len() < KEPT => {
                self.log_levels.borrow_mut().extend(message["params"]["level"].as_str().map(clip));
            }
            _ => {}
        }
        if !message.is_response() {
            self.heard.send_if_modified(|heard| heard.len() < KEPT && heard.insert(clip(message.method())));
        }
        if let Some(exchange) = related {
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

    pub(super) fn serve(self: &Rc<Self>, request: &Value) {
        if self.answered.replace(self.answered.get() + 1) >= ANSWERED {
            return;
        }
        let result = if request.method() == "ping" { Some(json!({})) } else { self.input_for(request) };
        let response = match result {
            Some(result) => message::result(&request["id"], tasks::relate(result, tasks::related(request))),
            None => message::error(&request["id"], METHOD_NOT_FOUND, "upheld announced no such capability"),
        };
        let call = (self.respond)(self, response);
        let mut answering = self.answering.borrow_mut();
        answering.push(call);
        answering.retain(|call| call.task.as_ref().is_some_and(|task| !task.is_finished()));
    }

    /// Notes a request for a client feature, and gives its result if we announced that feature.
    pub(super) fn input_for(&self, request: &Value) -> Option<Value> {
        let feature = feature_of(request.method())?;
        let mut asked = self.asked.borrow_mut();
        let earlier = asked.iter().filter(|other| other.method() == request.method()).count();
        if asked.len() < KEPT {
            asked.push(without_bulk(request.clone()));
        }
        self.features.borrow().get(feature).and_then(|_| answers::answer(request, &self.scripted.borrow(), earlier))
    }
}

/// Checks look at a related message's method, id and parameters, and never at large ones.
fn without_bulk(message: Value) -> Value {
    if message.to_string().len() < 1 << 16 { message } else { json!({ "method": clip(message.method()) }) }
}
