//! Calls of a tool as a task.

use serde_json::{Value, json};
use tokio::time::Instant;

use super::exchange::Answer;
use super::task::Task;
use super::tool::{TaskUse, Tool};
use crate::verdict::{Step, skip};
use crate::wire::tasks;

/// How many times `--timeout` a server is asked to keep a task.
const TIMEOUTS_KEPT: u32 = 6;

impl Tool {
    pub fn with(&self, task_use: TaskUse) -> Self {
        Self { task_use, ..self.clone() }
    }

    /// Whether its calls ask for a task. In 2026-07-28 only a refused call shows that a tool requires one.
    pub fn is_task(&self) -> bool {
        match self.task_use {
            TaskUse::IfRequired if self.session.revision().is_modern() => {
                self.session.connection.tasks.borrow().is_needed_by(self.name())
            }
            TaskUse::IfRequired => tasks::support(&self.definition) == "required" && self.session.offers_tasks(),
            other => other != TaskUse::Never,
        }
    }

    /// Skips a tool that no client may call.
    pub(super) fn unless_it_lacks_tasks(self) -> Step<Self> {
        let is_required = tasks::support(&self.definition) == "required" && !self.session.revision().is_modern();
        match is_required && !self.session.offers_tasks() {
            true => skip(format!("`{}` must be called as a task, but the server does not announce tasks", self.name())),
            false => Ok(self),
        }
    }

    pub(super) fn ask_for_task(&self, request: &mut Value) {
        let ttl = match self.task_use {
            TaskUse::KeptFor(ttl) => ttl,
            _ => self.session.timeout().saturating_mul(TIMEOUTS_KEPT),
        };
        match (self.is_task(), self.session.revision().is_modern()) {
            (false, _) => {}
            (true, true) => tasks::declare_extension(request),
            (true, false) => {
                request["params"]["task"] = json!({ "ttl": u32::try_from(ttl.as_millis()).unwrap_or(u32::MAX) })
            }
        }
    }

    /// The answer to a call that is given the input that it asks for at once, and the task in that answer.
    pub async fn begin(&self, arguments: &Value) -> Step<(Answer, Option<Task>)> {
        let (asked_at, was_task) = (Instant::now(), self.is_task());
        let call = async || self.session.with_inputs(|inputs| self.send(inputs, arguments, &[])).await;
        let mut answer = call().await?;
        if self.is_task() && !was_task {
            answer = call().await?;
        }
        let task = Task::of(&self.session, &answer, asked_at)?;
        Ok((answer, task))
    }

    /// The answer itself, or else the outcome of the task in it.
    pub async fn outcome(&self, answer: Answer) -> Step<Answer> {
        match Task::of(&self.session, &answer, Instant::now())? {
            Some(task) => task.outcome().await,
            None => Ok(answer),
        }
    }
}
