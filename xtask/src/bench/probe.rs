//! The cost of a probe.

use anyhow::{Result, bail};
use clap::Args;

/// The cost of a probe.
#[derive(Args)]
pub struct Probe {}

impl Probe {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
