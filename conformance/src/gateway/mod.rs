//! Judges a gateway: as a server on its front, as a client on its back, and by what passes through it.

mod back;
mod bench;
pub(crate) mod checks;
mod errand;
pub(crate) mod faces;
mod handover;
pub(crate) mod scene;

use futures_util::future::join_all;

use self::bench::Bench;
use self::checks::Check;
use self::faces::Faces;
use crate::client::{self, Trials};
use crate::mock::plan::Offer;
use crate::outcome::{Dialect, Run};
use crate::turns::{Slot, Turns};
use crate::{Error, Options, Role, server};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let (faces, scene) = Faces::find(run, Offer::Strict).await?;
    let judged = server::judge_target(run, scene.target(), &faces.front).await;
    scene.close().await;
    judged?;

    let others = Role::Client.check_ids().into_iter().chain(checks::all().map(|check| check.about.id));
    if !run.selects_any(others) {
        return Ok(());
    }
    // `--revision` is about the front. The back speaks what it chooses to.
    let options = Options { revisions: Vec::new(), ..run.options.clone() };
    let (turns, front) = (Turns::new(&options), faces.front[0]);
    let trials = Trials::new(&options, &turns, move |options, plan, arguments, slot| {
        Box::pin(back::run(options, front, plan, arguments, slot))
    });
    let backs = client::dialects(run, &trials).await?;

    let mut oldest = backs.clone();
    oldest.dedup_by_key(|dialect| dialect.transport);
    let pairs = checks::all().flat_map(|check| oldest.iter().map(move |back| (check, *back)));
    let planned: Vec<(&Check, Dialect)> = pairs.filter(|(check, back)| run.wants(check.about, *back)).collect();
    run.plan(checks::all().map(|check| check.about), &oldest, planned.len());
    let perform = async |(check, back): (&Check, Dialect)| {
        let attempt = async |slot: Slot| Bench::new(&options, front, back, &oldest, slot).perform(check).await;
        let (verdict, _) = match check.is_takeover {
            // A takeover finds its daemon by a socket or a pid file, which two of them might share.
            true => turns.alone(attempt).await,
            false => turns.take(attempt, |(_, came_up)| !came_up).await,
        };
        run.record(check.about, back, verdict);
    };
    let (takeovers, others): (Vec<_>, Vec<_>) = planned.into_iter().partition(|(check, _)| check.is_takeover);
    tokio::join!(client::judge_dialects(run, &trials, &backs), join_all(others.into_iter().map(&perform)));
    join_all(takeovers.into_iter().map(&perform)).await;
    Ok(())
}
