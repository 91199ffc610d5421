//! Results to stdout, errors to stderr, and the exit status.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use upheld_report::{Gate, Outcome, Report, Selection, View, printable, without_workflow_commands};

/// The options of every command that judges.
#[derive(Args)]
pub struct Judging {
    /// How results are printed. By default `github` if GITHUB_ACTIONS is `true`, and otherwise `human`.
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Also write the results to this file, in the format of its extension: .json, .sarif, .xml, .md or .html.
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    report: Vec<ReportFile>,
    /// Run only these rules or checks; globs are allowed.
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Also fail on warnings, or on anything that upheld could not decide or examine.
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',')]
    deny: Vec<Denied>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    Json,
    Github,
    Sarif,
    Junit,
    Markdown,
    Html,
}

impl From<Format> for upheld_report::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Human => Self::Human,
            Format::Json => Self::Json,
            Format::Github => Self::Github,
            Format::Sarif => Self::Sarif,
            Format::Junit => Self::Junit,
            Format::Markdown => Self::Markdown,
            Format::Html => Self::Html,
        }
    }
}

#[derive(Clone)]
struct ReportFile {
    path: PathBuf,
    format: upheld_report::Format,
}

fn report_file(name: &str) -> Result<ReportFile, &'static str> {
    let format = upheld_report::Format::of_file(name).ok_or("it must end in .json, .sarif, .xml, .md or .html")?;
    Ok(ReportFile { path: name.into(), format })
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
        self.run_on(path, &[], known, judge)
    }

    /// As `run`. In SARIF, what has no place is attached to the first of `subject_files` that is in the repository.
    pub fn run_on(
        &self,
        path: &Path,
        subject_files: &[PathBuf],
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
        let mut view = View::new(path, gate);
        upheld_guards::rules().iter().for_each(|rule| view.describe(rule.id, rule.summary, rule.explanation));
        for id in report.checks.iter().map(|check| check.id.as_str()).chain(report.findings.iter().map(|it| it.rule)) {
            if let Some((summary, explanation)) = upheld_conformance::describe_rule(id) {
                view.describe(id, &summary, &explanation);
            }
        }
        subject_files.iter().for_each(|file| view.offer_subject_file(file));
        let in_actions = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true");
        let format = self.format.unwrap_or(if in_actions { Format::Github } else { Format::Human });
        print(&report.render(format.into(), &view))?;
        report.error.iter().for_each(|error| tell("error", error));
        for ReportFile { path, format } in &self.report {
            upheld_registry::replace(path, &report.render(*format, &view))?;
        }
        Ok(report.outcome(gate))
    }
}

/// Writes to stdout. A reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// A file as seen from the working directory.
pub fn shown(file: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    printable(&file.strip_prefix(here).unwrap_or(file).to_string_lossy())
}

pub fn refuse(error: &anyhow::Error) -> Outcome {
    tell("error", &format!("{error:#}"));
    Outcome::NotJudged
}

/// Writes to stderr, which a CI runner reads for commands just as it does stdout.
pub fn tell(level: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{level}: {}", without_workflow_commands(&printable(message)));
}
