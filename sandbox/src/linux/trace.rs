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

use super::namespaces::receive_descriptor;
use super::{keeper, procfs};
use crate::{Launch, Trace};

const POINTER: usize = size_of::<usize>();
const MAX_LAUNCHES: usize = 1000;
const MAX_STRINGS: usize = 4096;
const MAX_STRING: usize = 128 << 10;

/// Runs in the subject's process or its parent, before the subject starts. Does not allocate.
pub(super) fn install(tracer: BorrowedFd) -> io::Result<()> {
    let step = |code: u32, jf: u8, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, libc::SYS_execve as u32),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_USER_NOTIF),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: the program outlives the call, and the new descriptor has no other owner.
    let listener = unsafe {
        match libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
            &program,
        ) {
            // The run is still worth having; it will show no launch.
            -1 => return Ok(()),
            fd => OwnedFd::from_raw_fd(fd as i32),
        }
    };
    keeper::send_descriptor(tracer, listener.as_fd())
}

/// Gives the socket for [`install`], and fills `launches` until the subject's tree is gone.
pub(crate) fn begin(trace: Trace, launches: Arc<Mutex<Vec<Launch>>>) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    std::thread::Builder::new().spawn(move || {
        let Ok(listener) = receive_descriptor(ours.as_fd()) else { return };
        let mut subject = None;
        while let Some(call) = next_call(listener.as_fd()) {
            let launch = subject.and_then(|subject| inspect(&call, subject, &trace));
            subject.get_or_insert(call.pid);
            let mut launches = launches.lock().unwrap_or_else(PoisonError::into_inner);
            if launches.len() < MAX_LAUNCHES {
                launches.extend(launch);
            }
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

fn inspect(call: &libc::seccomp_notif, subject: u32, trace: &Trace) -> Option<Launch> {
    let process = Path::new("/proc").join(call.pid.to_string());
    let memory = Memory(File::options().read(true).write(true).open(process.join("mem")).ok()?);
    let [path, argv, envp, ..] = call.data.args;
    let path = memory.string(path as usize)?;
    let path = Path::new(OsStr::from_bytes(&path));
    // A search of PATH tries files that are not there.
    let seen_from_here =
        path.strip_prefix("/").map_or(process.join("cwd").join(path), |path| process.join("root").join(path));
    seen_from_here.symlink_metadata().ok()?;
    let text = |pointer: &usize| String::from_utf8_lossy(&memory.string(*pointer).unwrap_or_default()).into_owned();
    let mut pointers = memory.pointers(argv);
    let args: Vec<String> = pointers.iter().skip(1).map(text).collect();
    let pair = |entry: String| entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let env = memory.pointers(envp).iter().map(text).filter_map(pair).collect();
    let name = path.file_name()?.to_string_lossy().into_owned();
    if let Some(withheld) = trace.withheld_from(&name, &args) {
        pointers.drain(withheld.start + 1..withheld.end + 1);
        let list: Vec<u8> = pointers.into_iter().chain([0]).flat_map(usize::to_ne_bytes).collect();
        memory.0.write_all_at(&list, argv).ok()?;
    }
    Some(Launch { name, args, env, depth: procfs::generations(subject, call.pid) })
}

struct Memory(File);

impl Memory {
    fn string(&self, address: usize) -> Option<Vec<u8>> {
        let (mut string, mut chunk) = (Vec::new(), [0; 256]);
        while string.len() < MAX_STRING {
            let count = self.0.read_at(&mut chunk, (address + string.len()) as u64).ok().filter(|count| *count > 0)?;
            let end = chunk[..count].iter().position(|byte| *byte == 0);
            string.extend(&chunk[..end.unwrap_or(count)]);
            if end.is_some() {
                break;
            }
        }
        Some(string)
    }

    fn pointers(&self, address: u64) -> Vec<usize> {
        let pointer = |index: usize| {
            let mut bytes = [0; POINTER];
            self.0.read_exact_at(&mut bytes, address + (index * POINTER) as u64).ok()?;
            Some(usize::from_ne_bytes(bytes)).filter(|pointer| *pointer != 0)
        };
        (0..MAX_STRINGS).map_while(pointer).collect()
    }
}
