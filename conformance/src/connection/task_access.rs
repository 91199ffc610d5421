//! What another caller can do with a task.

use serde_json::json;

use super::exchange::Intent;
use super::http::Edits;
use super::list::List;
use super::session::Session;
use super::task::Task;
use crate::verdict::{Preparation, Step, undecided};
use crate::wire::tasks::{CANCEL, GET, LIST, RESULT};

const TASKS: List = List { method: LIST, capability: "tasks", field: "tasks", key: "taskId" };

impl Session {
    pub fn lists_tasks(&self) -> bool {
        !self.revision().is_modern() && self.capability(TASKS.capability)["list"].is_object()
    }
}

impl Task {
    pub async fn is_listed_for(&self, caller: &Session) -> Step<bool> {
        let listing = caller.read_list(TASKS).await?;
        TASKS.show(&caller.trace, &TASKS.keys(&listing.items));
        match (listing.items.iter().any(|task| task["taskId"] == self.id), &listing.unfinished) {
            (false, Some(stop)) => Err(stop.clone()),
            (is_listed, _) => Ok(is_listed),
        }
    }

    /// The first method by which a request on the task's own session reaches it, when its headers are edited.
    pub async fn reached_with(&self, edits: &Edits<'_>) -> Step<Option<&'static str>> {
        for method in self.session.task_methods().into_iter().filter(|method| *method != RESULT) {
            let request = self.session.task_message(method, json!({ "taskId": self.id }));
            let answer = self
                .session
                .send_invalid(request, edits)
                .answer()
                .await
                .or_undecided("the second caller's request failed")?;
            if answer.result().is_some() {
                return Ok(Some(method));
            }
        }
        Ok(None)
    }

    /// The methods by which `other` reaches this task. The task may end on the way.
    pub async fn reached_by(&self, other: &Session) -> Step<Vec<&'static str>> {
        let mut reached = Vec::new();
        other.trace.remark("another caller asks for the task");
        if other.lists_tasks()
            && self.is_listed_for(other).await.or_undecided("the second caller's tasks/list failed")?
        {
            reached.push(LIST);
        }
        let is_served = async |method| {
            let answer = other.send_about_task(method, &self.id).intended(Intent::NotFound).answer().await;
            Step::Ok(answer.or_undecided("the second caller's request failed")?.result().map(|_| method))
        };
        for method in other.task_methods().into_iter().filter(|method| *method != RESULT) {
            reached.extend(is_served(method).await?);
        }
        // Before the task's end this one would wait, and take the requests for input away from the task's caller.
        if other.task_methods().contains(&RESULT) && !reached.contains(&CANCEL) {
            self.outcome().await.or_undecided("the task cannot be read")?;
            reached.extend(is_served(RESULT).await?);
        }
        // A task that is gone is refused to everyone.
        if reached.is_empty() && self.get().await.or_undecided(GET)?.result().is_none() {
            return undecided("the task is no longer available, even to the caller that created it");
        }
        Ok(reached)
    }
}
