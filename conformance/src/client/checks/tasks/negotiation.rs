//! When a client of 2025-11-25 asks for a task.

use super::trials::{asks_for_task, calls, first_trial};
use crate::client::context::Context;
use crate::mock::scenario::{Behaviour, TaskPlan};
use crate::observations::Observations;
use crate::verdict::{Step, require, skip};

pub(super) async fn negotiation(context: &Context<'_>) -> Step<Observations> {
    let (trial, mut observed) = (first_trial(context).await?, Observations::default());
    let makes_tasks = trial.record.triggered_at.is_some();
    // A client may announce tasks only to run a server's.
    if !makes_tasks {
        return skip("the client calls no tool as a task");
    }
    // Only a client that has seen the list knows what the tool requires.
    let listed = trial.record.requests("tools/list").next().map(|list| list.at);
    for call in calls(context, &trial).filter(|call| listed.is_some_and(|listed| listed < call.at)) {
        let step = require(
            asks_for_task(context, call),
            "a call with `task`",
            "the client does not ask for a task when it calls a tool that requires one",
        );
        observed.add("required-task-asked-for", step.map_err(|stop| stop.with_evidence(|| call.evidence(), Vec::new)));
    }
    let judge = async |plan, requirement, got: &str| {
        let trial = context.trial(context.scenario().with(Behaviour::Tasks(plan))).await?;
        // A client that has no other way to call a tool may leave it alone.
        let step =
            require(!calls(context, &trial).any(|call| asks_for_task(context, call)), "a call without `task`", got);
        Step::Ok(
            Observations::of(requirement, step).with_evidence(|| trial.exchange.clone(), || trial.last_stderr.clone()),
        )
    };
    let (unannounced, forbidden) = tokio::join!(
        judge(
            TaskPlan::Unannounced,
            "task-asked-only-if-announced",
            "the client asks for a task, but the server does not announce tasks"
        ),
        judge(
            TaskPlan::Forbidden,
            "task-asked-only-if-tool-allows",
            "the client asks for a task, but the tool forbids tasks"
        ),
    );
    observed.merge(unannounced?);
    observed.merge(forbidden?);
    Ok(observed.summarized("asks for a task when it is required, and not when it is forbidden"))
}
