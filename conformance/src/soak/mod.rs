//! Measures what a server or gateway costs under load, and judges whether that cost has a bound.

mod checks;
mod fixture;
pub(crate) mod gauge;
mod load;
mod shutdown;
mod trend;
mod work;

use futures_util::stream::{self, StreamExt};
use upheld_report::{Gate, Outcome, Report};

pub(crate) use self::checks::CHECKS;
use self::checks::{DESCRIPTORS, MEMORY, SIGTERM, judge_descriptors, judge_memory, worst};
use self::fixture::Fixture;
use self::load::Measured;
use self::work::Work;
use crate::Error;
use crate::about::About;
use crate::result::Face;
use crate::run::Run;
use crate::scheduler::{Scheduler, Slot};
use crate::verdict::{Step, Stop};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let fixture = Fixture::find(run).await?;
    let (front, scheduler) = (fixture.front, Scheduler::new(run.options));
    let wants = |about: About| run.wants(about, front);
    run.plan(Face::Front, CHECKS, &[front], CHECKS.into_iter().filter(|about| wants(*about)).count());

    let is_needed = |work: &Work| {
        let is_judged = |about: About| wants(about) || (about.applies(front) && wants(DESCRIPTORS));
        MEMORY.iter().any(|(about, works)| is_judged(*about) && works.contains(work))
    };
    let measure = async |work: Work| {
        let attempt = async |slot: Slot| load::measure(run, &fixture, work, slot).await;
        (work, scheduler.take(attempt, |measured| matches!(measured, Err(Stop::Undecided(_)))).await)
    };
    // More at once than there are cores would only cut each load's time short.
    let at_once = std::thread::available_parallelism().map_or(2, usize::from);
    let loads: Vec<_> =
        stream::iter(Work::ALL.into_iter().filter(is_needed)).map(measure).buffer_unordered(at_once).collect().await;
    let of = |works: &[Work]| -> Vec<&Step<Measured>> {
        works.iter().filter_map(|work| Some(&loads.iter().find(|(done, _)| done == work)?.1)).collect()
    };

    for (about, works) in MEMORY.into_iter().filter(|(about, _)| wants(*about)) {
        let measured = || of(works).into_iter().flatten();
        run.record(Face::Front, about, front, worst(of(works), judge_memory));
        run.attach(about.id, measured().map(|it| it.load.clone()).collect(), measured().any(|it| it.trend.grows()));
    }
    run.record(
        Face::Front,
        DESCRIPTORS,
        front,
        worst(of(&Work::ALL), judge_descriptors).map(|_| "no load leaks file descriptors or processes".to_owned()),
    );
    if wants(SIGTERM) {
        run.record(Face::Front, SIGTERM, front, shutdown::judge(&fixture).await);
    }
    Ok(())
}

/// Makes a run that has not failed, and may have met a leak, one that could not judge.
pub(crate) fn refuse_success_while_memory_grows(report: &mut Report) {
    let ids: Vec<String> =
        report.checks.iter().filter(|check| check.suspected).map(|check| format!("`{}`", check.id)).collect();
    if !ids.is_empty() && report.outcome(Gate::default()) != Outcome::Failed {
        report.error =
            Some(format!("memory still grew when the load of {} ended, so there is no verdict", ids.join(" and ")));
    }
}
