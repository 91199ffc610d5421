//! How much memory, disk and how many processes a confined run may use, and the thread that ends one which uses more.
//!
//! Usage is measured, since the kernel's own limits do not fit: the one on memory counts the address space that a JVM
//! only reserves, the one on processes spares root, and control groups are not ours to make.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::files::{MAX_BYTES, MAX_ENTRIES};
use crate::process::Watch;

/// How often the free space is read, which costs next to nothing.
const TICK: Duration = Duration::from_millis(5);
/// The least and the most time between two measurements. Within these, measuring takes a fiftieth of the time.
const PAUSE: (Duration, Duration) = (Duration::from_millis(20), Duration::from_millis(200));

/// The most that all processes of one run may use together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quota {
    /// Bytes in use, without those that are only reserved or that cache a file.
    pub memory: u64,
    /// Processes and threads at one time.
    pub processes: u64,
    /// Bytes in the scratch directory at one time.
    pub disk: u64,
}

impl Default for Quota {
    fn default() -> Self {
        // Runtimes and build tools start some threads for each core.
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        Self { memory: 4 << 30, processes: (32 * cores).max(1024), disk: MAX_BYTES }
    }
}

/// What a run used too much of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    Memory,
    Processes,
    Disk,
    /// The number of files, of which there may be 50,000.
    Files,
}

#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) memory: u64,
    pub(crate) processes: u64,
    pub(crate) disk: u64,
    pub(crate) files: u64,
}

impl Quota {
    fn exceeded_by(&self, usage: &Usage) -> Option<Resource> {
        let excess = [
            (usage.processes > self.processes, Resource::Processes),
            (usage.memory > self.memory, Resource::Memory),
            (usage.disk > self.disk, Resource::Disk),
            (usage.files > MAX_ENTRIES as u64, Resource::Files),
        ];
        excess.into_iter().find_map(|(is_over, resource)| is_over.then_some(resource))
    }

    /// Has the kernel stop any one file just past the limit, and write no core dump. Does not allocate.
    #[cfg(unix)]
    pub(crate) fn limit_files(&self) {
        use rustix::process::{Resource, Rlimit, setrlimit};
        for (resource, most) in [(Resource::Core, 0), (Resource::Fsize, self.disk.saturating_add(1))] {
            // This fails only if the limit is lower already.
            let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
    }

    /// Kills the run, and says why in `exceeded`, as soon as it is seen to use too much.
    pub(crate) fn enforce(self, meter: Meter, run: Arc<Watch>, exceeded: Arc<OnceLock<Resource>>) -> io::Result<()> {
        let watchdog = move || {
            let (mut due, mut free, mut room) = (Instant::now() + PAUSE.0, meter.free_bytes(), self.disk);
            while !run.wait_for_tree(TICK) {
                let (now, free_now) = (Instant::now(), meter.free_bytes());
                if now < due && free.saturating_sub(free_now) <= room {
                    continue;
                }
                let usage = meter.measure(&run, &self);
                if let Some(resource) = self.exceeded_by(&usage) {
                    exceeded.get_or_init(|| resource);
                    return run.end(Duration::ZERO);
                }
                due = Instant::now() + (now.elapsed() * 50).clamp(PAUSE.0, PAUSE.1);
                (free, room) = (free_now, self.disk - usage.disk);
            }
        };
        std::thread::Builder::new().spawn(watchdog).map(drop)
    }
}

/// Where a run's usage is read.
pub(crate) enum Meter {
    /// The run's own `/tmp`.
    #[cfg(target_os = "linux")]
    Namespaces(PathBuf),
    /// Its scratch directory.
    Host(PathBuf),
}

impl Meter {
    /// Others may use the same file system, so a drop is only a reason to measure.
    fn free_bytes(&self) -> u64 {
        match self {
            #[cfg(target_os = "linux")]
            Self::Namespaces(directory) => free_bytes(directory),
            Self::Host(directory) => free_bytes(directory),
        }
    }

    fn measure(&self, run: &Watch, quota: &Quota) -> Usage {
        match self {
            #[cfg(target_os = "linux")]
            Self::Namespaces(tmp) => crate::linux::usage::in_namespaces(tmp, quota),
            Self::Host(scratch) => add_files(scratch, crate::platform::usage_on_host(&run.tree, scratch, quota)),
        }
    }
}

fn add_files(root: &Path, mut usage: Usage) -> Usage {
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            usage.files += 1;
            match entry.metadata() {
                _ if usage.files > MAX_ENTRIES as u64 => return usage,
                Ok(metadata) if metadata.is_dir() => pending.push(entry.path()),
                Ok(metadata) => usage.disk += stored_bytes(&metadata),
                Err(_) => {}
            }
        }
    }
    usage
}

#[cfg(unix)]
fn free_bytes(directory: &Path) -> u64 {
    rustix::fs::statvfs(directory).map_or(0, |disk| disk.f_bfree.saturating_mul(disk.f_frsize))
}

/// The names of one file share its size.
#[cfg(unix)]
fn stored_bytes(metadata: &fs::Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    metadata.blocks() * 512 / metadata.nlink().max(1)
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> u64 {
    0
}

#[cfg(not(unix))]
fn stored_bytes(metadata: &fs::Metadata) -> u64 {
    metadata.len()
}
