//! Benchmarks, each a ratio measured side by side.

mod check;
mod gateway;
mod languages;
mod mcp;
mod probe;
mod scaling;
mod soak;
mod usage;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {
    Check(check::Check),
    Gateway(gateway::Gateway),
    Languages(languages::Languages),
    Mcp(mcp::Mcp),
    Probe(probe::Probe),
    Soak(soak::Soak),
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Check(task) => task.run(),
            Self::Gateway(task) => task.run(),
            Self::Languages(task) => task.run(),
            Self::Mcp(task) => task.run(),
            Self::Probe(task) => task.run(),
            Self::Soak(task) => task.run(),
        }
    }
}
