//! A mock's answers over Streamable HTTP and HTTP+SSE, whichever server carries them.

use std::sync::{Arc, PoisonError};

use bytes::Bytes;
use hyper::{HeaderMap, Method};
use serde_json::Value;
use tokio::sync::mpsc;

use super::outlet::Outlet;
use super::plan::{Opening, SLOW_DELETE, Spelling, Twist};
use super::{Arrival, Due, Mock, twist};
use crate::wire::message::{self, Message};
use crate::wire::{EVENT_STREAM, JSON, SESSION_HEADER};

pub(crate) const ENDPOINT: &str = "/mcp";
pub(crate) const MESSAGES: &str = "/messages";
/// The body of a refused POST, to be found in the client's output.
pub(crate) const FIRST_REFUSAL: &str = "upheld-first-refusal";

pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Body,
}

pub(super) enum Body {
    Whole(String),
    /// Whole, once the mock lets go of it.
    Held(String),
    /// Empty, after this long.
    Late(std::time::Duration),
    Stream(mpsc::Receiver<Bytes>),
}

impl Reply {
    fn bare(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Body::Whole(String::new()) }
    }

    fn new(status: u16, media_type: &str, body: Body) -> Self {
        Self { status, headers: vec![("content-type", media_type.to_owned())], body }
    }

    fn json(status: u16, message: &Value) -> Self {
        Self::new(status, JSON, Body::Whole(message.to_string()))
    }

    fn stream() -> (Self, Outlet) {
        let (outlet, bytes) = Outlet::new();
        (Self::new(200, EVENT_STREAM, Body::Stream(bytes)), outlet)
    }
}

impl Mock {
    pub(super) fn reply(self: &Arc<Self>, verb: &Method, path: &str, headers: &HeaderMap, body: &[u8]) -> Reply {
        // Some clients add a slash to the URL that they were given.
        let path = path.strip_suffix('/').filter(|path| !path.is_empty()).unwrap_or(path);
        let arrivals = self.hear(Some(verb.clone()), path, headers, body, 0);
        let reply = match (verb, path, arrivals.as_slice()) {
            (&Method::POST, MESSAGES, _) => self.relay_to_stream(&arrivals),
            (_, ENDPOINT, [first, ..]) => self.refusal(verb, first).unwrap_or_else(|| match *verb {
                Method::POST if first.in_batch => self.post_batch(&arrivals),
                Method::POST => self.post(first),
                Method::GET => self.get(first),
                Method::DELETE if !self.is_modern() => self.delete(first.session()),
                _ => Reply::bare(405),
            }),
            _ => Reply::bare(404),
        };
        let session = reply.headers.iter().find(|(name, _)| *name == SESSION_HEADER);
        let head =
            format!("{}{}", reply.status, session.map(|(name, id)| format!("  {name}: {id}")).unwrap_or_default());
        match &reply.body {
            Body::Whole(body) => self.trace.sent(&format!("{head}  {body}")),
            Body::Stream(_) => self.trace.sent(&format!("{head}  {EVENT_STREAM}")),
            Body::Held(_) | Body::Late(_) => {}
        }
        reply
    }

    fn refusal(&self, verb: &Method, arrival: &Arrival) -> Option<Reply> {
        let session = arrival.session();
        let status = match (self.plan.opening, verb) {
            (Opening::Refuses(status), &Method::POST) => status,
            (Opening::RefusesBoth, &Method::POST) => 405,
            (Opening::RefusesBoth, _) => return Some(Reply::bare(502)),
            _ if session.is_empty() || self.is_modern() => return None,
            _ => {
                if self.plan.twist == Twist::Expire && arrival.message.method() == self.plan.at && self.reach_point() {
                    self.update(|record| record.ended_sessions.insert(session.clone()));
                }
                let record = self.record.borrow();
                let is_live = record.sessions.contains(&session) && !record.ended_sessions.contains(&session);
                return (!is_live)
                    .then(|| Reply::json(404, &message::error(&Value::Null, -32001, "Session not found")));
            }
        };
        self.reach_point();
        let mut reply = Reply::new(status, "text/plain", Body::Whole(FIRST_REFUSAL.to_owned()));
        reply.headers.extend((status == 401).then(|| ("www-authenticate", "Bearer".to_owned())));
        Some(reply)
    }

