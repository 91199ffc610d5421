//! The temporary files that a killed run leaves behind.
//!
//! A run holds a shared lock on each directory in which it has some. The system drops the lock when the run ends,
//! so those in a directory that nobody has locked belong to no one.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use super::directory_of;
use crate::generate::is_generated;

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
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    // Listed before the lock is tried, so that a run which starts after that loses nothing.
    let found: Vec<_> = entries.filter(|entry| is_temporary(&entry.path())).collect();
    let is_in_use = || File::open(directory).is_ok_and(|it| matches!(it.try_lock(), Err(TryLockError::WouldBlock)));
    if !found.is_empty() && !is_in_use() {
        found.iter().for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}

fn is_temporary(path: &Path) -> bool {
    let Some(rest) = path.file_name().and_then(|name| name.to_str()?.strip_prefix(PREFIX)) else { return false };
    let is_random = |part: &str, length| part.len() == length && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    // Version 0.1 used names that a person might choose too, such as `.upheld-backup`.
    rest.strip_suffix(SUFFIX).is_some_and(|random| is_random(random, RANDOM))
        || (is_random(rest, 6) && path.is_file() && fs::read_to_string(path).is_ok_and(|text| is_generated(&text)))
}
