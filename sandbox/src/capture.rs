//! Runs a command to its end, within a deadline and an output cap.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::process::Watch;
use crate::{Process, Resource, interrupt};

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Limits {
    pub deadline: Duration,
    /// The most bytes kept of stdout and stderr together; a run that writes more is ended.
    pub output: usize,
    /// The time between SIGTERM and SIGKILL.
    pub(crate) grace: Duration,
    /// How long children may outlive the command before they count as survivors.
    pub linger: Duration,
}

impl Limits {
    /// A cap of 64 MiB, and half a second each of grace and of lingering.
    pub fn new(deadline: Duration) -> Self {
        let half_second = Duration::from_millis(500);
        Self { deadline, output: 64 << 20, grace: half_second, linger: half_second }
    }
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// It wrote more than the cap.
    Flooded,
    /// It went past the quota of its sandbox.
    Exceeded(Resource),
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signalled(signal);
        }
        Self::Exited(status.code().unwrap_or(-1))
    }
}

impl std::fmt::Display for End {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit status {code}"),
            Self::Signalled(signal) => write!(f, "death by signal {signal}"),
            Self::TimedOut => f.write_str("no end within the deadline"),
            Self::Flooded => f.write_str("more output than the limit"),
            Self::Exceeded(Resource::Memory) => f.write_str("more memory than the limit"),
            Self::Exceeded(Resource::Processes) => f.write_str("more processes than the limit"),
            Self::Exceeded(Resource::Disk) => f.write_str("more bytes in files than the limit"),
            Self::Exceeded(Resource::Files) => f.write_str("more files than the limit"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The command lines of children that outlived the command. They have been ended.
    pub survivors: Vec<String>,
    /// The programs that it started, if a [`crate::Trace`] asked for them.
    pub launches: Vec<crate::Launch>,
    /// The latest things that a sandbox without namespaces refused it, in words.
    pub refused: Vec<String>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

/// Runs `command` with `stdin` as its input. Nothing of it is left running afterwards.
pub fn run(command: Command, stdin: &[u8], limits: Limits) -> io::Result<Output> {
    Ok(Capture::begin(Process::spawn(command)?, stdin, limits).finish())
}

/// A process whose streams are being served.
pub(crate) struct Capture {
    pub(crate) process: Process,
    pub(crate) limits: Limits,
    written: Arc<AtomicUsize>,
    streams: [Option<JoinHandle<Vec<u8>>>; 2],
}

impl Capture {
    pub(crate) fn begin(mut process: Process, stdin: &[u8], limits: Limits) -> Self {
        if let Some(mut pipe) = process.stdin.take().filter(|_| !stdin.is_empty()) {
            let input = stdin.to_vec();
            // A subject need not read its input.
            thread::spawn(move || drop(pipe.write_all(&input)));
        }
        let written = Arc::new(AtomicUsize::new(0));
        let streams = [process.stdout.take(), process.stderr.take()].map(|stream| {
            let (stream, written, watch) = (stream?, written.clone(), process.watch());
            Some(thread::spawn(move || drain(stream, &written, limits.output, &watch)))
        });
        Self { process, limits, written, streams }
    }

    pub(crate) fn finish(self) -> Output {
        let Self { process, limits, written, streams } = self;
        let status = process.wait(limits.deadline);
        let mut survivors = Vec::new();
        if status.is_some() && !process.wait_for_tree(limits.linger) {
            survivors.extend(process.tree().into_iter().map(|survivor| survivor.command));
        }
        process.end(limits.grace);
        let [stdout, stderr] = streams.map(|stream| stream.and_then(collect).unwrap_or_default());
        interrupt::yield_to_handler();
        let flooded = written.load(Ordering::Relaxed) > limits.output;
        let end = if flooded { End::Flooded } else { status.map_or(End::TimedOut, End::from) };
        Output { end, stdout, stderr, survivors, launches: Vec::new(), refused: Vec::new() }
    }
}

fn collect(reader: JoinHandle<Vec<u8>>) -> Option<Vec<u8>> {
    // Only on Linux is every holder of the pipe known to be gone.
    if cfg!(not(target_os = "linux")) {
        let since = std::time::Instant::now();
        while !reader.is_finished() {
            if since.elapsed() > Duration::from_secs(2) {
                return None;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
    reader.join().ok()
}

fn drain(mut stream: impl Read, written: &AtomicUsize, cap: usize, watch: &Watch) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut buffer = [0; 16 << 10];
    loop {
        match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // A terminal reports its end as an error.
            Ok(0) | Err(_) => return kept,
            Ok(count) if written.fetch_add(count, Ordering::Relaxed) + count > cap => {
                watch.end(Duration::ZERO);
                return kept;
            }
            Ok(count) => kept.extend_from_slice(&buffer[..count]),
        }
    }
}
