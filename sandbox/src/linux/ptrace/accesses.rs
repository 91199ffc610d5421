//! What a traced program finds at each path, just before it first asks.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::linux::memory::Memory;
use crate::{Access, Filter, Found, Start};

/// Of one file, or of standard input.
pub(super) const MOST_BYTES: u64 = 1 << 20;
const MOST_BYTES_IN_ALL: u64 = 256 << 20;
const MOST_PATHS: usize = 2000;
const MOST_LINKS: usize = 16;

/// Which arguments of a call are paths, each with the argument that is its directory.
fn paths_of(number: i64) -> &'static [(Option<usize>, usize)] {
    use libc::*;
    #[allow(non_upper_case_globals)]
    match number {
        SYS_openat | SYS_openat2 | SYS_statx | SYS_faccessat | SYS_faccessat2 | SYS_readlinkat | SYS_unlinkat
        | SYS_mkdirat | SYS_fchmodat | SYS_utimensat | SYS_execveat => &[(Some(0), 1)],
        SYS_renameat2 | SYS_linkat => &[(Some(0), 1), (Some(2), 3)],
        SYS_symlinkat => &[(Some(1), 2)],
        SYS_chdir | SYS_execve | SYS_truncate => &[(None, 0)],
        #[cfg(target_pointer_width = "64")]
        SYS_newfstatat => &[(Some(0), 1)],
        #[cfg(target_arch = "x86_64")]
        SYS_open | SYS_creat | SYS_stat | SYS_lstat | SYS_access | SYS_readlink | SYS_unlink | SYS_mkdir
        | SYS_rmdir | SYS_chmod => &[(None, 0)],
        #[cfg(target_arch = "x86_64")]
        SYS_rename | SYS_link => &[(None, 0), (None, 1)],
        #[cfg(target_arch = "x86_64")]
        SYS_renameat => &[(Some(0), 1), (Some(2), 3)],
        #[cfg(target_arch = "x86_64")]
        SYS_symlink => &[(None, 1)],
        _ => &[],
    }
}

pub(super) struct Snapshots {
    since: SystemTime,
    /// Most tests use the same few files.
    contents: HashSet<Arc<[u8]>>,
    bytes: u64,
}

impl Snapshots {
    pub(super) fn from_now() -> Self {
        let since = SystemTime::now();
        // Files are dated by a clock that lags by up to a tick.
        std::thread::sleep(Duration::from_millis(20));
        Self { since, contents: HashSet::new(), bytes: 0 }
    }

    pub(super) fn is_new(&self, metadata: &Metadata) -> bool {
        let is_since = |time: SystemTime| (self.since..=SystemTime::now()).contains(&time);
        metadata.created().is_ok_and(is_since) || metadata.modified().is_ok_and(is_since)
    }

    pub(super) fn note_call(&mut self, filter: &dyn Filter, start: &mut Start, id: u32, number: i64, args: [u64; 6]) {
        let directory = |descriptor: i32| match descriptor {
            libc::AT_FDCWD => fs::read_link(format!("/proc/{id}/cwd")),
            _ => fs::read_link(format!("/proc/{id}/fd/{descriptor}")),
        };
        if number == libc::SYS_getdents64 {
            directory(args[0] as i32).iter().for_each(|listed| self.note_listing(filter, start, listed));
        }
        for &(base, at) in paths_of(number) {
            let Some(bytes) = Memory::of(id).ok().and_then(|memory| memory.string(args[at])) else { continue };
            let path = Path::new(OsStr::from_bytes(&bytes));
            if path.is_absolute() {
                self.note_path(filter, start, path, false);
            } else if !bytes.is_empty()
                && let Ok(base) = directory(base.map_or(libc::AT_FDCWD, |base| args[base] as i32))
            {
                self.note_path(filter, start, &base.join(path), true);
            }
        }
    }

    fn note_listing(&mut self, filter: &dyn Filter, start: &mut Start, directory: &Path) {
        let Some(is_relative) = start.paths.get(directory).map(|access| access.is_relative) else { return };
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(MOST_PATHS + 1) {
            self.note(filter, start, &entry.path(), is_relative, true);
        }
    }

    /// Notes `path` with the directories and links on the way to it.
    fn note_path(&mut self, filter: &dyn Filter, start: &mut Start, path: &Path, is_relative: bool) {
        let mut path = path.to_owned();
        'links: for _ in 0..MOST_LINKS {
            let (mut reached, mut rest) = (PathBuf::new(), path.components());
            while let Some(part) = rest.next() {
                if part == Component::ParentDir {
                    reached.pop();
                    continue;
                }
                reached.push(part);
                match self.note(filter, start, &reached, is_relative, false) {
                    Some(Found::Link(target)) => {
                        path = reached.with_file_name("").join(target).join(rest.as_path());
                        continue 'links;
                    }
                    Some(Found::Nothing) => return,
                    _ => {}
                }
            }
            return;
        }
    }

    fn note(
        &mut self,
        filter: &dyn Filter,
        start: &mut Start,
        path: &Path,
        is_relative: bool,
        is_only_listed: bool,
    ) -> Option<Found> {
        if let Some(known) = start.paths.get_mut(path) {
            known.is_relative |= is_relative;
            known.is_only_listed &= is_only_listed;
            return Some(known.found.clone());
        }
        filter.wants(start, path).then_some(())?;
        if start.paths.len() == MOST_PATHS {
            start.is_incomplete = true;
            return None;
        }
        let metadata = path.symlink_metadata().ok();
        let is_new = metadata.as_ref().is_some_and(|metadata| self.is_new(metadata));
        let found = match metadata {
            Some(metadata) if metadata.is_dir() => Found::Directory,
            Some(metadata) if metadata.is_symlink() => Found::Link(fs::read_link(path).ok()?),
            Some(metadata) if metadata.is_file() => {
                let content = (is_new && metadata.len() <= MOST_BYTES).then(|| self.content(path)).flatten();
                Found::File { content, is_executable: metadata.mode() & 0o100 != 0 }
            }
            Some(_) => return None,
            None => Found::Nothing,
        };
        start.paths.insert(path.to_owned(), Access { found: found.clone(), is_relative, is_only_listed, is_new });
        Some(found)
    }

    fn content(&mut self, path: &Path) -> Option<Arc<[u8]>> {
        let bytes = fs::read(path).ok()?;
        if !self.contents.contains(&bytes[..]) && self.bytes < MOST_BYTES_IN_ALL {
            self.bytes += bytes.len() as u64;
            self.contents.insert(bytes[..].into());
        }
        self.contents.get(&bytes[..]).cloned()
    }
}
