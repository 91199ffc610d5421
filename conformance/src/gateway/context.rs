//! What a check of a gateway is handed: mocks, and instances that are closed for it afterwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::instance::Instance;
use crate::connection::{Call, Session, Tool};
use crate::harness::Harness;
use crate::mock::scenario::{Behaviour, Scenario};
use crate::mock::{Arrival, Mock};
use crate::observations::Observations;
use crate::revision::Protocol;
use crate::scheduler::Slot;
use crate::verdict::{Preparation, Step, Stop, require, skip, undecided};
use crate::wire::trace::{Trace, brief};
use crate::{Error, Options};

/// The tools of further upstreams. No name holds another, so each is found under any prefix.
const FURTHER_TOOLS: [&str; 3] = ["ditto", "mimic", "parrot"];

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub front: Protocol,
    pub back: Protocol,
    /// Each transport that the back speaks.
    pub backs: &'a [Protocol],
    /// What the mocks see and send.
    pub trace: Trace,
    slot: RefCell<Slot>,
    instances: RefCell<Vec<Rc<Instance>>>,
    came_up: Cell<bool>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, front: Protocol, back: Protocol, backs: &'a [Protocol], slot: Slot) -> Self {
        let (trace, instances) = Default::default();
        Self { options, front, back, backs, trace, slot: RefCell::new(slot), instances, came_up: Cell::new(true) }
    }

    /// Gives what a check observed its evidence, and ends its gateways. Says whether each of them came up.
    pub async fn finish(self, observed: Observations) -> (Observations, bool) {
        let observed = observed.with_evidence(|| self.exchange(), Vec::new);
        let instances = self.instances.take();
        let stderr = || instances.last().map(|instance| instance.client.stderr()).unwrap_or_default();
        let observed = observed.with_evidence(Vec::new, stderr);
        for instance in instances {
            instance.close().await;
        }
        (observed, self.came_up.get())
    }

    /// The last messages on each face.
    pub fn exchange(&self) -> Vec<String> {
        let front = self.instances.borrow().last().map(|instance| instance.client.trace.lines()).unwrap_or_default();
        let between = |parties: &str, lines: Vec<String>| {
            [format!("* between {parties}:")]
                .into_iter()
                .chain(lines.into_iter().rev().take(8).rev())
                .collect::<Vec<_>>()
        };
        [between("upheld and the gateway", front), between("the gateway and its upstream servers", self.trace.lines())]
            .concat()
    }

    /// A correct server.
    pub fn strict(&self) -> Scenario {
        Scenario::strict(self.back)
    }

    pub fn with_triggers(&self) -> Scenario {
        self.strict().with(Behaviour::Streams).with(Behaviour::Triggers)
    }

    /// The first upstream has the usual tool, and each further one another.
    pub fn mock(&self, position: usize, scenario: Scenario) -> Arc<Mock> {
        let tool = position.checked_sub(1).map_or(self.options.mock_tool(), |further| FURTHER_TOOLS[further]);
        Mock::new(scenario, tool, json!({}), self.options.timeout, self.trace.clone())
    }

    /// One upstream that takes triggers, and a second beside it if the gateway can be given two.
    pub fn one_or_two(&self) -> Vec<Arc<Mock>> {
        let number = if self.options.takes_common_config() { 2 } else { 1 };
        (0..number).map(|position| self.mock(position, self.with_triggers())).collect()
    }

    pub fn require_config(&self) -> Step<()> {
        match self.options.takes_common_config() {
            true => Ok(()),
            false => {
                skip("this check uses several upstream servers, which needs `{config}` without `--config-template`")
            }
        }
    }

    /// A gateway that is not started yet, with these upstreams. Each further server is named after its position.
    pub async fn set_up(&self, mocks: &[Arc<Mock>]) -> Step<Rc<Instance>> {
        let target = Instance::target_around(self.options, &mocks[0]).await;
        let instance = Rc::new(Instance::new(target.map_err(|error| Stop::Undecided(error.headline()))?, self.front));
        self.instances.borrow_mut().push(instance.clone());
        for (position, mock) in mocks.iter().enumerate().skip(1) {
            let entry = harness(&instance)?.serve(mock).await.map_err(unprepared)?;
            harness(&instance)?
                .configure(|servers| _ = servers.insert(server_name(position), entry))
                .map_err(unprepared)?;
        }
        Ok(instance)
    }

    /// Starts the gateway, and opens a first session.
    pub async fn start(&self, instance: &Instance) -> Step<Session> {
        self.start_with(instance, json!({})).await
    }

    /// The same, with these client capabilities.
    pub async fn start_with(&self, instance: &Instance, features: serde_json::Value) -> Step<Session> {
        let opened = async {
            instance.start().await?;
            instance.client.session_with(features).await
        };
        let opened = opened.await;
        self.slot.take();
        opened.inspect_err(|_| self.came_up.set(false))
    }

    /// A running gateway, and each mock's tool in a first session.
    pub async fn open(&self, mocks: &[Arc<Mock>]) -> Step<(Rc<Instance>, Vec<Tool>)> {
        let instance = self.set_up(mocks).await?;
        let tools = tools(&instance, &self.start(&instance).await?, mocks).await?;
        Ok((instance, tools))
    }
}

pub(super) fn server_name(position: usize) -> String {
    if position == 0 { crate::harness::FIRST_SERVER.to_owned() } else { format!("other{position}") }
}

pub(super) fn harness(instance: &Instance) -> Step<&Harness> {
    instance.target().harness.as_ref().map_or_else(|| undecided("the gateway was given no upstream"), Ok)
}

pub(super) fn unprepared(error: std::io::Error) -> Stop {
    Stop::Undecided(Error::setup(error).headline())
}

pub(super) async fn tools(instance: &Instance, session: &Session, mocks: &[Arc<Mock>]) -> Step<Vec<Tool>> {
    let mut tools = Vec::new();
    for mock in mocks {
        tools.push(instance.tool(session, mock).await.or_undecided("the upstream cannot be reached")?);
    }
    Ok(tools)
}

/// The mock's tool in one more session.
pub(super) async fn tool_anew(instance: &Instance, mock: &Mock) -> Step<Tool> {
    instance.tool(&instance.client.session().await?, mock).await.or_undecided("setup failed in a second session")
}

pub(super) fn say(tool: &Tool, message: &str) -> Call {
    tool.call_with(&json!({ "message": message }), &[])
}

/// Requires that the call comes back with the mock's answer to just this message.
pub(super) async fn require_echo(call: &Call, message: &str) -> Step<()> {
    let content = call.answer().await?.into_result("tools/call")?["content"].take();
    let observed = format!("the call with the message `{message}` got {}", brief(&content));
    require(content.to_string().contains(&format!("«{message}»")), "the upstream's answer to this call", observed)
}

/// Makes a call, and gives it as it arrived at the mock.
pub(super) async fn pass_through(tool: &Tool, mock: &Mock, message: &str) -> Step<Arrival> {
    require_echo(&say(tool, message), message).await?;
    arrival(mock, message).await
}

/// Waits for the call that says `message`.
pub(super) async fn arrival(mock: &Mock, message: &str) -> Step<Arrival> {
    mock.reaches(mock.timeout, |record| record.call_saying(message).is_some()).await;
    let arrived = mock.record.borrow().call_saying(message).cloned();
    arrived.map_or_else(|| undecided("a call did not reach the upstream"), Ok)
}
