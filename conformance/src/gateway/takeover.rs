//! A running gateway whose configuration is changed, and that is then taken over or told to reload.

use std::cell::{OnceCell, RefCell};
use std::io::PipeWriter;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

use super::context::{self, Context, harness, pass_through, server_name, unprepared};
use super::instance::{Instance, find, offered};
use crate::connection::{Session, TOOLS, Tool};
use crate::mock::scenario::Scenario;
use crate::mock::{ConnectionId, Mock};
use crate::revision::Transport;
use crate::subject::Subject;
use crate::tail::Tail;
use crate::verdict::{Preparation, Step, Stop, seconds, skip, undecided};

/// The positions of the upstreams. The last is only in the new configuration.
pub(super) const KEPT: usize = 0;
pub(super) const REMOVED: usize = 1;
pub(super) const REORDERED: usize = 2;
const ADDED: usize = 3;

/// A takeover gives no event that every gateway has.
const POLL: Duration = Duration::from_millis(200);
/// How long a stray DELETE is waited for, when nothing else is left to happen.
pub(super) const AFTERMATH: Duration = Duration::from_millis(700);

pub(super) struct Takeover<'a> {
    context: &'a Context<'a>,
    pub instance: Rc<Instance>,
    pub mocks: Vec<Arc<Mock>>,
    /// In the session that is open throughout.
    pub tools: Vec<Tool>,
    /// The child or session that served each upstream's call before the takeover.
    pub held: Vec<ConnectionId>,
    added: OnceCell<Arc<Mock>>,
    successors: RefCell<Vec<(Rc<Subject>, PipeWriter)>>,
}

impl<'a> Takeover<'a> {
    /// A gateway that has served a call from each upstream. With `reordered` entries there is a third.
    pub async fn prepare(context: &'a Context<'a>, removed: Scenario, reordered: Option<Value>) -> Step<Self> {
        if context.options.takeover.is_empty() {
            return skip("no `--takeover` command was given");
        }
        context.require_config()?;
        let key = if context.back.transport == Transport::Stdio { "env" } else { "headers" };
        if key == "headers" && context.back.revision.is_modern() {
            return skip("2026-07-28 has no sessions");
        }
        let mut mocks = vec![context.mock(KEPT, context.strict()), context.mock(REMOVED, removed)];
        mocks.extend(reordered.iter().map(|_| context.mock(REORDERED, context.strict())));
        let instance = context.set_up(&mocks).await?;
        let arranged = harness(&instance)?.configure(|servers| {
            // With no map in it, this entry stays the same to a gateway that is confused by order.
            servers[&server_name(KEPT)].as_object_mut().map(|entry| entry.shift_remove("headers"));
            reordered.into_iter().for_each(|entries| servers[&server_name(REORDERED)][key] = entries);
        });
        arranged.map_err(unprepared)?;
        let tools = context::tools(&instance, &context.start(&instance).await?, &mocks).await?;
        let mut held = Vec::new();
        for (tool, mock) in tools.iter().zip(&mocks) {
            let first =
                pass_through(tool, mock, "first").await.or_undecided("setup failed before the takeover")?.connection();
            if first
                != pass_through(tool, mock, "second")
                    .await
                    .or_undecided("setup failed before the takeover")?
                    .connection()
            {
                return skip("the gateway keeps no upstream connection open between calls");
            }
            held.push(first);
        }
        Ok(Self { context, instance, mocks, tools, held, added: OnceCell::new(), successors: RefCell::default() })
    }

    /// Takes the second server out of the configuration, makes a further change, and runs the command.
    pub fn begin(&self, change: impl FnOnce(&mut Map<String, Value>)) -> Step<Rc<Subject>> {
        let removal = |servers: &mut Map<String, Value>| {
            servers.shift_remove(&server_name(REMOVED));
            change(servers);
        };
        harness(&self.instance)?.configure(removal).map_err(unprepared)?;
        self.run_command()
    }

