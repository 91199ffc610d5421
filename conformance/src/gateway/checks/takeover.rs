//! Replacing a running gateway, or reloading its configuration.

use serde_json::json;
use tokio::time::sleep;

use super::{Check, check};
use crate::gateway::bench::{Bench, pass_through, rig, say, server_name, unprepared};
use crate::gateway::handover::{AFTERMATH, Handover, KEPT, REMOVED};
use crate::mock::Record;
use crate::mock::plan::{Child, Offer, Plan, SLOW_DELETE, Twist};
use crate::revision::{STDIO, STREAMABLE};
use crate::verdict::{Step, Stop, Verdict, count, fail, require};

pub(super) const CHECKS: &[Check] = &[
    check!("takeover-deletes-orphan-once", STREAMABLE, deletes_orphan_once, "Takes a server out of the configuration. Its session must get exactly one DELETE, and only once the front has stopped using it.").taking_over(),
    check!("takeover-keeps-matched", STREAMABLE, keeps_matched, "A server that stays in the configuration must get no DELETE, and its next call in the same session.").taking_over(),
    check!("takeover-abort-deletes-nothing", STREAMABLE, abort_deletes_nothing, "Tries with a file that is no JSON, with an invalid entry, and with a successor that is killed while it connects. Unless that commits, no DELETE may come, and the gateway must serve on.").taking_over(),
    check!("matched-child-kept", STDIO, keeps_matched, "A child that stays in the configuration must live through the takeover, and get the next call.").taking_over(),
    check!("removed-child-reaped", STDIO, removed_child_reaped, "Takes a wrapper and its child out of the configuration. Both must be gone after the takeover.").taking_over(),
];

/// Waits for the end of the removed server's session or child. Sessions from before may keep the old configuration.
async fn let_go(handover: &Handover<'_>) -> bool {
    let (mock, tool) = (&handover.mocks[REMOVED], &handover.tools[REMOVED]);
    let is_gone = |record: &Record| !record.is_open(&handover.held[REMOVED]);
    if mock.reaches(AFTERMATH, is_gone).await {
        return true;
    }
    if pass_through(tool, mock, "draining").await.is_ok() && tool.session.link.pipes.get().is_none() {
        tool.session.close().await;
    }
    mock.reaches(mock.timeout, is_gone).await
}

async fn deletes_orphan_once(bench: &Bench<'_>) -> Verdict {
    let handover = Handover::prepare(bench, bench.plan(Offer::Whole), None).await?;
    let (mock, session) = (&handover.mocks[REMOVED], &handover.held[REMOVED].0);
    let expected = "one DELETE for the removed server's session, after the commit";
    mock.record.send_modify(|record| record.lingers_on = Some(session.clone()));
    handover.begin_adding(bench.plan(Offer::Whole), |_| {}).await?;
    // While the mock takes its time over the DELETE, a gateway that has committed no longer routes to that session.
    let is_early = async {
        mock.until(|record| record.deletes(session) > 0).await;
        sleep(SLOW_DELETE * 2 / 3).await;
        say(&handover.tools[REMOVED], "late").reaches(SLOW_DELETE / 3, |answer| answer.response.is_some()).await;
        std::future::pending().await
    };
    let is_deleted = tokio::select! {
        deleted = async { handover.commit().await?; Ok(let_go(&handover).await) } => deleted?,
        never = is_early => never,
    };
    require(is_deleted, expected, format!("0 DELETEs for {session}"))?;
    let is_still_used = mock.record.borrow().call_saying("late").is_some_and(|call| call.session() == *session);
    require(!is_still_used, expected, "the DELETE came while calls were still sent to that session")?;
    sleep(AFTERMATH).await;
    handover.stop().await;
    let deletes = mock.record.borrow().deletes(session);
    require(deletes == 1, expected, format!("{} for {session}", count(deletes, "DELETE")))?;
    Ok("one DELETE, after the commit".into())
}

/// Requires that an upstream's child or session is as it was before the takeover.
pub(super) async fn require_kept(handover: &Handover<'_>, position: usize, expected: &str) -> Step<()> {
    let (mock, held) = (&handover.mocks[position], &handover.held[position]);
    let (holder, ended) = if held.0.is_empty() { ("child", "was ended") } else { ("session", "got a DELETE") };
    require(mock.record.borrow().is_open(held), expected, format!("its {holder} {ended}"))?;
    let serving = handover.serving(position).await;
    let serving = serving.map_err(|stop| Stop::mismatch(expected, format!("it is out of reach: {}", stop.cause())))?;
    require(serving == *held, expected, format!("its next call came through another {holder}"))
}

