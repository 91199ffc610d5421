//! `upheld diff`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use upheld_guards::published::diff_revisions;
use upheld_report::Outcome;

use crate::output::Judging;

/// List the commands, flags, settings, variables and routes that changed since a git revision, and fail on breaks.
#[derive(Args)]
pub struct Diff {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The revision to compare with, such as a branch or a tag.
    #[arg(long, value_name = "REV")]
    base: String,
    /// Compare this revision with the base, instead of the working tree.
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// How long each call of git may take.
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    judging: Judging,
}

impl Diff {
    pub fn run(self) -> Result<Outcome> {
        let deadline = Duration::from_secs(self.timeout.into());
        self.judging.run(&self.path, &["breaking-change", "registry-drift", "waiver-stale"], |selection| {
            diff_revisions(&self.path, &self.base, self.head.as_deref(), deadline, selection)
        })
    }
}
