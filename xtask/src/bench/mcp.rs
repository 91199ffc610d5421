//! The cost of a conformance run.

use anyhow::{Result, bail};
use clap::Args;

/// The cost of a conformance run.
#[derive(Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
