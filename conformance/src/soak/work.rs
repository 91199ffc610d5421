//! The kinds of load, and one unit of each.

use std::cell::Cell;

use hyper::Method;
use serde_json::json;

use super::trend::Scale;
use crate::connection::{Call, Client, RATE_LIMITED, Session, TOOLS, Tool};
use crate::gateway::instance::Instance;
use crate::revision::Transport;
use crate::verdict::{Step, require, skip};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Work {
    Abandoned,
    AbandonedStreams,
    Graceful,
    Calls,
    Reconnects,
}

const REQUESTS_IN_A_SESSION: usize = 4;

impl Work {
    /// Those that tend to take longest come first.
    pub const ALL: [Self; 5] = [Self::Abandoned, Self::AbandonedStreams, Self::Graceful, Self::Calls, Self::Reconnects];

    /// The load's name, and its unit.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Abandoned => ("abandoned sessions", "session"),
            Self::AbandonedStreams => ("sessions abandoned with a stream", "session"),
            Self::Graceful => ("ended sessions", "session"),
            Self::Calls => ("calls in one session", "call"),
            Self::Reconnects => ("reconnects", "reconnect"),
        }
    }

    /// How many units stand for one session.
    pub fn per_session(self) -> usize {
        if self == Self::Calls { REQUESTS_IN_A_SESSION } else { 1 }
    }

    pub fn scale(self) -> Scale {
        match self {
            Self::Calls => Scale { negligible: 32.0, warm_after: 500_000 },
            _ => Scale { negligible: 128.0, warm_after: 40_000 },
        }
    }

    /// From here a leak ends the load. Garbage can grow to several times a heap's live size before its first full
    /// collection, which 40,000 sessions may not bring about.
    pub fn full_size(self) -> u64 {
        if self == Self::Calls { 500_000 } else { 80_000 }
    }

    pub fn abandons(self) -> bool {
        matches!(self, Self::Abandoned | Self::AbandonedStreams)
    }

    /// A session has one GET stream at a time.
    pub fn at_once(self) -> usize {
        match self {
            Self::Reconnects => 1,
            Self::Calls => 16,
            _ => 4,
        }
    }
}

pub(super) struct Worker<'a> {
    instance: &'a Instance,
    work: Work,
    /// The first session, which the loads of one session go on in.
    pub session: Session,
    /// They are called by turns.
    tools: Vec<Tool>,
    calls: Cell<usize>,
}

impl<'a> Worker<'a> {
    /// Does one round of ordinary work, which shows that the load applies and opens what is opened on first use.
    pub async fn new(instance: &'a Instance, work: Work) -> Step<Self> {
        let session = instance.client.session().await?;
        let tools: Vec<Tool> = Tool::all_in(&session).await?.into_iter().collect::<Step<_>>()?;
        if let Some(tool) = tools.iter().find(|tool| tool.is_task()) {
            return skip(format!(
                "`{}` must be called as a task, and stored tasks would look like a leak",
                tool.name()
            ));
        }
        // A session has one GET stream at a time, and only calls need it for the server's requests.
        if work != Work::Calls {
            session.connection.hang_up();
        }
        let worker = Self { instance, work, session, tools, calls: Cell::new(0) };
        worker.request(&worker.session).await?;
        if matches!(work, Work::AbandonedStreams | Work::Reconnects) {
            let has_streams = instance.client.is_over(Transport::Streamable) && !instance.client.is_modern();
            if !has_streams || open_stream(&worker.session).await.so_far().is_refusal() {
                return skip("the server offers no GET stream");
            }
        }
        Ok(worker)
    }

    /// One unit of the load. Says whether the server admitted it, which one at its cap on sessions does not.
    pub async fn perform(&self) -> Step<bool> {
        match self.work {
            Work::Calls => self.request(&self.session).await.map(|()| true),
            Work::Reconnects => {
                // The server may not have noticed yet that the last stream is closed, and refuse this one.
                drop(open_stream(&self.session).await);
                self.session.round_trip().await.map(|()| true)
            }
            _ => {
                let client = Client::new(&self.instance.client.connector, None);
                let worked = self.work_in_a_session(&client).await;
                if self.work.abandons() {
                    client.abandon().await
                } else {
                    client.close().await
                }
                worked
            }
        }
    }

    async fn work_in_a_session(&self, client: &Client) -> Step<bool> {
        let (session, answer) = match client.open_with(Session::opening_message).await {
            Err(stop) if self.work.abandons() && stop.cause() == RATE_LIMITED => return Ok(false),
            opened => opened?,
        };
        if self.work.abandons() && answer.result().is_none() && answer.status != Some(500) {
            return Ok(false);
        }
        answer.into_result("a new session")?;
        session.confirm().await?;
        let _stream = if self.work == Work::AbandonedStreams { Some(open_stream(&session).await) } else { None };
        self.request(&session).await.map(|()| true)
    }

    async fn request(&self, session: &Session) -> Step<()> {
        let call =
            match self.tools.iter().cycle().nth(self.calls.replace(self.calls.get() + 1) % self.tools.len().max(1)) {
                Some(tool) => Tool::new(session, tool.definition.clone(), tool.arguments.clone()).call(),
                None if session.require_capability("tools").is_ok() => {
                    session.send(session.message(TOOLS.method, json!({})))
                }
                None => session.send(session.harmless_request()),
            };
        let answer = call.answer().await?;
        require(answer.result().is_some(), "a result", format!("{} got {answer}", call.exchange.request["method"]))
    }
}

/// Some frameworks hold the headers back until there is an event to send, so they are waited for only briefly.
pub(super) async fn open_stream(session: &Session) -> Call {
    let stream = session.http(Method::GET, &[]);
    stream.reaches(session.timeout() / 50, |answer| answer.status.is_some()).await;
    stream
}
