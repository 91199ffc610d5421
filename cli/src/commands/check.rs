//! `upheld check`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use upheld_report::Outcome;

use crate::output::Judging;

/// Check that the source, the docs and upheld.toml (if there is one) agree. Builds and runs nothing.
#[derive(Args)]
pub struct Check {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// List every flag and other member with its evidence, and each suppressed finding with the reason.
    #[arg(long)]
    evidence: bool,
    /// Correct each misspelt name in the docs that has exactly one candidate.
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    judging: Judging,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let rules = upheld_guards::rules();
        let ids: Vec<&str> = rules.iter().filter(|rule| rule.commands.contains(&"check")).map(|rule| rule.id).collect();
        self.judging.run(&self.path, &ids, |selection| {
            let mut report = if self.fix { upheld_guards::fix } else { upheld_guards::check }(&self.path, selection)?;
            report.suppressed.retain(|_| self.evidence);
            report.show_evidence = self.evidence;
            Ok(report)
        })
    }
}
