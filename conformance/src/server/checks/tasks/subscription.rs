//! The extension's notifications about a task.

use serde_json::json;

use super::notes::Notes;
use super::steps::{each_task_tool, start};
use crate::connection::{Answer, Client, Tool};
use crate::observations::Observations;
use crate::verdict::{Step, Verdict, count, require, skip};
use crate::wire::message::{LOG, Message, PROGRESS};
use crate::wire::tasks::CHANGED;

pub(super) async fn subscription(client: &Client) -> Step<Observations> {
    each_task_tool(client, carries_only_status).await
}

async fn carries_only_status(tool: &Tool, observed: &mut Notes) -> Verdict {
    let (session, task) = (&tool.session, start(tool, observed).await?);
    let filter = json!({ "notifications": { "taskIds": [task.id] } });
    let call = session.send(session.task_message("subscriptions/listen", filter));
    call.reaches(session.timeout(), |now: &Answer| now.response.is_some() || !now.related.is_empty()).await;
    let granted = call.so_far().related.first().map(|first| first["params"]["notifications"]["taskIds"].clone());
    let judged = async {
        if !granted.unwrap_or_default().items().contains(&task.id) {
            return skip("the server sends no task notifications");
        }
        task.outcome().await?;
        session.round_trip().await?;
        let came = call.so_far().related;
        if came.len() == 1 {
            return skip("a subscription to a task got only the acknowledgment");
        }
        let stray = came.iter().map(Message::method).find(|method| [PROGRESS, LOG].contains(method));
        let got = format!("{} was sent on the subscription", stray.unwrap_or_default());
        let expected = "neither progress nor logs on a subscription to a task";
        observed.add("task-subscription-has-only-status", require(stray.is_none(), expected, got));
        Ok(format!("{} arrived", count(came.iter().filter(|one| one.method() == CHANGED).count(), "notification")))
    };
    let judged = judged.await;
    task.abandon().await;
    if call.so_far().response.is_none() {
        session.cancel(call).await?;
    }
    judged
}
