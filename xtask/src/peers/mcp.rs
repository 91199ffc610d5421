//! Real MCP programs.

use anyhow::{Result, bail};
use clap::Args;

/// Real MCP programs.
#[derive(Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
