//! Linux: each command runs under a keeper, a forked process that inherits its orphans.

mod fork_server;
pub(crate) mod host;
mod init;
mod keeper;
pub(crate) mod landlock;
mod memory;
mod mounts;
pub(crate) mod namespaces;
mod procfs;
pub(crate) mod ptrace;
mod seccomp;
pub(crate) mod supply;
pub(crate) mod trace;
pub(crate) mod usage;

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use rustix::process::{Pid, WaitOptions};

use crate::process::Watch;
use crate::{ProcessInfo, Signal};
pub(crate) use usage::on_host as usage_on_host;

/// The descendants of one keeper.
pub(crate) struct Tree {
    keeper: u32,
    subject: u32,
    /// The keeper writes the subject's wait status here, and kills the tree when this end closes.
    line: UnixStream,
}

impl Tree {
    pub(crate) fn subject(&self) -> u32 {
        self.subject
    }

    pub(crate) fn list(&self) -> Vec<ProcessInfo> {
        procfs::descendants(self.keeper).into_iter().map(procfs::describe).collect()
    }

    pub(crate) fn terminate(&self) {
        procfs::descendants(self.keeper).iter().for_each(|process| Signal::Terminate.send(process.pid));
    }

    pub(crate) fn kill(&self) {
        let _ = self.line.shutdown(Shutdown::Write);
    }
}

pub(crate) fn spawn(command: Command) -> io::Result<Arc<Watch>> {
    spawn_under(command, || Ok(()))
}

/// `confine` binds the subject and not its keeper, which is thus out of the subject's reach. It runs in a fork, so it
/// must not allocate or lock.
#[allow(unsafe_code)]
fn spawn_under(
    mut command: Command,
    confine: impl Fn() -> io::Result<()> + Send + Sync + 'static,
) -> io::Result<Arc<Watch>> {
    let (line, keepers_end) = UnixStream::pair()?;
    let split = move || {
        keeper::adopt_orphans()?;
        let Some(subject) = keeper::fork(0)? else {
            rustix::process::setsid()?;
            return confine();
        };
        keeper::report(keepers_end.as_fd(), subject.as_raw_nonzero().get());
        keeper::keep(subject, keepers_end.as_fd(), None)
    };
    // SAFETY: the closure makes system calls only: it takes no lock and does not allocate.
    let keeper = unsafe { command.pre_exec(split) }.spawn()?.id();
    drop(command);
    let subject = read_number(&line)? as u32;
    watch(Tree { keeper, subject, line })
}

fn read_number(mut line: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    line.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}

fn watch(tree: Tree) -> io::Result<Arc<Watch>> {
    let watch = Watch::new(tree);
    let shared = watch.clone();
    std::thread::Builder::new().spawn(move || {
        shared.exited(ExitStatus::from_raw(read_number(&shared.tree.line).unwrap_or(libc::SIGKILL)));
        // The keeper says one more word when it has no child left. If it dies instead, they are gone once it is reaped.
        if read_number(&shared.tree.line).is_ok() {
            shared.tree_ended();
        }
        let keeper = Pid::from_raw(shared.tree.keeper as i32);
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(keeper, WaitOptions::empty()));
        shared.tree_ended();
    })?;
    Ok(watch)
}
