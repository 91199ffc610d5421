//! Judges a client, by running it against mock servers that each behave in one way.

mod callbacks;
mod check;
pub(crate) mod checks;
mod context;
mod launch;
mod trial;

use futures_util::future::join_all;

use self::context::Context;
pub(crate) use self::context::Trials;
pub(crate) use self::launch::Watch;
pub(crate) use self::trial::{FrontWork, Trial};
use crate::mock::behaviour::handshake::agreed_revision;
use crate::mock::scenario::Scenario;
use crate::result::Face;
use crate::revision::Protocol;
use crate::revision::Transport;
use crate::run::Run;
use crate::scheduler::Scheduler;
use crate::wire::message::{CLIENT_KEY, INITIALIZED, Message};
use crate::{Error, Revision, Role, harness};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let scheduler = Scheduler::new(run.options);
    let trials = Trials::new(run.options, &scheduler, |options, scenario, arguments, slot| {
        Box::pin(launch::run(options, scenario, arguments, slot))
    });
    judge_protocols(run, &trials, &protocols(run, &trials).await?).await;
    Ok(())
}

/// What the client speaks over each transport that it can be given, the oldest revision first.
pub(crate) async fn protocols(run: &Run<'_>, trials: &Trials<'_>) -> Result<Vec<Protocol>, Error> {
    protocols_over(run, trials, harness::transports(run.options).into_iter()).await
}

pub(crate) async fn protocols_over(
    run: &Run<'_>,
    trials: &Trials<'_>,
    transports: impl Iterator<Item = Transport>,
) -> Result<Vec<Protocol>, Error> {
    let found = join_all(transports.map(|transport| over(run, trials, transport))).await;
    let protocols: Vec<Protocol> = found.iter().flatten().flatten().copied().collect();
    for error in found.into_iter().filter_map(Result::err) {
        if protocols.is_empty() {
            return Err(error);
        }
        run.note(error.to_string());
    }
    Ok(protocols)
}

pub(crate) async fn judge_protocols(run: &Run<'_>, trials: &Trials<'_>, protocols: &[Protocol]) {
    let mut planned = Vec::new();
    for check in checks::all() {
        let mut wanted: Vec<Protocol> =
            protocols.iter().copied().filter(|protocol| run.wants(check.about, *protocol)).collect();
        if check.prefers_newest {
            wanted.reverse();
        }
        if check.once {
            wanted.dedup_by_key(|protocol| protocol.transport);
        }
        planned.extend(wanted.into_iter().map(|protocol| (check, protocol)));
    }
    // Trials start in the order in which they are asked for, and those that mostly wait should overlap the rest.
    planned.sort_by_key(|(check, _)| !check.waits);
    run.plan(Face::Back, checks::all().map(|check| check.about), protocols, planned.len());
    join_all(planned.into_iter().map(|(check, protocol)| async move {
        let context = Context::new(trials, protocol);
        let observed = (check.run)(&context).await;
        run.record(Face::Back, check.about, protocol, context.add_evidence(observed));
    }))
    .await;
}

/// Runs the client against an older server that agrees to anything. What it tries there shows what it speaks.
async fn over(run: &Run<'_>, trials: &Trials<'_>, transport: Transport) -> Result<Vec<Protocol>, Error> {
    let protocol = |revision| Protocol { transport, revision };
    let first = trials.get(Scenario::plain(protocol(Revision::LAST_LEGACY)).agreeable()).await;
    let first = first.map_err(Error::new)?;
    let client = run.options.role.noun();
    if first.record.is_overrun {
        return Err(first.to_error(&format!("from the {client}, {}", crate::wire::TooLong)));
    }
    let initialize = first.record.requests("initialize").next();
    let tries_modern = first.record.messages().find(|arrival| arrival.is_modern());
    initialize.inspect(|arrival| run.introduce(&arrival.message["params"]["clientInfo"]));
    tries_modern.inspect(|arrival| run.introduce(arrival.message.meta(CLIENT_KEY)));
    let legacy = initialize.map(|arrival| agreed_revision(&arrival.message));
    if let Some(revision) = legacy {
        trials.adopt(Scenario::plain(protocol(revision)), first.clone());
    }
    let named = &trials.options.revisions;
    let mut revisions: Vec<Revision> = Revision::ALL.into_iter().filter(|revision| named.contains(revision)).collect();
    if named.is_empty() {
        revisions.extend(legacy.into_iter().chain(tries_modern.map(|_| Revision::MODERN)));
    }
    if legacy.is_none() && tries_modern.is_none() {
        let hint = if run.options.has_upstream() || run.options.role != Role::Client {
            ""
        } else {
            " (upheld puts the URL in place of `{upstream-url}`, or else appends it to the command)"
        };
        return Err(first.to_error(&format!("the {client} started no MCP handshake over {}{hint}", transport.name())));
    }
    for revision in named {
        let baseline = trials.get(Scenario::plain(protocol(*revision))).await.map_err(Error::new)?;
        if !speaks(&baseline, *revision) {
            return Err(baseline.to_error(&format!("the client does not speak {revision}")));
        }
    }
    if !first.succeeded() && legacy.is_some() {
        run.note(format!("even with a correct {} server, the {client} {}", transport.name(), first.ending()));
    }
    Ok(revisions.into_iter().map(protocol).collect())
}

fn speaks(baseline: &Trial, revision: Revision) -> bool {
    let mut messages = baseline.record.messages();
    match revision.is_modern() {
        true => messages.any(|arrival| arrival.is_modern()),
        false => messages
            .any(|arrival| !arrival.is_modern() && (arrival.is_work() || arrival.message.method() == INITIALIZED)),
    }
}
