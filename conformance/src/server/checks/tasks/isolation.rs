//! What keeps one caller from another's task.

use serde_json::json;

use super::notes::Notes;
use super::steps::{each_task_tool, start};
use crate::auth::OTHER_USER;
use crate::connection::{Client, Task};
use crate::observations::Observations;
use crate::revision::Transport;
use crate::server::checks::access::holds_token;
use crate::verdict::{Step, Verdict, fail, require, skip};
use crate::wire::tasks::LIST;
use crate::wire::trace::brief;

/// A counter or a clock changes fewer characters from one id to the next.
const DIFFERING: usize = 8;

pub(super) async fn isolation(client: &Client) -> Step<Observations> {
    each_task_tool(client, async |tool, observed| -> Verdict {
        let one = start(tool, observed).await?;
        let other = start(tool, observed).await;
        let judged = async { judge(client, &one, other.as_ref().map_err(Clone::clone)?, observed).await }.await;
        for task in other.iter().chain([&one]) {
            task.abandon().await;
        }
        judged
    })
    .await
}

async fn judge(client: &Client, one: &Task, other: &Task, observed: &mut Notes) -> Verdict {
    let has_token = client.options().headers.iter().any(|(name, _)| holds_token(name));
    // The extension has no sessions, each process on stdio has one caller, and one token is one caller.
    let has_strangers = !client.is_modern() && !client.is_over(Transport::Stdio) && !has_token;
    let is_bound = match &client.connector.target.credentials {
        Some(credentials) => keeps_from_other_user(client, &credentials.token(OTHER_USER), one, observed).await?,
        None => has_strangers && keeps_from_other_session(client, one, observed).await?,
    };

    let ids = format!("two tasks got the ids {} and {}", brief(&one.id), brief(&other.id));
    if one.id == other.id && one.state()["createdAt"] == other.state()["createdAt"] {
        return skip("the server returns the same task for two identical calls");
    }
    observed.add("task-ids-unique", require(one.id != other.id, "a unique id for each task", &ids));
    let (first, second) = (one.id.to_string(), other.id.to_string());
    let is_random = first.bytes().zip(second.bytes()).filter(|(a, b)| a != b).count() >= DIFFERING;
    // 2025-11-25 asks for such ids only where nothing else protects a task.
    if one.id != other.id && (is_random || client.is_modern() || !(is_bound || has_token)) {
        observed.add("task-ids-unguessable", require(is_random, "ids that cannot be guessed from each other", ids));
    }
    Ok(if is_bound { "another caller cannot access the task" } else { "two task ids differ enough to look random" }
        .into())
}

async fn keeps_from_other_user(client: &Client, token: &str, task: &Task, observed: &mut Notes) -> Step<bool> {
    const REQUIREMENT: &str = "task-bound-to-user";
    let (expected, value) = ("a refusal, as for an unknown task", format!("Bearer {token}"));
    // A task may be bound only to its session, whose id is no credential.
    for (caller, value) in [("no token", None), ("another user's token", Some(value.as_str()))] {
        client.trace.remark(&format!("in the session that created the task, but with {caller}:"));
        if let Some(method) = task.reached_with(&[("authorization", value)]).await? {
            observed.add(REQUIREMENT, fail(expected, format!("{method} with {caller} can access the task")));
            return Ok(false);
        }
    }
    let reached = task.reached_by(&client.session_of(OTHER_USER, json!({})).await?).await?;
    let got = format!("another user can access the task with {}", reached.join(", "));
    observed.add(REQUIREMENT, require(reached.is_empty(), expected, got));
    Ok(reached.is_empty())
}

async fn keeps_from_other_session(client: &Client, task: &Task, observed: &mut Notes) -> Step<bool> {
    let other = client.session().await?;
    let (listed, by_id): (Vec<&str>, Vec<&str>) =
        task.reached_by(&other).await?.into_iter().partition(|it| *it == LIST);
    if other.lists_tasks() {
        let expected = "no tasks/list on a server that cannot tell its callers apart";
        observed.add(
            "task-list-is-the-callers",
            require(listed.is_empty(), expected, "tasks/list shows another client's task"),
        );
    }
    // Without sessions the id is all that a client has.
    if task.session.session_id().is_ok() || client.is_over(Transport::Sse) {
        let got = format!("another session can access the task with {}", by_id.join(", "));
        observed.add("task-bound-to-session", require(by_id.is_empty(), "a refusal, as for an unknown task", got));
    }
    Ok(by_id.is_empty())
}
