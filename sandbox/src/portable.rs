//! Supervision where there is no subreaper: a tree is a process group and its descendants.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crate::process::Watch;
use crate::quota::Usage;
use crate::{ProcessInfo, Quota, Signal};

pub(crate) struct Tree {
    subject: u32,
}

impl Tree {
    pub(crate) fn subject(&self) -> u32 {
        self.subject
    }

    pub(crate) fn list(&self) -> Vec<ProcessInfo> {
        // Windows has no `ps`, and would look for this path on the current drive.
        if cfg!(windows) {
            return Vec::new();
        }
        let mut ps = Command::new("/bin/ps");
        let listing = ps.args(["-axo", "pid=,ppid=,pgid=,rss=,stat=,command="]).stdin(Stdio::null()).output();
        let listing = listing.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
        let mut others: Vec<(u32, ProcessInfo)> = listing.lines().filter_map(parse_row).collect();
        let mut found: Vec<ProcessInfo> = Vec::new();
        while let Some(index) = others.iter().position(|(group, process)| {
            *group == self.subject || found.iter().any(|known| known.pid == process.parent)
        }) {
            found.push(others.swap_remove(index).1);
        }
        found
    }

    pub(crate) fn terminate(&self) {
        self.signal_all(Signal::Terminate);
    }

    pub(crate) fn kill(&self) {
        self.signal_all(Signal::Kill);
    }

    fn signal_all(&self, sent: Signal) {
        if cfg!(unix) {
            self.list().iter().for_each(|process| sent.send(process.pid));
        } else {
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.subject.to_string()]).output();
        }
    }
}

/// A living process and its group.
fn parse_row(row: &str) -> Option<(u32, ProcessInfo)> {
    let mut fields = row.split_whitespace();
    let mut number = || fields.next()?.parse::<u32>().ok();
    let (pid, parent, group, kibibytes) = (number()?, number()?, number()?, number()?);
    fields.next().filter(|state| !state.starts_with('Z'))?;
    let command = fields.collect::<Vec<_>>().join(" ");
    Some((
        group,
        ProcessInfo {
            pid,
            parent,
            command,
            resident_bytes: u64::from(kibibytes) * 1024,
            descriptors: None,
            sockets: 0,
        },
    ))
}

pub(crate) fn usage_on_host(tree: &Tree, _scratch: &Path, _: &Quota) -> Usage {
    let processes = tree.list();
    let memory = processes.iter().map(|process| process.resident_bytes).sum();
    Usage { memory, processes: processes.len() as u64, ..Usage::default() }
}

#[cfg_attr(not(unix), allow(unused))]
#[allow(unsafe_code)]
pub(crate) fn spawn_within(mut command: Command, quota: Quota) -> io::Result<Arc<Watch>> {
    #[cfg(unix)]
    // SAFETY: the closure makes system calls only: it takes no lock and does not allocate.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
            quota.limit_files();
            Ok(())
        });
    }
    spawn(command)
}

pub(crate) fn spawn(mut command: Command) -> io::Result<Arc<Watch>> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    drop(command);
    let watch = Watch::new(Tree { subject: child.id() });
    let shared = watch.clone();
    std::thread::Builder::new().spawn(move || {
        if let Ok(status) = child.wait() {
            shared.exited(status);
        }
        while !shared.tree.list().is_empty() {
            std::thread::sleep(Duration::from_millis(25));
        }
        shared.tree_ended();
    })?;
    Ok(watch)
}
