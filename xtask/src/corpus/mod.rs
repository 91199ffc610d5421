//! `upheld check` on published packages: known bugs and traps, labelled findings, and planted faults.

mod cases;
pub mod crates;
mod insertions;
mod labels;
pub mod packages;
mod planted;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::repo::{self, Profile};
use crates::Checker;

/// Download published packages, and print the hits, misses and false alarms of `upheld check`.
#[derive(Args)]
pub struct Corpus {
    /// Judge with this binary, and do not build one.
    #[arg(long, value_name = "FILE")]
    upheld: Option<PathBuf>,
    /// Leave out the crates, and judge only the packages of PyPI and npm. With directories, plant faults in those.
    #[arg(long, value_name = "DIR", num_args = 0..)]
    languages: Option<Vec<PathBuf>>,
}

impl Corpus {
    pub fn run(self) -> Result<()> {
        let checker = Checker::new(self.upheld.map_or_else(|| repo::upheld(Profile::Release), Ok)?);
        let mut met = vec![packages::score(&checker, self.languages.as_deref().unwrap_or_default())?];
        if self.languages.is_none() {
            let labels = labels::Labels::read()?;
            met.extend([cases::score(&checker)?, labels.score(&checker)?, planted::score(&checker, labels.crates())?]);
        }
        ensure!(!met.contains(&false), "a target is missed");
        Ok(())
    }
}
