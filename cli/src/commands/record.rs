//! `upheld record`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use upheld_guards::probe::{self, Options, Recorded};
use upheld_report::{Outcome, counted, printable};

use crate::output::{print, shown, tell};
use crate::progress::Bar;

/// How many of the command lines that did not reproduce are shown.
const MOST_SHOWN: usize = 3;

/// Run the project's tests, and save the command lines that they run in upheld.toml, as scenarios for `probe`.
#[derive(Args)]
pub struct Record {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Replay the recorded runs with this executable, instead of building the program.
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Replay the recorded runs even if this system cannot sandbox them.
    #[arg(long)]
    unconfined: bool,
    /// The command that runs the tests. It runs as it would without upheld, outside the sandbox.
    #[arg(last = true, required = true, value_name = "TEST-COMMAND")]
    command: Vec<String>,
}

impl Record {
    pub fn run(self) -> Result<Outcome> {
        let bar = Bar::new(None);
        let mut options = Options::default();
        (options.runs.unconfined, options.runs.progress, options.binary) = (self.unconfined, &bar, self.binary);
        let recording = probe::record(&self.path, &self.command, &options)?;
        drop(bar);
        if let Some(end) = &recording.failure {
            tell("warning", &format!("the tests ended with {end}, so some may not have run"));
        }
        recording.programs.iter().try_for_each(|program| print(&printable(&summary(program))))?;
        Ok(Outcome::Upheld)
    }
}

fn summary(Recorded { name, registry, starts, selection, .. }: &Recorded) -> String {
    if *starts == 0 {
        return format!("the tests never started `{name}`, so {} is unchanged\n", shown(registry));
    }
    let (saved, used) = (counted(selection.scenarios.len(), "scenario"), counted(selection.used, "member"));
    let mut text = format!("recorded {} of `{name}`, which use {used}\n", counted(*starts, "start"));
    text += &format!("saved {saved} in {}\n", shown(registry));
    if !selection.dropped.is_empty() {
        text +=
            &format!("dropped {} that did not reproduce in the sandbox:\n", counted(selection.dropped.len(), "start"));
        let first_line = |why: &'_ String| why.lines().take(2).collect::<Vec<_>>().join(": ");
        text.extend(
            selection.dropped.iter().take(MOST_SHOWN).map(|(line, why)| format!("  `{line}` {}\n", first_line(why))),
        );
    }
    let lists = [("only test runs that were not saved use", &selection.also_used), ("no test uses", &selection.unused)];
    for (what, members) in lists.into_iter().filter(|(_, members)| !members.is_empty()) {
        text += &format!("{what} {}: `{}`\n", counted(members.len(), "member"), members.join("`, `"));
    }
    text
}
