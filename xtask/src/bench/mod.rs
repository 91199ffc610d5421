//! Benchmarks, each a ratio measured side by side.

mod mcp;
mod probe;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {
    Mcp(mcp::Mcp),
    Probe(probe::Probe),
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Mcp(task) => task.run(),
            Self::Probe(task) => task.run(),
        }
    }
}