async fn keeps_matched(bench: &Bench<'_>) -> Verdict {
    let handover = Handover::prepare(bench, bench.plan(Offer::Whole), None).await?;
    handover.begin_adding(bench.plan(Offer::Whole), |_| {}).await?;
    handover.commit().await?;
    require_kept(&handover, KEPT, "a server that did not change is adopted as it is").await?;
    Ok("adopted as it is".into())
}

async fn abort_deletes_nothing(bench: &Bench<'_>) -> Verdict {
    let handover = Handover::prepare(bench, bench.plan(Offer::Whole), None).await?;
    let (mut aborted, summary) = (Vec::new(), |causes: &[&str]| format!("no DELETE after {}", causes.join(", ")));

    rig(&handover.scene)?.write_config(r#"{"mcpServers": {"#).map_err(unprepared)?;
    handover.run_command()?.exits_within(bench.options.timeout).await;
    require_untouched(&handover, "a file that is no JSON", &mut aborted).await?;

    // A gateway may pass over a bad entry and commit. It has then rightly deleted the removed server's session.
    let invalid = json!({ "transport": "upheld-none", "type": "upheld-none" });
    let successor = handover.begin(|servers| _ = servers.insert("invalid".into(), invalid))?;
    let ended = async {
        successor.exits_within(bench.options.timeout).await;
        sleep(AFTERMATH).await;
    };
    tokio::select! { () = ended => {}, Ok(()) = handover.commit() => {} }
    if handover.has_committed().await == Ok(false) {
        if let Err(stop) = require_untouched(&handover, "an invalid entry", &mut aborted).await {
            // It may only have been slow to commit.
            sleep(AFTERMATH).await;
            return if handover.has_committed().await == Ok(true) { Ok(summary(&aborted)) } else { Err(stop) };
        }
        kill_midway(bench, &handover, &mut aborted).await?;
        // A command that can never take over has aborted nothing.
        if handover.has_committed().await == Ok(false) {
            handover.begin(|servers| servers.retain(|name, _| *name == server_name(KEPT)))?;
            handover.commit().await?;
        }
    }
    Ok(summary(&aborted))
}

/// A successor that connects to a new server before it commits can be caught there.
async fn kill_midway(bench: &Bench<'_>, handover: &Handover<'_>, aborted: &mut Vec<&str>) -> Step<()> {
    let silent = Plan { twist: Twist::Stall, at: "initialize", ..bench.plan(Offer::Cued) };
    let added = handover.begin_adding(silent, |servers| _ = servers.shift_remove("invalid")).await?;
    let (Some(successor), Some(old)) = (handover.successor(), handover.scene.probe.process()) else { return Ok(()) };
    let is_caught = tokio::select! {
        is_heard = added.reaches(added.timeout / 2, |record| record.last_heard.is_some()) => is_heard,
        _ = successor.exited() => false,
        _ = old.exited() => false,
    };
    if is_caught && successor.status().is_none() {
        successor.kill();
        sleep(AFTERMATH).await;
        if old.status().is_none() && handover.has_committed().await == Ok(false) {
            require_untouched(handover, "a killed successor", aborted).await?;
        }
    }
    // A gateway that reloads by itself may still be waiting for that server.
    added.release();
    sleep(AFTERMATH).await;
    Ok(())
}

async fn require_untouched<'a>(handover: &Handover<'_>, cause: &'a str, aborted: &mut Vec<&'a str>) -> Step<()> {
    sleep(AFTERMATH).await;
    let expected = format!("after {cause}, no DELETE, and the gateway serves on");
    for (mock, (session, _)) in handover.mocks.iter().zip(&handover.held) {
        let deletes = mock.record.borrow().deletes(session);
        require(deletes == 0, &expected, format!("after {cause}, {} for {session}", count(deletes, "DELETE")))?;
    }
    if let Err(stop) = handover.serving(REMOVED).await {
        return fail(expected, format!("after {cause}, a call fails: {}", stop.cause()));
    }
    aborted.push(cause);
    Ok(())
}

async fn removed_child_reaped(bench: &Bench<'_>) -> Verdict {
    let handover = Handover::prepare(bench, Plan { child: Child::Wrapped, ..bench.plan(Offer::Whole) }, None).await?;
    handover.begin_adding(bench.plan(Offer::Whole), |_| {}).await?;
    handover.commit().await?;
    require(let_go(&handover).await, "nothing of a removed server is left", "the wrapper's child lives on")?;
    Ok("nothing is left".into())
}
