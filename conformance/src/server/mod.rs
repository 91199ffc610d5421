//! Judges a server, by being its client.

pub(crate) mod checks;
mod discover;
mod each_tool;
mod script;
mod without_token;

use std::rc::Rc;

use futures_util::stream::{self, StreamExt};

pub(crate) use self::discover::protocols;
use self::script::{Needs, Script};
use crate::Error;
use crate::connection::{Client, Connector, Target, Tool};
use crate::observations::Observations;
use crate::result::Face;
use crate::revision::Protocol;
use crate::revision::Transport;
use crate::run::Run;
use crate::verdict::{Step, Stop};
use tokio::time::Instant;

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let target = Target::new(run.options, None).await?;
    let judged = async {
        target.ensure_listening().await?;
        let protocols = match protocols(run, &target).await {
            Ok(protocols) => protocols,
            Err(error) => return if without_token::judge(run, &target).await { Ok(()) } else { Err(error) },
        };
        Tool::require_callable(&target, &protocols).await?;
        judge_target(run, &target, &protocols).await
    };
    let judged = judged.await;
    target.stop().await;
    judged
}

pub(crate) async fn judge_target(run: &Run<'_>, target: &Rc<Target>, protocols: &[Protocol]) -> Result<(), Error> {
    let wanted = |protocol: &Protocol| checks::all().into_iter().filter(|about| run.wants(*about, *protocol)).count();
    run.plan(Face::Front, checks::all(), protocols, protocols.iter().map(wanted).sum());
    for protocol in protocols {
        judge_protocol(run, &Connector::new(target.clone(), *protocol, checks::watchers())).await?;
    }
    Ok(())
}

async fn judge_protocol(run: &Run<'_>, connector: &Rc<Connector>) -> Result<(), Error> {
    let protocol = connector.protocol;
    // A watcher judges the traffic of all the scripts, so selecting one runs them all.
    let watching = checks::watchers().any(|watcher| run.wants(watcher.about, protocol));
    let scripts = |needs: Needs| -> Vec<&Script> {
        let runs = |script: &&Script| script.about.applies(protocol) && (watching || run.wants(script.about, protocol));
        checks::scripts().filter(|script| script.needs == needs).filter(runs).collect()
    };
    let (mut apart, mut alone) = (scripts(Needs::OwnConnection), scripts(Needs::OwnServer));
    if protocol.transport == Transport::Stdio {
        apart.extend(take_turns(run, connector, std::mem::take(&mut alone)).await);
    }
    apart.extend(share_a_session(run, connector, scripts(Needs::AnySession)).await);

    let shares_a_process = protocol.transport != Transport::Stdio;
    for performed in side_by_side(run, protocol, apart, || Client::new(connector, None), shares_a_process).await {
        // A server may allow only one process or session at a time.
        if performed.connected { performed.record(run, protocol) } else { alone.push(performed.script) }
    }

    one_by_one(run, connector, alone).await?;
    connector.target.revive().await;
    connector.audit.results().for_each(|(about, observed)| run.record(Face::Front, about, protocol, observed));
    Ok(())
}

/// Runs scripts with nothing else going on, on a server that is brought back up if it is ours.
async fn one_by_one(run: &Run<'_>, connector: &Rc<Connector>, scripts: Vec<&'static Script>) -> Result<(), Error> {
    let mut lost: Option<Stop> = None;
    for script in scripts {
        if let Some(stop) = &lost {
            run.record(Face::Front, script.about, connector.protocol, Step::<()>::Err(stop.clone()));
            continue;
        }
        let mut performed = perform(script, Client::new(connector, None)).await;
        if !performed.connected {
            connector.target.restart().await;
            let client = Client::new(connector, None);
            let (opened, stderr) = (client.session().await, client.stderr());
            client.close().await;
            match opened {
                Ok(_) => performed = perform(script, Client::new(connector, None)).await,
                Err(stop) if connector.has_had_session.get() => lost = Some(stop),
                Err(stop) => return Err(Error::new(stop.cause()).with("stderr", &stderr)),
            }
        }
        performed.record(run, connector.protocol);
    }
    Ok(())
}

