//! What whole processes cost, measured by GNU time.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
    pub mebibytes: f64,
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of each command. They take turns, so that noise falls on all alike; the first round warms the caches.
pub fn side_by_side<const N: usize>(commands: [Vec<OsString>; N], runs: u8) -> Result<[Usage; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..=runs {
        for (words, samples) in commands.iter().zip(&mut samples) {
            samples.push(measure(words)?);
        }
    }
    Ok(samples.map(|samples| {
        let of = |figure: fn(&Usage) -> f64| median(samples[1..].iter().map(figure));
        Usage { wall: of(|one| one.wall), cpu: of(|one| one.cpu), mebibytes: of(|one| one.mebibytes) }
    }))
}

fn measure(words: &[OsString]) -> Result<Usage> {
    let mut command = Command::new("/usr/bin/time");
    command.args(["--quiet", "--format", "%U %S %M"]).args(words).stdout(Stdio::null());
    let started = Instant::now();
    let output = command.output().context("GNU time is needed")?;
    let (wall, log) = (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    // Status 1 only says that there are findings.
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{:?} failed: {log}", words[0]);
    let figures: Vec<f64> =
        log.split_whitespace().map(str::parse).collect::<Result<_, _>>().with_context(|| log.to_string())?;
    let [user, system, kibibytes] = figures[..].try_into()?;
    Ok(Usage { wall, cpu: user + system, mebibytes: kibibytes / 1024.0 })
}
