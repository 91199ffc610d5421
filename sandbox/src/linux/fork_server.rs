//! A process that forks the first process of each run's namespaces.
//!
//! After a fork, each page that the parent writes to must be copied. That costs this process, whose threads are busy,
//! more than a small program's whole run. The server writes to next to nothing.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};

use rustix::process::{Pid, WaitOptions};

use super::namespaces::{NEW_NAMESPACES, Plan, receive_descriptor};
use super::{init, keeper, read_number};

pub(super) struct ForkServer {
    pid: Pid,
    line: Mutex<UnixStream>,
}

/// Runs in a fork, so it must not allocate or lock. It ends when `requests` closes.
fn serve(plan: &Plan, requests: BorrowedFd) -> ! {
    keeper::close_all_but(&mut [0, 1, 2, requests.as_raw_fd()]);
    // Ctrl-C is for the parent.
    let _ = rustix::process::setsid();
    while let (Ok(line), Ok(counter)) = (receive_descriptor(requests), receive_descriptor(requests)) {
        // The parent waits for the new process, as for a child of its own.
        match keeper::fork(NEW_NAMESPACES | libc::CLONE_PARENT) {
            Ok(None) => init::main(plan, line.as_fd(), counter.as_fd()),
            Ok(Some(pid)) => keeper::report(requests, pid.as_raw_nonzero().get()),
            Err(error) => keeper::report(requests, -error.raw_os_error().unwrap_or(libc::EIO)),
        }
    }
    keeper::exit()
}

impl ForkServer {
    pub(super) fn start(plan: &Plan) -> io::Result<Self> {
        let (line, requests) = UnixStream::pair()?;
        let Some(pid) = keeper::fork(0)? else { serve(plan, requests.as_fd()) };
        Ok(Self { pid, line: Mutex::new(line) })
    }

    /// Starts [`init::main`] in new namespaces.
    pub(super) fn fork(&self, line: BorrowedFd, counter: BorrowedFd) -> io::Result<Pid> {
        let server = self.line.lock().unwrap_or_else(PoisonError::into_inner);
        [line, counter].into_iter().try_for_each(|descriptor| keeper::send_descriptor(server.as_fd(), descriptor))?;
        let answer = read_number(&server)?;
        Pid::from_raw(answer.max(0)).ok_or(io::Error::from_raw_os_error(-answer))
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        let _ = self.line.get_mut().unwrap_or_else(PoisonError::into_inner).shutdown(Shutdown::Both);
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(self.pid), WaitOptions::empty()));
    }
}
