//! A subject's standard streams: pipes, or a pseudo-terminal for its output.

use std::io::{self, PipeReader, PipeWriter};
use std::process::Command;

/// The subject's side of its input, output and error streams.
pub(crate) type Ends = (PipeReader, PipeWriter, PipeWriter);

pub(crate) struct Streams {
    pub(crate) stdin: PipeWriter,
    pub(crate) stdout: PipeReader,
    /// A terminal shows both streams as one.
    pub(crate) stderr: Option<PipeReader>,
    pub(crate) ends: Ends,
}

impl Streams {
    /// The input is a pipe even on a terminal, so that a prompt meets its end and does not wait.
    pub(crate) fn open(terminal: bool) -> io::Result<Self> {
        let (input, stdin) = io::pipe()?;
        if terminal {
            let (stdout, output) = pseudo_terminal()?;
            return Ok(Self { stdin, stdout, stderr: None, ends: (input, output.try_clone()?, output) });
        }
        let (stdout, output) = io::pipe()?;
        let (stderr, errors) = io::pipe()?;
        Ok(Self { stdin, stdout, stderr: Some(stderr), ends: (input, output, errors) })
    }
}

pub(crate) fn attach(mut command: Command, (input, output, errors): Ends) -> Command {
    command.stdin(input).stdout(output).stderr(errors);
    command
}

#[cfg(unix)]
fn pseudo_terminal() -> io::Result<(PipeReader, PipeWriter)> {
    use rustix::fs::{Mode, OFlags, open};
    use rustix::termios::{OptionalActions, OutputModes, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let ours = open("/dev/ptmx", flags, Mode::empty())?;
    rustix::pty::grantpt(&ours)?;
    rustix::pty::unlockpt(&ours)?;
    let theirs = open(rustix::pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    tcsetwinsize(&theirs, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })?;
    // Line ends stay as the subject wrote them.
    let mut settings = tcgetattr(&theirs)?;
    settings.output_modes.remove(OutputModes::OPOST);
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    Ok((ours.into(), theirs.into()))
}

#[cfg(not(unix))]
fn pseudo_terminal() -> io::Result<(PipeReader, PipeWriter)> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this system has no pseudo-terminals"))
}
