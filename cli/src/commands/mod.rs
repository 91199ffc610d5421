//! The subcommands, one file each.

mod check;
mod diff;
mod docs;
mod explain;
mod init;
mod mcp;
mod probe;
mod record;
mod sync;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Subcommand;
use upheld_report::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Check(check::Check),
    Probe(probe::Probe),
    Record(record::Record),
    Init(init::Init),
    Sync(sync::Sync),
    Docs(docs::Docs),
    Diff(diff::Diff),
    Mcp(Box<mcp::Mcp>),
    Explain(explain::Explain),
}

impl Command {
    pub fn run(self, matches: &clap::ArgMatches) -> Result<Outcome> {
        if let Some(name) = self.needs_unix().filter(|_| cfg!(windows)) {
            bail!(
                "`upheld {name}` does not run on Windows, where upheld cannot end all that a program starts\n\
                 help: run it on Linux or in WSL; `check`, `init`, `sync`, `docs` and `diff` work here"
            );
        }
        match self {
            Self::Check(command) => command.run(),
            Self::Sync(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Probe(command) => command.run(),
            Self::Record(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Docs(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Mcp(command) => command.run(matches),
        }
    }

    fn needs_unix(&self) -> Option<&'static str> {
        match self {
            Self::Probe(_) => Some("probe"),
            Self::Record(_) => Some("record"),
            Self::Mcp(_) => Some("mcp"),
            _ => None,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it must be a positive number of seconds")
}
