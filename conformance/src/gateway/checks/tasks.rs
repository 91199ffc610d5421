//! An upstream's tasks, which a gateway may relay, run to their end by itself, or keep off its front.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::auth::OTHER_USER;
use crate::connection::{Answer, TOOLS, Task, TaskUse, Tool, basic_features};
use crate::gateway::check::{Check, check};
use crate::gateway::context::Context;
use crate::gateway::instance::{Instance, find, offered};
use crate::mock::behaviour::questions;
use crate::mock::behaviour::trigger::{ASK, HOLD};
use crate::mock::scenario::{Behaviour, TaskPlan};
use crate::mock::{Mock, Record};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Preparation, Step, fail, require, skip, undecided};
use crate::wire::message::{Message, ROOTS};
use crate::wire::tasks::{CANCEL, UPDATE};
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[check!(
    "tasks-relayed",
    ANY,
    tasks_relayed,
    "The last upstream server has a tool that requires a task. If the gateway lists that tool, upheld calls it. If that returns a task, upheld polls one task to its result, gives input to one, cancels one, and requests one as a second caller."
)];

const CALLABLE: &str = "gateway-offers-only-callable-tools";

async fn tasks_relayed(context: &Context<'_>) -> Step<Observations> {
    // The last upstream, since a gateway that does not look the task up would pick the first.
    let mut mocks: Vec<Arc<Mock>> = Vec::new();
    mocks.extend(context.options.takes_common_config().then(|| context.mock(0, context.strict())));
    let scenario = context.strict().with(Behaviour::Streams).with(Behaviour::Tasks(TaskPlan::OnTrigger));
    let mock = context.mock(mocks.len(), scenario);
    // By a plain tool beside it, a gateway that hides the other is told from one that is still connecting.
    let plain = context.mock(2, context.strict());
    mock.add_tool(json!({ "name": plain.tool, "description": plain.description() }), Value::Null);
    mocks.push(mock.clone());

    let instance = context.set_up(&mocks).await?;
    let session = context.start_with(&instance, basic_features(context.front.revision)).await?;
    instance.tool(&session, &plain).await.or_undecided("the upstream cannot be reached")?;
    let listed = offered(&session, TOOLS).await.or_undecided("the list cannot be read")?;
    let Some(definition) = find(&listed, &mock) else {
        return Ok(Observations::of(CALLABLE, Ok(())).summarized("leaves out a tool that requires a task"));
    };
    session.get_stream().await;
    let has_extension = session.offers_tasks() && session.revision().is_modern();
    let tool = Tool::new(&session, definition.clone(), json!({}));
    let tool = if has_extension { tool.with(TaskUse::Always) } else { tool };

    let (answer, task) = tool.begin(&saying("first")).await?;
    let Some(task) = task else { return without_task(&mock, &answer, has_extension) };
    let mut observed = Observations::of(CALLABLE, Ok(()));
    let relayed = async { has_echo(&task.outcome().await?, "first") }.await;
    let is_relayed = relayed.is_ok();
    let mut add = |requirement, step: Step<()>| {
        observed.add(requirement, step.map_err(|stop| stop.with_evidence(|| context.exchange(), Vec::new)));
    };
    add("gateway-relays-task-results", relayed);
    if is_relayed {
        add("gateway-relays-task-input", input_relayed(&tool, &mock).await);
        add("gateway-relays-task-cancellation", cancellation_relayed(&tool, &mock).await);
        add("gateway-keeps-tasks-apart", kept_apart(context, &instance, &task).await);
    }
    Ok(observed.summarized("relays tasks"))
}

fn saying(message: &str) -> Value {
    json!({ "message": message })
}

fn has_echo(answer: &Answer, message: &str) -> Step<()> {
    let content = answer.result().map(|result| &result["content"]);
    let got = content.map_or(answer.to_string(), brief);
    let is_echo = content.is_some_and(|content| content.to_string().contains(&format!("«{message}»")));
    require(is_echo, "the result of the upstream's task", format!("calling a tool that requires a task gives {got}"))
}

/// The call on the front did not become a task.
fn without_task(mock: &Mock, answer: &Answer, promises_tasks: bool) -> Step<Observations> {
    let is_served = has_echo(answer, "first");
    // In 2026-07-28 no list says which tool requires a task, so a gateway without them cannot leave it out.
    let has_no_tasks = mock.record.borrow().triggered_at.is_none() && !promises_tasks;
    if has_no_tasks && mock.is_modern() {
        return skip("the gateway does not declare the tasks extension to its upstream server");
    }
    Ok(Observations::of(CALLABLE, is_served).summarized("waits for the upstream task itself, and returns its result"))
}

async fn start(tool: &Tool, message: &str) -> Step<Task> {
    let (answer, task) = tool.begin(&saying(message)).await.or_undecided("a later call failed")?;
    task.map_or_else(|| undecided(format!("a later call got {answer} instead of a task")), Ok)
}

async fn input_relayed(tool: &Tool, mock: &Mock) -> Step<()> {
    let asked = questions::announced(&mock.record.borrow().announced);
    if asked.is_empty() {
        return skip("the gateway announces none of roots, sampling and elicitation to its upstream");
    }
    tool.session.connection.asked.take();
    let outcome = start(tool, ASK).await?.outcome().await;
    let (heard, record) = (tool.session.connection.asked.take(), mock.record.borrow());
    for question in &asked {
        let (method, expected) =
            (question.method, "the task's request reaches the client, and the response reaches the upstream server");
        // A gateway may have roots of its own.
        let is_heard = heard.iter().any(|request| request.method() == method) || method == ROOTS;
        require(is_heard, expected, format!("{method} did not reach the client"))?;
        let by_request = record.response_to(question.name).is_some_and(|it| it.message.get("result").is_some());
        let by_update =
            record.requests(UPDATE).any(|it| it.message["params"]["inputResponses"].get(question.name).is_some());
        require(by_request || by_update, expected, format!("the answer to {method} did not reach the upstream"))?;
    }
    has_echo(&outcome?, ASK)
}

async fn cancellation_relayed(tool: &Tool, mock: &Mock) -> Step<()> {
    if !tool.session.task_methods().contains(&CANCEL) {
        return skip("the gateway does not announce tasks/cancel");
    }
    let task = start(tool, HOLD).await?;
    // A gateway with tasks of its own may call the upstream later.
    if !mock.reaches(mock.timeout / 2, |record| record.call_saying(HOLD).is_some()).await {
        return undecided("a call did not reach the upstream");
    }
    task.get().await.or_undecided("the running task cannot be read")?;
    let answer = task.send(CANCEL).answer().await?;
    let has_come = |record: &Record| record.requests(CANCEL).next().is_some();
    match mock.reaches(mock.timeout / 2, has_come).await {
        true => answer.into_result(CANCEL).map(drop),
        false => fail(
            format!("{CANCEL} reaches the upstream server"),
            format!("the upstream server got no cancellation, and the client got {answer}"),
        ),
    }
}

async fn kept_apart(context: &Context<'_>, instance: &Instance, task: &Task) -> Step<()> {
    let has_users = instance.target().credentials.is_some();
    if !has_users && (context.front.revision.is_modern() || context.back.revision.is_modern()) {
        return skip("2026-07-28 has no sessions, and testing with two users needs `{issuer-url}`");
    }
    let other = instance.client.session_of(OTHER_USER, json!({})).await?;
    let reached = task.reached_by(&other).await?;
    let got = format!("another caller can access the task with {}", reached.join(", "));
    require(reached.is_empty(), "only the caller that created a task can access it", got)
}
