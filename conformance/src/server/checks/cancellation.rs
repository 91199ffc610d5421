//! Cancellation.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::{Script, script};
use crate::revision::{ANY, STREAMABLE, Transport};
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::server::tool::Tool;
use crate::verdict::{Preparation, Step, Verdict, require, seconds, skip, undecided};
use crate::wire::message::CANCELLED;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "cancellation-survived",
        ANY,
        OwnServer,
        cancellation_survived,
        "Cancels a request that was answered and one that was just sent, and the tool of `--tool` while it runs."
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
        "Times the tool of `--tool`, cancels a second call early, and listens for as long as it would have run."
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
const HEAD_START: Duration = Duration::from_millis(100);

fn cancels_by_notification(probe: &Probe) -> Step<()> {
    match probe.is_modern() && !probe.is_over(Transport::Stdio) {
        true => skip("in 2026-07-28 a client cancels by closing the stream"),
        false => Ok(()),
    }
}

async fn cancellation_survived(probe: &Probe) -> Verdict {
    cancels_by_notification(probe)?;
    let (session, tool) = session_and_tool(probe).await?;
    let answered = session.send(session.idle_message());
    answered.answer().await.or_undecided("before any cancellation")?;
    let mut calls = vec![answered];
    if let Some(tool) = &tool {
        calls.push(tool.call());
        calls[1].reaches(HEAD_START, |answer| answer.response.is_some()).await;
    }
    calls.push(session.send(session.idle_message()));
    for call in calls.iter().rev() {
        session.notify(CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" })).await?;
    }
    goes_on(&session, tool).await
}

async fn invalid_cancellation_ignored(probe: &Probe) -> Verdict {
    cancels_by_notification(probe)?;
    let session = probe.session().await?;
    session.notify(CANCELLED, json!({ "requestId": "upheld-never-sent" })).await?;
    session.round_trip().await?;
    require(!session.link.had_stray_response.get(), "no response", "the cancellation was answered")?;
    session.link.provoked.set(true);
    session.notify(CANCELLED, json!({ "reason": "upheld names no request" })).await?;
    session.round_trip().await?;
    session.round_trip().await?;
    Ok("ignored".into())
}

async fn cancellation_honoured(probe: &Probe) -> Verdict {
    cancels_by_notification(probe)?;
    if probe.options().role == crate::Role::Gateway {
        return skip("for a gateway, `cancellation-relayed` judges that");
    }
    let tool = Tool::named(probe).await?;
    let started = Instant::now();
    tool.succeed().await.or_undecided("the call")?;
    let duration = started.elapsed();
    let too_quick =
        || undecided(format!("the tool is done too soon to cancel; name one that takes over {}", seconds(CANCELLABLE)));
    if duration < CANCELLABLE {
        return too_quick();
    }
    let call = tool.call();
    if call.reaches(duration / 4, |answer| answer.response.is_some()).await {
        return too_quick();
    }
    tool.session.notify(CANCELLED, json!({ "requestId": call.exchange.request["id"], "reason": "upheld" })).await?;
    let is_answered = call.reaches(duration + duration / 2, |answer| answer.response.is_some()).await;
    require(!is_answered, "no response to a cancelled request", format!("the cancelled call got {}", call.so_far()))?;
    tool.session.round_trip().await.or_undecided("after the cancellation")?;
    Ok("the cancelled call was not answered".into())
}

async fn disconnect_survived(probe: &Probe) -> Verdict {
    let (session, tool) = session_and_tool(probe).await?;
    let call = tool.as_ref().map_or_else(|| session.send(session.idle_message()), Tool::call);
    call.reaches(HEAD_START, |answer| answer.status.is_some()).await;
    drop(call);
    session.trace.remark("the connection is closed");
    goes_on(&session, tool).await
}

async fn session_and_tool(probe: &Probe) -> Step<(Session, Option<Tool>)> {
    let tool = probe.pass.target.tool.borrow().clone();
    match tool {
        Some(_) => Tool::named(probe).await.map(|tool| (tool.session.clone(), Some(tool))),
        None => Ok((probe.session().await?, None)),
    }
}

/// A server may die only when the abandoned call is done, and may answer one more request while it dies.
async fn goes_on(session: &Session, tool: Option<Tool>) -> Verdict {
    if let Some(tool) = tool {
        tool.outlast().await;
    }
    session.round_trip().await?;
    session.round_trip().await?;
    Ok("the server goes on".into())
}
