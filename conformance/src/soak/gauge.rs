//! Readings of a subject's whole process tree.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use upheld_report::Sample;

use crate::subject::Subject;
use crate::verdict::count;

/// Room for pooled connections, and for files that are opened on first use.
pub(super) const SPARE_DESCRIPTORS: u64 = 12;
const SPARE_PROCESSES: u64 = 4;
/// A closed descriptor gives no event outside its process.
const POLL: Duration = Duration::from_millis(100);

pub(crate) fn read(subject: &Subject, done: usize) -> Sample {
    let mut sample = Sample::default();
    sample.done = done as u64;
    for process in subject.tree() {
        sample.resident_bytes += process.resident_bytes;
        sample.descriptors += process.descriptors.unwrap_or(0) as u64;
        sample.sockets += process.sockets as u64;
        sample.processes += 1;
    }
    sample
}

pub(super) fn is_back(baseline: Sample, now: Sample) -> bool {
    now.descriptors <= baseline.descriptors + SPARE_DESCRIPTORS && now.processes <= baseline.processes + SPARE_PROCESSES
}

/// The first reading that is back at the baseline, or the last within `timeout`.
pub(super) async fn settle(subject: &Subject, baseline: Sample, done: usize, timeout: Duration) -> Sample {
    let deadline = Instant::now() + timeout;
    loop {
        let now = read(subject, done);
        if is_back(baseline, now) || Instant::now() > deadline {
            return now;
        }
        sleep(POLL).await;
    }
}

/// What a sample holds besides memory, in words.
pub(super) fn holdings(sample: Sample) -> String {
    let (descriptors, sockets) =
        (count(sample.descriptors as usize, "file descriptor"), count(sample.sockets as usize, "socket"));
    let ending = if sample.processes == 1 { "" } else { "es" };
    format!("{descriptors} ({sockets}) in {} process{ending}", sample.processes)
}
