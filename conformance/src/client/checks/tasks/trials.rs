//! The runs of a client against a mock with tasks.

use std::rc::Rc;

use crate::Role;
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::mock::scenario::{Behaviour, TaskPlan};
use crate::verdict::{Step, skip};
use crate::wire::message::Message;
use crate::wire::tasks::{self, CANCEL, GET};

/// Skips a subject that cannot meet a task.
pub(super) async fn require_calls(context: &Context<'_>) -> Step<Rc<Trial>> {
    if context.options().role == Role::Gateway {
        return skip("for a gateway, `tasks-relayed` checks this");
    }
    let baseline = context.baseline().await?;
    let calls = baseline.record.requests("tools/call").next().is_some();
    if calls { Ok(baseline) } else { skip("the client calls no tool") }
}

/// The run that shows whether a client has tasks. One without them is run against no other mock that has them.
pub(super) async fn first_trial(context: &Context<'_>) -> Step<Rc<Trial>> {
    require_calls(context).await?;
    context.trial(context.scenario().with(Behaviour::Tasks(TaskPlan::Completes))).await
}

/// A run in which the client's call became a task with this plan.
pub(super) async fn with_task(context: &Context<'_>, plan: TaskPlan) -> Step<Rc<Trial>> {
    if first_trial(context).await?.record.triggered_at.is_none() {
        return skip(match context.protocol.revision.is_modern() {
            true => "the client does not declare the tasks extension",
            false => "the client calls no tool as a task",
        });
    }
    context.reaching(context.scenario().with(Behaviour::Tasks(plan))).await
}

/// The calls of the mock's own tool.
pub(super) fn calls<'a>(context: &'a Context<'_>, trial: &'a Trial) -> impl Iterator<Item = &'a Arrival> {
    trial.record.requests("tools/call").filter(|call| call.message["params"]["name"] == context.options().mock_tool())
}

pub(super) fn asks_for_task(context: &Context<'_>, call: &Arrival) -> bool {
    tasks::are_allowed_by(&call.message, context.protocol.revision)
}

/// The requests with this method about the first task that the client has asked after.
pub(super) fn requests<'a>(trial: &'a Trial, method: &'a str) -> Vec<&'a Arrival> {
    let id = |arrival: &'a Arrival| &arrival.message["params"]["taskId"];
    let names_one = |arrival: &&'a Arrival| arrival.message.method().starts_with("tasks/") && !id(arrival).is_null();
    let first = trial.record.messages().find(names_one).map(id);
    trial.record.requests(method).filter(|arrival| Some(id(arrival)) == first).collect()
}

pub(super) fn polls(trial: &Trial) -> Vec<&Arrival> {
    requests(trial, GET)
}

pub(super) fn has_cancelled(trial: &Trial) -> bool {
    !requests(trial, CANCEL).is_empty()
}
