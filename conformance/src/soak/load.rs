//! Runs one load on a fresh subject, for as long as its outcome is open.

use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use tokio::time::{Instant, sleep, sleep_until};
use upheld_report::{Load, Sample};

use super::trend::{self, Trend};
use super::work::{Work, Worker};
use super::{Fixture, gauge};
use crate::run::Run;
use crate::scheduler::Slot;
use crate::subject::Subject;
use crate::verdict::{Preparation, Step, Stop, fail, seconds, undecided};

/// A batch is this share of the work so far, so that each doubling of the load has as many samples.
const BATCH_SHARE: usize = 48;
/// A verdict ends a load only once it has held for this many samples, since noise may give one for a moment.
const STEADY_SAMPLES: usize = 12;
/// Past these the load waits for the subject to give something back, and ends if it does not.
const MOST_BYTES: u64 = 1 << 30;
const MOST_DESCRIPTORS: u64 = 600;
const MOST_PROCESSES: u64 = 100;
/// Under an idle limit, memory follows the rate at which sessions are abandoned. So that rate is kept even.
const BETWEEN_ABANDONED: Duration = Duration::from_millis(2);

pub(super) struct Measured {
    pub load: Load,
    pub trend: Trend,
    pub baseline: Sample,
    /// Once the subject has had time to clean up.
    pub settled: Sample,
    pub remark: Option<String>,
    /// The flag whose limit ended the load.
    pub limit: Option<&'static str>,
    pub stderr: Vec<String>,
    work: Work,
}

impl Measured {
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

pub(super) async fn measure(run: &Run<'_>, fixture: &Fixture<'_>, work: Work, slot: Slot) -> Step<Measured> {
    let measuring = fixture.with_subject(async |instance| {
        let worker = Worker::new(instance, work).await.or_undecided("setup failed before the load")?;
        drop(slot);
        let Some(subject) = instance.client.process() else {
            return undecided("the subject has no running process to measure");
        };
        let baseline = gauge::read(&subject, 0);
        let mut load = Load::default();
        (load.name, load.unit, load.samples) = (work.names().0.into(), work.names().1.into(), vec![baseline]);
        let (trend, remark, stderr) = (Trend::Growing, None, Vec::new());
        let mut measured = Measured { load, trend, baseline, settled: baseline, remark, limit: None, stderr, work };
        Driver { run, worker, subject: &subject, measured: &mut measured, done: 0, refused: 0, steady_for: 0 }
            .drive()
            .await?;
        measured.load.bytes_each = trend::late_rate(&measured.load.samples) as i64;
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
    /// For how many samples the trend has been the same.
    steady_for: usize,
}

impl Driver<'_> {
    async fn drive(mut self) -> Step<()> {
        let (options, work) = (self.run.options, self.measured.work);
        let (most, started) = (options.sessions.saturating_mul(work.per_session()), Instant::now());
        while self.done < most && started.elapsed() < options.load_time && self.is_open() {
            // Small batches at first: one session may cost a whole process.
            match self.batch((self.done / BATCH_SHARE).max(4).min(most - self.done)).await {
                Ok(()) => self.sample().await,
                // A subject that chokes on its leak is judged by what was seen until then.
                Err(Stop::Undecided(cause)) if self.done > BATCH_SHARE && self.measured.trend.grows() => {
                    self.measured.remark = Some(cause);
                    break;
                }
                Err(stop) => return Err(stop),
            }
        }
        if self.done == 0 {
            return undecided("`--load-time` ran out before the load began");
        }
        let limits = [(self.done >= most, "--sessions"), (started.elapsed() >= options.load_time, "--load-time")];
        self.measured.limit = limits.into_iter().find_map(|(is_reached, flag)| is_reached.then_some(flag));
        let is_brief = started.elapsed() < options.timeout * 4;
        if work.abandons() && self.measured.trend == Trend::Leak && is_brief && self.drops_idle_sessions().await {
            self.measured.trend = Trend::Growing;
            self.measured
                .remark
                .get_or_insert("the load ended before the subject's idle timeout could free sessions".to_owned());
        }
        if self.refused > 0 {
            self.measured.remark.get_or_insert(format!("{} of them were refused", self.refused));
        }
        // A load that was stopped has had its wait.
        self.measured.settled = if self.measured.was_stopped() { self.measured.last() } else { self.settle().await };
        Ok(())
    }

    /// Whether more work could still change the verdict.
    fn is_open(&self) -> bool {
        let (work, done) = (self.measured.work, self.done as u64);
        let is_settled = match self.measured.trend {
            // The first step of a leak may come late.
            Trend::Bounded => done >= work.scale().warm_after / 4,
            // An idle limit strikes by the clock, and gets all the time that there is.
            Trend::Leak => done >= work.full_size() && !work.abandons(),
            Trend::Level(_) | Trend::Growing => false,
        };
        !(self.measured.was_stopped() || is_settled && self.steady_for >= STEADY_SAMPLES)
    }

    async fn sample(&mut self) {
        let mut sample = gauge::read(self.subject, self.done);
        if is_excessive(self.measured.baseline, sample) {
            sample = self.settle().await;
        }
        let measured = &mut *self.measured;
        measured.load.samples.push(sample);
        let trend = trend::judge(&measured.load.samples, measured.work.scale());
        self.steady_for = if trend == measured.trend { self.steady_for + 1 } else { 0 };
        measured.trend = trend;
        if measured.was_stopped() {
            measured.remark = Some(format!("stopped early at {}", gauge::holdings(sample)));
        }
        self.run.show(&format!("{} {}", self.done, measured.load.name));
    }

    /// Leaves the subject idle for the timeout, and then asks for the session from before the load.
    async fn drops_idle_sessions(&self) -> bool {
        if self.worker.session.session_id().is_err() {
            return false;
        }
        let timeout = self.run.options.timeout;
        self.run.show(&format!("{}: idle for {}", self.measured.load.name, seconds(timeout)));
        sleep(timeout).await;
        // Some servers look for idle sessions only when a new one comes.
        self.worker.perform().await.is_ok() && self.worker.session.round_trip().await.is_err()
    }

    /// A server with a thread for each stream finds one closed only at its second keep-alive, often after 30 s.
    async fn settle(&self) -> Sample {
        gauge::settle(self.subject, self.measured.baseline, self.done, self.run.options.timeout * 4).await
    }

    async fn batch(&mut self, size: usize) -> Step<()> {
        let (work, started) = (self.measured.work, Instant::now());
        let mut units = stream::iter(0..size).map(|_| self.worker.perform()).buffer_unordered(work.at_once());
        while let Some(outcome) = units.next().await {
            self.done += 1;
            let (done, name) = (self.done, work.names().0);
            match outcome {
                Ok(is_admitted) => self.refused += usize::from(!is_admitted),
                Err(stop) if self.subject.tree_ends_within(self.run.options.timeout / 10).await => {
                    return fail(
                        "the subject keeps running under the load",
                        format!("the subject exited after {done} {name}: {}", stop.cause()),
                    );
                }
                Err(stop) => return undecided(format!("the load failed after {done} {name}: {}", stop.cause())),
            }
        }
        if work.abandons() {
            sleep_until(started + BETWEEN_ABANDONED * size as u32).await;
        }
        Ok(())
    }
}
