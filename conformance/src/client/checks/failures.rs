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
        "The server dies in the middle of a call. The client must end within the timeout."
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
        "A client that gives up on an unanswered call must cancel it, unless it ends the whole session."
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
    require(trial.is_over(), "the call fails when the server dies", format!("the client {}", trial.ending()))?;
    Ok(format!("the client {}", trial.ending()))
}

async fn stalled_call_given_up(context: &Context<'_>) -> Verdict {
    context.require_ending().await?;
    let trial = context.stalled().await?;
    let has_cancelled = trial.record.requests(CANCELLED).next().is_some();
    if trial.is_over() || has_cancelled {
        Ok("gives up".into())
    } else {
        context.still_waiting(&trial, "the call is given up")
    }
}

async fn stalled_call_cancelled(context: &Context<'_>) -> Verdict {
    let is_http = context.protocol.transport != Transport::Stdio;
    if is_http && context.protocol.revision.is_modern() {
        return skip("in 2026-07-28 closing the connection cancels");
    }
    let trial = context.stalled().await?;
    let record = &trial.record;
    let goes_on = record.after_trigger().any(|arrival| arrival.is_work());
    let has_ended_session = !is_http || record.sessions.last().is_some_and(|session| record.deletes(session) > 0);
    match trial.outcome() {
        _ if record.requests(CANCELLED).next().is_some() => Ok("sends `notifications/cancelled`".into()),
        None if !goes_on => skip("the client did not give the call up in time"),
        _ if has_ended_session && !goes_on => skip("the client ends the whole session instead"),
        _ => fail("`notifications/cancelled` for a call that is given up", "the call was given up without one"),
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
            let what = if named.count() > 0 { "which is `initialize`" } else { "which no request had" };
            require(
                is_valid,
                "the id of a request that may be cancelled",
                format!("it cancels {}, {what}", brief(id)),
            )?;
            judged += 1;
        }
    }
    crate::client::check::holds_for(judged, "cancellation")
}
