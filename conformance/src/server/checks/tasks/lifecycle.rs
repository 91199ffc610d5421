//! One task from its creation to its end, and what can be done with it afterwards.

use serde_json::{Value, json};

use super::input::{InputByRequest, InputByUpdate};
use super::notes::Notes;
use super::steps::{each_task_tool, first_status, start, status};
use crate::connection::{Client, HeldRequests, Intent, Task, Tool};
use crate::observations::Observations;
use crate::server::script::NO_SUCH;
use crate::verdict::{Step, Verdict, fail, require};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::tasks::{self, CANCEL, GET, LIST, RESULT};
use crate::wire::trace::brief;

pub(super) async fn lifecycle(client: &Client) -> Step<Observations> {
    each_task_tool(client, runs_to_its_end).await
}

async fn runs_to_its_end(tool: &Tool, observed: &mut Notes) -> Verdict {
    let requests = tool.session.hold_task_requests();
    let task = start(tool, observed).await?;
    let followed = async {
        first_status(&task, observed).await?;
        match tool.session.revision().is_modern() {
            true => poll(&task, observed).await,
            false => wait_for_result(&task, &requests, observed).await,
        }
    };
    let followed = followed.await;
    drop(requests);
    task.abandon().await;
    followed?;

    let end = task.state();
    if !tool.session.revision().is_modern() {
        after_the_end(&task, observed).await?;
    }
    let last = status(&task, observed).await?;
    observed.add(end_is_final(&task), same_status(&end, &last));
    Ok(format!("the task ends as {}", brief(&end["status"])))
}

/// The extension has the same state diagram, without a keyword.
pub(super) fn end_is_final(task: &Task) -> &'static str {
    if task.session.revision().is_modern() { "extension-task-end-is-final" } else { "task-end-is-final" }
}

pub(super) fn same_status(end: &Value, later: &Value) -> Step<()> {
    let (end, later) = (&end["status"], &later["status"]);
    require(
        end == later,
        "a task that has ended keeps its status",
        format!("the status changes from {} to {}", brief(end), brief(later)),
    )
}

async fn poll(task: &Task, observed: &mut Notes) -> Step<()> {
    let mut input = InputByUpdate::default();
    while !task.has_ended() {
        input.serve(task, observed).await?;
        task.pause().await?;
        status(task, observed).await?;
    }
    Ok(())
}

/// Polls beside an open tasks/result, on which the server may send its requests.
async fn wait_for_result(task: &Task, requests: &HeldRequests, observed: &mut Notes) -> Step<()> {
    let (was_running, call, mut input) = (!task.has_ended(), task.send(RESULT), InputByRequest::default());
    while !task.has_ended() {
        if let Err(too_slow) = task.pause().await {
            input.judge_at_deadline(task, observed);
            return Err(too_slow);
        }
        // What came before the poll was sent says something about the status that the poll finds.
        let (early, waiting) = (call.so_far(), requests.waiting());
        let state = status(task, observed).await?;
        if early.response.is_some() && !task.has_ended() {
            let got = format!("{RESULT} got {early} while the task was {}", brief(&state["status"]));
            return observed.need("task-result-waits-for-end", fail("no answer before the task has ended", got));
        }
        requests.answer(input.judge(task, &waiting, observed));
    }
    let served = call.answer().await.and_then(|answer| {
        let is_served =
            answer.result().is_some() || (answer.error().is_some() && task.state()["status"] != "completed");
        require(is_served, "the outcome of the call", format!("{RESULT} for a task that has ended got {answer}"))
    });
    if was_running && served.is_ok() {
        observed.add("task-result-waits-for-end", Ok(()));
    }
    observed.add("task-result-served", served);
    Ok(())
}

async fn after_the_end(task: &Task, observed: &mut Notes) -> Step<()> {
    let session = &task.session;
    let misleading = tasks::relate(json!({ "taskId": task.id }), &NO_SUCH.into());
    let call = session.send_invalid(session.message(GET, misleading), &[]);
    // Nothing is held against a server that has deleted the task, so each step is followed by a plain tasks/get.
    status(task, observed).await?;
    // That later request has been answered, so this one needs no more than a part of the usual time.
    call.reaches(session.timeout() / 4, |answer| answer.response.is_some()).await;
    let answer = call.so_far();
    let is_same = answer.result().is_some_and(|state| state["taskId"] == task.id);
    let got = format!("{GET} with another task in its `_meta` got {answer}");
    observed.add("task-id-parameter-decides", require(is_same, "the task that the parameter `taskId` names", got));
    if session.lists_tasks() {
        let is_listed = task.is_listed_for(session).await;
        status(task, observed).await?;
        let missing = format!("{GET} returns the task, but {LIST} does not list it");
        observed.add(
            "task-listed",
            is_listed.and_then(|it| require(it, "tasks/list has each of this client's tasks", missing)),
        );
    }
    if session.task_methods().contains(&CANCEL) {
        let answer = task.send(CANCEL).intended(Intent::NotFound).answer().await;
        let step = answer.and_then(|it| it.require_code(INVALID_PARAMS, "tasks/cancel for a task that has ended"));
        observed.add("cancel-of-ended-task-is-32602", step);
    }
    Ok(())
}
