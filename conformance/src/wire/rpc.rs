//! One end of a JSON-RPC connection, whatever carries it. upheld has one as a client, and its mocks have one as servers.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::message::Message;

/// How many of the peer's ids are remembered.
const REMEMBERED: usize = 100_000;

/// `T` is what waits for the response to a request.
pub(crate) struct JsonRpc<T> {
    pub last_id: u64,
    pending: BTreeMap<String, T>,
    seen: HashSet<u64>,
    closed: Option<String>,
}

/// What a message from the peer is to this end.
pub(crate) enum Incoming<T> {
    Response(T),
    /// A response that nothing waits for.
    Stray,
    Request {
        repeats_id: bool,
    },
    Notification,
}

impl<T> Default for JsonRpc<T> {
    fn default() -> Self {
        Self { last_id: 0, pending: BTreeMap::new(), seen: HashSet::new(), closed: None }
    }
}

impl<T> JsonRpc<T> {
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn expect(&mut self, id: &Value, waiting: T) {
        self.pending.insert(key(id), waiting);
    }

    pub fn waiting_for(&self, id: &Value) -> Option<&T> {
        self.pending.get(&key(id))
    }

    pub fn pending(&self) -> impl Iterator<Item = &T> {
        self.pending.values()
    }

    pub fn receive(&mut self, message: &Value) -> Incoming<T> {
        let id = &message["id"];
        if message.is_request() {
            return Incoming::Request { repeats_id: !self.is_new("request", &key(id)) };
        }
        if !message.is_response() {
            return Incoming::Notification;
        }
        // An id that came back as another type is a fault to report, and no reason to wait out the deadline.
        let retyped = id.as_str().map_or_else(|| format!("\"{id}\""), str::to_owned);
        self.pending
            .remove(&key(id))
            .or_else(|| self.pending.remove(&retyped))
            .map_or(Incoming::Stray, Incoming::Response)
    }

    /// Whether `id` is new among the ids of its `kind`, which it is not from then on.
    pub fn is_new(&mut self, kind: &str, id: &str) -> bool {
        if self.seen.len() < REMEMBERED { self.seen.insert(hash(kind, id)) } else { !self.knows(kind, id) }
    }

    pub fn knows(&self, kind: &str, id: &str) -> bool {
        self.seen.contains(&hash(kind, id))
    }

    /// Why nothing more will arrive.
    pub fn closed(&self) -> Option<&str> {
        self.closed.as_deref()
    }

    /// Gives back all that still waits.
    pub fn close(&mut self, cause: &str) -> Vec<T> {
        self.closed.get_or_insert_with(|| cause.to_owned());
        std::mem::take(&mut self.pending).into_values().collect()
    }
}

fn hash(kind: &str, id: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((kind, id))
}

/// JSON has one kind of number, so `1.0` is the id `1`.
fn key(id: &Value) -> String {
    match id.as_f64().filter(|_| id.is_f64()) {
        Some(number) => number.to_string(),
        None => id.to_string(),
    }
}
