//! Real command-line programs.

use anyhow::{Result, bail};
use clap::Args;

/// Real command-line programs.
#[derive(Args)]
pub struct Probe {}

impl Probe {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
