//! The cancellation of a task.

use serde_json::Value;

use super::lifecycle::same_status;
use super::notes::Notes;
use super::steps::{each_task_tool, first_status, start};
use crate::connection::{Client, Intent, Task, Tool};
use crate::observations::Observations;
use crate::verdict::{Step, Verdict, require, skip};
use crate::wire::tasks::{self, CANCEL, RESULT};
use crate::wire::trace::brief;

const TOO_QUICK: &str = "the task ends too soon to be cancelled; name a tool that takes longer";

pub(super) async fn cancellation(client: &Client) -> Step<Observations> {
    each_task_tool(client, is_cancelled).await
}

async fn is_cancelled(tool: &Tool, observed: &mut Notes) -> Verdict {
    if !tool.session.task_methods().contains(&CANCEL) {
        return skip("the server does not announce tasks/cancel");
    }
    // A task that waits for an answer cannot end before its cancellation.
    let requests = tool.session.hold_task_requests();
    let task = start(tool, observed).await?;
    if tasks::has_ended(&first_status(&task, observed).await?) {
        return skip(TOO_QUICK);
    }
    let answer = task.send(CANCEL).answer().await;
    if answer.as_ref().is_ok_and(|answer| answer.result().is_none()) {
        task.get().await?;
        if task.has_ended() && task.state()["status"] != "cancelled" {
            return skip(TOO_QUICK);
        }
    }
    let state = observed.need("task-cancellation-accepted", answer.and_then(|answer| answer.into_result(CANCEL)))?;
    drop(requests);
    if tool.session.revision().is_modern() {
        // Whether and when the work stops is the server's choice.
        return Ok("the cancellation is acknowledged".into());
    }
    let got = format!("the answer to {CANCEL} has the status {}", brief(&state["status"]));
    observed
        .need("task-cancelled-before-answer", require(state["status"] == "cancelled", "the status `cancelled`", got))?;
    stays_cancelled(tool, &task, &state, observed).await
}

async fn stays_cancelled(tool: &Tool, task: &Task, end: &Value, observed: &mut Notes) -> Verdict {
    // The work may go on, and is over when that of a later call is.
    start(tool, observed).await?.outcome().await?;
    tool.session.round_trip().await?;
    let answer = task.get().await?;
    let Some(later) = answer.result() else { return Ok("the task is cancelled and deleted".into()) };
    observed.need("cancelled-task-stays-cancelled", same_status(end, later))?;
    let served = task.send(RESULT).intended(Intent::NotFound).answer().await.and_then(|answer| {
        let is_outcome = answer.error().is_some() || answer.result().is_some_and(|result| result["content"].is_array());
        let got = answer.result().map_or(answer.to_string(), |_| "a result without `content`".to_owned());
        require(is_outcome, "a tool's result, or an error", format!("{RESULT} for a cancelled task got {got}"))
    });
    observed.add("task-result-served", served);
    Ok("the task is cancelled, and stays cancelled".into())
}
