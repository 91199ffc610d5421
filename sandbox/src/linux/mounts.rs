//! The file system of a namespace: a read-only root, private directories hidden, and a fresh `/tmp`, `/dev` and `/proc`.

use std::ffi::{CStr, CString, OsString};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{CWD, FileType, Mode, mkdir, mknodat, symlink};
use rustix::mount::{
    MountFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind, mount_remount, move_mount, open_tree,
};

use super::landlock::DEVICES;
use crate::Quota;
use crate::view::{Turn, is_visible};

/// The most directories that can be shown inside hidden ones.
const MAX_SHOWN: usize = 256;

enum Step {
    Hide(CString),
    /// Makes the directories and, for a file, an empty one to mount on.
    Show {
        path: CString,
        directories: Vec<CString>,
        is_file: bool,
    },
}

/// Everything is worked out beforehand, since the process that mounts may not allocate.
pub(crate) struct Plan {
    steps: Vec<Step>,
    /// A read-only mount does not keep anyone from connecting, so the sockets that are known get covered.
    sockets: Vec<CString>,
    /// Of each file system in memory.
    options: CString,
    pub(super) quota: Quota,
    pub(super) uid_map: String,
    pub(super) gid_map: String,
    /// Entries of `/tmp` that only carry mounts.
    pub(super) in_tmp: Vec<OsString>,
}

fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).unwrap_or_default()
}

fn bound_sockets() -> Vec<PathBuf> {
    let table = String::from_utf8_lossy(&fs::read("/proc/net/unix").unwrap_or_default()).into_owned();
    let paths = table.lines().filter_map(|row| Path::new(&row[row.find(" /")? + 1..]).canonicalize().ok());
    let mut sockets: Vec<PathBuf> =
        paths.filter(|path| path.metadata().is_ok_and(|m| m.file_type().is_socket())).collect();
    sockets.sort();
    sockets.dedup();
    sockets
}

impl Plan {
    pub(crate) fn new(turns: &[Turn], quota: Quota) -> Self {
        let step = |turn: &Turn| {
            if !turn.visible {
                return Step::Hide(c_path(&turn.path));
            }
            let is_file = !turn.path.is_dir();
            let mut directories: Vec<CString> = turn.path.ancestors().skip(usize::from(is_file)).map(c_path).collect();
            directories.reverse();
            Step::Show { path: c_path(&turn.path), directories, is_file }
        };
        let (uid, gid) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        let in_tmp = turns.iter().filter_map(|turn| turn.path.strip_prefix("/tmp").ok()?.iter().next());
        // A little above the quota, so that a run is seen to pass that before its writes fail.
        let size = quota.disk.saturating_add(32 << 20).min(1 << 60);
        Self {
            options: CString::new(format!("size={size},nr_inodes=200k,mode=755")).unwrap_or_default(),
            quota,
            steps: turns.iter().map(step).collect(),
            sockets: bound_sockets().iter().filter(|path| is_visible(turns, path)).map(|path| c_path(path)).collect(),
            uid_map: format!("{uid} {uid} 1"),
            gid_map: format!("{gid} {gid} 1"),
            in_tmp: in_tmp.map(OsString::from).collect(),
        }
    }

    /// Runs in the first process of the new namespaces.
    pub(super) fn apply(&self) -> io::Result<()> {
        let copy = |path: &CStr| {
            let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
            open_tree(CWD, path, flags).ok()
        };
        restrict_all(libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID)?;
        let devices = DEVICES.map(copy);
        restrict_all(libc::MOUNT_ATTR_NODEV)?;
        let mut shown: [Option<OwnedFd>; MAX_SHOWN] = [const { None }; MAX_SHOWN];
        let paths =
            self.steps.iter().filter_map(|step| if let Step::Show { path, .. } = step { Some(path) } else { None });
        shown.iter_mut().zip(paths).for_each(|(slot, path)| *slot = copy(path));

        let plain = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOATIME;
        let mut shown = shown.into_iter();
        for step in &self.steps {
            match step {
                Step::Hide(path) => mount(c"tmpfs", path, c"tmpfs", plain, self.options.as_c_str())?,
                Step::Show { path, directories, is_file } => {
                    directories.iter().for_each(|directory| _ = mkdir(directory, Mode::from_raw_mode(0o755)));
                    place(shown.next().flatten(), path, *is_file)?;
                }
            }
        }
        for (device, path) in devices.into_iter().zip(DEVICES) {
            place(device, path, true)?;
        }
        set_up_dev()?;
        self.sockets.iter().for_each(|socket| _ = mount_bind(c"/dev/null", socket));
        for step in &self.steps {
            if let Step::Hide(path) = step
                && ![c"/tmp", c"/dev"].contains(&path.as_c_str())
            {
                mount_remount(path, plain | MountFlags::BIND | MountFlags::RDONLY, c"")?;
            }
        }
        // Read-only, because root's files under /proc/sys belong to a root that is mapped to itself.
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC | MountFlags::RDONLY;
        Ok(mount(c"proc", c"/proc", c"proc", flags, None)?)
    }
}

fn place(tree: Option<OwnedFd>, path: &CStr, is_file: bool) -> io::Result<()> {
    let Some(tree) = tree else { return Ok(()) };
    if is_file {
        let _ = mknodat(CWD, path, FileType::RegularFile, Mode::from_raw_mode(0o644), 0);
    }
    Ok(move_mount(tree.as_fd(), c"", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

fn set_up_dev() -> io::Result<()> {
    let links = [
        (c"/proc/self/fd", c"/dev/fd"),
        (c"/proc/self/fd/0", c"/dev/stdin"),
        (c"/proc/self/fd/1", c"/dev/stdout"),
        (c"/proc/self/fd/2", c"/dev/stderr"),
        (c"pts/ptmx", c"/dev/ptmx"),
    ];
    links.into_iter().try_for_each(|(target, link)| symlink(target, link))?;
    [c"/dev/shm", c"/dev/pts"].into_iter().for_each(|directory| _ = mkdir(directory, Mode::from_raw_mode(0o755)));
    Ok(mount(c"devpts", c"/dev/pts", c"devpts", MountFlags::NOSUID | MountFlags::NOEXEC, c"ptmxmode=666")?)
}

/// Sets attributes on every mount, and keeps later mounts of the host from arriving.
#[allow(unsafe_code)]
fn restrict_all(attributes: u64) -> io::Result<()> {
    #[allow(clippy::unnecessary_cast)]
    let change =
        libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: libc::MS_PRIVATE as u64, userns_fd: 0 };
    // SAFETY: the path is a C string, and the attribute is passed with its size.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            c"/".as_ptr(),
            libc::AT_RECURSIVE,
            &change,
            size_of_val(&change),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
