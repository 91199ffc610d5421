//! Judges a server, by being its client.

mod audit;
mod changes;
pub(crate) mod checks;
mod discover;
mod exchange;
mod http;
mod link;
mod listing;
mod probe;
mod session;
mod stdio;
mod target;
mod tool;

use std::rc::Rc;

use futures_util::stream::{self, StreamExt};

use self::checks::{Needs, Script};
pub(crate) use self::discover::dialects;
pub(crate) use self::exchange::{Answer, Call, RATE_LIMITED};
pub(crate) use self::listing::{List, PROMPTS, RESOURCES, TOOLS};
pub(crate) use self::probe::{Pass, Probe};
pub(crate) use self::session::Session;
pub(crate) use self::target::{Target, is_loopback};
pub(crate) use self::tool::Tool;
use crate::Error;
use crate::outcome::{Dialect, Run};
use crate::revision::Transport;
use crate::verdict::{Stop, Verdict};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let target = Target::new(run.options, None)?;
    let judged = async {
        target.ensure_listening().await?;
        let dialects = dialects(run, &target).await?;
        Tool::require_consent(&target, dialects[0]).await?;
        judge_target(run, &target, &dialects).await
    };
    let judged = judged.await;
    target.stop().await;
    judged
}

pub(crate) async fn judge_target(run: &Run<'_>, target: &Rc<Target>, dialects: &[Dialect]) -> Result<(), Error> {
    let wanted = |dialect: &Dialect| checks::all().into_iter().filter(|about| run.wants(*about, *dialect)).count();
    run.plan(checks::all(), dialects, dialects.iter().map(wanted).sum());
    for dialect in dialects {
        judge_dialect(run, &Pass::new(target.clone(), *dialect)).await?;
    }
    Ok(())
}

async fn judge_dialect(run: &Run<'_>, pass: &Rc<Pass>) -> Result<(), Error> {
    let dialect = pass.dialect;
    // A watcher judges the traffic of all the scripts, so selecting one runs them all.
    let watching = checks::watchers().any(|watcher| run.wants(watcher.about, dialect));
    let scripts = |needs: Needs| -> Vec<&Script> {
        let runs =
            |script: &&Script| Run::applies(script.about, dialect) && (watching || run.wants(script.about, dialect));
        checks::scripts().filter(|script| script.needs == needs).filter(runs).collect()
    };
    let (mut apart, mut alone) = (scripts(Needs::OwnConnection), scripts(Needs::OwnServer));
    if dialect.transport == Transport::Stdio {
        apart.extend(take_turns(run, pass, std::mem::take(&mut alone)).await);
    }
    apart.extend(share_a_session(run, pass, scripts(Needs::AnySession)).await);

    let mut apart =
        stream::iter(apart).map(|script| perform(script, Probe::new(pass, None))).buffer_unordered(run.options.jobs);
    while let Some(Performed { script, verdict, connected }) = apart.next().await {
        // A server may allow only one process or session at a time.
        if connected { run.record(script.about, dialect, verdict) } else { alone.push(script) }
    }

    one_by_one(run, pass, alone).await?;
    pass.target.revive().await;
    for watcher in checks::watchers() {
        run.record(watcher.about, dialect, pass.audit.verdict(watcher));
    }
    Ok(())
}

/// Runs scripts with nothing else going on, on a server that is brought back up if it is ours.
async fn one_by_one(run: &Run<'_>, pass: &Rc<Pass>, scripts: Vec<&'static Script>) -> Result<(), Error> {
    let mut lost: Option<Stop> = None;
    for script in scripts {
        if let Some(stop) = &lost {
            run.record(script.about, pass.dialect, Err(stop.clone()));
            continue;
        }
        let mut performed = perform(script, Probe::new(pass, None)).await;
        if !performed.connected {
            pass.target.restart().await;
            let probe = Probe::new(pass, None);
            let (opened, stderr) = (probe.session().await, probe.stderr());
            probe.close().await;
            match opened {
                Ok(_) => performed = perform(script, Probe::new(pass, None)).await,
                Err(stop) if pass.has_had_session.get() => lost = Some(stop),
                Err(stop) => return Err(Error::new(stop.cause()).with("stderr", &stderr)),
            }
        }
        run.record(script.about, pass.dialect, performed.verdict);
    }
    Ok(())
}

/// Runs scripts side by side in one session. If that breaks it, none of them can be blamed yet: those that did not
/// pass are handed back, to be run apart.
async fn share_a_session(run: &Run<'_>, pass: &Rc<Pass>, scripts: Vec<&'static Script>) -> Vec<&'static Script> {
    if scripts.is_empty() {
        return scripts;
    }
    let host = Probe::new(pass, None);
    let Ok(session) = host.session().await else {
        host.close().await;
        return scripts;
    };
    let probe = |script| perform(script, Probe::new(pass, Some(session.link.clone())));
    let performed: Vec<Performed> = stream::iter(scripts).map(probe).buffer_unordered(run.options.jobs).collect().await;

    let broke = performed.iter().any(|one| is_doubtful(&one.verdict))
        && session.round_trip().await.is_err()
        && pass.target.is_reachable().await;
    host.close().await;
    let mut again = Vec::new();
    for Performed { script, verdict, .. } in performed {
        if broke && is_doubtful(&verdict) {
            again.push(script)
        } else {
            run.record(script.about, pass.dialect, verdict)
        }
    }
    again
}

/// Saves starts of a stdio server: scripts follow each other in one process, until one does not pass. That one may
/// have met the damage of another, so it and the rest are handed back, to be run apart.
async fn take_turns(run: &Run<'_>, pass: &Rc<Pass>, mut scripts: Vec<&'static Script>) -> Vec<&'static Script> {
    if scripts.len() < 2 {
        return scripts;
    }
    let host = Probe::new(pass, None);
    if let Ok(session) = host.session().await {
        while let Some(script) = scripts.first() {
            session.link.had_stray_response.set(false);
            let Performed { script, verdict, .. } = perform(script, Probe::new(pass, Some(session.link.clone()))).await;
            if is_doubtful(&verdict) {
                break;
            }
            run.record(script.about, pass.dialect, verdict);
            scripts.remove(0);
        }
    }
    host.close().await;
    scripts
}

fn is_doubtful(verdict: &Verdict) -> bool {
    matches!(verdict, Err(Stop::Fail(_) | Stop::Undecided(_)))
}

struct Performed {
    script: &'static Script,
    verdict: Verdict,
    /// Whether the server let it in.
    connected: bool,
}

async fn perform(script: &'static Script, probe: Probe) -> Performed {
    let verdict = (script.run)(&probe).await.map_err(|stop| stop.shown(|| probe.exchange(), || probe.stderr()));
    probe.close().await;
    Performed { script, verdict, connected: probe.connected() }
}
