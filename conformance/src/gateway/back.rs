//! Runs a gateway once against a mock, so that the checks of a client can judge its back.

use std::pin::pin;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use upheld_sandbox::Signal;

use super::driver::Driver;
use super::instance::Instance;
use crate::client::{FrontWork, Trial, Watch};
use crate::mock::scenario::{Child, Scenario};
use crate::mock::{Mock, Record};
use crate::revision::Protocol;
use crate::scheduler::Slot;
use crate::{Error, Options};

/// Most gateways have let go of a session's upstream by then. The others are looked at more closely.
const PROMPTLY: Duration = Duration::from_millis(300);

pub(super) async fn run(
    options: &Options,
    front: Protocol,
    scenario: Scenario,
    arguments: Value,
    slot: Slot,
) -> Result<Trial, Error> {
    let mock = Mock::of(options, scenario, arguments);
    let scenario = &mock.scenario;
    let timeout = scenario.timeout(options);
    // The trial has the deadline. The front's own must not pass for an answer of the gateway's.
    let patient = Options { timeout: timeout * 5, start_timeout: Some(options.start_deadline()), ..options.clone() };
    let instance = Instance::new(Instance::target_around(&patient, &mock).await?, front);
    let driver = Driver::new(&instance, &mock);

    let watching = async {
        let has_started = mock.reaches(options.start_deadline(), |record| record.last_heard.is_some()).await;
        drop(slot);
        match has_started {
            true if scenario.sends_sigterm() => {
                _ = mock.reaches(timeout * 2, |record| record.triggered_at.is_some()).await
            }
            true => mock.runs_out(Instant::now(), timeout).await,
            false => {}
        }
    };
    // It outlives the race: dropping it would hang up on a call that is meant to be pending.
    let mut working = pin!(driver.work());
    let outcome = tokio::select! {
        outcome = &mut working => Some(outcome.map_err(|stop| stop.cause().to_owned())),
        () = watching => None,
        () = instance.browse() => None,
    };

    let (process, mut left_zombie) = (instance.client.process(), false);
    let mut front_work = FrontWork { outcome, repeated: driver.repeated.get(), needs_signal: false };
    if let Some(subject) = &process {
        let watch = Watch { mock: &mock, subject };
        let has_reached_point = mock.record.borrow().triggered_at.is_some();
        if scenario.sends_sigterm() && has_reached_point {
            watch.terminate(timeout).await;
            subject.exits_within(timeout).await;
            watch.settle().await;
        } else if scenario.is_ordinary() && front_work.outcome.is_some() {
            front_work.needs_signal = end_normally(&driver, &watch).await;
        } else if has_reached_point {
            left_zombie = watch.leaves_zombie(timeout).await;
        }
    }
    let mut stdout = driver.output.take();
    stdout.extend(front_work.outcome.clone().and_then(Result::err));
    let trial =
        Trial { stdout, left_zombie, front_work: Some(front_work), ..Trial::of(&mock, process.as_deref(), timeout) };
    instance.close().await;
    Ok(trial)
}

/// Ends the session, and then the gateway. Says whether a signal was needed.
async fn end_normally(driver: &Driver<'_>, watch: &Watch<'_>) -> bool {
    let Watch { mock, subject } = *watch;
    let Some(session) = driver.session.take() else { return false };
    if let Some(pipes) = session.connection.pipes.get() {
        mock.trace.remark("the gateway's stdin is closed");
        pipes.close_stdin();
        let stays = subject.exits_within(mock.timeout).await.is_none();
        // One that only waits for a child that will not go must not be rescued by a signal.
        if stays && (mock.scenario.child == Child::Polite || mock.scenario.stops_otherwise) {
            watch.terminate(mock.timeout).await;
        }
        watch.settle().await;
        return stays;
    }

    let last_call = |record: &Record| record.last_call.clone();
    let used = last_call(&mock.record.borrow());
    let is_released = |record: &Record| used.as_ref().is_none_or(|used| !record.is_open(used));
    mock.trace.remark("upheld ends its session with the gateway");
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
        if mock.scenario.stops_otherwise { (Signal::Interrupt, "SIGINT") } else { (Signal::Terminate, "SIGTERM") };
    mock.trace.remark(&format!("the gateway is stopped with {name}"));
    subject.signal(signal);
    subject.exits_within(if needs_signal { mock.timeout } else { PROMPTLY }).await;
    watch.settle().await;
    needs_signal
}
