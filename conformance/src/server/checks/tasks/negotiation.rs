//! Who may ask for a task, and what becomes of a request that may not.

use serde_json::{Value, json};

use super::steps::{each_task_tool, require_tasks};
use crate::connection::{Answer, Client, Intent, TOOLS, Task, TaskUse, Tool};
use crate::observations::Observations;
use crate::revision::Transport;
use crate::server::script::NO_SUCH;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_CAPABILITY};
use crate::wire::mirror::NAME_HEADER;
use crate::wire::tasks::{self, GET, LIST};
use crate::wire::trace::clip;

const INVALID_REQUEST: i64 = -32600;
/// In the form that most ids have, so that it is not refused as malformed.
const NEVER_ISSUED: &str = "00000000-0000-4000-8000-000000000000";

pub(super) async fn negotiation(client: &Client) -> Step<Observations> {
    let session = client.session().await?;
    if let Err(no_tasks) = require_tasks(client, &session) {
        let listing = session.listing(TOOLS).await.map_err(|_| no_tasks.clone())?;
        let tool = listing.items.iter().find(|tool| tasks::support(tool) == "required").ok_or(no_tasks)?;
        let observed = format!(
            "`{}` requires a task, and the server announces none",
            clip(&TOOLS.keys(std::slice::from_ref(tool))[0])
        );
        let step = TOOLS.blame(tool, fail("the capability `tasks.requests.tools.call`", observed));
        return Ok(Observations::of("tasks-announced", step));
    }
    session.ask(TOOLS.method, json!({})).await.and_then(|it| it.into_result(TOOLS.method)).or_undecided("the list")?;
    let answer = session.send_invalid(session.message(TOOLS.method, json!({ "task": {} })), &[]).answer().await;
    let is_ignored = answer.and_then(|answer| {
        let is_list = answer.result().is_some_and(|page| page[TOOLS.field].is_array());
        require(is_list, "the list, as without `task`", format!("tools/list with `task` got {answer}"))
    });
    let observed = Observations::of("tasks-announced", Ok(())).and("task-ignored-where-not-announced", is_ignored);
    Ok(observed.summarized("announces tasks for tools, and makes none of a list"))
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

async fn tool_support_enforced(tool: &Tool, observed: &mut Observations) -> Verdict {
    let (requirement, task_use, what) = match tasks::support(&tool.definition) {
        "required" => {
            ("plain-call-of-task-tool-is-32601", TaskUse::Never, "a plain call of a tool that requires a task")
        }
        "forbidden" => ("task-of-plain-tool-is-32601", TaskUse::Always, "a task of a tool that allows none"),
        _ => return skip("each tool of `--tool` may be called in both ways"),
    };
    let answer = tool.with(task_use).call().intended(Intent::Invalid).answer().await?;
    // The section on errors gives the first of these cases another code.
    let has_other_code = task_use == TaskUse::Never && answer.code() == Some(INVALID_REQUEST);
    observed.add(requirement, if has_other_code { Ok(()) } else { answer.require_code(METHOD_NOT_FOUND, what) });
    if let Some(task) = Task::of(&tool.session, &answer, tokio::time::Instant::now())? {
        task.abandon().await;
    }
    Ok(format!("{what} is refused"))
}

async fn extension_enforced(tool: &Tool, observed: &mut Observations) -> Verdict {
    let (session, task) = (&tool.session, super::steps::start(tool, observed).await?);
    if session.connection.transport == Transport::Streamable {
        let request = session.task_message(GET, json!({ "taskId": task.id }));
        let answer = session.send_invalid(request, &[(NAME_HEADER, Some(NEVER_ISSUED))]).answer().await;
        let what = "tasks/get with another task's id in `Mcp-Name`";
        observed.add("task-header-matches-body", answer.and_then(|it| it.require_refusal(400, HEADER_MISMATCH, what)));
    }
    let listen = ("subscriptions/listen", json!({ "notifications": { "taskIds": [task.id] } }));
    let own = session
        .task_methods()
        .into_iter()
        .map(|method| (method, session.task_message(method, json!({ "taskId": task.id }))["params"].take()));
    for (method, params) in [listen].into_iter().chain(own) {
        // This puts the session's own capabilities in the place of those with the extension.
        let call = session.send_invalid(session.message(method, params), &[]);
        let is_over = |now: &Answer| now.response.is_some() || now.ended.is_some() || !now.related.is_empty();
        let answer = call.until(&format!("an answer to {method}"), is_over).await?;
        let what = format!("{method} from a client without the extension");
        if method.starts_with("tasks/") {
            observed.add("task-methods-need-extension", answer.require_code(MISSING_CAPABILITY, &what));
        } else if answer.response.is_none() && !answer.related.is_empty() {
            let expected = format!("error {MISSING_CAPABILITY} for {what}");
            observed.add("task-subscription-needs-extension", fail(expected, format!("{what} is acknowledged")));
            session.cancel(call).await?;
        } else if answer.code() != Some(METHOD_NOT_FOUND) {
            observed.add("task-subscription-needs-extension", answer.require_code(MISSING_CAPABILITY, &what));
        }
    }
    task.abandon().await;
    without_extension(tool, observed).await
}

async fn without_extension(tool: &Tool, observed: &mut Observations) -> Verdict {
    let (plain, unasked) = tool.with(TaskUse::Never).begin(&tool.arguments).await?;
    let succeeds = |answer: &Answer| answer.result().is_some_and(|result| result["isError"] != true);
    if let Some(task) = unasked {
        task.abandon().await;
    }
    if succeeds(&plain) {
        return Ok("serves a client without the extension".into());
    }
    let names_it = plain.error().is_some_and(|error| tasks::has_extension(&error["data"]["requiredCapabilities"]));
    let is_right = plain.code() == Some(MISSING_CAPABILITY) && names_it;
    // Only a call that works as a task shows that the extension is what the plain one lacked.
    if is_right || succeeds(&tool.with(TaskUse::Always).complete(&tool.arguments).await?) {
        let expected = format!("error {MISSING_CAPABILITY} with the extension in `data.requiredCapabilities`");
        let got =
            format!("a call that works only as a task got {} without the extension", super::outcome::kind(&plain));
        observed.add("missing-task-extension-named", require(is_right, expected, got));
    }
    Ok("refuses a client without the extension".into())
}
