//! What a check of a gateway is handed: mocks, and scenes that are closed for it afterwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::checks::Check;
use super::scene::Scene;
use crate::mock::plan::{Offer, Plan};
use crate::mock::{Arrival, Mock};
use crate::outcome::Dialect;
use crate::rig::Rig;
use crate::server::{Call, Session, Tool};
use crate::turns::Slot;
use crate::verdict::{Preparation, Step, Stop, Verdict, require, skip, undecided};
use crate::wire::trace::{Trace, brief};
use crate::{Error, Options};

/// The tools of further upstreams. No name holds another, so each is found under any prefix.
const FURTHER_TOOLS: [&str; 3] = ["ditto", "mimic", "parrot"];

pub(crate) struct Bench<'a> {
    pub options: &'a Options,
    pub front: Dialect,
    pub back: Dialect,
    /// Each transport that the back speaks.
    pub backs: &'a [Dialect],
    /// What the mocks see and send.
    pub trace: Trace,
    slot: RefCell<Slot>,
    scenes: RefCell<Vec<Rc<Scene>>>,
    came_up: Cell<bool>,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options, front: Dialect, back: Dialect, backs: &'a [Dialect], slot: Slot) -> Self {
        let (trace, scenes) = Default::default();
        Self { options, front, back, backs, trace, slot: RefCell::new(slot), scenes, came_up: Cell::new(true) }
    }

    /// The verdict, and whether each gateway that it needed came up.
    pub async fn perform(self, check: &Check) -> (Verdict, bool) {
        let verdict = (check.run)(&self).await;
        let scenes = self.scenes.take();
        let exchange = || {
            let front = scenes.last().map(|scene| scene.probe.trace.lines()).unwrap_or_default();
            let on = |face: &str, lines: Vec<String>| {
                [format!("* on the {face}:")]
                    .into_iter()
                    .chain(lines.into_iter().rev().take(8).rev())
                    .collect::<Vec<_>>()
            };
            [on("front", front), on("back", self.trace.lines())].concat()
        };
        let stderr = || scenes.last().map(|scene| scene.probe.stderr()).unwrap_or_default();
        let verdict = verdict.map_err(|stop| stop.shown(exchange, stderr));
        for scene in scenes {
            scene.close().await;
        }
        (verdict, self.came_up.get())
    }

    pub fn plan(&self, offer: Offer) -> Plan {
        Plan { offer, ..Plan::agreeable(self.back) }
    }

    /// The first upstream has the usual tool, and each further one another.
    pub fn mock(&self, position: usize, plan: Plan) -> Arc<Mock> {
        let tool = position.checked_sub(1).map_or(self.options.mock_tool(), |further| FURTHER_TOOLS[further]);
        Mock::traced(plan, tool, json!({}), self.options.timeout, self.trace.clone())
    }

    /// One upstream that takes cues, and a second beside it if the gateway can be given two.
    pub fn one_or_two(&self) -> Vec<Arc<Mock>> {
        let number = if self.options.takes_common_config() { 2 } else { 1 };
        (0..number).map(|position| self.mock(position, self.plan(Offer::Cued))).collect()
    }

    pub fn require_config(&self) -> Step<()> {
        match self.options.takes_common_config() {
            true => Ok(()),
            false => skip("it needs several upstreams, which only `{config}` in the common form gives"),
        }
    }

    /// A gateway that is not started yet, with these upstreams. Each further server is named after its position.
    pub async fn set_up(&self, mocks: &[Arc<Mock>]) -> Step<Rc<Scene>> {
        let target = Scene::target_around(self.options, &mocks[0]).await;
        let scene = Rc::new(Scene::new(target.map_err(|error| Stop::Undecided(error.headline()))?, self.front));
        self.scenes.borrow_mut().push(scene.clone());
        for (position, mock) in mocks.iter().enumerate().skip(1) {
            let entry = rig(&scene)?.serve(mock).await.map_err(unprepared)?;
            rig(&scene)?.configure(|servers| _ = servers.insert(server_name(position), entry)).map_err(unprepared)?;
        }
        Ok(scene)
    }

    /// Starts the gateway, and opens a first session.
    pub async fn start(&self, scene: &Scene) -> Step<Session> {
        let opened = async {
            scene.start().await?;
            scene.probe.session().await
        };
        let opened = opened.await;
        self.slot.take();
        opened.inspect_err(|_| self.came_up.set(false))
    }

    /// A running gateway, and each mock's tool in a first session.
    pub async fn open(&self, mocks: &[Arc<Mock>]) -> Step<(Rc<Scene>, Vec<Tool>)> {
        let scene = self.set_up(mocks).await?;
        let tools = tools(&scene, &self.start(&scene).await?, mocks).await?;
        Ok((scene, tools))
    }
}

pub(super) fn server_name(position: usize) -> String {
    if position == 0 { crate::rig::FIRST_SERVER.to_owned() } else { format!("other{position}") }
}

pub(super) fn rig(scene: &Scene) -> Step<&Rig> {
    scene.target().rig.as_ref().map_or_else(|| undecided("the gateway was given no upstream"), Ok)
}

pub(super) fn unprepared(error: std::io::Error) -> Stop {
    Stop::Undecided(Error::setup(error).headline())
}

pub(super) async fn tools(scene: &Scene, session: &Session, mocks: &[Arc<Mock>]) -> Step<Vec<Tool>> {
    let mut tools = Vec::new();
    for mock in mocks {
        tools.push(scene.tool(session, mock).await.or_undecided("the upstream cannot be reached")?);
    }
    Ok(tools)
}

/// The mock's tool in one more session.
pub(super) async fn tool_anew(scene: &Scene, mock: &Mock) -> Step<Tool> {
    scene.tool(&scene.probe.session().await?, mock).await.or_undecided("in another session")
}

pub(super) fn say(tool: &Tool, message: &str) -> Call {
    tool.call_with(&json!({ "message": message }), &[])
}

/// Requires that the call comes back with the mock's answer to just this message.
pub(super) async fn require_echo(call: &Call, message: &str) -> Step<()> {
    let content = call.answer().await?.into_result("tools/call")?["content"].take();
    let observed = format!("the call that said `{message}` got {}", brief(&content));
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
