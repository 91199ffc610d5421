//! `upheld check`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use upheld_report::Outcome;

use crate::output::Judging;

/// Hold the source, the docs and the registry against each other. Builds and runs nothing.
#[derive(Args)]
pub struct Check {
    /// A directory or a registry file.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// List each member with its evidence.
    #[arg(long)]
    evidence: bool,
    #[command(flatten)]
    judging: Judging,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let rules = upheld_guards::rules();
        let ids: Vec<&str> = rules.iter().filter(|rule| rule.commands.contains(&"check")).map(|rule| rule.id).collect();
        self.judging.run(&self.path, &ids, |selection| {
            let mut report = upheld_guards::check(&self.path, selection)?;
            report.show_evidence = self.evidence;
            Ok(report)
        })
    }
}
