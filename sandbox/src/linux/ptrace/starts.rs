//! Follows a test suite with ptrace. Only a wanted program and its children are stopped at their system calls.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::accesses::{MOST_BYTES, Snapshots};
use super::thread::{self, Event, Stop};
use crate::linux::memory::Memory;
use crate::linux::spawn_under;
use crate::{End, Filter, Start, Stdin, interrupt};

const GRACE: Duration = Duration::from_millis(500);
/// Of later starts only the command line is kept.
const MOST_STARTS: usize = 20_000;

#[derive(Default)]
struct Task {
    process: u32,
    /// The start that it belongs to.
    start: Option<usize>,
    /// The call under way, if it reads the program's standard input.
    reading: Option<(i64, [u64; 6])>,
}

/// What is needed of a start while it runs.
struct Live {
    process: u32,
    /// The device and inode of a pipe, socket or terminal that is its standard input.
    stream: Option<(u64, u64)>,
}

struct Recorder<F> {
    filter: F,
    snapshots: Snapshots,
    tasks: HashMap<u32, Task>,
    starts: Vec<(Start, Live)>,
}

pub(crate) fn record(command: Command, filter: impl Filter) -> io::Result<(End, Vec<Start>)> {
    let mut recorder = Recorder { filter, snapshots: Snapshots::from_now(), tasks: HashMap::new(), starts: Vec::new() };
    let (tracer, tracee) = super::spawn_tracer(None, move || {
        while let Some((id, event)) = thread::next_event() {
            recorder.serve(id, event);
        }
        recorder.starts.into_iter().map(|(start, _)| start).collect::<Vec<Start>>()
    })?;
    let tests = interrupt::track(|| spawn_under(command, move || tracee.submit()))?;
    let status = tests.wait_for_status(Duration::MAX);
    tests.end(GRACE);
    let starts = tracer.join().map_err(|_| io::Error::other("the tracer failed"))?;
    interrupt::yield_to_handler();
    Ok((status.map_or(End::TimedOut, End::from), starts))
}

fn proc(id: u32, name: &str) -> PathBuf {
    format!("/proc/{id}/{name}").into()
}

/// The number after `key` in a file of `/proc`.
fn field(file: &str, key: &str) -> Option<u64> {
    file.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok())
}

fn strings(file: &Path) -> Vec<String> {
    let bytes = fs::read(file).unwrap_or_default();
    let strings = bytes.strip_suffix(&[0]).into_iter().flat_map(|all| all.split(|byte| *byte == 0));
    strings.map(|string| String::from_utf8_lossy(string).into_owned()).collect()
}

fn identity(id: u32, descriptor: u64) -> Option<(u64, u64)> {
    proc(id, &format!("fd/{descriptor}")).metadata().ok().map(|it| (it.dev(), it.ino()))
}

impl<F: Filter> Recorder<F> {
    fn serve(&mut self, id: u32, event: Event) {
        let mut task = self.tasks.remove(&id).unwrap_or_else(|| self.new_task(id));
        let mut signal = 0;
        match event {
            Event::Ended { code, .. } => {
                let own = task.start.map(|index| &mut self.starts[index]).filter(|(_, live)| live.process == id);
                own.into_iter().for_each(|(start, _)| start.status = code);
                return;
            }
            Event::NewProgram { former_id } => {
                self.tasks.remove(&former_id);
                task.start = self.begin(id, task.start).or(task.start);
            }
            Event::Return => self.watch_call(id, &mut task),
            Event::Signal(number) => signal = number,
            Event::Suspended => {
                self.tasks.insert(id, task);
                return thread::stay_suspended(id);
            }
            Event::Call | Event::Other => {}
        }
        thread::resume(id, signal, task.start.is_some());
        self.tasks.insert(id, task);
    }

    fn new_task(&self, id: u32) -> Task {
        let status = fs::read_to_string(proc(id, "status")).unwrap_or_default();
        let [process, parent] = ["Tgid:", "PPid:"].map(|key| field(&status, key).unwrap_or_default() as u32);
        let maker = self.tasks.get(if process == id { &parent } else { &process });
        Task { process, start: maker.and_then(|maker| maker.start), reading: None }
    }

