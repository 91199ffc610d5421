//! `upheld docs`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use upheld_guards::published::{check_docs, write_docs};
use upheld_report::Outcome;

use crate::output::Judging;

/// Generate the reference, man pages, completions and other files that upheld.toml names under [generate].
#[derive(Args)]
pub struct Docs {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Write nothing, and report the files that are stale.
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    judging: Judging,
}

impl Docs {
    pub fn run(self) -> Result<Outcome> {
        self.judging.run(&self.path, &["generated-stale", "waiver-stale"], |selection| {
            if self.check { check_docs(&self.path, selection) } else { write_docs(&self.path) }
        })
    }
}
