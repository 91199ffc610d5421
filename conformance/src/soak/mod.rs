//! Measures what a server or gateway costs under load, and judges whether that cost has a bound.

mod gauge;
mod load;
mod shutdown;
mod trend;
mod work;

use std::rc::Rc;

use futures_util::stream::{self, StreamExt};
use upheld_report::Load;

use self::load::Measured;
use self::trend::Trend;
use self::work::Work;
use crate::gateway::faces::Faces;
use crate::gateway::scene::Scene;
use crate::mock::Mock;
use crate::mock::plan::{Offer, Plan};
use crate::outcome::{About, Dialect, Run};
use crate::revision::{ANY, HTTP, STREAMABLE};
use crate::server::{self, Target};
use crate::turns::{Slot, Turns};
use crate::verdict::{Step, Stop, Verdict, count, fail, undecided};
use crate::{Error, Options};

const ABANDONED: About = About {
    id: "abandoned-sessions-bounded",
    on: HTTP,
    how: "Opens sessions and vanishes, with and without an open stream. The late slope of memory is judged against that of ended sessions.",
};
const GRACEFUL: About = About {
    id: "graceful-sessions-bounded",
    on: HTTP,
    how: "Opens sessions and ends each with DELETE. The late slope of memory is judged against that of as many requests in one session.",
};
const CALLS: About = About {
    id: "calls-bounded",
    on: ANY,
    how: "Makes requests in one session: the tool of `--tool`, a mock's tool, or else a list. Memory must level off.",
};
const RECONNECTS: About = About {
    id: "reconnects-bounded",
    on: STREAMABLE,
    how: "Opens and drops the GET stream of one session. Memory must level off.",
};
const DESCRIPTORS: About = About {
    id: "descriptors-return",
    on: ANY,
    how: "After each load, waits for the descriptors and processes of the whole tree to be back at their baseline. Abandoned sessions may keep some, if that number has levelled off. Linux only.",
};
const SIGTERM: About = About {
    id: "sigterm-clean",
    on: ANY,
    how: "Sends SIGTERM with a session and a stream open. The subject must exit with 0 or by that signal, and leave no process.",
};
pub(crate) const CHECKS: [About; 6] = [ABANDONED, GRACEFUL, CALLS, RECONNECTS, DESCRIPTORS, SIGTERM];

/// Each check of memory, its loads, and the loads that may serve as their control, the best first.
const MEMORY: [(About, &[Work], &[Work]); 4] = [
    (ABANDONED, &[Work::Abandoned, Work::AbandonedStreams], &[Work::Graceful, Work::Calls]),
    (GRACEFUL, &[Work::Graceful], &[Work::Calls]),
    (CALLS, &[Work::Calls], &[]),
    (RECONNECTS, &[Work::Reconnects], &[Work::Calls]),
];

/// How to start the subject afresh.
struct Setting<'a> {
    options: &'a Options,
    front: Dialect,
    back: Option<Dialect>,
    tool: Option<String>,
}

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

impl<'a> Setting<'a> {
    async fn find(run: &Run<'a>) -> Result<Self, Error> {
        let options = run.options;
        let plain = Target::new(options, None)?;
        if plain.endpoint.as_ref().is_some_and(|endpoint| !server::is_loopback(&endpoint.url)) {
            return Err(Error::new("a soak aims only at loopback; give `--url` the host 127.0.0.1 or localhost"));
        }
        if options.has_upstream() {
            let (faces, scene) = Faces::find(run, Offer::Whole).await?;
            scene.close().await;
            return Ok(Self {
                options,
                front: faces.front[0],
                back: Some(faces.back),
                tool: scene.target().tool.take(),
            });
        }
        let found = async {
            plain.ensure_listening().await?;
            server::dialects(run, &plain).await
        };
        let found = found.await;
        plain.stop().await;
        Ok(Self { options, front: found?[0], back: None, tool: options.tool.clone() })
    }

