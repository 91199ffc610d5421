//! A client of 2025-11-25 that runs a task for the server.

use super::trials::require_calls;
use crate::client::checks::serving::response;
use crate::client::context::Context;
use crate::mock::behaviour::task_delegation::{AS_TASK, UNKNOWN_TASK, request_as_task};
use crate::mock::scenario::{Behaviour, TaskPlan};
use crate::observations::Observations;
use crate::verdict::{Preparation, Step, require, skip};
use crate::wire::message::{INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::wire::schema::Sender;
use crate::wire::tasks::{self, GET, RELATED_KEY, RESULT};
use crate::wire::trace::brief;

pub(super) async fn receiving(context: &Context<'_>) -> Step<Observations> {
    let Some(question) = request_as_task(&require_calls(context).await?.record.announced) else {
        return skip("the client announces no tasks for sampling or elicitation");
    };
    let trial = context.reaching(context.scenario().with(Behaviour::Tasks(TaskPlan::Delegates))).await?;
    let (sender, created) =
        (Sender::client(context.protocol.revision), response(&trial, AS_TASK).or_undecided(AS_TASK)?);
    let Some(result) = created.get("result") else { return skip(format!("the client declines {AS_TASK}")) };
    let task = tasks::created(result, sender.revision);
    let step = require(task.is_some(), "a task", format!("{} as a task got {}", question.method, brief(result)));
    let mut observed = Observations::of("client-creates-task", step);
    let Some(task) = task else { return Ok(observed) };
    observed.merge(sender.judge(created, question.method));
    if !task["taskId"].is_string() {
        return Ok(observed);
    }

    let served = response(&trial, GET).and_then(|state| {
        observed.merge(sender.judge(state, GET));
        require(state.get("result").is_some(), "the task", format!("{GET} got the error {}", brief(&state["error"])))
    });
    observed.add("client-serves-its-task", served);
    let refused = response(&trial, UNKNOWN_TASK).and_then(|refusal| {
        let got =
            refusal.get("error").map_or("a result".to_owned(), |error| format!("error {}", brief(&error["code"])));
        require(
            refusal["error"]["code"] == INVALID_PARAMS,
            format!("error {INVALID_PARAMS}"),
            format!("{UNKNOWN_TASK} got {got}"),
        )
    });
    observed.add("client-unknown-task-is-32602", refused);
    // The task may be waiting for a person, and may end in an error of its own.
    match response(&trial, RESULT).or_undecided("the task has not ended") {
        Ok(outcome) if outcome.get("result").is_some() => {
            let is_named = *tasks::related(outcome) == task["taskId"];
            let step = require(
                is_named,
                format!("the task's id under `{RELATED_KEY}`"),
                format!("the answer to {RESULT} does not name its task"),
            );
            observed.add("client-task-result-names-task", step);
        }
        Ok(outcome) => {
            let got = format!("{RESULT} got error {METHOD_NOT_FOUND}");
            observed.add(
                "client-serves-its-task",
                require(outcome["error"]["code"] != METHOD_NOT_FOUND, "the outcome", got),
            );
        }
        Err(stop) => observed.add("client-task-result-names-task", Err(stop)),
    }
    Ok(observed.summarized(format!("runs {} as a task", question.method)))
}
