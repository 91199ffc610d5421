//! `upheld sync`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use upheld_report::{Outcome, printable};

use crate::output::print;

/// Bring upheld.toml in step with the source, keeping comments and order.
#[derive(Args)]
pub struct Sync {
    /// A directory or a registry file.
    #[arg(default_value = ".")]
    path: PathBuf,
}

impl Sync {
    pub fn run(self) -> Result<Outcome> {
        let here = std::env::current_dir().unwrap_or_default();
        let all = upheld_guards::sync(&self.path)?;
        for synced in &all {
            let file = synced.path.strip_prefix(&here).unwrap_or(&synced.path).display();
            let lines = synced.changes.iter().chain(&synced.unverified).chain(&synced.undecided);
            let said: String = lines.map(|line| format!("{file}: {line}\n")).collect();
            print(&printable(&if said.is_empty() { format!("{file} is in step\n") } else { said }))?;
        }
        ensure!(all.iter().any(|synced| synced.is_compared), "no registry could be compared with its program's source");
        Ok(if all.iter().all(|synced| synced.undecided.is_empty()) { Outcome::Upheld } else { Outcome::Failed })
    }
}
