//! The input that a task needs on its way: by requests in 2025-11-25, and by tasks/update in the extension.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::notes::Notes;
use super::steps::status;
use crate::connection::Task;
use crate::server::script::NO_SUCH;
use crate::verdict::{Step, fail, require};
use crate::wire::message::Message;
use crate::wire::tasks::{self, RELATED_KEY, UPDATE};
use crate::wire::trace::{brief, clip};

/// How long a status may lag behind a request or its answer.
const LAG: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct InputByRequest {
    waiting_since: Option<Instant>,
    answered_at: Option<Instant>,
}

impl InputByRequest {
    /// Judges the task's status against the requests that were waiting. Says how many of them to answer now.
    pub fn judge(&mut self, task: &Task, waiting: &[Value], observed: &mut Notes) -> usize {
        let (state, log) = (task.state(), task.session.connection.tasks.borrow());
        if self.answered_at.is_some() && !tasks::needs_input(&state) {
            observed.add("task-leaves-input-required", Ok(()));
        }
        // An earlier task of this session may still be running.
        let is_own = |request: &&Value| *tasks::related(request) == task.id || !log.knows(tasks::related(request));
        let own: Vec<&Value> = waiting.iter().filter(is_own).collect();
        let Some(first) = own.first() else { return waiting.len() };
        if !task.has_ended() {
            let waited = self.waiting_since.get_or_insert_with(Instant::now).elapsed();
            if !tasks::needs_input(&state) && waited < LAG {
                return 0;
            }
            let got = format!(
                "the task's status is {} while its {} request is unanswered",
                brief(&state["status"]),
                clip(first.method())
            );
            observed.add(
                "task-says-it-needs-input",
                require(tasks::needs_input(&state), "the status `input_required`", got),
            );
        }
        for request in own {
            let named = tasks::related(request);
            let got = format!(
                "{} names {}",
                clip(request.method()),
                if named.is_null() { "no task" } else { "another task" }
            );
            let step = require(*named == task.id, format!("the task's id under `{RELATED_KEY}`"), got);
            let evidence = || vec![format!("< {}", brief(request))];
            observed.add("request-of-task-names-it", step.map_err(|stop| stop.with_evidence(evidence, Vec::new)));
        }
        (self.waiting_since, self.answered_at) = (None, Some(Instant::now()));
        waiting.len()
    }

    pub fn judge_at_deadline(&self, task: &Task, observed: &mut Notes) {
        if tasks::needs_input(&task.state()) && self.answered_at.is_some_and(|at| at.elapsed() > LAG) {
            let step = fail("another status once the input is given", "the task stays `input_required`");
            observed.add("task-leaves-input-required", step);
        }
    }
}

#[derive(Default)]
pub(super) struct InputByUpdate {
    /// The keys that were answered, and then no longer shown.
    settled: HashSet<String>,
}

impl InputByUpdate {
    pub async fn serve(&mut self, task: &Task, observed: &mut Notes) -> Step<()> {
        self.judge_keys(task, observed)?;
        if !tasks::needs_input(&task.state()) {
            return Ok(());
        }
        if task.answered.borrow().is_empty() {
            ignores_unknown_key(task, observed).await?;
        }
        let Some(answer) = task.give_input().await? else { return Ok(()) };
        // The task may have ended meanwhile, and a server may refuse the content of an answer.
        answer.into_result(UPDATE).map(drop)
    }

    fn judge_keys(&mut self, task: &Task, observed: &mut Notes) -> Step<()> {
        let (state, answered) = (task.state(), task.answered.borrow());
        // A key may still be shown for a while after its answer.
        for (key, request) in state["inputRequests"].members().filter(|_| !answered.is_empty()) {
            let is_reused = answered.get(key).is_some_and(|first| first != request || self.settled.contains(key));
            if is_reused || !answered.contains_key(key) {
                let got = format!("the key `{}` is used again after its answer", clip(key));
                observed.need("task-input-keys-unique", require(!is_reused, "a new key for each request", got))?;
            }
        }
        self.settled.extend(answered.keys().filter(|key| state["inputRequests"].get(key).is_none()).cloned());
        Ok(())
    }
}

async fn ignores_unknown_key(task: &Task, observed: &mut Notes) -> Step<()> {
    let answer = task.update(json!({ NO_SUCH: { "action": "decline" } })).await?;
    let state = status(task, observed).await?;
    let expected = "an acknowledgment, and a task that still waits";
    let what = format!("{UPDATE} with a key that was never issued");
    let step = match answer.result() {
        Some(_) => require(
            tasks::needs_input(&state),
            expected,
            format!("after {what} the task is {}", brief(&state["status"])),
        ),
        None => fail(expected, format!("{what} got {answer}")),
    };
    observed.add("unknown-task-input-ignored", step);
    Ok(())
}