/// Runs scripts side by side in one session. If that breaks it, none of them can be blamed yet: those that did not
/// pass are handed back, to be run apart.
async fn share_a_session(
    run: &Run<'_>,
    connector: &Rc<Connector>,
    scripts: Vec<&'static Script>,
) -> Vec<&'static Script> {
    if scripts.is_empty() {
        return scripts;
    }
    let host = Client::new(connector, None);
    let Ok(session) = host.session().await else {
        host.close().await;
        return scripts;
    };
    let guest = || Client::new(connector, Some(session.connection.clone()));
    let performed = side_by_side(run, connector.protocol, scripts, guest, true).await;
    let broke = performed.iter().any(Performed::is_doubtful)
        && session.round_trip().await.is_err()
        && connector.target.is_reachable().await;
    host.close().await;
    let (again, decided): (Vec<_>, Vec<_>) = performed.into_iter().partition(|one| broke && one.is_doubtful());
    decided.into_iter().for_each(|one| one.record(run, connector.protocol));
    again.into_iter().map(|one| one.script).collect()
}

/// Saves starts of a stdio server: scripts follow each other in one process, until one does not pass. That one may
/// have met the damage of another, so it and the rest are handed back, to be run apart.
async fn take_turns(
    run: &Run<'_>,
    connector: &Rc<Connector>,
    mut scripts: Vec<&'static Script>,
) -> Vec<&'static Script> {
    if scripts.len() < 2 {
        return scripts;
    }
    let host = Client::new(connector, None);
    if let Ok(session) = host.session().await {
        while let Some(script) = scripts.first() {
            session.connection.had_stray_response.set(false);
            let performed = perform(script, Client::new(connector, Some(session.connection.clone()))).await;
            if performed.is_doubtful() {
                break;
            }
            performed.record(run, connector.protocol);
            scripts.remove(0);
        }
    }
    host.close().await;
    scripts
}

/// Runs scripts at once. Where they share a process, its stderr does not say which of them it is about: one that fails
/// quickly is run again by itself, and a slow one goes without. A result that cannot change is recorded at once, so
/// that Ctrl-C does not lose it; the others are returned.
async fn side_by_side(
    run: &Run<'_>,
    protocol: Protocol,
    scripts: Vec<&'static Script>,
    client: impl Fn() -> Client,
    shares_a_process: bool,
) -> Vec<Performed> {
    let is_mixed = shares_a_process && scripts.len() > 1 && run.options.jobs > 1;
    let mut performing =
        stream::iter(scripts).map(|script| perform(script, client())).buffer_unordered(run.options.jobs);
    let mut all = Vec::new();
    while let Some(one) = performing.next().await {
        if one.connected && !(shares_a_process && one.is_doubtful()) {
            one.record(run, protocol);
        } else {
            run.show(one.script.about.id);
            all.push(one);
        }
    }
    for one in all.iter_mut().filter(|one| is_mixed && one.observed.violations().any(|it| !it.stderr.is_empty())) {
        let again = if one.was_quick { Some(perform(one.script, client()).await) } else { None };
        let stderr =
            again.and_then(|again| Some(again.observed.violations().next()?.stderr.clone())).unwrap_or_default();
        one.observed.violations_mut().for_each(|violation| violation.stderr.clone_from(&stderr));
    }
    all
}

struct Performed {
    script: &'static Script,
    observed: Observations,
    /// Whether the server let it in.
    connected: bool,
    was_quick: bool,
}

impl Performed {
    fn is_doubtful(&self) -> bool {
        self.observed.is_undecided() || self.observed.violations().next().is_some()
    }

    fn record(self, run: &Run<'_>, protocol: Protocol) {
        run.record(Face::Front, self.script.about, protocol, self.observed);
    }
}

async fn perform(script: &'static Script, client: Client) -> Performed {
    let started = Instant::now();
    let mut observed = (script.run)(&client).await;
    observed.restrict_to(script.about, client.connector.protocol);
    let observed = observed.with_evidence(|| client.exchange(), || client.stderr());
    let was_quick = started.elapsed() < client.options().timeout / 4;
    client.close().await;
    Performed { script, observed, connected: client.connected(), was_quick }
}
