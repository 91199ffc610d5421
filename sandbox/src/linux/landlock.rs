//! Landlock rules. They are made with bare system calls, since the first process of a namespace may not allocate.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags};

use crate::view::{Turn, is_visible};

const EXECUTE: u64 = 1;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const REFER: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
pub(super) const CONNECT_UNIX: u64 = 1 << 16;
pub(super) const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
pub(super) const ALL: u64 = u64::MAX;
const ON_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | CONNECT_UNIX;
const CONNECT_TCP: u64 = 1 << 1;
const ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;

/// The versions of the kernel's interface that added each power.
const SINCE_TRUNCATE: i64 = 3;
const SINCE_TCP: i64 = 4;
const SINCE_SCOPES: i64 = 6;
const SINCE_UNIX: i64 = 9;

/// Devices that do no harm.
pub(super) const DEVICES: [&std::ffi::CStr; 6] =
    [c"/dev/null", c"/dev/zero", c"/dev/full", c"/dev/random", c"/dev/urandom", c"/dev/tty"];

/// Not positive where there is no Landlock.
pub(crate) fn version() -> i64 {
    // SAFETY: with a null attribute and flag 1 the call only reports the version.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1usize) as i64 }
}

pub(crate) fn left_open() -> Vec<&'static str> {
    let lacks = |since: i64| version() < since;
    let gaps = [
        (true, "the modes, owners and times of your files"),
        (lacks(SINCE_TRUNCATE), "truncating your files"),
        (true, if lacks(SINCE_TCP) { "the network" } else { "UDP and listening sockets" }),
        (lacks(SINCE_UNIX), "your Unix sockets"),
        (lacks(SINCE_SCOPES), "signals to your processes"),
    ];
    gaps.into_iter().filter_map(|(open, what)| open.then_some(what)).collect()
}

pub(super) struct Ruleset {
    pub(super) fd: OwnedFd,
    handled: u64,
}

impl Ruleset {
    /// Denies all file access until rules allow it. `scopes` and `network` are what else it denies.
    pub(super) fn new(scopes: u64, network: u64) -> io::Result<Self> {
        let version = version();
        let since = |first: i64, bits: u64| if version >= first { bits } else { 0 };
        let handled = (REFER - 1) | since(2, REFER) | since(SINCE_TRUNCATE, TRUNCATE) | since(SINCE_UNIX, CONNECT_UNIX);
        let attribute = [handled, since(SINCE_TCP, network), since(SINCE_SCOPES, scopes)];
        // SAFETY: the attribute has the layout of `landlock_ruleset_attr`, and the new descriptor no other owner.
        unsafe {
            let fd =
                checked(libc::syscall(libc::SYS_landlock_create_ruleset, &attribute, size_of_val(&attribute), 0usize))?;
            Ok(Self { fd: OwnedFd::from_raw_fd(fd), handled })
        }
    }

    /// A path that does not exist needs no rule.
    pub(super) fn allow(&self, path: impl rustix::path::Arg, access: u64) {
        if let Ok(fd) = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty()) {
            self.allow_open(fd.as_fd(), access);
        }
    }

    pub(super) fn allow_open(&self, fd: BorrowedFd, access: u64) {
        let is_directory = rustix::fs::fstat(fd).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_dir());
        #[repr(C, packed)]
        struct Beneath(u64, i32);
        self.add(1, &Beneath(access & self.handled & if is_directory { ALL } else { ON_FILES }, fd.as_raw_fd()));
    }

    /// A rule that the kernel refuses leaves the access denied.
    fn add<T>(&self, kind: usize, rule: &T) {
        // SAFETY: callers pass the attribute whose layout belongs to `kind`.
        unsafe { libc::syscall(libc::SYS_landlock_add_rule, self.fd.as_raw_fd(), kind, rule, 0usize) };
    }

    /// A rule covers all below it, so a directory with a hidden part is allowed entry by entry.
    fn allow_visible(&self, turns: &[Turn], path: &Path) {
        if !turns.iter().any(|turn| !turn.visible && turn.path.starts_with(path)) {
            return self.allow(path, READ);
        }
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        entries.filter(|entry| is_visible(turns, entry)).for_each(|entry| self.allow_visible(turns, &entry));
    }
}

fn checked(result: libc::c_long) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

/// The rules for a subject that has no namespaces around it. Without `ports` it is traced, and they leave TCP and
/// the listing of directories to the tracer, which can judge those more finely.
pub(super) fn for_host(
    turns: &[Turn],
    scratch: &Path,
    ports: Option<&[u16]>,
    output: &impl AsFd,
) -> io::Result<OwnedFd> {
    let ruleset = Ruleset::new(ABSTRACT_SOCKETS_AND_SIGNALS, ports.map_or(0, |_| CONNECT_TCP))?;
    let shown = turns.iter().filter(|turn| turn.visible).map(|turn| turn.path.as_path());
    shown.chain([Path::new("/")]).for_each(|path| ruleset.allow_visible(turns, path));
    DEVICES.into_iter().for_each(|device| ruleset.allow(device, ALL));
    ruleset.allow(scratch, ALL);
    ruleset.allow_open(output.as_fd(), ALL);
    match ports {
        Some(ports) => ports.iter().for_each(|port| ruleset.add(2, &[CONNECT_TCP, u64::from(*port)])),
        None => ruleset.allow(c"/", READ_DIR),
    }
    Ok(ruleset.fd)
}

/// Takes away what root could do around the rules.
pub(super) fn drop_privileges() -> io::Result<()> {
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
    // With no new privileges, not even root gets its capabilities back by starting a program.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    rustix::process::umask(Mode::from_raw_mode(0o022));
    Ok(())
}

pub(super) fn enforce(ruleset: BorrowedFd) -> io::Result<()> {
    drop_privileges()?;
    // SAFETY: both calls take only numbers. The second keeps descriptors that this process inherited from the subject.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
        checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0usize)).map(drop)
    }
}
