//! What a connection remembers of its tasks.

use std::collections::HashSet;

use serde_json::Value;

use super::exchange::Exchange;
use crate::Revision;
use crate::wire::message::{ELICITATION, MISSING_CAPABILITY, Message, PROGRESS, SAMPLING};
use crate::wire::tasks::{self, CANCEL, GET, STATUS_CHANGED};

/// How many tasks are remembered, and how many requests are held back.
const REMEMBERED: usize = 1024;

#[derive(Default)]
pub(crate) struct TaskLog {
    known: Vec<KnownTask>,
    /// The tools that a server of 2026-07-28 has refused to a client without the extension.
    needed_by: HashSet<String>,
    pub(super) holding: Holding,
    /// The server's requests that wait for a check to let them be answered.
    pub(super) held: Vec<Value>,
}

pub(crate) struct KnownTask {
    id: Value,
    progress_token: Value,
    pub last_progress: Option<f64>,
    pub has_ended: bool,
}

/// Whether requests for sampling and elicitation are held back.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Holding {
    #[default]
    No,
    /// Only those that name a task, since the server may need another one answered before it creates the task.
    UntilCreation,
    Yes,
}

impl TaskLog {
    /// Takes in a message of the server's, once it has been judged.
    pub(super) fn note(&mut self, message: &Value, concerns: Option<&Exchange>, revision: Revision) {
        let request = concerns.map_or(&Value::Null, |exchange| &exchange.request);
        match (message.method(), request.method()) {
            ("", "tools/call") => concerns.into_iter().for_each(|call| self.note_call(message, call, revision)),
            ("", GET | CANCEL) => self.note_status(&message["result"]),
            (STATUS_CHANGED, _) => self.note_status(&message["params"]),
            (PROGRESS, _) => {
                let params = &message["params"];
                let own = self.known.iter_mut().filter(|task| task.progress_token == params["progressToken"]);
                own.for_each(|task| task.last_progress = params["progress"].as_f64());
            }
            _ => {}
        }
    }

    fn note_call(&mut self, response: &Value, call: &Exchange, revision: Revision) {
        let (request, error) = (&call.request, &response["error"]);
        if error["code"] == MISSING_CAPABILITY && tasks::has_extension(&error["data"]["requiredCapabilities"]) {
            self.needed_by.extend(request["params"]["name"].as_str().map(str::to_owned));
        }
        let Some(task) = tasks::created(&response["result"], revision) else { return };
        if self.holding == Holding::UntilCreation {
            self.holding = Holding::Yes;
        }
        self.known.drain(..self.known.len().saturating_sub(REMEMBERED));
        self.known.push(KnownTask {
            id: task["taskId"].clone(),
            progress_token: request.meta("progressToken").clone(),
            last_progress: call.last_progress.get(),
            has_ended: tasks::has_ended(task),
        });
    }

    fn note_status(&mut self, state: &Value) {
        let own = self.known.iter_mut().filter(|task| task.id == state["taskId"]);
        own.for_each(|task| task.has_ended |= tasks::has_ended(state));
    }

    /// Keeps a request of the server's if it is one to hold back, and says whether it did.
    pub(super) fn holds(&mut self, request: &Value) -> bool {
        let is_of_task = self.holding == Holding::Yes
            || (self.holding == Holding::UntilCreation && !tasks::related(request).is_null());
        let holds = is_of_task && [SAMPLING, ELICITATION].contains(&request.method()) && self.held.len() < REMEMBERED;
        self.held.extend(holds.then(|| request.clone()));
        holds
    }

    pub fn knows(&self, id: &Value) -> bool {
        self.known.iter().any(|task| task.id == *id)
    }

    pub fn with_progress_token(&self, token: &Value) -> Option<&KnownTask> {
        self.known.iter().find(|task| task.progress_token == *token && !token.is_null())
    }

    pub(super) fn is_needed_by(&self, tool: &str) -> bool {
        self.needed_by.contains(tool)
    }
}
