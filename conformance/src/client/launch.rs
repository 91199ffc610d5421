//! Runs a client once against a mock, and stays with it until it ends.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::trial::{A_MOMENT, IN_FLIGHT, Trial};
use crate::harness::Harness;
use crate::mock::scenario::{Action, Scenario};
use crate::mock::{Mock, Record};
use crate::revision::Transport;
use crate::scheduler::Slot;
use crate::subject::Subject;
use crate::tail::Tail;
use crate::{Error, Options};

/// `slot` is given up once the client has started.
pub(super) async fn run(options: &Options, scenario: Scenario, arguments: Value, slot: Slot) -> Result<Trial, Error> {
    let mock = Mock::of(options, scenario, arguments);
    let harness = Harness::around(options, &mock).await.map_err(Error::setup)?;
    let mut command = harness.command(&options.command);
    if !options.has_upstream() {
        command.arg(harness.fill("{upstream-url}"));
    }
    let (subject, stdin, stdout) = Subject::spawn(command).map_err(Error::new)?;
    drop(stdin);
    let stdout = Tail::of(stdout);
    let watch = Watch { mock: &mock, subject: &subject };

    let has_started = watch.until(options.start_deadline(), |record| record.last_heard.is_some()).await;
    drop(slot);
    let timeout = if has_started { mock.scenario.timeout(options) } else { options.start_deadline() };
    let left_zombie = has_started
        && tokio::select! {
            left_zombie = watch.follow(timeout) => left_zombie,
            () = harness.browse(|| format!("{}\n{}", stdout.text(), subject.stderr.text())) => false,
        };
    if subject.status().is_some() {
        watch.settle().await;
    }
    let mut trial = Trial { left_zombie, ..Trial::of(&mock, Some(&subject), timeout) };
    subject.end().await;
    tokio::join!(stdout.drained(), subject.stderr.drained());
    // What a client prints as it is being ended is about that, and not about the check.
    if trial.status.is_some() {
        trial.last_stderr = subject.stderr.last_lines();
    }
    // Some clients print their errors to stdout.
    if trial.last_stderr.is_empty() && trial.outcome() == Some(false) {
        trial.exchange.extend(stdout.last_lines().iter().map(|line| format!("* stdout: {line}")));
    }
    Ok(Trial { stdout: stdout.text(), stderr: subject.stderr.text(), ..trial })
}

/// A subject and the mock that it talks to.
pub(crate) struct Watch<'a> {
    pub mock: &'a Mock,
    pub subject: &'a Subject,
}

impl Watch<'_> {
    /// Whether `reached` holds before the subject exits or `deadline` passes.
    async fn until(&self, deadline: Duration, reached: impl Fn(&Record) -> bool) -> bool {
        tokio::select! {
            _ = self.mock.reaches(deadline, &reached) => {}
            _ = self.subject.exited() => sleep(IN_FLIGHT).await,
        }
        reached(&self.mock.record.borrow())
    }

    /// Stays with the client until it exits or its time is up. Says whether it left a zombie.
    async fn follow(&self, timeout: Duration) -> bool {
        let started = Instant::now();
        if self.mock.scenario.sends_sigterm() && self.until(timeout * 2, |record| record.triggered_at.is_some()).await {
            self.terminate(timeout).await;
        }
        let left_zombie = self.leaves_zombie(timeout).await;
        tokio::select! {
            () = self.mock.runs_out(started, timeout) => {}
            _ = self.subject.exited() => {}
        }
        left_zombie
    }

    /// Sends SIGTERM, and lets a held response go if the subject wants to finish its call first.
    pub async fn terminate(&self, timeout: Duration) {
        self.mock.trace.remark("the client's main process gets SIGTERM");
        self.subject.terminate();
        self.subject.exits_within(A_MOMENT.min(timeout / 2)).await;
        self.mock.release();
    }

    pub async fn leaves_zombie(&self, timeout: Duration) -> bool {
        let scenario = &self.mock.scenario;
        let is_dead = |record: &Record| record.died && record.children.iter().any(|child| child.gone);
        scenario.does(Action::Die)
            && scenario.protocol.transport == Transport::Stdio
            && self.until(timeout, is_dead).await
            && self.subject.exits_within(A_MOMENT.min(timeout / 2)).await.is_none()
            && self.mock.record.borrow().children.iter().any(|child| upheld_sandbox::is_zombie(child.pid) == Some(true))
    }

    /// A launcher may exit before the client does, and a child takes time to die.
    pub async fn settle(&self) {
        let (scenario, deadline) = (&self.mock.scenario, self.mock.timeout / 2);
        if scenario.protocol.transport == Transport::Stdio {
            self.mock.reaches(deadline, Record::has_let_go).await;
        } else {
            self.subject.tree_ends_within(if scenario.sends_sigterm() { deadline } else { IN_FLIGHT }).await;
            sleep(IN_FLIGHT).await;
        }
    }
}
