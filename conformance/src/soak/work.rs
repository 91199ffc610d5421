//! The kinds of load, and one unit of each.

use hyper::Method;
use serde_json::json;

use super::trend::Scale;
use crate::gateway::scene::Scene;
use crate::revision::Transport;
use crate::server::{Call, Probe, RATE_LIMITED, Session, TOOLS, Tool};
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
    scene: &'a Scene,
    work: Work,
    /// The first session, which the loads of one session go on in.
    pub session: Session,
    tool: Option<Tool>,
}

impl<'a> Worker<'a> {
    /// Does one round of ordinary work, which shows that the load applies and opens what is opened on first use.
    pub async fn new(scene: &'a Scene, work: Work) -> Step<Self> {
        let has_tool = scene.target().tool.borrow().is_some();
        let tool = if has_tool { Some(Tool::named(&scene.probe).await?) } else { None };
        let session = match &tool {
            Some(tool) => tool.session.clone(),
            None => scene.probe.session().await?,
        };
        let worker = Self { scene, work, session, tool };
        worker.request(&worker.session).await?;
        if matches!(work, Work::AbandonedStreams | Work::Reconnects) {
            let has_streams = scene.probe.is_over(Transport::Streamable) && !scene.probe.is_modern();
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
                let probe = Probe::new(&self.scene.probe.pass, None);
                let worked = self.work_in_a_session(&probe).await;
                if self.work.abandons() {
                    probe.abandon().await
                } else {
                    probe.close().await
                }
                worked
            }
        }
    }

    async fn work_in_a_session(&self, probe: &Probe) -> Step<bool> {
        let (session, answer) = match probe.open_with(Session::opening_message).await {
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
        let call = match &self.tool {
            Some(tool) => Tool::new(session, tool.definition.clone(), tool.arguments.clone()).call(),
            None if session.require_capability("tools").is_ok() => {
                session.send(session.message(TOOLS.method, json!({})))
            }
            None => session.send(session.idle_message()),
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
