//! Notifications, which must pass through a gateway and reach the right side.

use crate::connection::TOOLS;
use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, arrival, pass_through, say};
use crate::gateway::instance::offered;
use crate::mock::behaviour::trigger::ADDED_TOOL;
use crate::mock::behaviour::trigger::{CHANGE, HOLD, TOOLS_CHANGED};
use crate::revision::{ANY, Transport};
use crate::verdict::{Preparation, Verdict, fail, require, skip};
use crate::wire::message::{CANCELLED, Message, PROGRESS};
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "cancellation-relayed",
        ANY,
        cancellation_relayed,
        "Cancels a pending call. The upstream server that has the call must get the cancellation, with the request id that it saw, and no other upstream server may get one."
    ),
    check!(
        "progress-relayed",
        ANY,
        progress_relayed,
        "The upstream server reports progress. It must reach the client, with the client's own progress token."
    ),
    check!(
        "list-change-relayed",
        ANY,
        list_change_relayed,
        "The upstream server adds a tool and sends a list-changed notification. A gateway that announces `listChanged` must notify its client, and list the new tool."
    ),
];

async fn cancellation_relayed(context: &Context<'_>) -> Verdict {
    if context.back.revision.is_modern() && context.back.transport != Transport::Stdio {
        return skip("in 2026-07-28 a request is cancelled by closing its connection");
    }
    let mocks = context.one_or_two();
    let (_, tools) = context.open(&mocks).await?;
    // The last upstream, since a gateway that does not look the call up would pick the first.
    let (tool, mock) = (&tools[tools.len() - 1], &mocks[mocks.len() - 1]);
    // So that the ids on the two faces differ wherever the gateway makes its own.
    tool.session.connection.rpc.borrow_mut().last_id = 1000;
    let call = say(tool, HOLD);
    let held = arrival(mock, HOLD).await?;
    tool.session.cancel(call).await.or_undecided("the cancellation could not be sent")?;
    let expected = format!("`{CANCELLED}` for the id {}, at that upstream only", brief(&held.message["id"]));
    if !mock.reaches(mock.timeout / 2, |record| record.is_cancelled(&held)).await {
        let other =
            mock.record.borrow().requests(CANCELLED).next().map(|one| brief(&one.message["params"]["requestId"]));
        return fail(
            expected,
            other.map_or("the upstream server got no cancellation".into(), |id| {
                format!("the upstream server got a cancellation for {id}")
            }),
        );
    }
    if mocks.len() > 1 {
        pass_through(&tools[0], &mocks[0], "after").await.or_undecided("a call to the other upstream server failed")?;
        let strays = mocks[0].record.borrow().requests(CANCELLED).count();
        require(strays == 0, expected, "another upstream server got a cancellation too")?;
    }
    Ok("the cancellation reaches the upstream server that has the call".into())
}

async fn progress_relayed(context: &Context<'_>) -> Verdict {
    let mocks = [context.mock(0, context.with_triggers())];
    let (_, tools) = context.open(&mocks).await?;
    let (session, timeout) = (&tools[0].session, context.options.timeout / 2);
    session.get_stream().await;
    let call = say(&tools[0], HOLD);
    let expected = "the upstream server's progress, with the client's progress token";
    let is_asked = !arrival(&mocks[0], HOLD).await?.message.meta("progressToken").is_null();
    require(is_asked, expected, "the call reached the upstream without a progress token")?;
    let token = call.exchange.request.meta("progressToken");
    let is_ours = |one: &serde_json::Value| one.method() == PROGRESS && one["params"]["progressToken"] == *token;
    let came = call.reaches(timeout, |answer| answer.related.iter().any(is_ours)).await;
    let has_strayed = session.connection.heard.borrow().contains(PROGRESS);
    require(
        came,
        expected,
        if has_strayed { "progress arrived with a different token" } else { "no progress notification arrived" },
    )?;
    Ok("progress arrives while the call is running".into())
}

async fn list_change_relayed(context: &Context<'_>) -> Verdict {
    if context.back.revision.is_modern() {
        return skip("the mock server sends list changes only in revisions before 2026-07-28");
    }
    let mocks = [context.mock(0, context.with_triggers())];
    let (_, tools) = context.open(&mocks).await?;
    let session = &tools[0].session;
    if session.capability("tools")["listChanged"] != true {
        return skip("the gateway announces no `listChanged`");
    }
    let _stream = session.listen_for_changes(&[TOOLS]).await?;
    // A gateway may open its own stream only after the handshake.
    let is_listening = |record: &crate::mock::Record| record.streams_opened > 0 || !record.children.is_empty();
    pass_through(&tools[0], &mocks[0], "before").await.or_undecided("a setup call failed")?;
    mocks[0].reaches(session.timeout() / 10, is_listening).await;
    session.connection.heard.send_replace(Default::default());
    pass_through(&tools[0], &mocks[0], CHANGE).await.or_undecided("a setup call failed")?;
    require(
        session.hears(TOOLS_CHANGED).await,
        format!("the gateway sends `{TOOLS_CHANGED}` to its client"),
        "no such notification arrived",
    )?;
    let listed = offered(session, TOOLS).await?;
    let is_listed = listed.iter().any(|tool| tool.to_string().contains(ADDED_TOOL));
    require(is_listed, "the new tool is listed after the notification", "the list is still the old one")?;
    Ok("notifies its client, and lists the new tool".into())
}