    /// The same, with a new server in the place of the second.
    pub async fn begin_adding(
        &self,
        scenario: Scenario,
        change: impl FnOnce(&mut Map<String, Value>),
    ) -> Step<Arc<Mock>> {
        let added = self.added.get_or_init(|| self.context.mock(ADDED, scenario));
        let entry = harness(&self.instance)?.serve(added).await.map_err(unprepared)?;
        self.begin(|servers| {
            servers.insert(server_name(ADDED), entry);
            change(servers);
        })?;
        Ok(added.clone())
    }

    pub fn run_command(&self) -> Step<Rc<Subject>> {
        let pid = self.instance.client.process().map(|process| process.id().to_string()).unwrap_or_default();
        let words: Vec<String> = self.context.options.takeover.iter().map(|word| word.replace("{pid}", &pid)).collect();
        let (successor, stdin, stdout) =
            Subject::spawn(harness(&self.instance)?.command(&words)).map_err(Stop::Undecided)?;
        Tail::of(stdout);
        self.context.trace.remark("the configuration is rewritten, and the takeover command runs");
        let successor = Rc::new(successor);
        self.successors.borrow_mut().push((successor.clone(), stdin));
        Ok(successor)
    }

    pub fn successor(&self) -> Option<Rc<Subject>> {
        self.successors.borrow().last().map(|(successor, _)| successor.clone())
    }

    /// The session that a client would get now. On stdio a new one would be another gateway.
    async fn current_session(&self) -> Step<Session> {
        match self.context.front.transport {
            Transport::Stdio => Ok(self.tools[KEPT].session.clone()),
            _ => self.instance.client.session().await,
        }
    }

    /// Whether the front shows the new configuration.
    pub async fn has_committed(&self) -> Step<bool> {
        let session = self.current_session().await?;
        let listed = offered(&session, TOOLS).await;
        if self.context.front.transport != Transport::Stdio {
            session.close().await;
        }
        let listed = listed?;
        let has_added = self.added.get().is_some_and(|added| find(&listed, added).is_some());
        Ok(has_added || (find(&listed, &self.mocks[REMOVED]).is_none() && find(&listed, &self.mocks[KEPT]).is_some()))
    }

    /// Waits until the new configuration is served, and an old daemon has had time for its last deeds.
    pub async fn commit(&self) -> Step<()> {
        let timeout = self.context.options.start_deadline();
        let deadline = Instant::now() + timeout;
        loop {
            sleep(POLL).await;
            if self.has_committed().await == Ok(true) {
                break;
            }
            let failed = self.successor().and_then(|successor| successor.status()).filter(|status| !status.success());
            let cause = match failed {
                Some(status) => format!("the takeover command exited ({status})"),
                None if Instant::now() > deadline => {
                    format!("the gateway's tool list did not change within {}", seconds(timeout))
                }
                None => continue,
            };
            let last_line = self.successor().and_then(|successor| successor.stderr.last_lines().pop());
            return undecided(format!("{cause}{}", last_line.map(|line| format!(": {line}")).unwrap_or_default()));
        }
        self.context.trace.remark("the gateway lists the tools of the new configuration");
        let has_successor = self.successor().is_some_and(|successor| !successor.tree().is_empty());
        if let Some(old) = self.instance.client.process().filter(|_| has_successor) {
            old.exits_within(self.context.options.timeout / 4).await;
        }
        sleep(AFTERMATH).await;
        Ok(())
    }

    /// The child or session that serves an upstream's call now: in the old session if that is alive, else in a new one.
    pub async fn serving(&self, position: usize) -> Step<ConnectionId> {
        let (mock, message) = (&self.mocks[position], format!("after {}", self.successors.borrow().len()));
        if let Ok(arrival) = pass_through(&self.tools[position], mock, &message).await {
            return Ok(arrival.connection());
        }
        let tool = self.instance.tool(&self.current_session().await?, mock).await?;
        Ok(pass_through(&tool, mock, &format!("{message}, anew")).await?.connection())
    }

    /// Stops all that runs as the gateway, in good order.
    pub async fn stop(&self) {
        for (successor, _) in self.successors.take() {
            successor.end().await;
        }
        self.instance.close().await;
    }
}
