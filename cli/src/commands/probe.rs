//! `upheld probe`.

use anyhow::{Result, bail};
use clap::Args;
use upheld_report::Outcome;

/// Run the program with and without each member, and report what changes nothing.
#[derive(Args)]
pub struct Probe {}

impl Probe {
    pub fn run(self) -> Result<Outcome> {
        bail!("`upheld probe` is not built yet")
    }
}
