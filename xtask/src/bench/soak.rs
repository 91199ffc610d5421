//! How often a soak with its default settings is right, on the subjects of `fixtures/mcp/soak`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use serde_json::Value;
use upheld_sandbox::{Limits, ScratchDir};

use crate::repo::{self, Profile};

const LEAKS: [&str; 3] = ["steady", "stepwise", "doubling"];
const CONTROLS: [&str; 3] = ["lru", "warm-up", "collector"];
const LANGUAGES: [&str; 3] = ["rust", "python", "node"];
/// The size of a record in each run.
const BYTES: [u32; 5] = [4000, 1000, 500, 300, 300];
const ABANDONED: &str = "abandoned-sessions-bounded";
const CALLS: &str = "calls-bounded";
const CHECKS: [&str; 3] = [CALLS, "graceful-sessions-bounded", ABANDONED];

/// Soak leaking and bounded servers in Rust, Python and Node, and count the verdicts. Needs Python and Node.
#[derive(Args)]
pub struct Soak {
    /// Runs of each subject.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Only the subjects whose name holds each of these texts, such as `node,sessions`.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Soaks that run at once.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
}

#[derive(Clone, Copy)]
struct Subject {
    language: &'static str,
    behaviour: &'static str,
    check: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Pass,
    Fail,
    /// Undecided, with exit status 2.
    Growing,
    /// Undecided, with no growth in sight.
    Level,
}

impl Soak {
    pub fn run(self) -> Result<()> {
        let (scratch, reports) = (ScratchDir::new()?, repo::target().join("bench/soak"));
        fs::create_dir_all(&reports)?;
        // A build must not replace the executable in mid-run.
        fs::copy(repo::upheld(Profile::Release)?, scratch.path().join("upheld"))?;
        let mut rustc = Command::new("rustc");
        repo::run(rustc.args(["-O", "--edition=2024", "--out-dir"]).arg(scratch.path()).arg(source("server.rs")))?;

        let subjects = || Subject::all().filter(|subject| self.only.iter().all(|text| subject.name().contains(text)));
        let queue = Mutex::new((0..usize::from(self.runs)).flat_map(|run| subjects().map(move |it| (run, it))));
        let next = || queue.lock().ok()?.next();
        let work = || -> Result<Vec<(Subject, Verdict)>> {
            let soak = |(run, subject): (usize, Subject)| Ok((subject, subject.soak(run, scratch.path(), &reports)?));
            std::iter::from_fn(next).map(soak).collect()
        };
        let verdicts = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .map(|it| it.join().map_err(|_| anyhow!("a worker panicked"))?)
                .collect::<Result<Vec<_>>>()
        })?;
        judge(&verdicts.concat())
    }
}

fn judge(verdicts: &[(Subject, Verdict)]) -> Result<()> {
    ensure!(!verdicts.is_empty(), "no subject was run");
    let tally = |behaviours: &[&str]| {
        [Verdict::Pass, Verdict::Fail, Verdict::Growing, Verdict::Level].map(|wanted| {
            verdicts.iter().filter(|(subject, got)| behaviours.contains(&subject.behaviour) && *got == wanted).count()
        })
    };
    println!("\n{:10}{:>8}{:>8}{:>8}{:>8}", "", "pass", "fail", "growing", "level");
    for behaviour in LEAKS.into_iter().chain(CONTROLS) {
        println!("{behaviour:10}{}", tally(&[behaviour]).map(|count| format!("{count:8}")).concat());
    }
    let (leaks @ [passed, failed, ..], [_, blamed, ..]) = (tally(&LEAKS), tally(&CONTROLS));
    let total: usize = leaks.iter().sum();
    println!("\nleaks that pass: {passed} (at most 0)\nleaks that fail: {failed} of {total} (at least 90%)");
    println!("controls that fail: {blamed} (at most 0)");
    ensure!(passed == 0 && failed * 10 >= total * 9 && blamed == 0, "a target is missed");
    Ok(())
}

fn source(name: &str) -> PathBuf {
    repo::root().join("fixtures/mcp/soak").join(name)
}

impl Subject {
    fn all() -> impl Iterator<Item = Self> {
        let each = |check, behaviour| LANGUAGES.map(|language| Self { language, behaviour, check });
        let all = CHECKS
            .into_iter()
            .flat_map(move |check| LEAKS.into_iter().chain(CONTROLS).flat_map(move |behaviour| each(check, behaviour)));
        // These servers treat all sessions alike, and an abandoned load takes longest.
        all.filter(|subject| subject.check != ABANDONED || ["steady", "lru"].contains(&subject.behaviour))
    }

    fn name(self) -> String {
        format!("{}-{}-{}", self.language, self.behaviour, self.check)
    }

    fn soak(self, run: usize, scratch: &Path, reports: &Path) -> Result<Verdict> {
        let bytes = BYTES[run % BYTES.len()];
        let mut command = Command::new(scratch.join("upheld"));
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.args(["mcp", "soak", "--format=json", "--only", self.check]);
        command.args((self.check != CALLS).then_some("--url=http://127.0.0.1:{port}/mcp")).arg("--");
        match (self.language, self.behaviour) {
            ("rust", _) => command.arg(scratch.join("server")),
            ("python", _) => command.args(["python3", "-B"]).arg(source("server.py")),
            (_, "collector") => command.args(["node", "--max-semi-space-size=64"]).arg(source("server.js")),
            _ => command.arg("node").arg(source("server.js")),
        };
        command.args([self.behaviour, &bytes.to_string()]).args((self.check != CALLS).then_some("{port}"));

        let started = Instant::now();
        let output = upheld_sandbox::run(command, b"", Limits::new(Duration::from_secs(900)))?;
        fs::write(reports.join(format!("{}-{run}.json", self.name())), &output.stdout)?;
        let report: Value = serde_json::from_slice(&output.stdout).with_context(|| self.name())?;
        let check = &report["checks"][0];
        ensure!(check["loads"].is_array(), "{} was not measured: {report}", self.name());
        let verdict = match check["status"].as_str() {
            Some("pass") => Verdict::Pass,
            Some("fail") => Verdict::Fail,
            _ if report["error"].as_str().is_some_and(|error| error.contains("still grew")) => Verdict::Growing,
            _ => Verdict::Level,
        };
        println!("{} {bytes} ({:.0?}): {verdict:?}: {}", self.name(), started.elapsed(), check["detail"]);
        Ok(verdict)
    }
}
