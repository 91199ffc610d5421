//! A server that dies or stalls.

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::scenario::Action;
use crate::revision::{ANY, Transport};
use crate::verdict::{Verdict, fail, require, skip};
use crate::wire::message::{CANCELLED, Message};
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "crash-fails-pending-call",
        ANY,
        crash_fails_pending_call,
        "The server crashes in the middle of a call. The client must finish within the timeout, and not hang."
    )
    .waits(),
    check!(
        "stalled-call-given-up",
        ANY,
        stalled_call_given_up,
        "The server never answers a call. The client must give up within `--client-timeout`."
    )
    .once()
    .waits(),
    check!(
        "stalled-call-cancelled",
        ANY,
        stalled_call_cancelled,
        "A client that times out on an unanswered call must cancel it, unless it ends the whole session."
    )
    .once(),
    check!(
        "cancellations-valid",
        ANY,
        cancellations_valid,
        "Each cancellation must name a request that the client made, and never `initialize`."
    )
    .once(),
];

async fn crash_fails_pending_call(context: &Context<'_>) -> Verdict {
    context.require_ending().await?;
    let trial = context.with_action(Action::Die).await?;
    require(
        trial.is_over(),
        "the pending call fails when the server crashes",
        format!("the client {}", trial.ending()),
    )?;
    Ok(format!("the client {}", trial.ending()))
}

async fn stalled_call_given_up(context: &Context<'_>) -> Verdict {
    context.require_ending().await?;
    let trial = context.stalled().await?;
    let has_cancelled = trial.record.requests(CANCELLED).next().is_some();
    if trial.is_over() || has_cancelled {
        Ok("stops waiting for the unanswered call".into())
    } else {
        context.still_waiting(&trial, "the client stops waiting for the unanswered call")
    }
}

async fn stalled_call_cancelled(context: &Context<'_>) -> Verdict {
    let is_http = context.protocol.transport != Transport::Stdio;
    if is_http && context.protocol.revision.is_modern() {
        return skip("in 2026-07-28 a request is cancelled by closing its connection");
    }
    let trial = context.stalled().await?;
    let record = &trial.record;
    let goes_on = record.after_trigger().any(|arrival| arrival.is_work());
    let has_ended_session = !is_http || record.sessions.last().is_some_and(|session| record.deletes(session) > 0);
    match trial.outcome() {
        _ if record.requests(CANCELLED).next().is_some() => Ok("sends `notifications/cancelled`".into()),
        None if !goes_on => skip("the client did not time out on the call before the check ended"),
        _ if has_ended_session && !goes_on => skip("the client ends the whole session instead"),
        _ => fail(
            "`notifications/cancelled` for a call that times out",
            "the client timed out on the call without cancelling it",
        ),
    }
}

async fn cancellations_valid(context: &Context<'_>) -> Verdict {
    let mut judged = 0;
    for trial in [context.baseline().await?, context.stalled().await?] {
        context.show_with(&trial);
        for cancellation in trial.record.requests(CANCELLED) {
            let id = &cancellation.message["params"]["requestId"];
            let named = trial.before(cancellation).filter(|one| one.message.is_request() && one.message["id"] == *id);
            let is_valid = named.clone().any(|one| one.message.method() != "initialize");
            let what = if named.count() > 0 { "which is `initialize`" } else { "which is not the id of any request" };
            require(
                is_valid,
                "the id of a request that may be cancelled",
                format!("the client cancels {}, {what}", brief(id)),
            )?;
            judged += 1;
        }
    }
    crate::client::check::holds_for(judged, "cancellation")
}
