//! `upheld sync`.

use std::path::PathBuf;

use anyhow::Result;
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
        for synced in upheld_guards::sync(&self.path)? {
            let file = synced.path.strip_prefix(&here).unwrap_or(&synced.path).display();
            let changes: String = synced.changes.iter().map(|change| format!("{file}: {change}\n")).collect();
            print(&printable(&if changes.is_empty() { format!("{file} is in step\n") } else { changes }))?;
        }
        Ok(Outcome::Upheld)
    }
}
