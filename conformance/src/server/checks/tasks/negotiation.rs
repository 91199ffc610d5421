//! Who may ask for a task, and what becomes of a request that may not.

use serde_json::{Value, json};

use super::extension::extension_enforced;
use super::notes::Notes;
use super::outcome::kind;
use super::steps::{NEVER_ISSUED, each_task_tool, require_tasks};
use crate::connection::{Client, Intent, TOOLS, Task, TaskUse, Tool};
use crate::observations::Observations;
use crate::server::script::NO_SUCH;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::wire::tasks::{self, GET, LIST};
use crate::wire::trace::clip;

const INVALID_REQUEST: i64 = -32600;

pub(super) async fn negotiation(client: &Client) -> Step<Observations> {
    let session = client.session().await?;
    if let Err(no_tasks) = require_tasks(client, &session) {
        let listing = session.listing(TOOLS).await.map_err(|_| no_tasks.clone())?;
        let tool = listing.items.iter().find(|tool| tasks::support(tool) == "required").ok_or(no_tasks)?;
        let name = clip(tool["name"].as_str().unwrap_or_default());
        let observed = format!("`{name}` requires a task, but the server does not announce tasks");
        let step = TOOLS.blame(tool, fail("the capability `tasks.requests.tools.call`", observed));
        return Ok(Observations::of("tasks-announced", step));
    }
    session
        .ask(TOOLS.method, json!({}))
        .await
        .and_then(|it| it.into_result(TOOLS.method))
        .or_undecided("the list cannot be read")?;
    let answer = session.send_invalid(session.message(TOOLS.method, json!({ "task": {} })), &[]).answer().await;
    let is_ignored = answer.and_then(|answer| {
        let is_list = answer.result().is_some_and(|page| page[TOOLS.field].is_array());
        require(is_list, "the same list as without `task`", format!("tools/list with `task` got {answer}"))
    });
    let observed = Observations::of("tasks-announced", Ok(())).and("task-ignored-where-not-announced", is_ignored);
    Ok(observed.summarized("announces tasks for tool calls, and ignores `task` on tools/list"))
}

pub(super) async fn unknown_task_refused(client: &Client) -> Step<Observations> {
    let (session, mut observed) = (client.session().await?, Observations::default());
    require_tasks(client, &session)?;
    let refusal = async |method: &str, params: Value, what: &str| {
        let answer = session.send(session.task_message(method, params)).intended(Intent::NotFound).answer().await?;
        answer.require_code(INVALID_PARAMS, &format!("{method} with an unknown {what}"))
    };
    let methods = session.task_methods();
    for method in &methods {
        let is_weaker = client.is_modern() && *method != GET;
        let requirement = if is_weaker { "change-of-unknown-task-is-32602" } else { "unknown-task-is-32602" };
        observed.add(requirement, refusal(method, json!({ "taskId": NEVER_ISSUED }), "id").await);
    }
    if session.lists_tasks() {
        observed.add("unknown-task-cursor-is-32602", refusal(LIST, json!({ "cursor": NO_SUCH }), "cursor").await);
    }
    Ok(observed.summarized(format!("error {INVALID_PARAMS} for {}", methods.join(", "))))
}

pub(super) async fn support_enforced(client: &Client) -> Step<Observations> {
    each_task_tool(client, async |tool, observed| match client.is_modern() {
        true => extension_enforced(tool, observed).await,
        false => tool_support_enforced(tool, observed).await,
    })
    .await
}

async fn tool_support_enforced(tool: &Tool, observed: &mut Notes) -> Verdict {
    let (requirement, task_use, what) = match tasks::support(&tool.definition) {
        "required" => {
            ("plain-call-of-task-tool-is-32601", TaskUse::Never, "a call without `task` of a tool that requires a task")
        }
        "forbidden" => {
            ("task-of-plain-tool-is-32601", TaskUse::Always, "a call with `task` of a tool that forbids tasks")
        }
        _ => return skip("each `--tool` tool may be called both with and without a task"),
    };
    let answer = tool.with(task_use).call().intended(Intent::Invalid).answer().await?;
    // The section on errors gives the first of these cases another code.
    let has_other_code = task_use == TaskUse::Never && answer.code() == Some(INVALID_REQUEST);
    let is_refused = has_other_code || answer.code() == Some(METHOD_NOT_FOUND);
    let got = format!("{what} got {}", kind(&answer));
    observed.add(requirement, require(is_refused, format!("error {METHOD_NOT_FOUND} for {what}"), got));
    if let Some(task) = Task::of(&tool.session, &answer, tokio::time::Instant::now())? {
        task.abandon().await;
    }
    Ok(format!("{what} is refused"))
}
