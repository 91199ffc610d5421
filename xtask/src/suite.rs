//! A task with parts, of which one is named or all are run.

use anyhow::{Result, ensure};
use clap::{Args, Command, Subcommand};

#[derive(Args)]
pub struct Suite<Part: Subcommand> {
    #[command(subcommand)]
    only: Option<Part>,
}

impl<Part: Subcommand> Suite<Part> {
    pub fn run(self, run: fn(Part) -> Result<()>) -> Result<()> {
        if let Some(part) = self.only {
            return run(part);
        }
        let parts = Part::augment_subcommands(Command::new("xtask"));
        let mut failed = Vec::new();
        for name in parts.get_subcommands().map(Command::get_name) {
            println!("\n# {name}");
            if let Err(error) = run(Part::from_arg_matches(&parts.clone().get_matches_from(["xtask", name]))?) {
                eprintln!("{name}: {error:#}");
                failed.push(name);
            }
        }
        ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
        Ok(())
    }
}
