//! What another caller can do with a task.

use super::exchange::Intent;
use super::list::List;
use super::session::Session;
use super::task::Task;
use crate::verdict::{Preparation, Step, undecided};
use crate::wire::tasks::{GET, LIST, RESULT};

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

    /// The methods by which `other` reaches this task. It may be cancelled on the way.
    pub async fn reached_by(&self, other: &Session) -> Step<Vec<&'static str>> {
        let mut reached = Vec::new();
        other.trace.remark("another caller asks for the task");
        if other.lists_tasks() && self.is_listed_for(other).await.or_undecided("the other caller's list")? {
            reached.push(LIST);
        }
        for method in other.task_methods() {
            // It would wait for the task's end, and take the requests for input away from its owner.
            if method == RESULT && !self.has_ended() {
                continue;
            }
            let answer = other.send_about_task(method, &self.id).intended(Intent::NotFound).answer().await;
            reached.extend(answer.or_undecided("the other caller")?.result().map(|_| method));
        }
        // A task that is gone is refused to everyone.
        if reached.is_empty() && self.get().await.or_undecided(GET)?.result().is_none() {
            return undecided("the task is gone for its own caller too");
        }
        Ok(reached)
    }
}