    /// Notes the program that `id` has become, if it is wanted.
    fn begin(&mut self, id: u32, outer: Option<usize>) -> Option<usize> {
        let (mut words, directory) = (strings(&proc(id, "cmdline")), fs::read_link(proc(id, "cwd")).ok()?);
        let (program, length) = self.filter.program(&words, &directory).or_else(|| {
            // The first word may be any name.
            *words.first_mut()? = fs::read_link(proc(id, "exe")).ok()?.to_string_lossy().into_owned();
            self.filter.program(&words, &directory)
        })?;
        let mut start = Start { program, args: words.split_off(length), directory, ..Start::default() };
        let mut live = Live { process: id, stream: None };
        if self.starts.len() >= MOST_STARTS {
            self.starts.push((start, live));
            return None;
        }
        let pair = |entry: String| entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        start.env = strings(&proc(id, "environ")).into_iter().filter_map(pair).collect();
        match proc(id, "fd/0").metadata() {
            Ok(input) if input.is_file() && !self.snapshots.is_new(&input) => {
                start.stdin = Stdin::File(fs::read_link(proc(id, "fd/0")).unwrap_or_default());
            }
            Ok(input) if input.is_file() => append(&mut start, rest_of_file(id).ok()),
            _ => live.stream = identity(id, 0),
        }
        // `#!/usr/bin/env` and shims hand over to the program in the same process.
        if let Some(index) = outer.filter(|index| self.starts[*index].1.process == id) {
            self.starts[index] = (start, live);
            return Some(index);
        }
        self.starts.push((start, live));
        Some(self.starts.len() - 1)
    }

    fn watch_call(&mut self, id: u32, task: &mut Task) {
        let Some((start, live)) = task.start.map(|index| &mut self.starts[index]) else { return };
        let is_stdin = |descriptor: u64| live.stream.is_some() && identity(id, descriptor) == live.stream;
        match thread::stop(id) {
            Some(Stop::Entry(number, args)) => match number {
                libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_splice => {
                    task.reading = is_stdin(args[0]).then_some((number, args));
                }
                libc::SYS_write | libc::SYS_writev => {
                    start.printed |= args[0] == 1 && args[2] > 0 && task.process == live.process;
                }
                _ => self.snapshots.note_call(&self.filter, start, id, number, args),
            },
            Some(Stop::Exit(result)) => {
                if let (Some((number, args)), Ok(count @ 1..)) = (task.reading.take(), usize::try_from(result)) {
                    append(start, what_was_read(id, number, args, count));
                }
            }
            None => {}
        }
    }
}

fn append(start: &mut Start, more: Option<Vec<u8>>) {
    let mut bytes = if let Stdin::Bytes(bytes) = std::mem::take(&mut start.stdin) { bytes } else { Vec::new() };
    match more.filter(|more| (bytes.len() + more.len()) as u64 <= MOST_BYTES) {
        Some(more) => bytes.extend(more),
        None => start.is_incomplete = true,
    }
    start.stdin = Stdin::Bytes(bytes);
}

fn rest_of_file(id: u32) -> io::Result<Vec<u8>> {
    let position = field(&fs::read_to_string(proc(id, "fdinfo/0"))?, "pos:").unwrap_or_default();
    let (mut file, mut bytes) = (File::open(proc(id, "fd/0"))?, Vec::new());
    file.seek(SeekFrom::Start(position))?;
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn what_was_read(id: u32, number: i64, args: [u64; 6], count: usize) -> Option<Vec<u8>> {
    let memory = Memory::of(id).ok()?;
    match number {
        libc::SYS_splice => None,
        libc::SYS_readv => {
            let mut bytes = Vec::new();
            for vector in (0..args[2]).map(|index| args[1] + index * size_of::<libc::iovec>() as u64) {
                let (base, length) = (memory.word(vector)?, memory.word(vector + size_of::<usize>() as u64)?);
                bytes.extend(memory.bytes(base as u64, length.min(count - bytes.len()))?);
            }
            Some(bytes)
        }
        _ => memory.bytes(args[1], count),
    }
}
