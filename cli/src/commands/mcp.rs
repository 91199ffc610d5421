//! `upheld mcp`.

use anyhow::{Result, bail};
use clap::Args;
use upheld_report::Outcome;

/// Check a program against the Model Context Protocol.
#[derive(Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self) -> Result<Outcome> {
        bail!("`upheld mcp` is not built yet")
    }
}
