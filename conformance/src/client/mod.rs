//! Judges a client, by running it against mock servers that each behave in one way.

pub(crate) mod checks;
mod launch;
mod stage;
mod trial;

use futures_util::future::join_all;

pub(crate) use self::launch::Watch;
use self::stage::Stage;
pub(crate) use self::stage::Trials;
pub(crate) use self::trial::{Errand, Trial};
use crate::mock::plan::Plan;
use crate::outcome::{Dialect, Run};
use crate::revision::Transport;
use crate::turns::Turns;
use crate::wire::message::{CLIENT_KEY, INITIALIZED, Message};
use crate::{Error, Revision, mock, rig};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let turns = Turns::new(run.options);
    let trials = Trials::new(run.options, &turns, |options, plan, arguments, slot| {
        Box::pin(launch::run(options, plan, arguments, slot))
    });
    judge_dialects(run, &trials, &dialects(run, &trials).await?).await;
    Ok(())
}

/// What the client speaks over each transport that it can be given, the oldest revision first.
pub(crate) async fn dialects(run: &Run<'_>, trials: &Trials<'_>) -> Result<Vec<Dialect>, Error> {
    let found = join_all(rig::transports(run.options).into_iter().map(|transport| over(run, trials, transport))).await;
    let dialects: Vec<Dialect> = found.iter().flatten().flatten().copied().collect();
    for error in found.into_iter().filter_map(Result::err) {
        if dialects.is_empty() {
            return Err(error);
        }
        run.note(error.to_string());
    }
    Ok(dialects)
}

pub(crate) async fn judge_dialects(run: &Run<'_>, trials: &Trials<'_>, dialects: &[Dialect]) {
    let mut planned = Vec::new();
    for check in checks::all() {
        let mut wanted: Vec<Dialect> =
            dialects.iter().copied().filter(|dialect| run.wants(check.about, *dialect)).collect();
        if check.once {
            wanted.dedup_by_key(|dialect| dialect.transport);
        }
        planned.extend(wanted.into_iter().map(|dialect| (check, dialect)));
    }
    // Trials start in the order in which they are asked for, and those that mostly wait should overlap the rest.
    planned.sort_by_key(|(check, _)| !check.waits);
    run.plan(checks::all().map(|check| check.about), dialects, planned.len());
    join_all(planned.into_iter().map(|(check, dialect)| async move {
        let stage = Stage::new(trials, dialect);
        let verdict = (check.run)(&stage).await;
        run.record(check.about, dialect, verdict.map_err(|stop| stage.show(stop)));
    }))
    .await;
}

/// Runs the client against an older server that agrees to anything. What it tries there shows what it speaks.
async fn over(run: &Run<'_>, trials: &Trials<'_>, transport: Transport) -> Result<Vec<Dialect>, Error> {
    let dialect = |revision| Dialect { transport, revision };
    let first = trials.get(Plan::agreeable(dialect(Revision::LAST_LEGACY))).await;
    let first = first.map_err(Error::new)?;
    if first.record.is_overrun {
        return Err(first.to_error(&format!("from the client, {}", crate::wire::TooLong)));
    }
    let initialize = first.record.requests("initialize").next();
    let tries_modern = first.record.messages().find(|arrival| arrival.is_modern());
    initialize.inspect(|arrival| run.introduce(&arrival.message["params"]["clientInfo"]));
    tries_modern.inspect(|arrival| run.introduce(arrival.message.meta(CLIENT_KEY)));
    let legacy = initialize.map(|arrival| mock::agreed_revision(&arrival.message));
    if let Some(revision) = legacy {
        trials.adopt(Plan::plain(dialect(revision)), first.clone());
    }
    let named = &trials.options.revisions;
    let mut revisions: Vec<Revision> = Revision::ALL.into_iter().filter(|revision| named.contains(revision)).collect();
    if named.is_empty() {
        revisions.extend(legacy.into_iter().chain(tries_modern.map(|_| Revision::MODERN)));
    }
    if legacy.is_none() && tries_modern.is_none() {
        let hint =
            if run.options.has_upstream() { "" } else { " (the URL goes where `{upstream-url}` stands, or else last)" };
        return Err(first.to_error(&format!("the client opened no {} conversation{hint}", transport.name())));
    }
    for revision in named {
        let baseline = trials.get(Plan::plain(dialect(*revision))).await.map_err(Error::new)?;
        if !speaks(&baseline, *revision) {
            return Err(baseline.to_error(&format!("the client does not speak {revision}")));
        }
    }
    if !first.succeeded() && legacy.is_some() {
        run.note(format!("against a correct {} server the client {}", transport.name(), first.ending()));
    }
    Ok(revisions.into_iter().map(dialect).collect())
}

fn speaks(baseline: &Trial, revision: Revision) -> bool {
    let mut messages = baseline.record.messages();
    match revision.is_modern() {
        true => messages.any(|arrival| arrival.is_modern()),
        false => messages
            .any(|arrival| !arrival.is_modern() && (arrival.is_work() || arrival.message.method() == INITIALIZED)),
    }
}
