//! `upheld check` on published crates: known bugs and traps, labelled findings, and planted faults.

mod cases;
pub mod crates;
mod labels;
mod planted;

use anyhow::{Result, ensure};
use clap::Args;

use crate::repo::{self, Profile};
use crates::Checker;

/// Download published crates, and print the hits, misses and false alarms of `upheld check`.
#[derive(Args)]
pub struct Corpus {}

impl Corpus {
    pub fn run(self) -> Result<()> {
        let checker = Checker::new(repo::upheld(Profile::Release)?);
        let labels = labels::Labels::read()?;
        let met = [cases::score(&checker)?, labels.score(&checker)?, planted::score(&checker, labels.crates())?];
        ensure!(!met.contains(&false), "a target is missed");
        Ok(())
    }
}
