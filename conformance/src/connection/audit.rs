//! Judges traffic as it arrives, so that none of it has to be kept.

use std::cell::{OnceCell, RefCell};

use hyper::HeaderMap;
use serde_json::Value;

use super::exchange::{Exchange, Intent};
use crate::about::About;
use crate::observations::Observations;
use crate::revision::Protocol;
use crate::verdict::held_for;
use crate::wire::frame::Frame;
use crate::wire::schema::Sender;
use crate::wire::sse::Event;

/// Where something arrived.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Channel {
    /// Standard output, or the one stream of HTTP+SSE.
    Only,
    /// The response to a POST, or its resumption.
    Reply,
    /// The stream of a GET.
    Standalone,
}

pub(crate) enum Seen<'a> {
    Frame(&'a Frame),
    Message(&'a Arrival<'a>),
    /// A successful HTTP response to a request.
    Head(&'a HeaderMap),
    Event {
        event: &'a Event,
        opens_reply: bool,
        repeats_id: bool,
    },
}

pub(crate) struct Arrival<'a> {
    pub message: &'a Value,
    pub sender: Sender,
    pub channel: Channel,
    /// The open request that it answers, or whose progress or subscription it names.
    pub concerns: Option<&'a Exchange>,
    /// The HTTP exchange that brought it.
    pub carrier: Option<&'a Exchange>,
    /// A request whose id the server has used before.
    pub repeats_id: bool,
    pub validated: OnceCell<Observations>,
}

impl Arrival<'_> {
    /// The method of the request that it concerns.
    pub fn asked(&self) -> &str {
        self.concerns.and_then(|exchange| exchange.request["method"].as_str()).unwrap_or_default()
    }

    pub fn intent(&self) -> Intent {
        self.concerns.or(self.carrier).map_or(Intent::Valid, |exchange| exchange.intent.get())
    }

    /// What the schemas say of it. Each watcher keeps the part that is about its own requirements.
    pub fn validation(&self) -> Observations {
        self.validated.get_or_init(|| self.sender.judge(self.message, self.asked())).clone()
    }
}

impl<'a> Seen<'a> {
    pub fn arrival(&self) -> Option<&'a Arrival<'a>> {
        match self {
            Self::Message(arrival) => Some(arrival),
            _ => None,
        }
    }

    /// A result, with the method that it answers.
    pub fn result(&self) -> Option<(&'a str, &'a Value)> {
        let arrival = self.arrival()?;
        Some((arrival.concerns?.request["method"].as_str()?, arrival.message.get("result")?))
    }

    /// The result of a tool, whether it comes at once or through a task.
    pub fn tool_result(&self) -> Option<&'a Value> {
        match self.result()? {
            ("tools/call" | "tasks/result", result) => Some(result),
            ("tasks/get", task) => task.get("result"),
            _ => None,
        }
    }
}

/// A check that judges whatever the other checks make the server send on a connection of type `C`.
pub(crate) struct Watcher<C> {
    pub about: About,
    /// What one judgement is about, as a noun.
    pub unit: &'static str,
    pub judge: fn(&C, &Seen) -> Observations,
}

pub(crate) struct Audit<C: 'static> {
    protocol: Protocol,
    watchers: Vec<(&'static Watcher<C>, RefCell<Judged>)>,
}

/// What a watcher has observed, and of how many things.
type Judged = (Observations, usize);

impl<C> Audit<C> {
    pub fn new(protocol: Protocol, watchers: impl IntoIterator<Item = &'static Watcher<C>>) -> Self {
        let watchers = watchers.into_iter().filter(|watcher| watcher.about.applies(protocol));
        Self { protocol, watchers: watchers.map(|watcher| (watcher, RefCell::default())).collect() }
    }

    pub fn observe(&self, connection: &C, seen: &Seen, exchange: &dyn Fn() -> Vec<String>) {
        for (watcher, so_far) in &self.watchers {
            let mut observed = (watcher.judge)(connection, seen);
            observed.restrict_to(watcher.about, self.protocol);
            let (all, judged) = &mut *so_far.borrow_mut();
            *judged += usize::from(!observed.by_requirement.is_empty());
            // Several checks made the server talk, so its stderr belongs to none of the watchers.
            all.merge(observed.with_evidence(exchange, Vec::new));
        }
    }

    pub fn results(&self) -> impl Iterator<Item = (About, Observations)> {
        self.watchers.iter().map(|(watcher, so_far)| {
            let (observed, judged) = so_far.borrow().clone();
            (watcher.about, observed.summarized(held_for(judged, watcher.unit, "server")))
        })
    }
}
