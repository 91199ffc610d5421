//! What namespaces would do for a run, on a host that denies them.
//!
//! Landlock keeps a run from writing files outside its scratch directory, but not from changing their modes, from
//! sending datagrams or from touching other processes, and it cannot give the run a `/tmp` of its own. So a seccomp
//! filter stops those system calls, and a thread of this process, attached with ptrace, lets each go on, refuses it or
//! changes its arguments. A seccomp listener could not change arguments, and signals would interrupt its calls.
//!
//! The kernel reads an argument again after it was checked. That is enough for a program that does not try to escape.

mod accesses;
mod calls;
mod files;
mod ipc;
mod network;
mod policy;
mod processes;
mod registers;
mod sockets;
pub(crate) mod starts;
mod thread;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use super::{keeper, read_number, seccomp};
use crate::Resource;
pub(super) use policy::Policy;
use thread::{Event, Thread};

/// The subject's side of a [`Tracer`].
pub(super) struct Tracee {
    line: UnixStream,
    filter: Option<Vec<libc::sock_filter>>,
}

impl Tracee {
    /// Runs in the subject's process, before the subject starts. Does not allocate.
    pub(super) fn submit(&self) -> io::Result<()> {
        keeper::report(self.line.as_fd(), rustix::process::getpid().as_raw_nonzero().get());
        let mut failure = [0; 4];
        (&self.line).read_exact(&mut failure)?;
        match i32::from_ne_bytes(failure) {
            0 => self.filter.iter().try_for_each(|filter| seccomp::install(filter, 0).map(drop)),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }
}

/// A thread that attaches to the process which submits to it, and then runs `trace`.
fn spawn_tracer<T: Send + 'static>(
    filter: Option<Vec<libc::sock_filter>>,
    trace: impl FnOnce() -> T + Send + 'static,
) -> io::Result<(JoinHandle<T>, Tracee)> {
    let (ours, line) = UnixStream::pair()?;
    let thread = std::thread::Builder::new().spawn(move || {
        let attached = read_number(&ours).and_then(thread::attach);
        let failure = attached.err().map_or(0, |error| error.raw_os_error().unwrap_or(libc::EIO));
        let _ = (&ours).write_all(&failure.to_ne_bytes());
        trace()
    })?;
    Ok((thread, Tracee { line, filter }))
}

/// The thread that traces one run. When it ends, the kernel kills what is left of the run.
pub(crate) struct Tracer(JoinHandle<Vec<String>>);

impl Tracer {
    pub(super) fn start(
        mut policy: Policy,
        most_threads: u64,
        exceeded: Arc<OnceLock<Resource>>,
    ) -> io::Result<(Self, Tracee)> {
        let filter = calls::filter().ok_or(io::ErrorKind::Unsupported)?;
        let trace = move || {
            let mut threads = HashMap::new();
            while let Some((id, event)) = thread::next_event() {
                serve(id, event, &mut threads, &mut policy);
                if threads.len() as u64 > most_threads {
                    exceeded.get_or_init(|| Resource::Processes);
                    break;
                }
            }
            policy.refused
        };
        spawn_tracer(Some(filter), trace).map(|(thread, tracee)| (Self(thread), tracee))
    }

    /// What the run was refused, once it has ended.
    pub(crate) fn refused(self) -> Vec<String> {
        self.0.join().unwrap_or_default()
    }
}

fn serve(id: u32, event: Event, threads: &mut HashMap<u32, Thread>, policy: &mut Policy) {
    let mut thread = threads.remove(&id).unwrap_or_else(|| Thread::new(id));
    match event {
        Event::Ended { signal, .. } => {
            if signal == Some(libc::SIGSYS) {
                policy.note("the system calls of another architecture, such as those of a 32-bit program".to_owned());
            }
            return;
        }
        Event::Call => {
            let run: Vec<u32> = [id].into_iter().chain(threads.keys().copied()).collect();
            let admitted = thread.call().and_then(|call| thread.answer(&call, policy.decide(&call, &run)));
            if let Some(call) = admitted {
                policy.admitted(&call);
            }
            thread.resume(0);
        }
        Event::Return => {
            if let Some((number, result)) = thread.leave() {
                policy.returned(number, result);
            }
            thread.resume(0);
        }
        // The thread that started the program has taken over the id of its process.
        Event::NewProgram { former_id } => {
            threads.remove(&former_id);
            thread = Thread::new(id);
            thread.resume(0);
        }
        Event::Signal(signal) => thread.resume(signal),
        Event::Suspended => thread::stay_suspended(id),
        Event::Other => thread.resume(0),
    }
    threads.insert(id, thread);
}
