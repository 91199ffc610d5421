//! Judges traffic as it arrives, so that none of it has to be kept.

use std::cell::RefCell;
use std::collections::HashMap;

use hyper::HeaderMap;
use serde_json::Value;

use super::checks::{self, Watcher};
use super::exchange::Exchange;
use super::link::Link;
use crate::verdict::{Stop, Verdict, count, skip};
use crate::wire::message::Frame;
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
    Message(Arrival<'a>),
    /// A successful HTTP response to a request.
    Head(&'a HeaderMap),
    Event {
        event: &'a Event,
        opens_reply: bool,
        repeats_id: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub message: &'a Value,
    pub channel: Channel,
    /// The open request that it answers, or whose progress or subscription it names.
    pub concerns: Option<&'a Exchange>,
    /// A request whose id the server has used before.
    pub repeats_id: bool,
}

impl Arrival<'_> {
    /// The method of the request that it concerns.
    pub fn asked(&self) -> &str {
        self.concerns.and_then(|exchange| exchange.request["method"].as_str()).unwrap_or_default()
    }
}

/// For each watcher, how much it has judged, or its first failure.
#[derive(Default)]
pub(crate) struct Audit(RefCell<HashMap<&'static str, Result<usize, Stop>>>);

impl Audit {
    pub fn observe(&self, link: &Link, seen: &Seen, exchange: &dyn Fn() -> Vec<String>) {
        let mut tallies = self.0.borrow_mut();
        for watcher in checks::watchers() {
            let Some(judged) = (watcher.judge)(link, seen) else { continue };
            let tally = tallies.entry(watcher.about.id).or_insert(Ok(0));
            match (tally.as_mut(), judged) {
                (Ok(number), Ok(())) => *number += 1,
                (Ok(_), Err(stop)) => *tally = Err(stop.shown(exchange, || link.stderr())),
                (Err(_), _) => {}
            }
        }
    }

    pub fn verdict(&self, watcher: &Watcher) -> Verdict {
        match self.0.borrow().get(watcher.about.id) {
            Some(tally) => tally.clone().map(|number| format!("holds for {}", count(number, watcher.unit))),
            None => skip(format!("the server sent no {}", watcher.unit)),
        }
    }

    /// What went wrong so far, to explain a server that cannot be judged.
    pub fn complaints(&self) -> Vec<String> {
        let complaint = |id: &str| Some(self.0.borrow().get(id)?.as_ref().err()?.cause().to_owned());
        ["stdout-protocol-only", "message-shape"].into_iter().filter_map(complaint).collect()
    }
}

impl<'a> Seen<'a> {
    pub fn arrival(&self) -> Option<Arrival<'a>> {
        match self {
            Self::Message(arrival) => Some(*arrival),
            _ => None,
        }
    }

    /// A result, with the method that it answers.
    pub fn result(&self) -> Option<(&'a str, &'a Value)> {
        let arrival = self.arrival()?;
        Some((arrival.concerns?.request["method"].as_str()?, arrival.message.get("result")?))
    }
}
