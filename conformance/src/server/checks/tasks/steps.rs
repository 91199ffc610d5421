//! The steps that the checks of tasks share.

use serde_json::Value;

use super::notes::Notes;
use crate::connection::{Client, Session, Task, TaskUse, Tool};
use crate::observations::Observations;
use crate::server::each_tool::each_tool;
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, fail, require, seconds, skip, undecided};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::tasks::{self, GET};
use crate::wire::trace::brief;

/// In the form that most ids have, so that it is not refused as malformed.
pub(super) const NEVER_ISSUED: &str = "00000000-0000-4000-8000-000000000000";
const NO_TASKS: &str = "the server does not announce tasks";

pub(super) fn require_tasks(client: &Client, session: &Session) -> Step<()> {
    client.connector.lacks_tasks.set(!session.offers_tasks());
    if session.offers_tasks() { Ok(()) } else { skip(NO_TASKS) }
}

/// Judges each tool of `--tool` on a server with tasks. What `judge` has observed stands, even if it stops early.
pub(super) async fn each_task_tool(
    client: &Client,
    judge: impl AsyncFn(&Tool, &mut Notes) -> Verdict,
) -> Step<Observations> {
    if client.connector.lacks_tasks.get() {
        return skip(NO_TASKS);
    }
    each_tool(client, async |tool| {
        let mut notes = Notes::new(&tool.session.trace);
        let judged = match require_tasks(client, &tool.session) {
            Ok(()) => judge(tool, &mut notes).await.or_undecided("the check cannot continue"),
            Err(stop) => Err(stop),
        };
        match judged {
            Ok(summary) => notes.observed.summarized(summary),
            Err(stop) => notes.observed.and(PRIMARY, Err(stop)),
        }
    })
    .await
}

/// Skips a tool that may not be called as a task. In 2026-07-28 the server decides at each call.
pub(super) fn require_task_support(tool: &Tool) -> Step<()> {
    match tool.session.revision().is_modern() || tasks::support(&tool.definition) != "forbidden" {
        true => Ok(()),
        false => skip("no `--tool` tool can be called as a task"),
    }
}

pub(super) async fn start(tool: &Tool, observed: &mut Notes) -> Step<Task> {
    start_with(tool, TaskUse::Always, observed).await
}

pub(super) async fn start_with(tool: &Tool, task_use: TaskUse, observed: &mut Notes) -> Step<Task> {
    require_task_support(tool)?;
    let (answer, task) = tool.with(task_use).begin(&tool.arguments).await?;
    match (task, answer.result().filter(|result| result["isError"] != true)) {
        (Some(task), _) => observed.need("task-created-when-asked", Ok(task)),
        (None, None) => undecided(format!("the call got {answer} instead of a task; are `--arguments` right?")),
        (None, Some(_)) if tool.session.revision().is_modern() => skip("the server runs no `--tool` tool as a task"),
        (None, Some(_)) => observed.need(
            "task-created-when-asked",
            fail("a task", "the call with `task` got the tool's result instead of a task"),
        ),
    }
}

/// The task as the server has it now. It must be there for as long as its time to live says.
pub(super) async fn status(task: &Task, observed: &mut Notes) -> Step<Value> {
    let answer = match task.get().await {
        Ok(answer) if answer.code() == Some(INVALID_PARAMS) => return gone(task, observed),
        answer => answer,
    };
    let state = observed.need("task-status-served", answer.and_then(|answer| answer.into_result(GET)))?;
    // That it has an id at all is the schema's to judge.
    let is_same = state.get("taskId").is_none_or(|id| *id == task.id);
    let other = format!("{GET} for {} got the task {}", brief(&task.id), brief(&state["taskId"]));
    observed.need("task-status-served", require(is_same, "the task that was asked for", other))?;
    Ok(state)
}

fn gone<T>(task: &Task, observed: &mut Notes) -> Step<T> {
    let ttl = task.ttl();
    if task.state()["status"] == "cancelled" || ttl.is_some_and(|ttl| task.asked_at.elapsed() >= ttl) {
        return undecided("the server has deleted the task, which is allowed");
    }
    let kept = ttl.map_or("forever".to_owned(), |ttl| format!("for {}", seconds(ttl)));
    let early = format!("{GET} got error {INVALID_PARAMS} for a task that was to be kept {kept}");
    observed.need("task-kept-for-its-ttl", fail("the task can be read until its time to live is over", early))
}

/// The first status. Only 2025-11-25 lets a task take a moment to become readable.
pub(super) async fn first_status(task: &Task, observed: &mut Notes) -> Step<Value> {
    let is_unknown = async || task.get().await.is_ok_and(|answer| answer.code() == Some(INVALID_PARAMS));
    let may_have_expired = || task.ttl().is_some_and(|ttl| task.asked_at.elapsed() >= ttl);
    let unknown = format!("{GET} got error {INVALID_PARAMS} for the task that was just created");
    let mut is_late = false;
    while is_unknown().await && !may_have_expired() {
        is_late = true;
        if task.pause().await.is_err() {
            return observed.need("task-status-served", fail("the task", unknown));
        }
    }
    let state = status(task, observed).await?;
    observed
        .add("task-readable-at-once", require(!is_late, "a task that can be read as soon as it is returned", unknown));
    Ok(state)
}
