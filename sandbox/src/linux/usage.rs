//! What the processes of a run hold, read from a `proc` file system.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind::NotFound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::quota::{Quota, Usage};

/// The sum of some lines of a table such as `status`.
fn total(table: &str, names: &[&str]) -> u64 {
    let rows = table.lines().filter_map(|row| row.split_once(':')).filter(|(name, _)| names.contains(name));
    rows.filter_map(|(_, value)| value.split_whitespace().next()?.parse::<u64>().ok()).sum()
}

/// `processes` are directories such as `/proc/7`. Address space that is only reserved does not count.
fn of_processes(processes: &[PathBuf], quota: &Quota) -> Usage {
    let mut usage = Usage::default();
    if processes.len() as u64 > quota.processes {
        return Usage { processes: processes.len() as u64, ..usage };
    }
    let read = |path: PathBuf| fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let mut resident = Vec::new();
    for status in processes.iter().map(|process| read(process.join("status")).unwrap_or_default()) {
        usage.processes += total(&status, &["Threads"]);
        resident.push(total(&status, &["RssAnon", "RssShmem", "VmSwap"]) << 10);
    }
    usage.memory = resident.iter().sum();
    // That counts a page once for each fork that shares it. Dividing it among them is slow, so it comes second.
    if usage.memory > quota.memory {
        let share = |(process, resident): (&PathBuf, u64)| match read(process.join("smaps_rollup")) {
            Some(table) => total(&table, &["Pss_Anon", "Pss_Shmem", "SwapPss"]) << 10,
            None if process.join("exe").read_link().is_err_and(|error| error.kind() == NotFound) => 0,
            None => resident,
        };
        usage.memory = processes.iter().zip(resident).map(share).sum();
    }
    usage
}

/// Of a run whose own `/tmp` this process reaches at `tmp`.
pub(crate) fn in_namespaces(tmp: &Path, quota: &Quota) -> Usage {
    let entries = fs::read_dir(tmp.join("../proc")).into_iter().flatten().flatten();
    // The first process is upheld's.
    let is_subjects = |name: &str| name.parse::<u32>().is_ok_and(|pid| pid > 1);
    let own = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_subjects));
    let mut usage = of_processes(&own.map(|entry| entry.path()).collect::<Vec<_>>(), quota);
    for disk in [tmp, &tmp.join("../dev/shm")].into_iter().flat_map(rustix::fs::statvfs) {
        usage.disk += disk.f_blocks.saturating_sub(disk.f_bfree) * disk.f_frsize;
        usage.files += disk.f_files.saturating_sub(disk.f_ffree);
    }
    usage
}

/// Of a run without namespaces. Its `disk` is only that of open files which have no name any more.
pub(crate) fn on_host(tree: &super::Tree, scratch: &Path, quota: &Quota) -> Usage {
    let pids = super::procfs::descendants(tree.keeper).into_iter().map(|process| process.pid);
    let processes: Vec<PathBuf> = pids.map(|pid| format!("/proc/{pid}").into()).collect();
    let device = scratch.metadata().ok().map(|metadata| metadata.dev());
    let open = processes.iter().flat_map(|process| fs::read_dir(process.join("fd")).into_iter().flatten().flatten());
    let open = open.filter_map(|descriptor| descriptor.path().metadata().ok());
    let nameless = open.filter(|file| file.is_file() && file.nlink() == 0 && Some(file.dev()) == device);
    let sizes: HashMap<u64, u64> = nameless.map(|file| (file.ino(), file.blocks() * 512)).collect();
    Usage { disk: sizes.values().sum(), ..of_processes(&processes, quota) }
}
