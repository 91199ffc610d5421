//! Replacing a running gateway, or reloading its configuration.

use serde_json::json;
use tokio::time::sleep;

use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, harness, pass_through, say, server_name, unprepared};
use crate::gateway::takeover::{AFTERMATH, KEPT, REMOVED, Takeover};
use crate::mock::Record;
use crate::mock::SLOW_DELETE;
use crate::mock::scenario::{Action, Behaviour, Child, Scenario};
use crate::revision::{STDIO, STREAMABLE};
use crate::verdict::{Step, Stop, Verdict, count, fail, require};

pub(super) const CHECKS: &[Check] = &[
    check!("takeover-deletes-orphan-once", STREAMABLE, deletes_orphan_once, "Removes a server from the configuration. Its session must get exactly one DELETE, and only after the gateway has stopped sending calls to it.").of_takeover(),
    check!("takeover-keeps-matched", STREAMABLE, keeps_matched, "A server that stays in the configuration must get no DELETE, and its next call must use the same session.").of_takeover(),
    check!("takeover-abort-deletes-nothing", STREAMABLE, abort_deletes_nothing, "Attempts a takeover with a file that is not JSON, with an invalid entry, and with a new gateway that is killed while it connects. Unless the takeover completes, no DELETE may be sent, and the old gateway must keep serving.").of_takeover(),
    check!("matched-child-kept", STDIO, keeps_matched, "A stdio server that stays in the configuration must keep running through the takeover, and get the next call.").of_takeover(),
    check!("removed-child-reaped", STDIO, removed_child_reaped, "Removes a stdio server from the configuration that is a wrapper script with a child process. Both processes must be gone after the takeover.").of_takeover(),
];

/// Waits for the end of the removed server's session or child. Sessions from before may keep the old configuration.
async fn let_go(takeover: &Takeover<'_>) -> bool {
    let (mock, tool) = (&takeover.mocks[REMOVED], &takeover.tools[REMOVED]);
    let is_gone = |record: &Record| !record.is_open(&takeover.held[REMOVED]);
    if mock.reaches(AFTERMATH, is_gone).await {
        return true;
    }
    if pass_through(tool, mock, "draining").await.is_ok() && tool.session.connection.pipes.get().is_none() {
        tool.session.close().await;
    }
    mock.reaches(mock.timeout, is_gone).await
}

async fn deletes_orphan_once(context: &Context<'_>) -> Verdict {
    let takeover = Takeover::prepare(context, context.strict(), None).await?;
    let (mock, session) = (&takeover.mocks[REMOVED], &takeover.held[REMOVED].0);
    let expected = "one DELETE for the removed server's session, after the takeover has taken effect";
    mock.record.send_modify(|record| record.slow_delete = Some(session.clone()));
    takeover.begin_adding(context.strict(), |_| {}).await?;
    // While the mock takes its time over the DELETE, a gateway that has committed no longer routes to that session.
    let is_early = async {
        mock.until(|record| record.deletes(session) > 0).await;
        sleep(SLOW_DELETE * 2 / 3).await;
        say(&takeover.tools[REMOVED], "late").reaches(SLOW_DELETE / 3, |answer| answer.response.is_some()).await;
        std::future::pending().await
    };
    let is_deleted = tokio::select! {
        deleted = async { takeover.commit().await?; Ok(let_go(&takeover).await) } => deleted?,
        never = is_early => never,
    };
    require(is_deleted, expected, format!("0 DELETEs for {session}"))?;
    let is_still_used = mock.record.borrow().call_saying("late").is_some_and(|call| call.session() == *session);
    require(!is_still_used, expected, "the DELETE came while calls were still sent to that session")?;
    sleep(AFTERMATH).await;
    takeover.stop().await;
    let deletes = mock.record.borrow().deletes(session);
    require(deletes == 1, expected, format!("{} for {session}", count(deletes, "DELETE")))?;
    Ok("one DELETE, after the takeover has taken effect".into())
}

/// Requires that an upstream's child or session is as it was before the takeover.
pub(super) async fn require_kept(takeover: &Takeover<'_>, position: usize, expected: &str) -> Step<()> {
    let (mock, held) = (&takeover.mocks[position], &takeover.held[position]);
    let (holder, ended) = if held.0.is_empty() { ("process", "was stopped") } else { ("session", "got a DELETE") };
    require(mock.record.borrow().is_open(held), expected, format!("the upstream server's {holder} {ended}"))?;
    let serving = takeover.serving(position).await;
    let serving = serving.map_err(|stop| {
        Stop::mismatch(expected, format!("the upstream server can no longer be reached: {}", stop.cause()))
    })?;
    require(serving == *held, expected, format!("the next call reached the upstream server in a different {holder}"))
}

