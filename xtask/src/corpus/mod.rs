//! `upheld check` on published crates: known bugs and traps, labelled findings, and planted faults.

mod cases;
pub mod crates;
mod labels;
mod planted;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::repo::{self, Profile};
use crates::Checker;

/// Download published crates, and print the hits, misses and false alarms of `upheld check`.
#[derive(Args)]
pub struct Corpus {
    /// Judge with this binary, and do not build one.
    #[arg(long, value_name = "FILE")]
    upheld: Option<PathBuf>,
}

impl Corpus {
    pub fn run(self) -> Result<()> {
        let checker = Checker::new(self.upheld.map_or_else(|| repo::upheld(Profile::Release), Ok)?);
        let labels = labels::Labels::read()?;
        let met = [cases::score(&checker)?, labels.score(&checker)?, planted::score(&checker, labels.crates())?];
        ensure!(!met.contains(&false), "a target is missed");
        Ok(())
    }
}
