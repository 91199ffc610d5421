//! The cost of a probe, on GNU `ls`.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use upheld_sandbox::ScratchDir;

use super::usage::median;
use crate::peers::probe::{Tally, varied_directory};
use crate::repo::{self, Profile};

const ROUNDS: usize = 5;
const MOST_OVERHEAD: Duration = Duration::from_millis(3);
const MOST_FOR_LS: Duration = Duration::from_secs(10);

/// Time a probed run beside a bare spawn, and all the flags of GNU `ls`.
#[derive(Args)]
pub struct Probe {}

/// The time of a whole `upheld probe` of `ls`, the number of its runs, and its result.
fn probe_ls(upheld: &Path, directory: &Path, options: &[&str]) -> Result<(Duration, u32, Tally)> {
    let mut command = Command::new(upheld);
    command.args(["probe", "--format=json", "--evidence", "--dir"]).arg(directory).args(options).args(["--", "ls"]);
    let start = Instant::now();
    let output = command.output()?;
    let (time, log) = (start.elapsed(), String::from_utf8_lossy(&output.stderr));
    let runs = log.split_whitespace().rev().find_map(|word| word.parse().ok()).filter(|_| output.status.success());
    Ok((time, runs.with_context(|| format!("the probe failed: {log}"))?, Tally::of(&output.stdout)?))
}

/// The time to start `ls` and read its output, with nothing around it.
fn bare_spawn(directory: &Path, runs: u32) -> Result<Duration> {
    let ls = upheld_sandbox::find_program("ls", directory).context("there is no `ls`")?;
    let start = Instant::now();
    for _ in 0..runs {
        Command::new(&ls).env_clear().env("LANG", "C.UTF-8").current_dir(directory).output()?;
    }
    Ok(start.elapsed() / runs)
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let (upheld, scratch) = (repo::upheld(Profile::Release)?, ScratchDir::new()?);
        varied_directory(scratch.path())?;
        let (mut probed, mut bare, mut whole) = (Vec::new(), Vec::new(), Vec::new());
        for round in 1..=ROUNDS {
            let (time, runs, tally) = probe_ls(&upheld, scratch.path(), &["--jobs=1"])?;
            probed.push(time / runs);
            bare.push(bare_spawn(scratch.path(), runs)?);
            whole.push(probe_ls(&upheld, scratch.path(), &[])?.0);
            println!("round {round}: {runs} runs, {tally}");
        }
        let [probed, bare, whole] =
            [probed, bare, whole].map(|times| Duration::from_secs_f64(median(times.iter().map(Duration::as_secs_f64))));
        let overhead = probed.saturating_sub(bare);
        let ratio = probed.as_secs_f64() / bare.as_secs_f64();
        println!(
            "one run at a time: {probed:.2?} probed, {bare:.2?} bare; {overhead:.2?} more, {ratio:.1} times as long"
        );
        println!("all flags of ls: {whole:.2?}");
        ensure!(overhead <= MOST_OVERHEAD, "a run may cost at most {MOST_OVERHEAD:?} above a bare spawn");
        ensure!(whole <= MOST_FOR_LS, "the flags of ls may take at most {MOST_FOR_LS:?}");
        Ok(())
    }
}
