//! A task's time to live.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::notes::Notes;
use super::steps::{each_task_tool, first_status, start_with, status};
use crate::connection::{Client, Task, TaskUse, Tool};
use crate::observations::Observations;
use crate::verdict::{Step, Verdict, seconds, skip};
use crate::wire::message::INVALID_PARAMS;

const SHORT_TTL: Duration = Duration::from_secs(1);
/// How long a server is given to delete a task that has expired, and how often that is tried.
const SWEEP: Duration = Duration::from_millis(500);
const SWEEPS: usize = 3;

pub(super) async fn expiry(client: &Client) -> Step<Observations> {
    each_task_tool(client, expires).await
}

async fn expires(tool: &Tool, observed: &mut Notes) -> Verdict {
    let task = start_with(tool, TaskUse::KeptFor(SHORT_TTL), observed).await?;
    let judged = outlive(&task, observed).await;
    task.abandon().await;
    judged
}

async fn outlive(task: &Task, observed: &mut Notes) -> Verdict {
    let ttl = match task.ttl() {
        Some(ttl) if ttl <= task.session.timeout() / 2 => ttl,
        Some(ttl) => {
            return skip(format!("the task is kept for {}, which is more than half of `--timeout`", seconds(ttl)));
        }
        None => return skip("the task never expires"),
    };
    let halfway = async {
        first_status(task, observed).await?;
        sleep_until(task.asked_at + ttl / 2).await;
        status(task, observed).await
    };
    // On a busy machine the time may be over already.
    match halfway.await {
        Ok(_) => observed.add("task-kept-for-its-ttl", Ok(())),
        Err(stop) if Instant::now() < task.asked_at + ttl => return Err(stop),
        Err(_) => {}
    }
    sleep_until(task.created_at + ttl).await;
    for _ in 0..SWEEPS {
        sleep(SWEEP).await;
        let answer = task.get().await;
        if answer.as_ref().is_ok_and(|answer| answer.result().is_some()) {
            continue;
        }
        let step = answer.and_then(|it| it.require_code(INVALID_PARAMS, "tasks/get for a task that has expired"));
        observed.add("expired-task-is-32602", step);
        return Ok(format!("the task expired after {}", seconds(ttl)));
    }
    Ok(format!("the task is kept past its time to live of {}, which is allowed", seconds(ttl)))
}
