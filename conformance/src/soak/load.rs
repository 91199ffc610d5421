//! Runs one load on a fresh subject, for as long as its outcome is open.

use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use tokio::time::{Instant, sleep};
use upheld_report::{Load, Sample};

use super::trend::{self, Trend};
use super::work::{Work, Worker};
use super::{Setting, gauge};
use crate::outcome::Run;
use crate::subject::Subject;
use crate::turns::Slot;
use crate::verdict::{Preparation, Step, fail, seconds, undecided};

const SAMPLES: usize = 48;
/// A load that is flat for half its sessions ends there, but not before this many.
const FEWEST_TO_END_EARLY: usize = 1000;
/// Past these the load waits for the subject to give something back, and ends if it does not.
const MOST_BYTES: u64 = 1 << 30;
const MOST_DESCRIPTORS: u64 = 600;
const MOST_PROCESSES: u64 = 100;

pub(super) struct Measured {
    pub load: Load,
    pub baseline: Sample,
    /// Once the subject has had time to clean up.
    pub settled: Sample,
    pub remark: Option<String>,
    pub stderr: Vec<String>,
    /// The sample after which the subject was left idle.
    rested_at: Option<usize>,
    /// No session was refused, and the first still answered at the end, after `--timeout` or more without a word.
    keeps_all: bool,
    work: Work,
}

impl Measured {
    pub fn trend(&self, control: Option<&Self>) -> Trend {
        let control =
            control.map(|control| (&control.load.samples[..], control.work.scale() as f64 / self.work.scale() as f64));
        match trend::judge(&self.load.samples, self.rested_at, control) {
            _ if self.keeps_all
                && control.is_some_and(|control| trend::climbs_in_steps(&self.load.samples, control)) =>
            {
                Trend::Leak
            }
            // The growth showed too late for a pause, so an idle limit has not had its time.
            Trend::Leak if self.work.abandons() && self.rested_at.is_none() && !self.was_stopped() => Trend::Unclear,
            trend => trend,
        }
    }

    fn last(&self) -> Sample {
        self.load.samples.last().copied().unwrap_or_default()
    }

    /// Whether the load ended because the subject held too much.
    fn was_stopped(&self) -> bool {
        is_excessive(self.baseline, self.last())
    }

    /// Abandoned sessions may hold descriptors for as long as they live, so there a level is as good as a return.
    pub fn has_given_back(&self) -> bool {
        let late = self.load.samples.iter().find(|sample| sample.done * 4 >= self.settled.done * 3);
        let is_level = late.is_some_and(|late| {
            self.settled.done - late.done > 2 * gauge::SPARE_DESCRIPTORS && gauge::is_back(*late, self.settled)
        });
        gauge::is_back(self.baseline, self.settled) || (self.work.abandons() && is_level)
    }

    /// A few samples, where a failure of another check has its exchange.
    pub fn readings(&self) -> Vec<String> {
        let line = |sample: &Sample| {
            let mebibytes = sample.resident_bytes as f64 / f64::from(1 << 20);
            format!("* after {} {}: {mebibytes:.1} MiB, {}", sample.done, self.load.name, gauge::holdings(*sample))
        };
        let samples = &self.load.samples;
        (0..=4).filter_map(|quarter| samples.get(samples.len().saturating_sub(1) * quarter / 4)).map(line).collect()
    }
}

pub(super) async fn measure(run: &Run<'_>, setting: &Setting<'_>, work: Work, slot: Slot) -> Step<Measured> {
    let measuring = setting.with_subject(async |scene| {
        let worker = Worker::new(scene, work).await.or_undecided("before the load")?;
        drop(slot);
        let Some(subject) = scene.probe.process() else { return undecided("the subject has no process") };
        let baseline = gauge::read(&subject, 0);
        let mut load = Load::default();
        (load.name, load.unit, load.samples) = (work.names().0.into(), work.names().1.into(), vec![baseline]);
        let mut measured = Measured {
            load,
            baseline,
            settled: baseline,
            remark: None,
            stderr: Vec::new(),
            rested_at: None,
            keeps_all: false,
            work,
        };
        Driver { run, worker, subject: &subject, measured: &mut measured, done: 0, refused: 0 }.drive().await?;
        let (busy, _) = trend::around_pause(&measured.load.samples, measured.rested_at);
        measured.load.bytes_each = trend::late_slope(busy) as i64;
        measured.stderr = subject.stderr.last_lines();
        Ok(measured)
    });
    measuring.await
}

fn is_excessive(baseline: Sample, now: Sample) -> bool {
    now.resident_bytes > baseline.resident_bytes + MOST_BYTES
        || now.descriptors > baseline.descriptors + MOST_DESCRIPTORS
        || now.processes > baseline.processes + MOST_PROCESSES
}

struct Driver<'a> {
    run: &'a Run<'a>,
    worker: Worker<'a>,
    subject: &'a Subject,
    measured: &'a mut Measured,
    done: usize,
    refused: usize,
}

