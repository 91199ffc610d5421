//! What whole processes cost, measured by GNU time.

use std::ffi::OsStr;
use std::fmt;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub const TIME: &str = "/usr/bin/time";

#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
    pub mebibytes: f64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:6.2} s wall{:6.2} s CPU{:6.0} MiB", self.wall, self.cpu, self.mebibytes)
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of each subject. They take turns, so that noise falls on all alike; the first round warms the caches.
pub fn side_by_side<T, const N: usize>(
    subjects: [T; N],
    runs: u8,
    measure: impl Fn(&T) -> Result<Usage>,
) -> Result<[Usage; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..=runs {
        for (subject, samples) in subjects.iter().zip(&mut samples) {
            samples.push(measure(subject)?);
        }
    }
    Ok(samples.map(|samples| {
        let of = |figure: fn(&Usage) -> f64| median(samples[1..].iter().map(figure));
        Usage { wall: of(|one| one.wall), cpu: of(|one| one.cpu), mebibytes: of(|one| one.mebibytes) }
    }))
}

/// Runs `words` under `time`, a command for [`TIME`], and gives the cost and what was printed.
pub fn measure(mut time: Command, words: &[impl AsRef<OsStr>]) -> Result<(Usage, String)> {
    time.args(["--quiet", "--format", "\n%U %S %M"]).args(words);
    let started = Instant::now();
    let output = time.output().context("GNU time is needed")?;
    let (wall, log) = (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    // Status 1 only says that there are findings.
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{time:?} failed: {log}");
    let last = log.lines().last().unwrap_or_default();
    let figures: Vec<f64> =
        last.split_whitespace().map(str::parse).collect::<Result<_, _>>().with_context(|| log.to_string())?;
    let [user, system, kibibytes] = figures[..].try_into()?;
    let usage = Usage { wall, cpu: user + system, mebibytes: kibibytes / 1024.0 };
    Ok((usage, String::from_utf8_lossy(&output.stdout).into_owned()))
}

/// Prints each figure beside the most that it may be, and says whether none is more.
pub fn within(targets: &[(&str, f64, f64)]) -> bool {
    targets.iter().for_each(|(name, value, most)| println!("{name:38}{value:8.2} (at most {most})"));
    targets.iter().all(|(_, value, most)| value <= most)
}
