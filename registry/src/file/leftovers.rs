//! The temporary files that a killed run leaves behind.
//!
//! A run holds a shared lock on each directory in which it has some. The system drops the lock when the run ends,
//! so those in a directory that nobody has locked belong to no one.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use super::directory_of;

const PREFIX: &str = ".upheld-";
const RANDOM: usize = 12;
const SUFFIX: &str = ".tmp";

pub(super) fn names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).rand_bytes(RANDOM).suffix(SUFFIX);
    builder
}

/// Removes the leftovers in `directory`, and marks it as in use for as long as the result lives.
pub(super) fn claim(directory: &Path) -> Option<File> {
    sweep(directory);
    File::open(directory).ok().filter(|lock| lock.try_lock_shared().is_ok())
}

/// Removes the temporary files that a killed run left beside `file`. Those of a run that is still at work stay.
pub fn remove_leftovers(file: &Path) {
    sweep(directory_of(&fs::canonicalize(file).unwrap_or_else(|_| file.to_owned())));
}

pub(crate) fn sweep(directory: &Path) {
    let is_temporary = |name: &str| {
        let random = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(SUFFIX));
        random.is_some_and(|random| random.len() == RANDOM && random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    // Listed before the lock is tried, so that a run which starts after that loses nothing.
    let found: Vec<_> = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_temporary)).collect();
    let is_in_use = || File::open(directory).is_ok_and(|it| matches!(it.try_lock(), Err(TryLockError::WouldBlock)));
    if !found.is_empty() && !is_in_use() {
        found.iter().for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}
