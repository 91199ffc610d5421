//! The sessions of Streamable HTTP.

use super::headers::follows_handshake;
use super::{Check, check, holds_for};
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::plan::{Offer, Plan, Twist};
use crate::revision::{ANY, STREAMABLE};
use crate::verdict::{Step, Verdict, count, fail, require, undecided};
use crate::wire::message::Message;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "session-id-sent",
        STREAMABLE,
        session_id_sent,
        "Each POST, GET and DELETE after `initialize` must have an id that was issued."
    ),
    check!(
        "session-deleted-once",
        STREAMABLE,
        session_deleted_once,
        "Counts the DELETEs for each id that was issued, at a normal end: with a GET stream open, and without."
    ),
    check!(
        "session-deleted-on-sigterm",
        STREAMABLE,
        session_deleted_on_sigterm,
        "Holds a call back, sends SIGTERM to the client's own process, and counts the DELETEs."
    ),
    check!(
        "reinitializes-after-404",
        STREAMABLE,
        reinitializes_after_404,
        "Answers a call with 404. `initialize` must follow, without the dead id."
    ),
    check!(
        "connection-reused",
        ANY,
        connection_reused,
        "All the work of one run must be done in one session, or by one child."
    ),
];

async fn session_id_sent(stage: &Stage<'_>) -> Verdict {
    let judged = stage.each_arrival(|trial, arrival| {
        let what = if arrival.session().is_empty() { "no session id" } else { "an id that was never issued" };
        let is_issued = trial.record.sessions.contains(&arrival.session());
        follows_handshake(trial, arrival).then(|| {
            require(is_issued, "the session id on every later request", format!("{} has {what}", arrival.name()))
        })
    });
    holds_for(judged.await?, "request")
}

fn each_deleted_once(trial: &Trial, occasion: &str) -> Step<usize> {
    let sessions = &trial.record.sessions;
    for session in sessions {
        let deletes = trial.record.deletes(session);
        let observed = format!("{} for {session}; the client {}", count(deletes, "DELETE"), trial.ending());
        require(deletes == 1, format!("one DELETE for each session {occasion}"), observed)?;
    }
    if sessions.is_empty() { undecided("the client opened no session") } else { Ok(sessions.len()) }
}

async fn session_deleted_once(stage: &Stage<'_>) -> Verdict {
    let judge = |trial: &Trial| each_deleted_once(trial, "at a normal end");
    let mut sessions = stage.at_normal_end(stage.plan(), judge).await?;
    let [_, paged] = stage.ordinary().await?;
    if paged.succeeded() {
        sessions += stage.at_normal_end(Plan { offer: Offer::Paged, ..stage.plan() }, judge).await?;
    }
    Ok(format!("{}, one DELETE each", count(sessions, "session")))
}

async fn session_deleted_on_sigterm(stage: &Stage<'_>) -> Verdict {
    let sessions = each_deleted_once(&*stage.twisted(Twist::Terminate).await?, "after SIGTERM")?;
    Ok(format!("{}, one DELETE each", count(sessions, "session")))
}

async fn reinitializes_after_404(stage: &Stage<'_>) -> Verdict {
    let trial = stage.twisted(Twist::Expire).await?;
    let Some(dead) = trial.record.ended_sessions.last() else { return undecided("the client sends no session id") };
    let expected = "a new `initialize` without a session id";
    let again: Vec<_> = trial.record.after_point().filter(|arrival| arrival.message.method() == "initialize").collect();
    let keeps_id = trial.record.after_point().any(|arrival| arrival.message.is_request() && arrival.session() == *dead);
    match again.iter().any(|arrival| arrival.session().is_empty()) {
        true => Ok("starts a new session".into()),
        false if keeps_id => fail(expected, "the client keeps sending the dead id"),
        false => fail(expected, format!("the client {}", trial.ending())),
    }
}

async fn connection_reused(stage: &Stage<'_>) -> Verdict {
    let mut requests = 0;
    for trial in stage.ordinary().await? {
        stage.look_at(&trial);
        let is_served = |modern: bool| modern == stage.dialect.revision.is_modern();
        let work = trial.record.messages().filter(|arrival| arrival.is_work() && is_served(arrival.is_modern()));
        if let Some(errand) = &trial.errand {
            // A gateway may keep one connection for its lists and one for each session, but needs none for a repeat.
            let Some((start, end)) = errand.repeated else { continue };
            let known: Vec<_> = work.clone().filter(|arrival| arrival.at < start).map(|one| one.connection()).collect();
            let mut repeats = work.clone().filter(|arrival| (start..end).contains(&arrival.at));
            if let Some(stray) = repeats.find(|arrival| !known.contains(&arrival.connection())) {
                return fail("the same session or child again", format!("a repeated {} gets a new one", stray.name()));
            }
            requests = requests.max(work.filter(|arrival| arrival.at < end).count());
            continue;
        }
        let mut connections: Vec<_> = work.map(|arrival| arrival.connection()).collect();
        requests = requests.max(connections.len());
        connections.sort();
        connections.dedup();
        let observed = format!("the work of one run is spread over {}", connections.len());
        require(connections.len() <= 1, "one session or child for all requests", observed)?;
    }
    if requests < 2 {
        crate::verdict::skip("the client makes only one request")
    } else {
        Ok(format!("{requests} requests share one"))
    }
}
