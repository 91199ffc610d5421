//! The checks of a soak, and what each makes of the loads.

use upheld_report::Load;

use super::gauge::holdings;
use super::load::Measured;
use super::trend::{self, Trend};
use super::work::Work;
use crate::about::About;
use crate::revision::{ANY, HTTP, STREAMABLE};
use crate::verdict::{Step, Stop, Verdict, fail, skip, undecided};

const ABANDONED: About = About::new(
    "abandoned-sessions-bounded",
    HTTP,
    "Opens sessions and abandons them, with and without an open stream. Memory must level off.",
)
.opt_in();
const GRACEFUL: About =
    About::new("graceful-sessions-bounded", HTTP, "Opens sessions and ends each with DELETE. Memory must level off.")
        .opt_in();
const CALLS: About = About::new(
    "calls-bounded",
    ANY,
    "Sends many requests in one session: calls of the `--tool` tool or of a mock's tool, or else list requests. Memory must level off.",
)
.opt_in();
const RECONNECTS: About = About::new(
    "reconnects-bounded",
    STREAMABLE,
    "Opens and drops the GET stream of one session. Memory must level off.",
)
.opt_in();
pub(super) const DESCRIPTORS: About = About::new("descriptors-return", ANY, "After each load, waits for the number of file descriptors and processes in the whole process tree to return to where it started. Abandoned sessions may keep some, if that number has levelled off. Linux only.").opt_in();
pub(super) const SIGTERM: About = About::new("sigterm-clean", ANY, "Sends SIGTERM while a session and a stream are open. The subject must exit with status 0 or by that signal, and leave no process running.").opt_in();
pub(crate) const CHECKS: [About; 6] = [ABANDONED, GRACEFUL, CALLS, RECONNECTS, DESCRIPTORS, SIGTERM];

/// Each check of memory, and its loads.
pub(super) const MEMORY: [(About, &[Work]); 4] = [
    (ABANDONED, &[Work::Abandoned, Work::AbandonedStreams]),
    (GRACEFUL, &[Work::Graceful]),
    (CALLS, &[Work::Calls]),
    (RECONNECTS, &[Work::Reconnects]),
];

/// A failure among the loads, else what is undecided, else the passes. A load that does not apply is left out.
pub(super) fn worst(loads: Vec<&Step<Measured>>, judge: impl Fn(&Measured) -> Verdict) -> Verdict {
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

pub(super) fn judge_memory(measured: &Measured) -> Verdict {
    let Load { name, unit, bytes_each, samples, .. } = &measured.load;
    let (done, grown) = (samples.last().map_or(0, |last| last.done), trend::growth(samples) / f64::from(1 << 20));
    let seen = format!("{done} {name}: {grown:+.1} MiB at the end, recently growing by {bytes_each} bytes per {unit}");
    let seen = measured.remark.iter().fold(seen, |seen, remark| format!("{seen}, {remark}"));
    let more = measured
        .limit
        .map(|flag| format!("; the load stopped at `{flag}`, so raising that may give a verdict"))
        .unwrap_or_default();
    let verdict = match measured.trend {
        Trend::Bounded => Ok(seen),
        Trend::Leak => fail("memory levels off", seen),
        Trend::Growing => undecided(format!("{seen}; memory is still growing, which may be warm-up{more}")),
        Trend::Level(unseen) => undecided(format!(
            "{seen}; memory is level within noise, but the load was too short to show a leak of {unseen:.0} bytes per {unit}{more}"
        )),
    };
    verdict.map_err(|stop| stop.with_evidence(|| measured.readings(), || measured.stderr.clone()))
}

pub(super) fn judge_descriptors(measured: &Measured) -> Verdict {
    let (before, after) = (measured.baseline, measured.settled);
    if before.descriptors == 0 {
        return skip("file descriptors cannot be counted on this system");
    }
    if measured.has_given_back() {
        return Ok(String::new());
    }
    let observed = format!("{} after {} {}", holdings(after), after.done, measured.load.name);
    Err(Stop::mismatch(format!("about {}, as before the load", holdings(before)), observed)
        .with_evidence(|| measured.readings(), || measured.stderr.clone()))
}
