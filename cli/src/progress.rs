//! How far the runs have come, on stderr.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use upheld_guards::probe::Progress;

/// Seconds before the first line, and the most between two.
const FIRST_LINE: u64 = 10;
const BETWEEN_LINES: u64 = 60;

/// A bar where stderr is a terminal, and elsewhere a line now and then.
pub struct Bar {
    bar: ProgressBar,
    limit: Option<Duration>,
    next_line: AtomicU64,
}

impl Bar {
    pub fn new(limit: Option<Duration>) -> Self {
        let style = ProgressStyle::with_template("[{bar:30}] {pos} runs{msg}").expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        Self { bar, limit, next_line: AtomicU64::new(FIRST_LINE) }
    }

    /// Leaves the number of runs in its place.
    pub fn count(self) {
        let runs = self.bar.position();
        self.bar.finish_and_clear();
        let _ = writeln!(std::io::stderr(), "made {runs} runs");
    }

    fn time_left(&self) -> Option<Duration> {
        let (done, elapsed) = (self.bar.position(), self.bar.elapsed());
        let to_come = self.bar.length()?.checked_sub(done).filter(|runs| *runs > 0)?;
        let estimate = elapsed.mul_f64(to_come as f64 / done.max(1) as f64);
        Some(self.limit.map_or(estimate, |limit| estimate.min(limit.saturating_sub(elapsed))))
    }
}

impl Progress for Bar {
    fn expect(&self, runs: usize) {
        self.bar.set_length(self.bar.position() + runs as u64);
    }

    fn ran(&self) {
        // A build or a test suite before the first run says nothing about the pace.
        if self.bar.position() == 0 {
            self.bar.reset_elapsed();
        }
        self.bar.inc(1);
        let left = self.time_left().map(|left| format!(", about {} left", HumanDuration(left))).unwrap_or_default();
        let now = self.bar.elapsed().as_secs();
        let advance = |due: u64| (now >= due).then_some(now + now.min(BETWEEN_LINES));
        if self.bar.is_hidden() && self.next_line.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).is_ok() {
            let _ = writeln!(std::io::stderr(), "probing: {} runs{left}", self.bar.position());
        }
        self.bar.set_message(left);
    }
}