    /// Does something with a fresh subject, and gives a failure that subject's last words.
    async fn with_subject<T>(&self, work: impl AsyncFnOnce(&Scene) -> Step<T>) -> Step<T> {
        let target: Result<Rc<Target>, Error> = match self.back {
            Some(back) => {
                let mock = Mock::of(self.options, Plan { offer: Offer::Whole, ..Plan::agreeable(back) });
                Scene::target_around(self.options, &mock).await
            }
            None => Target::new(self.options, None),
        };
        let scene = Scene::new(target.map_err(|error| Stop::Undecided(error.headline()))?, self.front);
        scene.target().tool.replace(self.tool.clone());
        let outcome = match scene.start().await {
            Ok(()) => work(&scene).await,
            Err(stop) => Err(stop),
        };
        let outcome = outcome.map_err(|stop| stop.shown(|| scene.probe.exchange(), || scene.probe.stderr()));
        scene.close().await;
        outcome
    }
}

/// The first that is no leak itself, each being judged against the ones after it.
fn control<'a>(candidates: &[&'a Measured]) -> Option<&'a Measured> {
    let (first, rest) = candidates.split_first()?;
    let fallback = control(rest);
    if first.trend(fallback) == Trend::Leak { fallback } else { Some(first) }
}

/// A failure among the loads, else what is undecided, else the passes. A load that does not apply is left out.
fn worst(loads: Vec<&Step<Measured>>, judge: impl Fn(&Measured) -> Verdict) -> Verdict {
    let verdicts: Vec<Verdict> = loads.into_iter().map(|load| judge(load.as_ref().map_err(Stop::clone)?)).collect();
    let stop =
        |is_kind: fn(&Stop) -> bool| verdicts.iter().filter_map(|one| one.as_ref().err()).find(|stop| is_kind(stop));
    let passes: Vec<&str> = verdicts.iter().flatten().map(String::as_str).collect();
    let skipped = stop(|_| true).filter(|_| passes.is_empty());
    match stop(|stop| matches!(stop, Stop::Fail(_))).or(stop(|stop| matches!(stop, Stop::Undecided(_)))).or(skipped) {
        Some(stop) => Err(stop.clone()),
        None if passes.is_empty() => undecided("no load was run"),
        None => Ok(passes.join("; ")),
    }
}

fn judge_memory(measured: &Measured, control: Option<&Measured>) -> Verdict {
    let Load { name, unit, bytes_each, samples, .. } = &measured.load;
    let (done, grown) = (samples.last().map_or(0, |last| last.done), trend::growth(samples) / f64::from(1 << 20));
    let seen = format!("{done} {name}: {grown:+.1} MiB, lately {bytes_each} bytes a {unit}");
    let seen = measured.remark.iter().fold(seen, |seen, remark| format!("{seen}, {remark}"));
    let verdict = match measured.trend(control) {
        Trend::Bounded => Ok(seen),
        Trend::Leak => fail("memory levels off", seen),
        Trend::Unclear => {
            undecided(format!("{seen}; that may be warm-up, and more `--sessions` or `--load-time` may tell"))
        }
    };
    verdict.map_err(|stop| stop.shown(|| measured.readings(), || measured.stderr.clone()))
}

fn judge_descriptors(measured: &Measured) -> Verdict {
    let (before, after) = (measured.baseline, measured.settled);
    if before.descriptors == 0 {
        return crate::verdict::skip("this system does not show descriptors");
    }
    if measured.has_given_back() {
        return Ok(String::new());
    }
    let state = |one: upheld_report::Sample| {
        format!(
            "{} ({}) in {} processes",
            count(one.descriptors as usize, "descriptor"),
            count(one.sockets as usize, "socket"),
            one.processes
        )
    };
    let observed = format!("{} after {} {}", state(after), after.done, measured.load.name);
    Err(Stop::mismatch(format!("about {}, as before the load", state(before)), observed)
        .shown(|| measured.readings(), || measured.stderr.clone()))
}
