//! What a check of an agent is handed: mocks, and agents that are ended for it afterwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::instance::{Instance, Server, Session};
use super::{MODEL_URL, TOOL};
use crate::Options;
use crate::deadline::within;
use crate::mock::scenario::{Behaviour, Child, Scenario};
use crate::mock::{Mock, Record};
use crate::observations::Observations;
use crate::revision::Protocol;
use crate::scheduler::Slot;
use crate::verdict::{Preparation, Step, Stop, skip, undecided};
use crate::wire::trace::Trace;

/// How many times `--timeout` an agent gets for a cleanup, before there is said to be none.
const TIMEOUTS_FOR_CLEANUP: u32 = 8;
/// After this a wait is no longer for work of the agent's, and another agent may start.
const BUSY: Duration = Duration::from_secs(1);

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub protocol: Protocol,
    /// What the editor and the model see. A mock has a trace of its own.
    pub trace: Trace,
    slot: RefCell<Slot>,
    instances: RefCell<Vec<Rc<Instance>>>,
    came_up: Cell<bool>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, protocol: Protocol, slot: Slot) -> Self {
        let (trace, instances) = Default::default();
        Self { options, protocol, trace, slot: RefCell::new(slot), instances, came_up: Cell::new(true) }
    }

    /// Gives what a check observed its evidence, and ends its agents. Says whether each of them came up.
    pub async fn finish(self, observed: Observations) -> (Observations, bool) {
        let instances = self.instances.take();
        let stderr = || instances.last().map(|it| it.process().stderr.last_lines()).unwrap_or_default();
        let observed = observed.with_evidence(|| self.trace.lines(), stderr);
        for instance in instances {
            instance.close().await;
        }
        (observed, self.came_up.get())
    }

    /// A step with the exchange as it stands now, for a check that goes on after a failure.
    pub fn shown<T>(&self, step: Step<T>) -> Step<T> {
        step.map_err(|stop| stop.with_evidence(|| self.trace.lines(), Vec::new))
    }

    /// A correct server that does what a call's message asks for.
    pub fn scenario(&self) -> Scenario {
        Scenario::strict(self.protocol).with(Behaviour::Streams).with(Behaviour::Triggers)
    }

    pub fn mock(&self, scenario: Scenario) -> Arc<Mock> {
        Mock::new(scenario.with(Behaviour::ReadyForModels), TOOL, json!({}), self.options.timeout, Trace::default())
    }

    /// A server behind a wrapper, which only a signal to its own process ends.
    pub fn wrapped_mock(&self) -> Arc<Mock> {
        self.mock(Scenario { child: Child::Wrapped, ..self.scenario() })
    }

    pub fn require_model(&self) -> Step<()> {
        if self.options.mentions(MODEL_URL) {
            Ok(())
        } else {
            skip(format!("this check sends a prompt, so the agent must be given `{MODEL_URL}`"))
        }
    }

    /// An initialized agent, and a correct server that it has not been told of.
    pub(super) async fn start(&self) -> Step<(Rc<Instance>, Server)> {
        self.start_with(self.scenario()).await
    }

    pub(super) async fn start_with(&self, scenario: Scenario) -> Step<(Rc<Instance>, Server)> {
        let mock = self.mock(scenario);
        let instance = Instance::start(self.options, &mock, self.trace.clone()).await;
        let instance = Rc::new(instance.map_err(|error| Stop::Undecided(error.headline()))?);
        self.instances.borrow_mut().push(instance.clone());
        instance.initialize().await.inspect_err(|_| self.came_up.set(false)).or_undecided("the agent did not start")?;
        let server = Server::new("alpha", &mock, &instance.harness.first_server());
        Ok((instance, server))
    }

    /// A session whose servers have all been asked for their tools.
    pub(super) async fn connect(&self, instance: &Instance, directory: &str, servers: &[&Server]) -> Step<Session> {
        let session = instance.open(directory, servers).await.or_undecided("no session could be opened")?;
        match self.first_unused(instance, &session, servers).await? {
            None => Ok(session),
            Some(_) => undecided("the agent did not connect to a server"),
        }
    }

    /// The first of the servers that the agent does not ask for its tools. Some agents connect only for a prompt.
    pub(super) async fn first_unused<'s>(
        &self,
        instance: &Instance,
        session: &Session,
        servers: &[&'s Server],
    ) -> Step<Option<&'s Server>> {
        let is_used = |record: &Record| record.requests("tools/list").next().is_some();
        if instance.has_model() {
            instance.prompt(session, None).await.or_undecided("a prompt failed")?;
        }
        for server in servers {
            if !server.mock.reaches(self.options.timeout, is_used).await {
                return match instance.has_model() {
                    true => Ok(Some(server)),
                    false => undecided(format!(
                        "the agent may connect to its servers only at the first prompt; give it `{MODEL_URL}` so that upheld can send one"
                    )),
                };
            }
        }
        Ok(None)
    }

    pub fn cleanup_limit(&self) -> Duration {
        self.options.timeout * TIMEOUTS_FOR_CLEANUP
    }

    /// The future's output within `limit`, and how long that took.
    pub async fn idle<T>(&self, limit: Duration, future: impl Future<Output = T>) -> Option<(T, Duration)> {
        let (started, mut future) = (Instant::now(), std::pin::pin!(future));
        let output = match within(BUSY.min(limit), &mut future).await {
            None => {
                self.slot.take();
                within(limit.saturating_sub(BUSY), future).await
            }
            output => output,
        };
        output.map(|output| (output, started.elapsed()))
    }
}
