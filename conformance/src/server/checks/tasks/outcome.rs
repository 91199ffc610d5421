//! What a task comes to, beside what the same call comes to without one.

use serde_json::Value;

use super::notes::Notes;
use super::steps::{each_task_tool, require_task_support, status};
use crate::connection::{Answer, Client, TaskUse, Tool};
use crate::observations::Observations;
use crate::verdict::{PRIMARY, Step, Verdict, fail, require, skip};
use crate::wire::message::MISSING_CAPABILITY;
use crate::wire::tasks;
use crate::wire::trace::brief;

const TOOL_ERROR: &str = "a result with `isError`";

pub(super) async fn outcome(client: &Client) -> Step<Observations> {
    each_task_tool(client, async |tool, observed| -> Verdict {
        require_task_support(tool)?;
        let mut lacking = tool.arguments.clone();
        let required = tool.definition["inputSchema"]["required"][0].as_str();
        let left_out = required.and_then(|name| lacking.as_object_mut()?.shift_remove(name));
        let mut kinds = Vec::new();
        for arguments in [&tool.arguments].into_iter().chain(left_out.map(|_| &lacking)) {
            kinds.extend(judge(tool, arguments, observed).await?);
        }
        if kinds.is_empty() {
            return skip("the server runs no `--tool` tool as a task");
        }
        // This is the reason that is shown if nothing was judged.
        observed.add(PRIMARY, skip("no task failed, and no tool can be called both with and without a task"));
        Ok(format!("its tasks end with {}", kinds.join(", and ")))
    })
    .await
}

/// What two calls of one tool have in common, however its output varies.
pub(super) fn kind(answer: &Answer) -> String {
    match (answer.result(), answer.code()) {
        (Some(result), _) if result["isError"] == true => TOOL_ERROR.to_owned(),
        (Some(result), _) if !result["structuredContent"].is_null() => "a result with `structuredContent`".to_owned(),
        (Some(_), _) => "a result".to_owned(),
        (None, Some(code)) => format!("error {code}"),
        (None, None) => answer.to_string(),
    }
}

/// The kind of outcome without a task, if the tool can be called so.
async fn plain_kind(tool: &Tool, arguments: &Value) -> Step<Option<String>> {
    if tool.is_task() {
        return Ok(None);
    }
    let answer = tool.with(TaskUse::Never).complete(arguments).await?;
    Ok((answer.code() != Some(MISSING_CAPABILITY)).then(|| kind(&answer)))
}

/// The kind of the task's outcome, if the call becomes a task.
async fn judge(tool: &Tool, arguments: &Value, observed: &mut Notes) -> Step<Option<String>> {
    let is_modern = tool.session.revision().is_modern();
    let before = plain_kind(tool, arguments).await?;
    let (_, Some(task)) = tool.with(TaskUse::Always).begin(arguments).await? else { return Ok(None) };
    let outcome = task.outcome().await;
    if task.state()["status"] == "failed" && task.state()["result"]["isError"] == true && is_modern {
        observed.add(
            "tool-error-completes-task",
            fail("the status `completed`", "a task whose tool reports an error has the status `failed`"),
        );
    }
    let (own, state) = (kind(&outcome?), status(&task, observed).await?);
    let has_failed = state["status"] == "failed";
    if has_failed {
        let has_message = state["statusMessage"].as_str().is_some_and(|text| !text.trim().is_empty());
        observed.add(
            "failed-task-explained",
            require(has_message, "a `statusMessage`", "a failed task has no `statusMessage`"),
        );
    }
    if own == TOOL_ERROR && is_modern {
        observed.add("tool-error-completes-task", Ok(()));
    } else if own == TOOL_ERROR && tasks::has_ended(&state) {
        let got = format!("a task whose tool reports an error has the status {}", brief(&state["status"]));
        observed.add("tool-error-fails-task", require(has_failed, "the status `failed`", got));
    }
    // A tool with effects may rightly end in another way each time.
    if let Some(plain) = before
        && (plain == own || plain_kind(tool, arguments).await?.as_ref() == Some(&plain))
    {
        let is_misfiled = is_modern && has_failed && plain == TOOL_ERROR;
        let requirement = if is_misfiled { "tool-error-completes-task" } else { "task-outcome-is-the-calls" };
        let got = format!("the call gives {plain} without a task, but {own} as a task");
        observed.add(requirement, require(plain == own, "the same outcome with and without a task", got));
    }
    Ok(Some(own))
}
