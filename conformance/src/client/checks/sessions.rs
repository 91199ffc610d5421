//! The sessions of Streamable HTTP.

use super::headers::follows_handshake;
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::expect;
use crate::mock::scenario::{Action, Behaviour};
use crate::observations::Observations;
use crate::revision::{ANY, STREAMABLE};
use crate::verdict::{Step, Stop, Verdict, count, fail, require, undecided};
use crate::wire::message::Message;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "session-id-sent",
        STREAMABLE,
        session_id_sent,
        "Each POST, GET and DELETE after `initialize` must have a session id that the server issued."
    ),
    check!(
        "session-deleted-once",
        STREAMABLE,
        session_deleted_once,
        "Counts the DELETE requests for each session when the client shuts down normally, with and without an open GET stream."
    ),
    check!(
        "session-deleted-on-sigterm",
        STREAMABLE,
        session_deleted_on_sigterm,
        "Delays the response to a call, sends SIGTERM to the client's own process, and counts the DELETEs."
    ),
    check!(
        "reinitializes-after-404",
        STREAMABLE,
        reinitializes_after_404,
        "Answers a call with 404, as for an expired session. The client must send a new `initialize`, without the expired session id."
    ),
    check!(
        "connection-reused",
        ANY,
        connection_reused,
        "All requests of one run must use the same session, or the same stdio server process."
    ),
];

async fn session_id_sent(context: &Context<'_>) -> Step<Observations> {
    context
        .each_arrival("request", |trial, arrival| {
            let what = if arrival.session().is_empty() { "no session id" } else { "an id that was never issued" };
            let is_issued = trial.record.sessions.contains(&arrival.session());
            follows_handshake(trial, arrival).then(|| {
                require(is_issued, "the session id on every later request", format!("{} has {what}", arrival.name()))
            })
        })
        .await
}

/// Requires a DELETE for each session. That there is only one is practice, and is judged beside it.
fn each_deleted(trial: &Trial, occasion: &str) -> Step<Observations> {
    let (record, expected) = (&trial.record, format!("one DELETE for each session {occasion}"));
    if record.sessions.is_empty() {
        return undecided("the client opened no session");
    }
    let with_ending = |mut stop: Stop| {
        if let Stop::Fail(mismatch) = &mut stop {
            mismatch.observed += &format!("; the client {}", trial.ending());
        }
        stop
    };
    expect::deletes(record, &expected, |deletes| deletes > 0).map_err(with_ending)?;
    let once = expect::deletes(record, &expected, |deletes| deletes == 1).map_err(with_ending);
    let summary = format!("{}, one DELETE each", count(record.sessions.len(), "session"));
    Ok(Observations::from(summary).and("client-deletes-session-once", once))
}

async fn session_deleted_once(context: &Context<'_>) -> Step<Observations> {
    let judge = |trial: &Trial| each_deleted(trial, "at a normal shutdown");
    let mut observed = context.at_normal_end(context.scenario(), judge).await?;
    let [_, paged] = context.ordinary().await?;
    if paged.succeeded() {
        observed.merge(context.at_normal_end(context.paged(), judge).await?);
    }
    Ok(observed)
}

async fn session_deleted_on_sigterm(context: &Context<'_>) -> Step<Observations> {
    each_deleted(&*context.with_action(Action::Terminate).await?, "after SIGTERM")
}

async fn reinitializes_after_404(context: &Context<'_>) -> Verdict {
    let trial =
        context.reaching(context.scenario_with(Behaviour::ExpireSession(context.work().await?.to_owned()))).await?;
    let Some(dead) = trial.record.ended_sessions.last() else { return undecided("the client sends no session id") };
    let expected = "a new `initialize` without a session id";
    let again: Vec<_> =
        trial.record.after_trigger().filter(|arrival| arrival.message.method() == "initialize").collect();
    let keeps_id =
        trial.record.after_trigger().any(|arrival| arrival.message.is_request() && arrival.session() == *dead);
    match again.iter().any(|arrival| arrival.session().is_empty()) {
        true => Ok("starts a new session".into()),
        false if keeps_id => fail(expected, "the client keeps sending the expired session id"),
        false => fail(expected, format!("the client {}", trial.ending())),
    }
}

async fn connection_reused(context: &Context<'_>) -> Verdict {
    let mut requests = 0;
    for trial in context.ordinary().await? {
        context.show_with(&trial);
        let is_served = |modern: bool| modern == context.protocol.revision.is_modern();
        let work = trial.record.messages().filter(|arrival| arrival.is_work() && is_served(arrival.is_modern()));
        if let Some(front_work) = &trial.front_work {
            // A gateway may keep one connection for its lists and one for each session, but needs none for a repeat.
            let Some((start, end)) = front_work.repeated else { continue };
            let known: Vec<_> = work.clone().filter(|arrival| arrival.at < start).map(|one| one.connection()).collect();
            let mut repeats = work.clone().filter(|arrival| (start..end).contains(&arrival.at));
            if let Some(stray) = repeats.find(|arrival| !known.contains(&arrival.connection())) {
                return fail(
                    "the same session or server process is reused",
                    format!("a repeated {} uses a new session or server process", stray.name()),
                );
            }
            requests = requests.max(work.filter(|arrival| arrival.at < end).count());
            continue;
        }
        let mut connections: Vec<_> = work.map(|arrival| arrival.connection()).collect();
        requests = requests.max(connections.len());
        connections.sort();
        connections.dedup();
        let observed =
            format!("the requests of one run are spread over {} sessions or server processes", connections.len());
        require(connections.len() <= 1, "one session or server process for all requests", observed)?;
    }
    if requests < 2 {
        crate::verdict::skip("the client makes only one request")
    } else {
        Ok(format!("{requests} requests share one session or server process"))
    }
}
