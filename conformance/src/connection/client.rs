//! What a check of a server is handed: a client, whose connections are closed for it afterwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::{Value, json};

use super::answers::all_features;
use super::audit::{Audit, Watcher};
use super::exchange::Answer;
use super::session::Session;
use super::state::Connection;
use super::target::Target;
use crate::auth::USER;
use crate::revision::{Protocol, Transport};
use crate::subject::Subject;
use crate::verdict::{Preparation, Step};
use crate::wire::trace::Trace;
use crate::{Options, Role};

/// What all the clients of one server and protocol share.
pub(crate) struct Connector {
    pub target: Rc<Target>,
    pub protocol: Protocol,
    pub audit: Rc<Audit<Connection>>,
    pub has_had_session: Cell<bool>,
    /// A session has shown that the server announces no tasks, so no further one is opened to find that out.
    pub lacks_tasks: Cell<bool>,
}

impl Connector {
    pub fn new(
        target: Rc<Target>,
        protocol: Protocol,
        watchers: impl IntoIterator<Item = &'static Watcher<Connection>>,
    ) -> Rc<Self> {
        Rc::new(Self {
            target,
            protocol,
            audit: Rc::new(Audit::new(protocol, watchers)),
            has_had_session: Cell::new(false),
            lacks_tasks: Cell::new(false),
        })
    }
}

pub(crate) struct Client {
    pub connector: Rc<Connector>,
    pub trace: Trace,
    shared: Option<Rc<Connection>>,
    opened: RefCell<Vec<Rc<Connection>>>,
    /// A connection could not be opened.
    was_turned_away: Cell<bool>,
    /// The process that was running before this client, and how much it had written to stderr by then.
    earlier_stderr: Option<(u32, usize)>,
}

impl Client {
    pub fn new(connector: &Rc<Connector>, shared: Option<Rc<Connection>>) -> Self {
        let running = shared.as_deref().and_then(process_of).or_else(|| connector.target.process());
        Self {
            connector: connector.clone(),
            trace: Trace::default(),
            shared,
            opened: RefCell::default(),
            was_turned_away: Cell::new(false),
            earlier_stderr: running.map(|process| (process.id(), process.stderr.position())),
        }
    }

    pub fn options(&self) -> &Options {
        &self.connector.target.options
    }

    pub fn is_modern(&self) -> bool {
        self.connector.protocol.revision.is_modern()
    }

    pub fn is_over(&self, transport: Transport) -> bool {
        self.connector.protocol.transport == transport
    }

    /// A connection on which nothing has happened, not even the start of a process.
    pub fn unattached(&self) -> Session {
        let Connector { target, protocol, audit, .. } = &*self.connector;
        let connection =
            Connection::new(target.clone(), *protocol, audit.clone(), self.trace.clone(), Session::respond);
        self.opened.borrow_mut().push(connection.clone());
        Session { connection, trace: self.trace.clone() }
    }

    /// A session that is ready for work: the shared one, or else a new one.
    pub async fn session(&self) -> Step<Session> {
        if let Some(connection) = &self.shared {
            return Ok(Session { connection: connection.clone(), trace: self.trace.clone() });
        }
        // Behind a gateway are mocks, which ask only where a check announces a feature.
        let Options { role, tools, .. } = self.options();
        let serves = *role == Role::Server || (!tools.is_empty() && !self.options().has_upstream());
        self.session_with(if serves { all_features(self.connector.protocol.revision) } else { json!({}) }).await
    }

    /// A new session that announces these capabilities.
    pub async fn session_with(&self, features: Value) -> Step<Session> {
        self.session_of(USER, features).await
    }

    /// The same with this user's token, where upheld makes them.
    pub async fn session_of(&self, user: &'static str, features: Value) -> Step<Session> {
        let _slot = self.starting_slot().await;
        loop {
            let connection = self.unattached().connection;
            connection.features.replace(features.clone());
            connection.user.set(user);
            let session = Session { trace: connection.handshake.clone(), connection };
            let opened = match session.attach().await {
                Ok(()) => session.handshake().await,
                failed => failed,
            };
            if opened.is_err() && self.connector.target.may_be_starting(session.connection.last_status.get()).await {
                self.opened.borrow_mut().pop();
                continue;
            }
            opened.inspect_err(|_| self.was_turned_away.set(true)).or_undecided("no session could be opened")?;
            self.connector.has_had_session.set(true);
            return Ok(Session { trace: self.trace.clone(), ..session });
        }
    }

    /// A new connection, and the answer to the first message on it.
    pub async fn open_with(&self, first: impl FnOnce(&Session) -> Value) -> Step<(Session, Answer)> {
        let _slot = self.starting_slot().await;
        let session = self.unattached();
        let answered = async {
            session.attach().await?;
            session.send_first(first(&session)).await
        };
        let answer = answered.await.inspect_err(|_| self.was_turned_away.set(true))?;
        Ok((session, answer))
    }

    /// The answer to an `initialize` that the server may rightly refuse. The connection is closed again.
    pub async fn try_version(&self, version: &str) -> Step<Answer> {
        let opened = self.open_with(|session| {
            session.connection.is_audited.set(false);
            session.initialize_message(version)
        });
        let (session, answer) = opened.await?;
        session.close().await;
        Ok(answer)
    }

    async fn starting_slot(&self) -> Option<tokio::sync::SemaphorePermit<'_>> {
        if self.is_over(Transport::Stdio) { self.connector.target.starting.acquire().await.ok() } else { None }
    }

    pub fn connected(&self) -> bool {
        !self.was_turned_away.get()
    }

    /// The last HTTP status on its last connection.
    pub fn last_status(&self) -> Option<u16> {
        self.opened.borrow().last()?.last_status.get()
    }

    /// What the check sent and got; for one that only looked at the handshakes, those.
    pub fn exchange(&self) -> Vec<String> {
        let own = self.trace.lines();
        if own.is_empty() {
            self.shared.iter().chain(&*self.opened.borrow()).flat_map(|it| it.handshake.lines()).collect()
        } else {
            own
        }
    }

    /// What the server has written to stderr since this client was made.
    pub fn stderr(&self) -> Vec<String> {
        let own = self.opened.borrow().last().or(self.shared.as_ref()).and_then(|connection| process_of(connection));
        let Some(process) = own.or_else(|| self.connector.target.process()) else { return Vec::new() };
        let earlier = self.earlier_stderr.filter(|(id, _)| *id == process.id());
        process.stderr.lines_since(earlier.map_or(0, |(_, position)| position))
    }

    /// The server that listens, or else the process of the first connection.
    pub fn process(&self) -> Option<Rc<Subject>> {
        self.connector.target.process().or_else(|| process_of(self.opened.borrow().first()?))
    }

    /// Drops each connection as a client that vanishes would: no DELETE is sent, and a process is ended at once.
    pub async fn abandon(&self) {
        for connection in self.opened.take() {
            connection.hang_up();
            if let Some(pipes) = connection.pipes.get() {
                pipes.subject.end().await;
            }
        }
    }

    pub async fn close(&self) {
        for connection in self.opened.take() {
            Session { connection, trace: Trace::default() }.close().await;
        }
    }
}

fn process_of(connection: &Connection) -> Option<Rc<Subject>> {
    Some(connection.pipes.get()?.subject.clone())
}
