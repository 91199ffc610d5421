//! A server that is put together from behaviours, and records what the client does.
//!
//! Each [`scenario::Behaviour`] is a few rules for JSON-RPC requests, or wiremock mocks for HTTP ones. Over HTTP every
//! rule is mounted as a mock too, and over stdio the rules are tried in the same order.

pub(crate) mod behaviour;
pub(crate) mod expect;
pub(crate) mod gate;
mod http;
mod listen;
pub(crate) mod login;
pub(crate) mod matchers;
mod record;
pub(crate) mod relay;
mod rule;
pub(crate) mod scenario;
mod state;
mod stdio;
mod streams;
mod writer;

pub(crate) use self::http::{FIRST_REFUSAL, SLOW_DELETE};
pub(crate) use self::listen::{Listening, listen};
pub(crate) use self::record::{Arrival, ConnectionId, Record, WORK};
pub(crate) use self::state::{Mock, lock};
