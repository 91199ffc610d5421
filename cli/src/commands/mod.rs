//! The subcommands, one file each.

mod diff;
mod docs;
mod init;
mod mcp;
mod probe;

use anyhow::Result;
use clap::Subcommand;
use upheld_report::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Probe(probe::Probe),
    Init(init::Init),
    Docs(docs::Docs),
    Diff(diff::Diff),
    Mcp(Box<mcp::Mcp>),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Probe(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Docs(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Mcp(command) => command.run(),
        }
    }
}
