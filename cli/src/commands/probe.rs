//! `upheld probe`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use upheld_guards::probe::{self, Options};
use upheld_report::Outcome;

use super::seconds;
use crate::output::Judging;
use crate::progress::Bar;

/// Without a registry, a probe is a first look.
const LIMIT_FOR_AN_EXAMPLE: Duration = Duration::from_secs(60);

/// Run the program with and without each flag, setting and variable, and report those that change nothing.
#[derive(Args)]
pub struct Probe {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".", conflicts_with = "command")]
    path: PathBuf,
    /// Copy this directory for each run of the example command.
    #[arg(long, requires = "command")]
    dir: Option<PathBuf>,
    /// Probe this executable, instead of building the program.
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    binary: Option<PathBuf>,
    /// Probe only this member (a command, flag, argument, setting, variable or route), spelled as in findings.
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    member: Vec<String>,
    /// List each member with its evidence, and count the runs.
    #[arg(long)]
    evidence: bool,
    /// How long one run may take. Overrides the timeouts in upheld.toml.
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Stop after this long, and report the results so far. By default 60 without a registry, and no limit with one.
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// How many combinations with other members to try when a member has no effect alone.
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// How many runs to start in parallel.
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run the program even if this system cannot sandbox it.
    #[arg(long)]
    unconfined: bool,
    #[command(flatten)]
    judging: Judging,
    /// An example command line, whose flags are read from its --help.
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Probe {
    pub fn run(self) -> Result<Outcome> {
        self.judging.run(&self.path, &probe::rule_ids(), |selection| {
            upheld_sandbox::survive_first_interrupt();
            let limit = self.time_limit.or((!self.command.is_empty()).then_some(LIMIT_FOR_AN_EXAMPLE));
            let bar = Bar::new(limit);
            let mut options = Options::default();
            (options.members, options.budget, options.invocation) =
                (self.member.clone(), self.budget, self.invocation());
            let runs = &mut options.runs;
            (runs.timeout, runs.time_limit, runs.jobs) = (self.timeout, limit, self.jobs.map(usize::from));
            (runs.unconfined, runs.progress) = (self.unconfined, &bar);
            options.binary.clone_from(&self.binary);
            let mut report = if self.command.is_empty() {
                probe::probe(&upheld_guards::subjects(&self.path)?, &options, selection)?
            } else {
                probe::probe_example(&self.command, self.dir.as_deref(), &options, selection)?
            };
            report.show_evidence = self.evidence || !self.command.is_empty();
            if self.evidence {
                bar.count();
            }
            Ok(report)
        })
    }

    /// The arguments that another run needs in order to see the same.
    fn invocation(&self) -> Vec<String> {
        let path = Some(self.path.display().to_string()).filter(|path| path != ".");
        let dir = self.dir.as_ref().map(|dir| format!("--dir={}", dir.display()));
        let binary = self.binary.as_ref().map(|file| format!("--binary={}", file.display()));
        let timeout = self.timeout.map(|seconds| format!("--timeout={seconds}"));
        let budget = self.budget.map(|budget| format!("--budget={budget}"));
        let unconfined = self.unconfined.then(|| "--unconfined".to_owned());
        let separator = (!self.command.is_empty()).then(|| "--".to_owned());
        [path, dir, binary, timeout, budget, unconfined, separator]
            .into_iter()
            .flatten()
            .chain(self.command.clone())
            .collect()
    }
}
