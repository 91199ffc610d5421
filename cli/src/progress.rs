//! How far a probe has come, on stderr.

use std::io::Write;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use upheld_guards::effect::Progress;

const SECONDS_BETWEEN_LINES: u64 = 60;

/// A bar where stderr is a terminal, and elsewhere a line now and then.
pub struct Bar {
    bar: ProgressBar,
    runs: AtomicUsize,
    lines: AtomicU64,
}

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("probing [{bar:30}] {pos}/{len}, {msg} runs").expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        Self { bar, runs: AtomicUsize::new(0), lines: AtomicU64::new(0) }
    }

    /// Leaves the number of runs in its place.
    pub fn count(self) {
        self.bar.finish_and_clear();
        let _ = writeln!(std::io::stderr(), "made {} runs", self.runs.into_inner());
    }
}

impl Progress for Bar {
    fn plan(&self, steps: usize) {
        self.bar.inc_length(steps as u64);
    }

    fn advance(&self) {
        self.bar.inc(1);
    }

    fn ran(&self) {
        let runs = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        self.bar.set_message(runs.to_string());
        let due = self.bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            let _ = writeln!(std::io::stderr(), "probing: {done} of {all} steps done, in {runs} runs");
        }
    }
}