async fn keeps_matched(context: &Context<'_>) -> Verdict {
    let takeover = Takeover::prepare(context, context.strict(), None).await?;
    takeover.begin_adding(context.strict(), |_| {}).await?;
    takeover.commit().await?;
    require_kept(&takeover, KEPT, "the takeover keeps the session or process of an unchanged server").await?;
    Ok("keeps the unchanged server's session or process".into())
}

async fn abort_deletes_nothing(context: &Context<'_>) -> Verdict {
    let takeover = Takeover::prepare(context, context.strict(), None).await?;
    let (mut aborted, summary) = (Vec::new(), |causes: &[&str]| format!("no DELETE after {}", causes.join(", ")));

    harness(&takeover.instance)?.write_config(r#"{"mcpServers": {"#).map_err(unprepared)?;
    takeover.run_command()?.exits_within(context.options.timeout).await;
    require_untouched(&takeover, "a file that is not JSON", &mut aborted).await?;

    // A gateway may pass over a bad entry and commit. It has then rightly deleted the removed server's session.
    let invalid = json!({ "transport": "upheld-none", "type": "upheld-none" });
    let successor = takeover.begin(|servers| _ = servers.insert("invalid".into(), invalid))?;
    let ended = async {
        successor.exits_within(context.options.timeout).await;
        sleep(AFTERMATH).await;
    };
    tokio::select! { () = ended => {}, Ok(()) = takeover.commit() => {} }
    if takeover.has_committed().await == Ok(false) {
        if let Err(stop) = require_untouched(&takeover, "an invalid entry", &mut aborted).await {
            // It may only have been slow to commit.
            sleep(AFTERMATH).await;
            return if takeover.has_committed().await == Ok(true) { Ok(summary(&aborted)) } else { Err(stop) };
        }
        kill_midway(context, &takeover, &mut aborted).await?;
        // A command that can never take over has aborted nothing.
        if takeover.has_committed().await == Ok(false) {
            takeover.begin(|servers| servers.retain(|name, _| *name == server_name(KEPT)))?;
            takeover.commit().await?;
        }
    }
    Ok(summary(&aborted))
}

/// A successor that connects to a new server before it commits can be caught there.
async fn kill_midway(context: &Context<'_>, takeover: &Takeover<'_>, aborted: &mut Vec<&str>) -> Step<()> {
    let silent = context.with_triggers().with(Behaviour::At("initialize".into(), Action::Stall));
    let added = takeover.begin_adding(silent, |servers| _ = servers.shift_remove("invalid")).await?;
    let (Some(successor), Some(old)) = (takeover.successor(), takeover.instance.client.process()) else {
        return Ok(());
    };
    let is_caught = tokio::select! {
        is_heard = added.reaches(added.timeout / 2, |record| record.last_heard.is_some()) => is_heard,
        _ = successor.exited() => false,
        _ = old.exited() => false,
    };
    if is_caught && successor.status().is_none() {
        successor.kill();
        sleep(AFTERMATH).await;
        if old.status().is_none() && takeover.has_committed().await == Ok(false) {
            require_untouched(takeover, "a takeover whose new gateway is killed", aborted).await?;
        }
    }
    // A gateway that reloads by itself may still be waiting for that server.
    added.release();
    sleep(AFTERMATH).await;
    Ok(())
}

async fn require_untouched<'a>(takeover: &Takeover<'_>, cause: &'a str, aborted: &mut Vec<&'a str>) -> Step<()> {
    sleep(AFTERMATH).await;
    let expected = format!("after {cause}, no DELETE is sent, and the gateway keeps serving");
    for (mock, (session, _)) in takeover.mocks.iter().zip(&takeover.held) {
        let deletes = mock.record.borrow().deletes(session);
        require(deletes == 0, &expected, format!("after {cause}, {} for {session}", count(deletes, "DELETE")))?;
    }
    if let Err(stop) = takeover.serving(REMOVED).await {
        return fail(expected, format!("after {cause}, a call fails: {}", stop.cause()));
    }
    aborted.push(cause);
    Ok(())
}

async fn removed_child_reaped(context: &Context<'_>) -> Verdict {
    let takeover = Takeover::prepare(context, Scenario { child: Child::Wrapped, ..context.strict() }, None).await?;
    takeover.begin_adding(context.strict(), |_| {}).await?;
    takeover.commit().await?;
    require(
        let_go(&takeover).await,
        "no process of a removed server is left",
        "the wrapper script's child process is still running",
    )?;
    Ok("no process is left".into())
}
