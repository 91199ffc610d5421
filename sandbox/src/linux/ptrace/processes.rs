//! Signals, priorities and limits reach only the processes of the run.

use rustix::io::Errno;
use rustix::process::{Pid, getpgid};

use super::policy::{Decision, Refusal};
use super::thread::Answer;

/// `target` is as `kill` takes it. The run has a session of its own, so a group is wholly in it or not at all.
pub(super) fn act_on(target: i32, run: &[u32]) -> Decision {
    let group_of = |thread: &u32| getpgid(Some(Pid::from_raw(*thread as i32)?)).ok();
    match target {
        0 => Ok(Answer::Proceed),
        -1 => Err(Refusal::of("a signal to all processes", Errno::PERM)),
        ..0 if run.iter().filter_map(group_of).any(|group| -group.as_raw_nonzero().get() == target) => {
            Ok(Answer::Proceed)
        }
        ..0 => Err(Errno::SRCH.into()),
        _ if run.contains(&(target as u32)) || !is_foreign(target) => Ok(Answer::Proceed),
        _ => Err(Refusal::of("a signal or a change to a process outside the run", Errno::PERM)),
    }
}

/// A child that was just born is traced before the tracer has heard of it, and one that has ended no longer is.
fn is_foreign(pid: i32) -> bool {
    let Ok(status) = std::fs::read(format!("/proc/{pid}/status")) else {
        return Pid::from_raw(pid).is_some_and(|pid| getpgid(Some(pid)) != Err(Errno::SRCH));
    };
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| status.lines().find_map(|row| row.strip_prefix(name)?.split_whitespace().next());
    let has_ended = matches!(field("State:"), Some("Z" | "X")) && matches!(field("Threads:"), Some("0" | "1"));
    !has_ended && field("TracerPid:") != Some(&rustix::thread::gettid().as_raw_nonzero().to_string())
}
