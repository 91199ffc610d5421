//! Runs against programs that others wrote.

mod formats;
mod gateway;
mod generated;
pub mod mcp;
pub mod probe;
mod python;
mod releases;
mod schemas;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Peers {
    Formats(formats::Formats),
    Generated(generated::Generated),
    Gateway(gateway::Gateway),
    Mcp(mcp::Mcp),
    Probe(probe::Probe),
    Releases(releases::Releases),
    Schemas(schemas::Schemas),
}

impl Peers {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Formats(task) => task.run(),
            Self::Generated(task) => task.run(),
            Self::Gateway(task) => task.run(),
            Self::Mcp(task) => task.run(),
            Self::Probe(task) => task.run(),
            Self::Releases(task) => task.run(),
            Self::Schemas(task) => task.run(),
        }
    }
}