    fn post(self: &Arc<Self>, arrival: &Arrival) -> Reply {
        let mock = self.clone();
        let mut reply = match self.due(arrival) {
            Due::Nothing if arrival.message.is_null() => return Reply::bare(400),
            Due::Nothing => return Reply::bare(202),
            Due::Refusal(status, error) => return Reply::json(status, &error),
            Due::Response(response) if self.plan.spelling == Spelling::PLAIN => Reply::json(200, &response),
            Due::Response(response) => streaming(|outlet| async move { outlet.respond(&mock, response).await }),
            Due::Twisted(response) => match self.plan.twist {
                Twist::Terminate | Twist::Stall => Reply::new(200, JSON, Body::Held(response.to_string())),
                // A client that sent no session id has none that could expire.
                Twist::Expire => Reply::json(200, &response),
                _ => streaming(|outlet| async move { mock.play(outlet, response).await }),
            },
            Due::Cued(response) => {
                let call = arrival.clone();
                streaming(|outlet| async move { mock.follow_cue(&call, outlet, response).await })
            }
            Due::Subscription(acknowledgment) if self.plan.is_request_and_reply() => {
                Reply::new(200, EVENT_STREAM, Body::Whole(format!("data: {acknowledgment}\n\n")))
            }
            Due::Subscription(acknowledgment) => streaming(|outlet| async move {
                outlet.send(&mock, &acknowledgment).await;
                outlet.closed().await;
            }),
        };
        if arrival.message.method() == "initialize" {
            let mut id = format!("upheld-session-{}", self.record.borrow().sessions.len() + 1);
            // A proxy may pass it on to its front, where ids must not be guessable.
            id.extend(
                (self.plan.offer == super::plan::Offer::Strict).then(|| format!("-{:016x}", crate::wire::random())),
            );
            self.update(|record| record.sessions.insert(id.clone()));
            reply.headers.push((SESSION_HEADER, id));
        }
        reply
    }

    fn delete(&self, session: String) -> Reply {
        let is_slow = self.record.borrow().lingers_on.as_ref() == Some(&session);
        self.update(|record| record.ended_sessions.extend(record.sessions.get(&session).cloned()));
        if is_slow { Reply { body: Body::Late(SLOW_DELETE), ..Reply::bare(200) } } else { Reply::bare(200) }
    }

    fn post_batch(&self, arrivals: &[Arrival]) -> Reply {
        let responses: Vec<Value> = arrivals.iter().filter_map(|arrival| self.due(arrival).into_message()).collect();
        if responses.is_empty() { Reply::bare(202) } else { Reply::json(200, &responses.into()) }
    }

    fn get(self: &Arc<Self>, arrival: &Arrival) -> Reply {
        if arrival.header("last-event-id") == twist::EVENT_ID
            && let Some(response) = self.owed.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            let mock = self.clone();
            return streaming(|outlet| async move { outlet.respond(&mock, response).await });
        }
        let serves_sse = matches!(self.plan.opening, Opening::Refuses(_) | Opening::TooNew);
        if !serves_sse && (arrival.session().is_empty() || self.is_modern() || self.plan.is_request_and_reply()) {
            return Reply::bare(405);
        }
        let (reply, outlet) = Reply::stream();
        let opening =
            if serves_sse { format!("event: endpoint\ndata: {MESSAGES}?session=1\n\n") } else { ": open\n\n".into() };
        outlet.open_with(&opening);
        self.update(|record| record.streams_opened += 1);
        if self.plan.twist != Twist::Flap {
            let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
            streams.retain(|stream| !stream.is_closed());
            streams.push(outlet);
        }
        reply
    }

    /// HTTP+SSE: the POST is only acknowledged, and the answer goes to the stream.
    fn relay_to_stream(self: &Arc<Self>, arrivals: &[Arrival]) -> Reply {
        let Some(outlet) = self.streams.lock().unwrap_or_else(PoisonError::into_inner).last().cloned() else {
            return Reply::bare(404);
        };
        for response in arrivals.iter().filter_map(|arrival| self.due(arrival).into_message()) {
            let (mock, outlet) = (self.clone(), outlet.clone());
            tokio::spawn(async move { outlet.send(&mock, &response).await });
        }
        Reply::bare(202)
    }
}

fn streaming<F: Future<Output = ()> + Send + 'static>(write: impl FnOnce(Outlet) -> F) -> Reply {
    let (reply, outlet) = Reply::stream();
    tokio::spawn(write(outlet));
    reply
}

impl Due {
    pub(super) fn into_message(self) -> Option<Value> {
        match self {
            Self::Nothing => None,
            Self::Response(message)
            | Self::Refusal(_, message)
            | Self::Twisted(message)
            | Self::Cued(message)
            | Self::Subscription(message) => Some(message),
        }
    }
}
