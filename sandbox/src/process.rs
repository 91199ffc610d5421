//! A running command and everything that it starts.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::terminal::{Ends, Streams, attach};
use crate::{interrupt, platform};

/// How long the kernel may take to remove a tree that was killed.
const KILL_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    Interrupt,
    Terminate,
    Kill,
}

impl Signal {
    #[cfg(unix)]
    pub(crate) fn send(self, pid: u32) {
        let signal = match self {
            Self::Interrupt => rustix::process::Signal::INT,
            Self::Terminate => rustix::process::Signal::TERM,
            Self::Kill => rustix::process::Signal::KILL,
        };
        if let Some(pid) = rustix::process::Pid::from_raw(pid as i32) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    /// Windows has one way to end a process.
    #[cfg(not(unix))]
    pub(crate) fn send(self, pid: u32) {
        let _ = Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output();
    }
}

/// One living process of a tree.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessInfo {
    pub pid: u32,
    pub parent: u32,
    /// Its arguments, joined by spaces.
    pub command: String,
    pub resident_bytes: u64,
    /// Open descriptors, where the system tells.
    pub descriptors: Option<usize>,
    /// How many of them are sockets.
    pub sockets: usize,
}

#[derive(Default)]
struct Progress {
    status: Option<ExitStatus>,
    tree_ended: bool,
}

/// What is shared with the thread that watches a tree, and with the interrupt handler.
pub(crate) struct Watch {
    pub(crate) tree: platform::Tree,
    progress: Mutex<Progress>,
    changed: Condvar,
}

impl Watch {
    pub(crate) fn new(tree: platform::Tree) -> Arc<Self> {
        Arc::new(Self { tree, progress: Mutex::default(), changed: Condvar::new() })
    }

    pub(crate) fn exited(&self, status: ExitStatus) {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).status.get_or_insert(status);
        self.changed.notify_all();
    }

    pub(crate) fn tree_ended(&self) {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).tree_ended = true;
        self.changed.notify_all();
    }

    fn wait_until(&self, timeout: Duration, done: impl Fn(&Progress) -> bool) -> (Option<ExitStatus>, bool) {
        let progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.changed.wait_timeout_while(progress, timeout, |progress| !done(progress));
        let progress = waited.unwrap_or_else(PoisonError::into_inner).0;
        (progress.status, progress.tree_ended)
    }

    pub(crate) fn wait_for_status(&self, timeout: Duration) -> Option<ExitStatus> {
        self.wait_until(timeout, |progress| progress.status.is_some()).0
    }

    pub(crate) fn wait_for_tree(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, |progress| progress.tree_ended).1
    }

    pub(crate) fn end(&self, grace: Duration) {
        if !grace.is_zero() && !self.wait_for_tree(Duration::ZERO) {
            self.tree.terminate();
        }
        if !self.wait_for_tree(grace) {
            self.tree.kill();
            self.wait_for_tree(KILL_WAIT);
        }
    }
}

/// A command in a process group of its own, with piped streams. Dropping it kills its whole tree.
///
/// On Linux the tree includes children that left the group or lost their parent, and it ends even if this
/// process is killed. Elsewhere it is the group and its descendants.
pub struct Process {
    pub stdin: Option<PipeWriter>,
    pub stdout: Option<PipeReader>,
    pub stderr: Option<PipeReader>,
    watch: Arc<Watch>,
}

impl Process {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let streams = Streams::open(false)?;
        Self::supervise(streams, |ends| platform::spawn(attach(command, ends)))
    }

    /// `start` gets the subject's ends of `streams`.
    pub(crate) fn supervise(streams: Streams, start: impl FnOnce(Ends) -> io::Result<Arc<Watch>>) -> io::Result<Self> {
        let Streams { stdin, stdout, stderr, ends } = streams;
        Ok(Self { stdin: Some(stdin), stdout: Some(stdout), stderr, watch: interrupt::track(|| start(ends))? })
    }

    pub(crate) fn watch(&self) -> Arc<Watch> {
        self.watch.clone()
    }

    pub fn id(&self) -> u32 {
        self.watch.tree.subject()
    }

    /// Signals the command's own process and none of its children. Does nothing once it has exited.
    pub fn signal(&self, signal: Signal) {
        if self.wait(Duration::ZERO).is_none() {
            signal.send(self.id());
        }
    }

    /// The exit status of the command's own process, if it comes within `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<ExitStatus> {
        self.watch.wait_for_status(timeout)
    }

    /// Whether the command and all that it started are gone within `timeout`.
    pub fn wait_for_tree(&self, timeout: Duration) -> bool {
        self.watch.wait_for_tree(timeout)
    }

    /// The living processes of the tree by pid, the command's own among them.
    pub fn tree(&self) -> Vec<ProcessInfo> {
        if self.wait_for_tree(Duration::ZERO) {
            return Vec::new();
        }
        let mut living = self.watch.tree.list();
        living.sort_by_key(|process| process.pid);
        living
    }

    /// Sends SIGTERM to the whole tree and, after `grace`, SIGKILL. Returns when it is gone.
    pub fn end(&self, grace: Duration) {
        self.watch.end(grace);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end(Duration::ZERO);
    }
}
