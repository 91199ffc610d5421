//! Measures what a server or gateway costs under load, and judges whether that cost has a bound.

mod checks;
mod gauge;
mod load;
mod setting;
mod shutdown;
mod trend;
mod work;

use futures_util::stream::{self, StreamExt};

pub(crate) use self::checks::CHECKS;
use self::checks::{DESCRIPTORS, MEMORY, SIGTERM, control, judge_descriptors, judge_memory, worst};
use self::load::Measured;
use self::setting::Setting;
use self::work::Work;
use crate::Error;
use crate::outcome::{About, Run};
use crate::turns::{Slot, Turns};
use crate::verdict::{Step, Stop};

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let setting = Setting::find(run).await?;
    let (front, turns) = (setting.front, Turns::new(run.options));
    let wants = |about: About| run.wants(about, front);
    run.plan(CHECKS, &[front], CHECKS.into_iter().filter(|about| wants(*about)).count());

    let is_needed = |work: &Work| {
        let serves = |(about, loads, controls): &(About, &[Work], &[Work])| {
            let is_judged = Run::applies(*about, front) && wants(DESCRIPTORS) || wants(*about);
            (is_judged && loads.contains(work)) || (wants(*about) && controls.contains(work))
        };
        MEMORY.iter().any(serves)
    };
    let measure = async |work: Work| {
        let attempt = async |slot: Slot| load::measure(run, &setting, work, slot).await;
        (work, turns.take(attempt, |measured| matches!(measured, Err(Stop::Undecided(_)))).await)
    };
    // More at once than there are cores would only cut each load's time short.
    let at_once = std::thread::available_parallelism().map_or(2, usize::from);
    let loads: Vec<_> =
        stream::iter(Work::ALL.into_iter().filter(is_needed)).map(measure).buffer_unordered(at_once).collect().await;
    let of = |works: &[Work]| -> Vec<&Step<Measured>> {
        works.iter().filter_map(|work| Some(&loads.iter().find(|(done, _)| done == work)?.1)).collect()
    };

    for (about, works, controls) in MEMORY.into_iter().filter(|(about, ..)| wants(*about)) {
        let controls: Vec<&Measured> = of(controls).into_iter().flatten().collect();
        let control = control(&controls);
        let shown = of(works).into_iter().flatten().chain(control).map(|measured| measured.load.clone());
        run.attach(about.id, shown.collect());
        run.record(about, front, worst(of(works), |measured| judge_memory(measured, control)));
    }
    run.record(
        DESCRIPTORS,
        front,
        worst(of(&Work::ALL), judge_descriptors).map(|_| "no load leaves a growing number behind".into()),
    );
    if wants(SIGTERM) {
        run.record(SIGTERM, front, shutdown::judge(&setting).await);
    }
    Ok(())
}
