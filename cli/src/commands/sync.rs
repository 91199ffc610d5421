//! `upheld sync`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use upheld_guards::probe::RunOptions;
use upheld_report::{Outcome, printable};

use crate::output::{print, shown};

/// Update upheld.toml to match the source, or else the program's --help. Comments and order are kept.
#[derive(Args)]
pub struct Sync {
    /// The project's directory, or its upheld.toml.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Run the program's --help even if this system cannot sandbox it.
    #[arg(long)]
    unconfined: bool,
}

impl Sync {
    pub fn run(self) -> Result<Outcome> {
        let mut options = RunOptions::default();
        options.unconfined = self.unconfined;
        let all = upheld_guards::sync(&self.path, options)?;
        for synced in &all {
            let file = shown(&synced.path);
            let lines = synced.changes.iter().chain(&synced.unverified).chain(&synced.undecided);
            let said: String = lines.map(|line| format!("{file}: {line}\n")).collect();
            print(&printable(&if said.is_empty() { format!("{file} is up to date\n") } else { said }))?;
        }
        ensure!(
            all.iter().any(|synced| synced.is_compared),
            "no upheld.toml could be compared with its program's source or help"
        );
        Ok(if all.iter().all(|synced| synced.undecided.is_empty()) { Outcome::Upheld } else { Outcome::Failed })
    }
}
