//! The course of one task of a mock. Polls move it on, so that what a client sees does not depend on its speed.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::questions::{self, Question};
use crate::Revision;
use crate::mock::record::ConnectionId;
use crate::mock::rule::Call;
use crate::mock::scenario::{Ending, TaskPlan};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::tasks;

/// What a task of [`TaskPlan::Completes`] suggests, and at which poll it has completed.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(600);
pub(crate) const POLLS_TO_COMPLETE: usize = 3;
/// At which poll a task of [`TaskPlan::Ends`] has ended.
pub(crate) const POLLS_TO_END: usize = 2;
const SHORT_INTERVAL: Duration = Duration::from_millis(100);
/// A task that gets no input fails after this many polls, once half of the timeout is over too.
const POLLS_WITHOUT_INPUT: usize = 4;
const CREATED_AT: &str = "2026-01-01T00:00:00Z";
const FAILURE: (i64, &str) = (-32603, "The task failed, as upheld meant it to");

pub(super) struct MockTask {
    pub id: Value,
    pub owner: ConnectionId,
    plan: TaskPlan,
    revision: Revision,
    result: Value,
    status: &'static str,
    questions: Vec<Question>,
    answered: Vec<&'static str>,
    /// How often it was polled since it was created, or since it got the last of its input.
    polls: usize,
    started: Instant,
    patience: Duration,
}

impl MockTask {
    pub fn new(call: &Call, plan: TaskPlan, result: Value) -> Self {
        let announced = questions::announced(&call.mock.record.borrow().announced);
        Self {
            id: format!("upheld-task-{:016x}", crate::wire::random()).into(),
            owner: call.arrival.connection(),
            plan,
            revision: call.mock.scenario.protocol.revision,
            result,
            status: "working",
            questions: if plan == TaskPlan::NeedsInput { announced } else { Vec::new() },
            answered: Vec::new(),
            polls: 0,
            started: Instant::now(),
            patience: call.mock.timeout / 2,
        }
    }

    /// Leaves the status that it was created with, if it has something to ask.
    pub fn begin(&mut self) {
        if !self.questions.is_empty() {
            self.status = "input_required";
        }
    }

    pub fn state(&self) -> Value {
        let mut state =
            json!({ "taskId": self.id, "status": self.status, "createdAt": CREATED_AT, "lastUpdatedAt": CREATED_AT });
        let interval = if self.plan == TaskPlan::Completes { POLL_INTERVAL } else { SHORT_INTERVAL };
        state[tasks::interval_key(self.revision)] = json!(interval.as_millis());
        state[tasks::ttl_key(self.revision)] = json!((self.plan == TaskPlan::Ends(Ending::Expired)).then_some(1000));
        if self.status == "failed" {
            state["statusMessage"] = FAILURE.1.into();
        }
        match self.status {
            _ if !self.revision.is_modern() => {}
            "completed" => state["result"] = self.result.clone(),
            "failed" => state["error"] = json!({ "code": FAILURE.0, "message": FAILURE.1 }),
            "input_required" => {
                // With all input given, one more poll still shows the requests, as the extension allows.
                let shown = Some(self.unanswered()).filter(|open| !open.is_empty()).unwrap_or(self.questions.clone());
                state["inputRequests"] = questions::input_required(shown, None)["inputRequests"].take();
            }
            _ => {}
        }
        state
    }

    pub fn has_ended(&self) -> bool {
        !["working", "input_required"].contains(&self.status)
    }

    /// Its state for tasks/get; `None` once it has expired.
    pub fn poll(&mut self) -> Option<Value> {
        self.polls += 1;
        let is_due = match self.plan {
            TaskPlan::NeedsInput if self.unanswered().is_empty() => self.polls > 1,
            TaskPlan::NeedsInput => {
                let gives_up = self.polls > POLLS_WITHOUT_INPUT && self.started.elapsed() > self.patience;
                self.status = if gives_up && !self.has_ended() { "failed" } else { self.status };
                false
            }
            TaskPlan::Ends(_) => self.polls >= POLLS_TO_END,
            TaskPlan::Lasts(_) => self.time_left().is_zero(),
            _ => self.polls >= POLLS_TO_COMPLETE,
        };
        if is_due {
            self.end();
        }
        (self.status != "expired").then(|| self.state())
    }

    fn end(&mut self) {
        self.status = match self.plan {
            _ if self.has_ended() => self.status,
            TaskPlan::Ends(Ending::Failed) => "failed",
            TaskPlan::Ends(Ending::Cancelled) => "cancelled",
            TaskPlan::Ends(Ending::Expired) => "expired",
            _ => "completed",
        };
    }

    /// Says whether it was still running.
    pub fn cancel(&mut self) -> bool {
        let was_running = !self.has_ended();
        self.status = if was_running { "cancelled" } else { self.status };
        was_running
    }

    pub fn unanswered(&self) -> Vec<Question> {
        let is_open = |question: &&Question| !self.has_ended() && !self.answered.contains(&question.name);
        self.questions.iter().filter(is_open).cloned().collect()
    }

    pub fn take_input<'a>(&mut self, keys: impl Iterator<Item = &'a str>) {
        for key in keys {
            if let Some(question) = self.unanswered().into_iter().find(|question| question.name == key) {
                self.answered.push(question.name);
                self.polls = 0;
            }
        }
    }

    pub fn time_left(&self) -> Duration {
        let length = if let TaskPlan::Lasts(length) = self.plan { length } else { Duration::ZERO };
        length.saturating_sub(self.started.elapsed())
    }

    /// Ends it for tasks/result, and gives the result or else the error.
    pub fn finish(&mut self) -> Result<Value, (i64, &'static str)> {
        self.end();
        match self.status {
            "completed" => Ok(tasks::relate(self.result.clone(), &self.id)),
            "expired" => Err((INVALID_PARAMS, "The task has expired")),
            "cancelled" => Err((FAILURE.0, "The task was cancelled")),
            _ => Err(FAILURE),
        }
    }
}
