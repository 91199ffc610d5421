//! Sees every program that a subject starts: a seccomp filter holds each `execve` until it has been read.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rustix::event::{PollFd, PollFlags, poll};

use super::memory::Memory;
use super::namespaces::receive_descriptor;
use super::{keeper, procfs, seccomp};
use crate::{Launch, Trace};

const MAX_LAUNCHES: usize = 1000;

/// Keeps the launches of one run.
pub(crate) struct Recorder {
    trace: Trace,
    launches: Arc<Mutex<Vec<Launch>>>,
    /// Known from the first call, which starts the subject itself.
    subject: Option<u32>,
}

impl Recorder {
    pub(crate) fn new(trace: Trace, launches: Arc<Mutex<Vec<Launch>>>) -> Self {
        Self { trace, launches, subject: None }
    }

    /// `pid` is held in an `execve` with these arguments.
    pub(super) fn record(&mut self, pid: u32, args: [u64; 6]) {
        let launch = self.subject.and_then(|subject| inspect(pid, args, subject, &self.trace));
        self.subject.get_or_insert(pid);
        let mut launches = self.launches.lock().unwrap_or_else(PoisonError::into_inner);
        if launches.len() < MAX_LAUNCHES {
            launches.extend(launch);
        }
    }
}

/// Runs in the subject's process or its parent, before the subject starts. Does not allocate.
pub(super) fn install(tracer: BorrowedFd) -> io::Result<()> {
    let filter = [
        seccomp::load(seccomp::NUMBER),
        seccomp::if_equal(libc::SYS_execve as u32, 0, 1),
        seccomp::answer(libc::SECCOMP_RET_USER_NOTIF),
        seccomp::answer(libc::SECCOMP_RET_ALLOW),
    ];
    // Without the filter the run is still worth having; it will show no launch.
    let Ok(listener) = seccomp::install(&filter, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) else { return Ok(()) };
    // SAFETY: the new descriptor has no other owner.
    let listener = unsafe { OwnedFd::from_raw_fd(listener) };
    keeper::send_descriptor(tracer, listener.as_fd())
}

/// Gives the socket for [`install`], and records launches until the subject's tree is gone.
pub(crate) fn begin(mut recorder: Recorder) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    std::thread::Builder::new().spawn(move || {
        let Ok(listener) = receive_descriptor(ours.as_fd()) else { return };
        while let Some(call) = next_call(listener.as_fd()) {
            recorder.record(call.pid, call.data.args);
            let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
            let go_on = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
            // SAFETY: this request reads a `seccomp_notif_resp`.
            unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &go_on) };
        }
    })?;
    Ok(theirs)
}

fn next_call(listener: BorrowedFd) -> Option<libc::seccomp_notif> {
    loop {
        let mut ready = [PollFd::new(&listener, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, None)).ok()?;
        if !ready[0].revents().contains(PollFlags::IN) {
            return None;
        }
        // SAFETY: this request fills a zeroed `seccomp_notif`. It fails if the caller has died meanwhile.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) == 0 {
                return Some(call);
            }
        }
    }
}

fn inspect(pid: u32, [path, argv, envp, ..]: [u64; 6], subject: u32, trace: &Trace) -> Option<Launch> {
    let process = Path::new("/proc").join(pid.to_string());
    let memory = Memory::of(pid).ok()?;
    let path = memory.string(path)?;
    let path = Path::new(OsStr::from_bytes(&path));
    // A search of PATH tries files that are not there.
    let seen_from_here =
        path.strip_prefix("/").map_or(process.join("cwd").join(path), |path| process.join("root").join(path));
    seen_from_here.symlink_metadata().ok()?;
    let text =
        |pointer: &usize| String::from_utf8_lossy(&memory.string(*pointer as u64).unwrap_or_default()).into_owned();
    let mut pointers = memory.pointers(argv);
    let args: Vec<String> = pointers.iter().skip(1).map(text).collect();
    let pair = |entry: String| entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let env = memory.pointers(envp).iter().map(text).filter_map(pair).collect();
    let name = path.file_name()?.to_string_lossy().into_owned();
    if let Some(withheld) = trace.withheld_from(&name, &args) {
        pointers.drain(withheld.start + 1..withheld.end + 1);
        let list: Vec<u8> = pointers.into_iter().chain([0]).flat_map(usize::to_ne_bytes).collect();
        File::options().write(true).open(process.join("mem")).ok()?.write_all_at(&list, argv).ok()?;
    }
    Some(Launch { name, args, env, depth: procfs::generations(subject, pid) })
}
