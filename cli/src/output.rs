//! Results to stdout, errors to stderr, and the exit status.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use upheld_report::{Gate, Outcome, Report, Selection, printable};

/// The options of every command that judges.
#[derive(Args)]
pub struct Judging {
    /// How results are printed.
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Run only these rules or checks; globs are allowed.
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Fail on warnings, or on members that could not be judged.
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',')]
    deny: Vec<Denied>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Denied {
    Warnings,
    Unknown,
}

impl Judging {
    /// Runs `judge` on the ids that `--only` picks from `known`, and prints its report or its error.
    /// Files in findings are relative to `path`, or to its directory.
    pub fn run(
        &self,
        path: &Path,
        known: &[&str],
        judge: impl FnOnce(&Selection) -> Result<Report>,
    ) -> Result<Outcome> {
        let report = Selection::new(&self.only, known)
            .map_err(anyhow::Error::msg)
            .and_then(|selection| judge(&selection))
            .unwrap_or_else(|error| Report::not_judged(format!("{error:#}")));
        let mut gate = Gate::default();
        gate.deny_warnings = self.deny.contains(&Denied::Warnings);
        gate.deny_unknown = self.deny.contains(&Denied::Unknown);
        let root = if path.is_file() { path.parent().unwrap_or(path) } else { path };
        print(&match self.format {
            Format::Human => report.to_human(gate, &|file| std::fs::read_to_string(root.join(file)).ok()),
            Format::Json => report.to_json(),
            Format::Markdown => report.to_markdown(),
        })?;
        if let Some(error) = &report.error {
            complain(error);
        }
        Ok(report.outcome(gate))
    }
}

/// Writes to stdout. A reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn refuse(error: &anyhow::Error) -> Outcome {
    complain(&format!("{error:#}"));
    Outcome::NotJudged
}

fn complain(message: &str) {
    let _ = writeln!(std::io::stderr(), "error: {}", printable(message));
}
