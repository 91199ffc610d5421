//! The cancellation of a task.

use super::lifecycle::same_status;
use super::steps::{each_task_tool, first_status, needed, start};
use crate::connection::{Client, Task, Tool};
use crate::observations::Observations;
use crate::verdict::{Step, Verdict, fail, require, skip};
use crate::wire::tasks::{self, CANCEL, RESULT};
use crate::wire::trace::brief;

const TOO_QUICK: &str = "the task ends too soon to be cancelled; name a tool that takes longer";

pub(super) async fn cancellation(client: &Client) -> Step<Observations> {
    each_task_tool(client, is_cancelled).await
}

async fn is_cancelled(tool: &Tool, observed: &mut Observations) -> Verdict {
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
    let state = needed(observed, "task-cancellation-accepted", answer.and_then(|answer| answer.into_result(CANCEL)))?;
    drop(requests);
    if tool.session.revision().is_modern() {
        // Whether and when the work stops is the server's choice.
        return Ok("the cancellation is acknowledged".into());
    }
    let got = format!("the answer to {CANCEL} has the status {}", brief(&state["status"]));
    needed(
        observed,
        "task-cancelled-before-answer",
        require(state["status"] == "cancelled", "the status `cancelled`", got),
    )?;
    stays_cancelled(tool, &task, &state, observed).await
}

async fn stays_cancelled(tool: &Tool, task: &Task, end: &serde_json::Value, observed: &mut Observations) -> Verdict {
    // The work may go on, and is over when that of a later call is.
    start(tool, observed).await?.outcome().await?;
    tool.session.round_trip().await?;
    let answer = task.get().await?;
    let Some(later) = answer.result() else { return Ok("cancelled, and deleted".into()) };
    needed(observed, "cancelled-task-stays-cancelled", same_status(end, later))?;
    let served = task.send(RESULT).answer().await.and_then(|answer| match answer.response {
        Some(_) => Ok(()),
        None => fail("a result or an error", format!("{RESULT} for a cancelled task got {answer}")),
    });
    observed.add("task-result-served", served);
    Ok("cancelled, and stays so".into())
}
