//! Runs against programs that others wrote.

mod generated;
pub mod mcp;
pub mod probe;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Peers {
    Generated(generated::Generated),
    Mcp(mcp::Mcp),
    Probe(probe::Probe),
}

impl Peers {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Generated(task) => task.run(),
            Self::Mcp(task) => task.run(),
            Self::Probe(task) => task.run(),
        }
    }
}