impl Driver<'_> {
    async fn drive(mut self) -> Step<()> {
        let (options, work) = (self.run.options, self.measured.work);
        let (most, started) = (options.sessions * work.scale(), Instant::now());
        let mut goes_on = self.until(most * 4 / 5, most, options.load_time * 4 / 5).await?;
        for tenths in [9, 10] {
            if goes_on && self.measured.rested_at.is_none() && trend::is_growing(&self.measured.load.samples) {
                self.rest().await;
            }
            goes_on = goes_on && self.until(most * tenths / 10, most, options.load_time / 10).await?;
        }
        if self.refused > 0 {
            self.measured.remark.get_or_insert(format!("{} were refused", self.refused));
        }
        let may_keep_all = work.abandons() && self.refused == 0 && started.elapsed() >= options.timeout;
        self.measured.keeps_all = may_keep_all && self.worker.has_first_session().await;
        // A load that was stopped has had its wait.
        self.measured.settled = if self.measured.was_stopped() { self.measured.last() } else { self.settle().await };
        Ok(())
    }

    /// An idle limit looks like a leak until it has had the time to strike, and so does a stream not yet found closed.
    async fn rest(&mut self) {
        let (work, timeout) = (self.measured.work, self.run.options.timeout);
        if work.abandons() || !gauge::is_back(self.measured.baseline, self.measured.last()) {
            self.run.show(&format!("{}: idle for {}", work.names().0, seconds(timeout)));
            self.measured.rested_at = Some(self.measured.load.samples.len() - 1);
            tokio::join!(sleep(timeout), self.settle());
        }
    }

    /// A server with a thread for each stream finds one closed only at its second keep-alive, often after 30 s.
    async fn settle(&self) -> Sample {
        gauge::settle(self.subject, self.measured.baseline, self.done, self.run.options.timeout * 4).await
    }

    /// Works up to `goal` units or for `time`. Says whether more work could still tell something.
    async fn until(&mut self, goal: usize, most: usize, time: Duration) -> Step<bool> {
        let (deadline, work, baseline) = (Instant::now() + time, self.measured.work, self.measured.baseline);
        while self.done < goal && Instant::now() < deadline {
            // Small batches at first: one session may cost a whole process.
            self.batch((self.done / 8).max(4).min(most.div_ceil(SAMPLES)).min(goal - self.done)).await?;
            let mut sample = gauge::read(self.subject, self.done);
            if is_excessive(baseline, sample) {
                sample = self.settle().await;
            }
            self.measured.load.samples.push(sample);
            self.run.show(&format!("{} {}", self.done, work.names().0));
            if is_excessive(baseline, sample) {
                self.measured.remark = Some(format!("stopped at {}", gauge::holdings(sample)));
                return Ok(false);
            }
            if self.done >= (most / 2).max(FEWEST_TO_END_EARLY * work.scale())
                && trend::is_flat(&self.measured.load.samples)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn batch(&mut self, size: usize) -> Step<()> {
        let work = self.measured.work;
        let mut units = stream::iter(0..size).map(|_| self.worker.perform()).buffer_unordered(work.at_once());
        while let Some(outcome) = units.next().await {
            self.done += 1;
            let (done, name) = (self.done, work.names().0);
            match outcome {
                Ok(is_admitted) => self.refused += usize::from(!is_admitted),
                Err(stop) if self.subject.tree_ends_within(self.run.options.timeout / 10).await => {
                    return fail(
                        "the subject lives through the load",
                        format!("it died after {done} {name}: {}", stop.cause()),
                    );
                }
                Err(stop) => return undecided(format!("the load broke off after {done} {name}: {}", stop.cause())),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// MiB of growth at even steps up to 3,000 sessions.
    fn measured(work: Work, mebibytes: impl IntoIterator<Item = u64>) -> Measured {
        let points: Vec<u64> = [0].into_iter().chain(mebibytes).collect();
        let sample = |(step, grown): (u64, &u64)| {
            let mut sample = Sample::default();
            (sample.done, sample.resident_bytes) = (step * 3000 / (points.len() as u64 - 1), grown << 20);
            sample
        };
        let mut load = Load::default();
        load.samples = (0..).zip(&points).map(sample).collect();
        let (baseline, settled) = (load.samples[0], load.samples[points.len() - 1]);
        Measured { load, baseline, settled, remark: None, stderr: Vec::new(), rested_at: None, keeps_all: false, work }
    }

    #[test]
    fn abandoned_sessions_are_a_leak_only_after_a_pause() {
        let trend = |work, rested_at| Measured { rested_at, ..measured(work, 1..=48) }.trend(None);
        assert_eq!(trend(Work::Abandoned, None), Trend::Unclear);
        assert_eq!(trend(Work::Abandoned, Some(39)), Trend::Leak);
        assert_eq!(trend(Work::Graceful, None), Trend::Leak);
    }

    #[test]
    fn a_level_stretch_after_a_collection_is_no_bound_while_every_session_lives() {
        // Of a server on Node that never ends a session.
        let numbers = |text: &'static str| text.split(' ').map(|number| number.parse::<u64>().unwrap());
        let ended =
            numbers("30 41 42 42 55 57 57 58 58 59 79 89 88 89 89 88 88 89 89 89 92 92 92 92 92 92 91 91 92 92");
        let abandoned = numbers(
            "29 39 48 54 70 89 99 106 112 121 141 151 170 181 202 221 231 250 260 279 300 310 325 325 325 325 325 326 326 330",
        );
        let control = measured(Work::Graceful, ended);
        let trend = |keeps_all, most: u64| {
            let load = measured(Work::Abandoned, abandoned.clone().map(|grown| grown.min(most)));
            Measured { keeps_all, rested_at: Some(24), ..load }.trend(Some(&control))
        };
        assert_eq!(trend(true, 330), Trend::Leak);
        assert_eq!(trend(false, 330), Trend::Bounded, "an idle limit");
        assert_eq!(trend(true, 200), Trend::Bounded, "sessions on disk, behind a cache");
    }
}
