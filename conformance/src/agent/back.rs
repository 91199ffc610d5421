//! Runs an agent once against a mock, so that the checks of a client can judge it.

use std::cell::{Cell, RefCell};
use std::pin::pin;

use serde_json::Value;
use tokio::time::Instant;

use super::MODEL_URL;
use super::instance::{Instance, Server, Session};
use crate::client::{FrontWork, Trial, Watch};
use crate::mock::behaviour::features::MARK;
use crate::mock::scenario::{Behaviour, Child, Scenario};
use crate::mock::{Mock, Record};
use crate::scheduler::Slot;
use crate::verdict::{Step, require};
use crate::wire::trace::Trace;
use crate::{Error, Options};

/// The work that upheld asks of an agent in a trial.
struct Driver<'a> {
    instance: &'a Instance,
    server: Server,
    /// What a client would print.
    output: RefCell<String>,
    repeated: Cell<Option<(Instant, Instant)>>,
}

pub(super) async fn run(options: &Options, scenario: Scenario, arguments: Value, slot: Slot) -> Result<Trial, Error> {
    // Without a prompt nothing tells what the agent made of a server's odd behaviour.
    if !(options.mentions(MODEL_URL) || scenario.is_ordinary() || scenario.sends_sigterm()) {
        return Err(Error::new(format!("this check sends a prompt, so the agent must be given `{MODEL_URL}`")));
    }
    let mock = Mock::of(options, scenario.with(Behaviour::ReadyForModels), arguments);
    let (scenario, timeout) = (&mock.scenario, mock.scenario.timeout(options));
    let mut instance = Instance::start(options, &mock, Trace::default()).await?;
    // The trial has the deadline. The editor's own must not pass for an answer of the agent's.
    instance.patience = instance.patience.max(timeout) * 5;
    let server = Server::new("alpha", &mock, &instance.harness.first_server());
    let driver = Driver { instance: &instance, server, output: RefCell::default(), repeated: Cell::default() };

    let has_reached_point = |record: &Record| record.triggered_at.is_some();
    let watching = async {
        // An agent is busy between its messages too, so the next one starts only once this one waits.
        let is_waiting = mock.reaches(options.start_deadline(), has_reached_point).await;
        drop(slot);
        if !(is_waiting && scenario.sends_sigterm()) {
            mock.runs_out(Instant::now(), timeout).await;
        }
    };
    let (subject, mut working) = (instance.process(), pin!(driver.work()));
    let outcome = tokio::select! {
        outcome = &mut working => Some(outcome.map_err(|stop| stop.cause().to_owned())),
        () = watching => None,
        () = instance.harness.browse(|| subject.stderr.text()) => None,
    };

    let (watch, mut left_zombie) = (Watch { mock: &mock, subject }, false);
    let mut front_work = FrontWork { outcome, repeated: driver.repeated.get(), needs_signal: false };
    let has_reached_point = has_reached_point(&mock.record.borrow());
    if scenario.sends_sigterm() && has_reached_point {
        watch.terminate(timeout).await;
        subject.exits_within(timeout).await;
        watch.settle().await;
    } else if scenario.is_ordinary() && front_work.outcome.is_some() {
        front_work.needs_signal = end_normally(&instance, &watch).await;
    } else if has_reached_point {
        left_zombie = watch.leaves_zombie(timeout).await;
    }
    let mut stdout = driver.output.take();
    stdout.extend(front_work.outcome.clone().and_then(Result::err));
    let trial = Trial { stdout, left_zombie, front_work: Some(front_work), ..Trial::of(&mock, Some(subject), timeout) };
    instance.close().await;
    Ok(trial)
}

/// As an editor that quits. Says whether a signal was needed.
async fn end_normally(instance: &Instance, watch: &Watch<'_>) -> bool {
    let Watch { mock, subject } = *watch;
    mock.trace.remark("the agent's stdin is closed");
    instance.editor.pipes.close_stdin();
    let stays = subject.exits_within(mock.timeout).await.is_none();
    // One that only waits for a child that will not go must not be rescued by a signal.
    if stays && (mock.scenario.child == Child::Polite || mock.scenario.stops_otherwise) {
        watch.terminate(mock.timeout).await;
    }
    watch.settle().await;
    stays
}

impl Driver<'_> {
    async fn work(&self) -> Step<()> {
        let Server { mock, .. } = &self.server;
        self.instance.initialize().await?;
        let session = self.instance.open("project", &[&self.server]).await?;
        if !self.instance.has_model() {
            let lists = mock.reaches(mock.timeout / 2, |record| record.requests("tools/list").next().is_some()).await;
            // Nothing tells when the agent has read its lists.
            mock.runs_out(Instant::now(), mock.timeout / 5).await;
            return require(lists, "the agent connects to the server", "the agent did not list the server's tools");
        }
        let called = self.call(&session).await;
        if mock.scenario.expires_a_session() && called.is_err() {
            // The agent may recover with the next call.
            return self.call(&session).await;
        }
        called?;
        if mock.scenario.is_ordinary() {
            let started = Instant::now();
            self.call(&session).await?;
            self.repeated.set(Some((started, Instant::now())));
        }
        Ok(())
    }

    async fn call(&self, session: &Session) -> Step<()> {
        let (wanted, time) = (self.server.saying("héllo"), self.server.mock.timeout / 4);
        let turn = self.instance.prompt_until(session, wanted, time, |turn| turn.is_called).await?;
        *self.output.borrow_mut() += &format!("{}\n{}", turn.offered.unwrap_or_default().join(" "), turn.results);
        require(
            turn.is_called,
            "the model can call the server's tool",
            "the server's tool is not offered to the model",
        )?;
        require(
            turn.results.contains(MARK),
            "the tool's result reaches the model",
            "the tool's result did not reach the model",
        )
    }
}
