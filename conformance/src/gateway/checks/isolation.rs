//! Sessions and calls that must not meet.

use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, arrival, pass_through, require_echo, say, tool_anew};
use crate::mock::behaviour::trigger::HOLD;
use crate::revision::{ANY, Transport};
use crate::verdict::{Preparation, Verdict, require, skip};
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "sessions-isolated",
        ANY,
        sessions_isolated,
        "Calls the upstream server from two open sessions, and from a third after the first has ended. No two of them may reach the same upstream process or upstream session."
    ),
    check!(
        "calls-kept-apart",
        ANY,
        calls_kept_apart,
        "Two sessions have calls with the same request id in flight. Each must get its own response, and the upstream server must not get the same id twice."
    ),
    check!(
        "session-outlives-stalled-call",
        ANY,
        outlives_stalled_call,
        "Abandons a call that the upstream server never answers. The session's next call must still be answered."
    ),
];

async fn sessions_isolated(context: &Context<'_>) -> Verdict {
    let is_http = context.back.transport != Transport::Stdio;
    if context.front.revision.is_modern() || (is_http && context.back.revision.is_modern()) {
        return skip("2026-07-28 has no sessions");
    }
    let mocks = [context.mock(0, context.with_triggers())];
    let ((instance, tools), mock) = (context.open(&mocks).await?, &mocks[0]);
    let mut first = Vec::new();
    for message in ["first 1", "first 2"] {
        first.push(pass_through(&tools[0], mock, message).await.or_undecided("a setup call failed")?.connection());
    }
    let holder = if is_http { "upstream session" } else { "upstream process" };
    let meets = async |message: &str, when: &str| {
        let reached = pass_through(&tool_anew(&instance, mock).await?, mock, message)
            .await
            .or_undecided("a setup call failed")?;
        let earlier = first.iter().filter(|connection| **connection == reached.connection()).count();
        let observed = format!("a session {when} shares its {holder} (calls already there: {earlier})");
        require(earlier == 0, "one client session does not see the upstream state of another", observed)
    };
    meets("second", "opened next to the first").await?;
    tools[0].session.close().await;
    meets("third", "opened after the first").await?;
    Ok(format!("each session has its own {holder}"))
}

async fn calls_kept_apart(context: &Context<'_>) -> Verdict {
    let mocks = [context.mock(0, context.with_triggers())];
    let ((instance, mut tools), mock) = (context.open(&mocks).await?, &mocks[0]);
    tools.push(tool_anew(&instance, mock).await?);
    let messages = [format!("{HOLD} one"), format!("{HOLD} two")];
    tools.iter().for_each(|tool| tool.session.connection.rpc.borrow_mut().last_id = 1000);
    let first = say(&tools[0], &messages[0]);
    let one = arrival(mock, &messages[0]).await?;
    let second = say(&tools[1], &messages[1]);
    // A gateway may make the second call wait for the first.
    mock.reaches(mock.timeout / 4, |record| record.call_saying(&messages[1]).is_some()).await;
    let is_sessionless = one.is_modern() && one.verb().is_some();
    let is_reused = mock.record.borrow().call_saying(&messages[1]).is_some_and(|other| {
        other.connection() == one.connection() && other.message["id"] == one.message["id"] && !is_sessionless
    });
    let observed = format!("the upstream has two calls with the id {} in flight", brief(&one.message["id"]));
    require(!is_reused, "a unique id for each call in flight", observed)?;
    mock.release();
    require_echo(&first, &messages[0]).await?;
    require_echo(&second, &messages[1]).await?;
    Ok("each session gets its own answer".into())
}

async fn outlives_stalled_call(context: &Context<'_>) -> Verdict {
    let mocks = [context.mock(0, context.with_triggers())];
    let (_, tools) = context.open(&mocks).await?;
    pass_through(&tools[0], &mocks[0], "before").await.or_undecided("a setup call failed")?;
    let stalled = say(&tools[0], HOLD);
    arrival(&mocks[0], HOLD).await?;
    tools[0].session.cancel(stalled).await?;
    pass_through(&tools[0], &mocks[0], "after").await?;
    Ok("the next call is answered".into())
}
