//! Real consumers of generated files.

use anyhow::{Result, bail};
use clap::Args;

/// Real consumers of generated files.
#[derive(Args)]
pub struct Generated {}

impl Generated {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
