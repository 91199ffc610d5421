//! Shows on stderr how far a run is: a bar in a terminal, and elsewhere a line now and then.

use std::cell::Cell;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use upheld_conformance::Progress;

const BETWEEN_LINES: Duration = Duration::from_secs(3);

pub struct Meter {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Meter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{elapsed:>4} {bar:24} {pos}/{len} {wide_msg}");
        let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar: bar.with_finish(ProgressFinish::AndClear), last_line: Cell::new(Instant::now()) }
    }

    pub fn show(&self, Progress { done, total, label, .. }: Progress) {
        self.bar.set_length(total.max(1) as u64);
        self.bar.set_position(done as u64);
        self.bar.set_message(label.to_owned());
        if self.bar.is_hidden() && self.last_line.get().elapsed() >= BETWEEN_LINES {
            self.last_line.set(Instant::now());
            let _ = writeln!(std::io::stderr(), "{done} of {total} checks done ({label})");
        }
    }
}
