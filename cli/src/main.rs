//! Arguments to calls to output.

mod commands;
mod output;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Parsing is mostly allocation, and the system's allocator is slow at it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds the flags, settings, variables and protocol promises that a program does not keep.
#[derive(Parser)]
#[command(name = "upheld", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = cli.command.run(&matches).unwrap_or_else(|error| output::refuse(&error));
    ExitCode::from(outcome as u8)
}
