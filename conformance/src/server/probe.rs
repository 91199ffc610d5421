//! What a check is handed: connections, which are closed for it afterwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::Value;

use super::audit::Audit;
use super::exchange::Answer;
use super::link::Link;
use super::session::Session;
use super::target::Target;
use crate::Options;
use crate::outcome::Dialect;
use crate::revision::Transport;
use crate::subject::Subject;
use crate::verdict::{Preparation, Step};
use crate::wire::trace::Trace;

/// All the checks of one revision.
pub(crate) struct Pass {
    pub target: Rc<Target>,
    pub dialect: Dialect,
    pub audit: Rc<Audit>,
    pub has_had_session: Cell<bool>,
}

impl Pass {
    pub fn new(target: Rc<Target>, dialect: Dialect) -> Rc<Self> {
        Rc::new(Self { target, dialect, audit: Rc::default(), has_had_session: Cell::new(false) })
    }
}

pub(crate) struct Probe {
    pub pass: Rc<Pass>,
    pub trace: Trace,
    shared: Option<Rc<Link>>,
    opened: RefCell<Vec<Rc<Link>>>,
    /// A connection could not be opened.
    was_turned_away: Cell<bool>,
}

impl Probe {
    pub fn new(pass: &Rc<Pass>, shared: Option<Rc<Link>>) -> Self {
        Self {
            pass: pass.clone(),
            trace: Trace::default(),
            shared,
            opened: RefCell::default(),
            was_turned_away: Cell::new(false),
        }
    }

    pub fn options(&self) -> &Options {
        &self.pass.target.options
    }

    pub fn is_modern(&self) -> bool {
        self.pass.dialect.revision.is_modern()
    }

    pub fn is_over(&self, transport: Transport) -> bool {
        self.pass.dialect.transport == transport
    }

    /// A connection on which nothing has happened, not even the start of a process.
    pub fn unattached(&self) -> Session {
        let Pass { target, dialect, audit, .. } = &*self.pass;
        let link = Link::new(target.clone(), *dialect, audit.clone(), self.trace.clone());
        self.opened.borrow_mut().push(link.clone());
        Session { link, trace: self.trace.clone() }
    }

    /// A session that is ready for work: the shared one, or else a new one.
    pub async fn session(&self) -> Step<Session> {
        if let Some(link) = &self.shared {
            return Ok(Session { link: link.clone(), trace: self.trace.clone() });
        }
        let _slot = self.starting_slot().await;
        let link = self.unattached().link;
        let session = Session { trace: link.handshake.clone(), link };
        let opened = match session.attach().await {
            Ok(()) => session.handshake().await,
            failed => failed,
        };
        opened.inspect_err(|_| self.was_turned_away.set(true)).or_undecided("no session could be opened")?;
        self.pass.has_had_session.set(true);
        Ok(Session { trace: self.trace.clone(), ..session })
    }

    /// A new connection, and the answer to the first message on it.
    pub async fn open_with(&self, first: impl FnOnce(&Session) -> Value) -> Step<(Session, Answer)> {
        let _slot = self.starting_slot().await;
        let session = self.unattached();
        let greeted = async {
            session.attach().await?;
            session.greet(first(&session)).await
        };
        let answer = greeted.await.inspect_err(|_| self.was_turned_away.set(true))?;
        Ok((session, answer))
    }

    async fn starting_slot(&self) -> Option<tokio::sync::SemaphorePermit<'_>> {
        if self.is_over(Transport::Stdio) { self.pass.target.starting.acquire().await.ok() } else { None }
    }

    pub fn connected(&self) -> bool {
        !self.was_turned_away.get()
    }

    /// What the check sent and got; for one that only looked at the handshakes, those.
    pub fn exchange(&self) -> Vec<String> {
        let own = self.trace.lines();
        if own.is_empty() {
            self.shared.iter().chain(&*self.opened.borrow()).flat_map(|link| link.handshake.lines()).collect()
        } else {
            own
        }
    }

    pub fn stderr(&self) -> Vec<String> {
        self.opened.borrow().last().or(self.shared.as_ref()).map(|link| link.stderr()).unwrap_or_default()
    }

    /// The server that listens, or else the process of the first connection.
    pub fn process(&self) -> Option<Rc<Subject>> {
        self.pass.target.process().or_else(|| Some(self.opened.borrow().first()?.pipes.get()?.subject.clone()))
    }

    /// Drops each connection as a client that vanishes would: no DELETE is sent, and a process is ended at once.
    pub async fn abandon(&self) {
        for link in self.opened.take() {
            link.background.take();
            if let Some(pipes) = link.pipes.get() {
                pipes.subject.end().await;
            }
        }
    }

    pub async fn close(&self) {
        for link in self.opened.take() {
            Session { link, trace: Trace::default() }.close().await;
        }
    }
}
