//! A supervised process, for asynchronous code.

use std::io::{self, PipeReader, PipeWriter};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::sync::watch;
use upheld_sandbox::{Process, ProcessInfo, Signal};

use crate::Options;
use crate::tail::Tail;

/// Time for a subject to clean up after SIGTERM when a check is done with it.
const GRACE: Duration = Duration::from_millis(500);

/// Dropping it kills the whole tree.
pub(crate) struct Subject {
    process: Arc<Process>,
    exit: watch::Receiver<Option<ExitStatus>>,
    pub stderr: Tail,
}

/// A command of the user's with its placeholders filled, in the user's environment.
pub(crate) fn command(options: &Options, words: &[String], values: &[(&str, String)]) -> Command {
    let mut words = words.iter().map(|word| fill(word, values));
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    if let Some(directory) = &options.directory {
        command.current_dir(directory);
    }
    command
}

pub(crate) fn fill(text: &str, values: &[(&str, String)]) -> String {
    values.iter().fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
}

/// Below the ports that the system hands out, where a mock or a connection could take it before the subject does.
pub(crate) fn free_port() -> io::Result<u16> {
    const PORTS: Range<u16> = 12_000..32_000;
    static NEXT: LazyLock<AtomicUsize> = LazyLock::new(|| AtomicUsize::new(crate::wire::random() as usize >> 8));
    let candidates = (0..100).map(|_| PORTS.start + (NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len()) as u16);
    let mut free = candidates.filter(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok());
    free.next().ok_or_else(|| io::Error::other("no port is free"))
}

/// How many subjects may be starting at once. More would only slow each other down towards their deadlines.
pub(crate) fn starting_slots() -> tokio::sync::Semaphore {
    tokio::sync::Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from))
}

impl Subject {
    pub fn spawn(command: Command) -> Result<(Self, PipeWriter, PipeReader), String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut process = Process::spawn(command).map_err(|error| format!("cannot start `{program}`: {error}"))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(format!("`{program}` was started without pipes"));
        };
        let process = Arc::new(process);
        let (exited, exit) = watch::channel(None);
        let watched = process.clone();
        std::thread::spawn(move || {
            while !exited.is_closed() {
                if let Some(status) = watched.wait(Duration::from_secs(60)) {
                    exited.send_replace(Some(status));
                    return;
                }
            }
        });
        Ok((Self { process, exit, stderr: Tail::of(stderr) }, stdin, stdout))
    }

    pub fn status(&self) -> Option<ExitStatus> {
        *self.exit.borrow()
    }

    pub async fn exited(&self) -> Option<ExitStatus> {
        *self.exit.clone().wait_for(Option::is_some).await.ok()?
    }

    pub async fn exits_within(&self, deadline: Duration) -> Option<ExitStatus> {
        tokio::time::timeout(deadline, self.exited()).await.ok()?
    }

    pub async fn tree_ends_within(&self, deadline: Duration) -> bool {
        let process = self.process.clone();
        tokio::task::spawn_blocking(move || process.wait_for_tree(deadline)).await.unwrap_or(false)
    }

    pub fn tree(&self) -> Vec<ProcessInfo> {
        self.process.tree()
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Signals the subject's own process only.
    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn terminate(&self) {
        self.signal(Signal::Terminate);
    }

    /// Kills the whole tree.
    pub fn kill(&self) {
        self.process.end(Duration::ZERO);
    }

    pub async fn end(&self) {
        let process = self.process.clone();
        let _ = tokio::task::spawn_blocking(move || process.end(GRACE)).await;
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        self.kill();
    }
}
