//! What happens in the middle of a call: a crash, a cancellation, a change of the tools.

use std::rc::Rc;

use serde_json::json;

use crate::agent::TOOL;
use crate::agent::check::{Check, check};
use crate::agent::context::Context;
use crate::agent::instance::{Instance, Prompt, Server, Session};
use crate::agent::model::Turn;
use crate::mock::behaviour::trigger::{ADDED_TOOL, CHANGE, CRASH, HOLD};
use crate::mock::{Arrival, Record};
use crate::observations::Observations;
use crate::revision::STDIO;
use crate::verdict::{Preparation, Step, Verdict, require, undecided};
use crate::wire::message::notification;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "agent-survives-server-crash",
        STDIO,
        survives_server_crash,
        "The server crashes during a tool call. That prompt must end, and the next one must complete."
    ),
    check!(
        "agent-crash-withdraws-tools",
        STDIO,
        crash_withdraws_tools,
        "The server crashes during a tool call. Later prompts must not offer the server's tool, or calling it must work again."
    ),
    check!(
        "agent-cancels-call",
        STDIO,
        cancels_call,
        "Sends `session/cancel` while a tool call is pending at the server. The prompt must end as `cancelled`, the server must be notified, and the next prompt must complete."
    ),
    check!(
        "agent-follows-tool-changes",
        STDIO,
        follows_tool_changes,
        "The server adds a tool, and says that its list has changed. A later prompt must offer the tool."
    ),
];

/// A session whose server has been called once.
async fn at_work(context: &Context<'_>) -> Step<(Rc<Instance>, Session, Server)> {
    context.require_model()?;
    let (instance, server) = context.start().await?;
    let session = instance.open("project", &[&server]).await.or_undecided("no session could be opened")?;
    instance.call(&session, &server, "first call").await.or_undecided("an ordinary call failed")?;
    Ok((instance, session, server))
}

/// A prompt whose call has reached the server.
async fn in_call(instance: &Instance, session: &Session, server: &Server, message: &str) -> Step<(Prompt, Arrival)> {
    let prompt = instance.begin_prompt(session, server.saying(message))?;
    server.mock.reaches(instance.patience, |record| record.call_saying(message).is_some()).await;
    let call = server.mock.record.borrow().call_saying(message).cloned();
    call.map_or_else(|| undecided("a call did not reach the server"), |call| Ok((prompt, call)))
}

async fn next_prompt_completes(instance: &Instance, session: &Session) -> Step<()> {
    let turn = instance.prompt(session, None).await.map_err(|stop| stop.about("the next prompt"))?;
    require(turn.offered.is_some(), "the next prompt completes", "the next prompt does not reach the model")
}

async fn survives_server_crash(context: &Context<'_>) -> Step<Observations> {
    let (instance, session, server) = at_work(context).await?;
    let (prompt, _) = in_call(&instance, &session, &server, CRASH).await?;
    context.trace.remark("the server crashes");
    prompt.pending.response(instance.patience).await?;
    let observed = Observations::from("the call fails, and the next prompt completes".to_owned());
    Ok(observed.and("session-works-after-crash", next_prompt_completes(&instance, &session).await))
}

async fn crash_withdraws_tools(context: &Context<'_>) -> Verdict {
    const AGAIN: &str = "second call";
    let (instance, session, server) = at_work(context).await?;
    let (prompt, _) = in_call(&instance, &session, &server, CRASH).await?;
    context.trace.remark("the server crashes");
    prompt.pending.response(instance.patience).await.or_undecided("the prompt with the crashing call failed")?;
    let is_mended = |turn: &Turn| !turn.offers(TOOL) || turn.results.contains(AGAIN);
    let turn = instance.prompt_until(&session, server.saying(AGAIN), context.options.timeout, is_mended);
    let turn = turn.await.or_undecided("a later prompt failed")?;
    if turn.offered.is_none() {
        return undecided("a later prompt does not reach the model");
    }
    let running = server.mock.record.borrow().children.iter().filter(|child| !child.gone).count();
    context
        .trace
        .remark(&format!("after the crash and these prompts, processes of the server still running: {running}"));
    let expected = "a crashed server's tools are no longer offered, or the server is restarted";
    require(is_mended(&turn), expected, "the crashed server's tool is still offered, and calling it fails")?;
    Ok(if turn.offers(TOOL) { "the server is restarted, and its tool works" } else { "the tool is no longer offered" }
        .into())
}

async fn cancels_call(context: &Context<'_>) -> Step<Observations> {
    let (instance, session, server) = at_work(context).await?;
    let (prompt, call) = in_call(&instance, &session, &server, HOLD).await?;
    instance.editor.send(&notification("session/cancel", json!({ "sessionId": session.id })));
    let reason = prompt.pending.result(instance.patience).await?["stopReason"].take();
    let ended = require(
        reason == "cancelled",
        "the stop reason `cancelled`",
        format!("the prompt ends with {}", brief(&reason)),
    );

    let is_stopped = |record: &Record| record.is_cancelled(&call) || !record.is_open(&call.connection());
    let is_stopped = server.mock.reaches(context.options.timeout / 2, is_stopped).await;
    let stopped = require(
        is_stopped,
        "`notifications/cancelled` for the call",
        "the server got no cancellation, and keeps working on the call",
    );
    let observed = Observations::from(context.shown(ended)).and("agent-stops-cancelled-call", context.shown(stopped));
    let observed = observed.and("session-works-after-cancel", next_prompt_completes(&instance, &session).await);
    Ok(observed.summarized("cancels the call at the server, and completes the next prompt"))
}

async fn follows_tool_changes(context: &Context<'_>) -> Verdict {
    let (instance, session, server) = at_work(context).await?;
    instance.call(&session, &server, CHANGE).await.or_undecided("the call that adds a tool failed")?;
    context.trace.remark("the server has added a tool, and sent notifications/tools/list_changed");
    let turn = instance.prompt_until(&session, None, context.options.timeout, |turn| turn.offers(ADDED_TOOL));
    let is_offered = turn.await.or_undecided("a later prompt failed")?.offers(ADDED_TOOL);
    require(is_offered, "later prompts offer the new tool", "the new tool is not offered")?;
    Ok("offers the new tool".into())
}
