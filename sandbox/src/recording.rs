//! Runs a test suite as it is, and notes each start of a program in it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::End;

/// Says which starts are noted.
pub trait Filter: Send + 'static {
    /// If `words`, run in `directory`, start a wanted program: which one, and how many of them precede its arguments.
    fn program(&self, words: &[String], directory: &Path) -> Option<(usize, usize)>;
    /// Whether what `start` finds at this absolute path is noted.
    fn wants(&self, start: &Start, path: &Path) -> bool;
}

/// One start of a wanted program, with the processes below it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Start {
    /// As [`Filter::program`] numbered it.
    pub program: usize,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub directory: PathBuf,
    pub stdin: Stdin,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    /// It wrote to its standard output.
    pub printed: bool,
    /// Each path that it asked about, as it was at the first time.
    pub paths: BTreeMap<PathBuf, Access>,
    /// It read more than can be noted.
    pub is_incomplete: bool,
}

#[derive(Debug, Clone, Default)]
pub enum Stdin {
    #[default]
    Unread,
    Bytes(Vec<u8>),
    /// A file that was there before the tests.
    File(PathBuf),
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Access {
    pub found: Found,
    /// It was reached from the working directory or an open directory, and not by an absolute path.
    pub is_relative: bool,
    /// It was only seen in the listing of its directory.
    pub is_only_listed: bool,
    /// It was made or written while the tests ran.
    pub is_new: bool,
}

#[derive(Debug, Clone)]
pub enum Found {
    Nothing,
    Directory,
    Link(PathBuf),
    /// The content is kept of a new file of at most 1 MiB.
    File {
        content: Option<Arc<[u8]>>,
        is_executable: bool,
    },
}

/// Runs `command` unconfined, with the streams that it has been given. Nothing of it is left running afterwards.
pub fn record(command: Command, filter: impl Filter) -> io::Result<(End, Vec<Start>)> {
    #[cfg(target_os = "linux")]
    return crate::linux::ptrace::starts::record(command, filter);
    #[cfg(not(target_os = "linux"))]
    {
        drop((command, filter));
        Err(io::Error::new(io::ErrorKind::Unsupported, "recording needs Linux"))
    }
}
