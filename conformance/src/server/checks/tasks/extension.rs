//! What a client gets that does not declare the extension, or misnames a task in its header.

use serde_json::json;

use super::notes::Notes;
use super::outcome::kind;
use super::steps::{NEVER_ISSUED, start};
use crate::connection::{Answer, Task, TaskUse, Tool};
use crate::revision::Transport;
use crate::verdict::{Step, Verdict, fail, require};
use crate::wire::message::{HEADER_MISMATCH, METHOD_NOT_FOUND, MISSING_CAPABILITY};
use crate::wire::mirror::NAME_HEADER;
use crate::wire::tasks::{self, GET, UPDATE};

pub(super) async fn extension_enforced(tool: &Tool, observed: &mut Notes) -> Verdict {
    let task = start(tool, observed).await?;
    let judged = wrong_requests(&task, observed).await;
    task.abandon().await;
    judged?;
    call_without_extension(tool, observed).await
}

async fn wrong_requests(task: &Task, observed: &mut Notes) -> Step<()> {
    let session = &task.session;
    if session.connection.transport == Transport::Streamable {
        let request = session.task_message(GET, json!({ "taskId": task.id }));
        let answer = session.send_invalid(request, &[(NAME_HEADER, Some(NEVER_ISSUED))]).answer().await;
        let what = "tasks/get with another task's id in `Mcp-Name`";
        observed.add("task-header-matches-body", answer.and_then(|it| it.require_refusal(400, HEADER_MISMATCH, what)));
    }
    subscribe_without_extension(task, observed).await?;
    for method in session.task_methods() {
        let mut params = json!({ "taskId": task.id });
        if method == UPDATE {
            params["inputResponses"] = json!({});
        }
        let answer = session.send_invalid(session.message(method, params), &[]).answer().await;
        let what = format!("{method} from a client without the tasks extension");
        observed.add("task-methods-need-extension", answer.and_then(|it| it.require_code(MISSING_CAPABILITY, &what)));
    }
    Ok(())
}

async fn subscribe_without_extension(task: &Task, observed: &mut Notes) -> Step<()> {
    let (session, what) = (&task.session, "a subscription to a task from a client without the tasks extension");
    let filter = json!({ "notifications": { "taskIds": [task.id] } });
    let call = session.send_invalid(session.message("subscriptions/listen", filter), &[]);
    let is_answered = |now: &Answer| now.response.is_some() || !now.related.is_empty();
    let answer = call.until("an answer to subscriptions/listen", is_answered).await?;
    let step = match answer.code() {
        // The server has no subscriptions at all.
        Some(METHOD_NOT_FOUND) => return Ok(()),
        Some(_) => answer.require_code(MISSING_CAPABILITY, what),
        None => fail(format!("error {MISSING_CAPABILITY} for {what}"), format!("{what} is acknowledged")),
    };
    observed.add("task-subscription-needs-extension", step);
    if answer.response.is_none() { session.cancel(call).await } else { Ok(()) }
}

async fn call_without_extension(tool: &Tool, observed: &mut Notes) -> Verdict {
    let (plain, unasked) = tool.with(TaskUse::Never).begin(&tool.arguments).await?;
    let succeeds = |answer: &Answer| answer.result().is_some_and(|result| result["isError"] != true);
    if let Some(task) = unasked {
        task.abandon().await;
    }
    if succeeds(&plain) {
        return Ok("serves a client without the tasks extension".into());
    }
    let names_it = plain.error().is_some_and(|error| tasks::has_extension(&error["data"]["requiredCapabilities"]));
    let expected = format!("error {MISSING_CAPABILITY} with the extension in `data.requiredCapabilities`");
    let got = format!("a call that requires a task got {} from a client without the tasks extension", kind(&plain));
    let step = require(plain.code() == Some(MISSING_CAPABILITY) && names_it, expected, got)
        .map_err(|stop| stop.with_evidence(|| tool.session.trace.lines(), Vec::new));
    // Only a call that works as a task shows that the extension is what the plain one lacked.
    if step.is_ok() || succeeds(&tool.with(TaskUse::Always).complete(&tool.arguments).await?) {
        observed.add("missing-task-extension-named", step);
    }
    Ok("refuses a client without the tasks extension".into())
}
