//! The input that a task asks for on its way.

use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::exchange::Answer;
use super::session::Session;
use super::state::Connection;
use super::task::Task;
use super::task_log::Holding;
use crate::verdict::{Step, undecided};
use crate::wire::message::Message;
use crate::wire::tasks::UPDATE;
use crate::wire::trace::brief;

/// While this lives, the requests that a task of 2025-11-25 makes are not answered by themselves.
pub(crate) struct HeldRequests(Rc<Connection>);

impl Session {
    /// Call it before the task is created.
    pub fn hold_task_requests(&self) -> HeldRequests {
        self.connection.tasks.borrow_mut().holding = Holding::UntilCreation;
        HeldRequests(self.connection.clone())
    }
}

impl HeldRequests {
    pub fn waiting(&self) -> Vec<Value> {
        self.0.tasks.borrow().held.clone()
    }

    /// Answers the first `number` of those that wait.
    pub fn answer(&self, number: usize) {
        let waiting: Vec<Value> = {
            let held = &mut self.0.tasks.borrow_mut().held;
            held.drain(..number.min(held.len())).collect()
        };
        waiting.iter().for_each(|request| self.0.serve(request));
    }
}

impl Drop for HeldRequests {
    fn drop(&mut self) {
        self.0.tasks.borrow_mut().holding = Holding::No;
        self.answer(usize::MAX);
    }
}

impl Task {
    /// Answers those `inputRequests` of the extension that have had no answer. `None` if there are none.
    pub async fn give_input(&self) -> Step<Option<Answer>> {
        let mut responses = Map::new();
        for (key, request) in self.state()["inputRequests"].members() {
            if self.answered.borrow().contains_key(key) {
                continue;
            }
            let Some(input) = self.session.connection.input_for(request) else {
                return undecided(format!(
                    "the task asks for {}, which upheld cannot provide",
                    brief(&request["method"])
                ));
            };
            responses.insert(key.clone(), input);
            self.answered.borrow_mut().insert(key.clone(), request.clone());
        }
        if responses.is_empty() {
            return Ok(None);
        }
        self.update(responses.into()).await.map(Some)
    }

    pub async fn update(&self, responses: Value) -> Step<Answer> {
        let params = json!({ "taskId": self.id, "inputResponses": responses });
        self.session.send(self.session.task_message(UPDATE, params)).answer().await
    }
}
