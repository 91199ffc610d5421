//! Cancellation.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use crate::connection::Client;
use crate::connection::Session;
use crate::connection::Tool;
use crate::observations::Observations;
use crate::revision::{ANY, STREAMABLE, Transport};
use crate::server::each_tool::any_tool;
use crate::server::script::{Script, script};
use crate::verdict::{Preparation, Step, Verdict, require, seconds, skip, undecided};
use crate::wire::message::CANCELLED;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "cancellation-survived",
        ANY,
        OwnServer,
        cancellation_survived,
        "Cancels a request that has already been answered, one that was just sent, and a running call of the `--tool` tool."
    ),
    script!(
        "invalid-cancellation-ignored",
        ANY,
        OwnServer,
        invalid_cancellation_ignored,
        "Cancels an id that was never used, and sends a cancellation without an id."
    ),
    script!(
        "cancellation-honoured",
        ANY,
        OwnServer,
        cancellation_honoured,
        "Times a call of the `--tool` tool, cancels a second call early, and waits as long as that call would have run. A response to it fails the check only if a later request was answered first, which shows that the server had read the cancellation."
    ),
    script!(
        "disconnect-survived",
        STREAMABLE,
        OwnServer,
        disconnect_survived,
        "Closes the connection of a request before its response has been read."
    ),
];

/// A call that is quicker than this may be over before its cancellation arrives.
const CANCELLABLE: Duration = Duration::from_millis(400);
/// The time of a call with a larger result may be spent on sending it, when nothing is left to cancel.
const LARGE_RESULT: usize = 1 << 20;
const HEAD_START: Duration = Duration::from_millis(100);

fn cancels_by_notification(client: &Client) -> Step<()> {
    match client.is_modern() && !client.is_over(Transport::Stdio) {
        true => skip("in 2026-07-28 a client cancels by closing the stream"),
        false => Ok(()),
    }
}

async fn cancellation_survived(client: &Client) -> Verdict {
    cancels_by_notification(client)?;
    let (session, tools) = session_and_tools(client).await?;
    let answered = session.send(session.harmless_request());
    answered.answer().await.or_undecided("a request failed before any cancellation")?;
    let mut calls = vec![answered];
    for tool in &tools {
        let call = tool.call();
        call.reaches(HEAD_START, |answer| answer.response.is_some()).await;
        calls.push(call);
    }
    calls.push(session.send(session.harmless_request()));
    for call in calls.iter().rev() {
        session.notify(CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" })).await?;
    }
    goes_on(&session, &tools).await
}

async fn invalid_cancellation_ignored(client: &Client) -> Verdict {
    cancels_by_notification(client)?;
    let session = client.session().await?;
    session.notify(CANCELLED, json!({ "requestId": "upheld-never-sent" })).await?;
    session.round_trip().await?;
    require(!session.connection.had_stray_response.get(), "no response", "the cancellation was answered")?;
    session.connection.sent_invalid.set(true);
    session.notify(CANCELLED, json!({ "reason": "upheld names no request" })).await?;
    session.round_trip().await?;
    session.round_trip().await?;
    require(
        !session.connection.had_stray_response.get(),
        "no response",
        "the cancellation without an id was answered",
    )?;
    Ok("ignored".into())
}

async fn cancellation_honoured(client: &Client) -> Step<Observations> {
    cancels_by_notification(client)?;
    if client.options().role == crate::Role::Gateway {
        return skip("for a gateway, `cancellation-relayed` checks this");
    }
    any_tool(client, is_not_answered).await
}

async fn is_not_answered(tool: &Tool) -> Verdict {
    let started = Instant::now();
    let result = tool.succeed().await.or_undecided("the tool call failed")?;
    if tool.is_task() {
        return skip("the tool is called as a task; `task-cancellation` checks how tasks are cancelled");
    }
    let duration = started.elapsed();
    let too_quick = || {
        undecided(format!(
            "the tool finishes too quickly to be cancelled; name one that takes over {}",
            seconds(CANCELLABLE)
        ))
    };
    if duration < CANCELLABLE {
        return too_quick();
    }
    if result.to_string().len() > LARGE_RESULT {
        return undecided("the tool may spend its time sending its large result; name one whose result is under 1 MiB");
    }
    let call = tool.call();
    // The first call may have been slow only because it was the first.
    if call.reaches(CANCELLABLE.min(duration / 4), |answer| answer.response.is_some()).await {
        return too_quick();
    }
    tool.session.notify(CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" })).await?;
    // Only this shows that the server has read the cancellation while the call was still running.
    tool.session.round_trip().await.or_undecided("a request after the cancellation failed")?;
    if call.so_far().result().is_some() {
        return undecided(
            "the server reads no message while the tool runs, so the call had finished before it read the cancellation",
        );
    }
    let is_answered = call.reaches(duration + duration / 2, |answer| answer.response.is_some()).await;
    require(!is_answered, "no response to a cancelled request", format!("the cancelled call got {}", call.so_far()))?;
    Ok("the cancelled call was not answered".into())
}

async fn disconnect_survived(client: &Client) -> Verdict {
    let (session, tools) = session_and_tools(client).await?;
    let mut calls: Vec<_> = tools.iter().map(Tool::call).collect();
    calls.extend(tools.is_empty().then(|| session.send(session.harmless_request())));
    for call in calls {
        call.reaches(HEAD_START, |answer| answer.status.is_some()).await;
    }
    session.trace.remark("the connection is closed");
    goes_on(&session, &tools).await
}

async fn session_and_tools(client: &Client) -> Step<(Session, Vec<Tool>)> {
    let session = client.session().await?;
    let tools = Tool::all_in(&session).await?.into_iter().flatten().filter(|tool| !tool.is_task()).collect();
    Ok((session, tools))
}

/// A server may die only when the abandoned call is done, and may answer one more request while it dies.
async fn goes_on(session: &Session, tools: &[Tool]) -> Verdict {
    for tool in tools {
        tool.outlast().await;
    }
    session.round_trip().await?;
    session.round_trip().await?;
    Ok("the server keeps working".into())
}
