//! Arguments to calls to output.

mod commands;
mod output;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Parsing is mostly allocation, and the system's allocator is slow at it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds flags and settings that do nothing, docs that no longer match the program, and violations of MCP.
#[derive(Parser)]
#[command(
    name = "upheld",
    version,
    after_help = "Terms:\n\
        - member: a command, flag, argument, setting, environment variable or route\n\
        - registry: upheld.toml, which lists a program's members\n\
        - scenario: a saved command line and its input, which `probe` runs\n\
        - waiver: an entry in the registry that accepts one finding, with a reason\n\
        - subject: the program that `mcp` tests\n\
        - ledger: a file of the results that `mcp` should expect"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// What Linux and macOS give the main thread. Windows gives an eighth of it.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    if cfg!(windows)
        && let Ok(thread) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run)
    {
        return thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    run()
}

fn run() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = cli.command.run(&matches).unwrap_or_else(|error| output::refuse(&error));
    ExitCode::from(outcome as u8)
}
