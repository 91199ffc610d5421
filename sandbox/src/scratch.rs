//! Temporary directories that go away, even if the process that made them is killed.
//!
//! Each is `upheld-XXXXXX/run`, beside a lock file that holds the name `upheld-XXXXXX`. The name shows that upheld made
//! the directory, and the lock that its process is alive.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::interrupt;

const PREFIX: &str = "upheld-";
const LOCK: &str = "scratch.lock";
const CONTENT: &str = "run";

/// An empty temporary directory. It is removed when it is dropped, on Ctrl-C, and after SIGKILL by the next run.
#[derive(Debug)]
pub struct ScratchDir {
    outer: PathBuf,
    path: PathBuf,
    _lock: File,
}

impl ScratchDir {
    pub fn new() -> io::Result<Self> {
        interrupt::guarded(|| {
            let made = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
            keep_to_owner(made.path())?;
            // Programs print the real path, and the temporary directory may be behind a link.
            let outer = if cfg!(unix) { made.path().canonicalize()? } else { made.path().to_owned() };
            let mut lock = File::create_new(outer.join(LOCK))?;
            // Where the file system has no locks, the directory stays unmarked, so that no other run removes it.
            if lock.lock().is_ok() {
                lock.write_all(name_of(&outer))?;
            }
            let path = outer.join(CONTENT);
            fs::create_dir(&path)?;
            interrupt::track_directory(&outer);
            let _ = made.keep();
            Ok(Self { outer, path, _lock: lock })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        remove(&self.outer);
        interrupt::forget_directory(&self.outer);
    }
}

fn name_of(directory: &Path) -> &[u8] {
    directory.file_name().unwrap_or_default().as_encoded_bytes()
}

pub(crate) fn remove_leftovers() {
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten().map(|entry| entry.path());
    for directory in entries.filter(|path| name_of(path).starts_with(PREFIX.as_bytes())) {
        if let Some(_lock) = take_over(&directory) {
            remove(&directory);
        }
    }
}

/// The lock of a scratch directory of this user whose process is gone.
fn take_over(directory: &Path) -> Option<File> {
    let own = |path: &Path| path.symlink_metadata().ok().filter(is_own);
    let path = directory.join(LOCK);
    if !(own(directory)?.is_dir() && own(&path)?.is_file()) {
        return None;
    }
    let lock = File::options().read(true).write(true).open(path).ok()?;
    let mut name = Vec::new();
    (&lock).take(256).read_to_end(&mut name).ok()?;
    (name == name_of(directory) && lock.try_lock().is_ok()).then_some(lock)
}

#[cfg(unix)]
fn is_own(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
}

#[cfg(unix)]
fn keep_to_owner(directory: &Path) -> io::Result<()> {
    fs::set_permissions(directory, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// Each user has a temporary directory of their own.
#[cfg(not(unix))]
fn is_own(_: &fs::Metadata) -> bool {
    true
}

#[cfg(not(unix))]
fn keep_to_owner(_: &Path) -> io::Result<()> {
    Ok(())
}

/// The lock file goes last, so that the next run finishes a removal that is cut short.
pub(crate) fn remove(outer: &Path) {
    let content = outer.join(CONTENT);
    if fs::remove_dir_all(&content).is_err() {
        open_up(outer);
        if fs::remove_dir_all(&content).is_err() && content.is_dir() {
            return;
        }
    }
    let _ = fs::remove_dir_all(outer);
}

/// A subject may leave directories that their owner cannot enter or change.
fn open_up(directory: &Path) {
    let _ = keep_to_owner(directory);
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}
