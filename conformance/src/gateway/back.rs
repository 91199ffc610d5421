//! Runs a gateway once against a mock, so that the checks of a client can judge its back.

use std::pin::pin;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use upheld_sandbox::Signal;

use super::errand::Driver;
use super::scene::Scene;
use crate::client::{Errand, Trial, Watch};
use crate::mock::plan::{Child, Plan};
use crate::mock::{Mock, Record};
use crate::outcome::Dialect;
use crate::turns::Slot;
use crate::{Error, Options};

/// Most gateways have let go of a session's upstream by then. The others are looked at more closely.
const PROMPTLY: Duration = Duration::from_millis(300);

pub(super) async fn run(
    options: &Options,
    front: Dialect,
    plan: Plan,
    arguments: Value,
    slot: Slot,
) -> Result<Trial, Error> {
    let mock = Mock::new(plan, options.mock_tool(), arguments, options.timeout);
    let patience = plan.patience(options);
    // The trial has the deadline. The front's own must not pass for an answer of the gateway's.
    let patient = Options { timeout: patience * 5, start_timeout: Some(options.start_deadline()), ..options.clone() };
    let scene = Scene::new(Scene::target_around(&patient, &mock).await?, front);
    let driver = Driver::new(&scene, &mock);

    let watching = async {
        let has_started = mock.reaches(options.start_deadline(), |record| record.last_heard.is_some()).await;
        drop(slot);
        match has_started {
            true if plan.sends_sigterm() => _ = mock.reaches(patience * 2, |record| record.point.is_some()).await,
            true => mock.runs_out(Instant::now(), patience).await,
            false => {}
        }
    };
    // It outlives the race: dropping it would hang up on a call that is meant to be pending.
    let mut working = pin!(driver.work());
    let outcome = tokio::select! {
        outcome = &mut working => Some(outcome.map_err(|stop| stop.cause().to_owned())),
        () = watching => None,
    };

    let (process, mut left_zombie) = (scene.probe.process(), false);
    let mut errand = Errand { outcome, repeated: driver.repeated.get(), needs_signal: false };
    if let Some(subject) = &process {
        let watch = Watch { mock: &mock, subject };
        let has_reached_point = mock.record.borrow().point.is_some();
        if plan.sends_sigterm() && has_reached_point {
            watch.terminate(patience).await;
            subject.exits_within(patience).await;
            watch.settle().await;
        } else if plan.is_ordinary() && errand.outcome.is_some() {
            errand.needs_signal = end_normally(&driver, &watch).await;
        } else if has_reached_point {
            left_zombie = watch.leaves_zombie(patience).await;
        }
    }
    let mut stdout = driver.output.take();
    stdout.extend(errand.outcome.clone().and_then(Result::err));
    let trial = Trial { stdout, left_zombie, errand: Some(errand), ..Trial::of(&mock, process.as_deref(), patience) };
    scene.close().await;
    Ok(trial)
}

/// Ends the session, and then the gateway. Says whether a signal was needed.
async fn end_normally(driver: &Driver<'_>, watch: &Watch<'_>) -> bool {
    let Watch { mock, subject } = *watch;
    let Some(session) = driver.session.take() else { return false };
    if let Some(pipes) = session.link.pipes.get() {
        mock.trace.remark("the client's stdin is closed");
        pipes.close_stdin();
        let stays = subject.exits_within(mock.timeout).await.is_none();
        // One that only waits for a child that will not go must not be rescued by a signal.
        if stays && (mock.plan.child == Child::Polite || mock.plan.stops_otherwise) {
            watch.terminate(mock.timeout).await;
        }
        watch.settle().await;
        return stays;
    }

    let last_call = |record: &Record| record.last_call.clone();
    let used = last_call(&mock.record.borrow());
    let is_released = |record: &Record| used.as_ref().is_none_or(|used| !record.is_open(used));
    mock.trace.remark("the session on the front is ended");
    let _ = tokio::time::timeout(mock.timeout, session.close()).await;
    if !mock.reaches(PROMPTLY, is_released).await {
        // What the next session does not take over belongs to the ended one, and must go without a signal.
        let next = async {
            let tool = driver.connect().await?;
            let called = driver.call(&tool).await;
            tool.session.close().await;
            called
        };
        let is_served = tokio::time::timeout(mock.timeout, next).await.is_ok_and(|called| called.is_ok());
        let is_own = is_served && last_call(&mock.record.borrow()) != used;
        if is_own && !mock.reaches(mock.timeout, is_released).await {
            return false;
        }
    }
    let needs_signal = !mock.record.borrow().has_let_go();
    let (signal, name) =
        if mock.plan.stops_otherwise { (Signal::Interrupt, "SIGINT") } else { (Signal::Terminate, "SIGTERM") };
    mock.trace.remark(&format!("the client is stopped with {name}"));
    subject.signal(signal);
    subject.exits_within(if needs_signal { mock.timeout } else { PROMPTLY }).await;
    watch.settle().await;
    needs_signal
}
