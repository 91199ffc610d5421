//! Runs the program: in a situation, with a variation, as often as the evidence needs.

pub(crate) mod command_line;
mod compare;
mod config;
pub(crate) mod files;
pub(crate) mod http;
pub(crate) mod limits;
mod program;
mod run;
mod sampler;
mod setup;
pub(crate) mod situation;
pub(crate) mod upstream;
pub(crate) mod user_files;

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use anyhow::Result;
use upheld_registry::Registry;
use upheld_sandbox::Sandbox;

pub use command_line::shell_line;
pub(crate) use compare::{Outcome, Question};
pub use program::Program;
pub(crate) use run::Run;
pub(crate) use sampler::Sampler;
pub use user_files::UserFiles;

/// Hears how far a probe has come.
pub trait Progress: Sync {
    /// About this many runs are still to come.
    fn expect(&self, _runs: usize) {}
    /// The program is being run once more.
    fn ran(&self) {}
}

impl Progress for () {}

/// How the runs are made.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Seconds for one run, in place of the registry's.
    pub timeout: Option<f64>,
    /// For all runs together.
    pub time_limit: Option<Duration>,
    /// When that time began; when the runner is made, if left out.
    pub started: Option<Instant>,
    /// Runs side by side; a few more than there are cores when left out.
    pub jobs: Option<usize>,
    /// Run the program even if this system cannot sandbox it.
    pub unconfined: bool,
    pub progress: &'a dyn Progress,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { timeout: None, time_limit: None, started: None, jobs: None, unconfined: false, progress: &() }
    }
}

/// Makes the confined runs of one program.
pub struct Runner<'a> {
    pub program: Program,
    pub(crate) sandbox: Sandbox,
    pub(crate) options: Options<'a>,
    started: Instant,
    setups: setup::Setups,
    /// How many runs repeated an earlier one, and how many of those differed from it in their words.
    repeats: AtomicUsize,
    deviations: AtomicUsize,
}

impl<'a> Runner<'a> {
    /// Fails where runs cannot be confined, unless the options allow that.
    pub fn new(program: Program, registry: &Registry, options: Options<'a>) -> Result<Self> {
        let home = std::env::home_dir().unwrap_or_default();
        let resolved = |path: &String| path.strip_prefix("~/").map_or(program.root.join(path), |rest| home.join(rest));
        let mut readable: Vec<PathBuf> = registry.probe.readable.iter().map(resolved).collect();
        readable.extend(program.readable());
        let sandbox = Sandbox::strongest(&readable).with_quota(limits::quota(&registry.probe));
        if !options.unconfined {
            limits::require_confinement(&sandbox)?;
        }
        let [repeats, deviations] = Default::default();
        Ok(Self {
            program,
            sandbox,
            options,
            started: options.started.unwrap_or_else(Instant::now),
            setups: setup::Setups::default(),
            repeats,
            deviations,
        })
    }

    /// Why runs are not confined here, and what they can do.
    pub fn unconfined(&self) -> Option<String> {
        limits::unconfined(&self.sandbox)
    }

    /// Why no more runs are made, such as "at the time limit of 60 s".
    pub fn stopped(&self) -> Option<String> {
        let passed = self.options.time_limit.filter(|limit| self.started.elapsed() >= *limit);
        let by_limit = passed.map(|limit| format!("at the time limit of {} s", limit.as_secs_f64()));
        upheld_sandbox::was_interrupted().then(|| "by Ctrl-C".to_owned()).or(by_limit)
    }

    /// What `work` gives, unless some of its runs may have been cut short.
    pub fn unless_stopped<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.stopped().is_none().then(work).filter(|_| self.stopped().is_none())
    }

    /// Runs `work` on as many threads as there may be runs side by side.
    pub(crate) fn in_parallel<T: Send>(&self, one_by_one: bool, work: impl FnOnce() -> T + Send) -> Result<T> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = if one_by_one { 1 } else { self.options.jobs.unwrap_or(cores + 2) };
        Ok(rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?.install(work))
    }
}
