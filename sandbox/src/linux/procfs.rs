//! Process trees, read from `/proc`.

use std::ffi::CStr;
use std::fs;
use std::os::fd::{AsFd, BorrowedFd};

use rustix::fs::{Dir, Mode, OFlags};

use crate::ProcessInfo;

#[derive(Clone, Copy)]
pub(super) struct Stat {
    pub(super) pid: u32,
    pub(super) parent: u32,
    dead: bool,
}

impl Stat {
    /// Does not allocate, since a keeper calls it.
    pub(super) fn read(proc: BorrowedFd, name: &CStr) -> Option<Self> {
        let pid = name.to_str().ok()?.parse().ok()?;
        let directory = rustix::fs::openat(proc, name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let file = rustix::fs::openat(directory, c"stat", OFlags::CLOEXEC, Mode::empty()).ok()?;
        let mut buffer = [0; 512];
        let length = rustix::io::read(file, &mut buffer).ok()?;
        // The name before the last parenthesis may hold anything.
        let after_name = buffer.get(..length)?.rsplit(|byte| *byte == b')').next()?;
        let mut fields = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        let dead = matches!(fields.next()?, "Z" | "X");
        Some(Self { pid, parent: fields.next()?.parse().ok()?, dead })
    }
}

pub(super) fn descendants(root: u32) -> Vec<Stat> {
    let Ok(proc) = fs::File::open("/proc") else { return Vec::new() };
    let entries = Dir::read_from(&proc).into_iter().flatten().flatten();
    let mut others: Vec<Stat> = entries.filter_map(|entry| Stat::read(proc.as_fd(), entry.file_name())).collect();
    let mut found = Vec::new();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.pid);
            found.extend((!child.dead).then_some(child));
        }
    }
    found
}

pub(super) fn describe(Stat { pid, parent, .. }: Stat) -> ProcessInfo {
    let read =
        |name: &str| String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default()).into_owned();
    let status = read("status");
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
    let descriptors: Option<Vec<fs::DirEntry>> =
        fs::read_dir(format!("/proc/{pid}/fd")).ok().map(|all| all.flatten().collect());
    let targets = descriptors.iter().flatten().filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    ProcessInfo {
        pid,
        parent,
        command: read("cmdline").trim_end_matches('\0').replace('\0', " "),
        resident_bytes: kibibytes.unwrap_or(0) * 1024,
        sockets: targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count(),
        descriptors: descriptors.as_ref().map(Vec::len),
    }
}

/// How many parents lie between `pid` and `ancestor`, that one included.
pub(super) fn generations(ancestor: u32, pid: u32) -> usize {
    let Ok(proc) = fs::File::open("/proc") else { return 1 };
    let parent = |pid: &u32| Some(Stat::read(proc.as_fd(), &std::ffi::CString::new(pid.to_string()).ok()?)?.parent);
    std::iter::successors(Some(pid), parent).take(64).take_while(|pid| *pid != ancestor).count()
}
