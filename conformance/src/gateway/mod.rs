//! Judges a gateway: as a server on its front, as a client on its back, and by what passes through it.

mod back;
mod check;
pub(crate) mod checks;
mod context;
mod difference;
mod driver;
pub(crate) mod faces;
pub(crate) mod instance;
mod takeover;

use futures_util::future::join_all;

use self::check::Check;
use self::context::Context;
use self::faces::Faces;
use crate::client::{self, Trials};
use crate::mock::scenario::{Behaviour, Pages, Scenario};
use crate::result::Face;
use crate::revision::Protocol;
use crate::run::Run;
use crate::scheduler::{Scheduler, Slot};
use crate::{Error, Options, Role, server};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let correct =
        |back| Scenario::plain(back).agreeable().with(Behaviour::Strict).with(Behaviour::Pages(Pages::ItemsFirst));
    let (faces, instance) = Faces::find(run, correct).await?;
    let judged = server::judge_target(run, instance.target(), &faces.front).await;
    instance.close().await;
    judged?;

    let others = Role::Client.check_ids().into_iter().chain(checks::all().map(|check| check.about.id));
    if !run.selects_any(others) {
        return Ok(());
    }
    // `--revision` is about the front. The back speaks what it chooses to.
    let options = Options { revisions: Vec::new(), ..run.options.clone() };
    let (scheduler, front) = (Scheduler::new(&options), faces.front[0]);
    let trials = Trials::new(&options, &scheduler, move |options, scenario, arguments, slot| {
        Box::pin(back::run(options, front, scenario, arguments, slot))
    });
    let backs = client::protocols(run, &trials).await?;

    let mut oldest = backs.clone();
    oldest.dedup_by_key(|protocol| protocol.transport);
    let pairs = checks::all().flat_map(|check| oldest.iter().map(move |back| (check, *back)));
    let planned: Vec<(&Check, Protocol)> = pairs.filter(|(check, back)| run.wants(check.about, *back)).collect();
    run.plan(Face::Through, checks::all().map(|check| check.about), &oldest, planned.len());
    let perform = async |(check, back): (&Check, Protocol)| {
        let attempt = async |slot: Slot| {
            let context = Context::new(&options, front, back, &oldest, slot);
            let observed = (check.run)(&context).await;
            context.finish(observed).await
        };
        let (observed, _) = match check.is_takeover {
            // A takeover finds its daemon by a socket or a pid file, which two of them might share.
            true => scheduler.alone(attempt).await,
            false => scheduler.take(attempt, |(_, came_up)| !came_up).await,
        };
        run.record(Face::Through, check.about, back, observed);
    };
    let (takeovers, others): (Vec<_>, Vec<_>) = planned.into_iter().partition(|(check, _)| check.is_takeover);
    tokio::join!(client::judge_protocols(run, &trials, &backs), join_all(others.into_iter().map(&perform)));
    join_all(takeovers.into_iter().map(&perform)).await;
    Ok(())
}
