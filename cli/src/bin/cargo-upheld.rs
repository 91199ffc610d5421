//! `cargo upheld`: hands over to the `upheld` that was installed beside it.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = format!("upheld{}", std::env::consts::EXE_SUFFIX);
    let beside = std::env::current_exe().map(|own| own.with_file_name(&name)).ok().filter(|path| path.is_file());
    let mut upheld = Command::new(beside.unwrap_or_else(|| name.into()));
    // Cargo passes the subcommand's name first.
    let mut args = std::env::args_os().skip(1).peekable();
    args.next_if(|first| first == "upheld");
    hand_over(upheld.args(args)).unwrap_or_else(|error| {
        eprintln!("error: cannot start `upheld`: {error}");
        ExitCode::from(2)
    })
}

#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Ok(ExitCode::from(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2)))
}
