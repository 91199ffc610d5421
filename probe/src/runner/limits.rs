//! What the sandbox keeps a run from, as `[probe]` sets it and as messages tell it.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail};
use upheld_registry::Probe;
use upheld_sandbox::{Confinement, End, Output, Quota, Resource, Sandbox};

pub(super) fn quota(probe: &Probe) -> Quota {
    let number = |given: NonZeroU32| u64::from(given.get());
    let mut quota = Quota::default();
    quota.memory = probe.memory.map_or(quota.memory, |mebibytes| number(mebibytes) << 20);
    quota.disk = probe.disk.map_or(quota.disk, |mebibytes| number(mebibytes) << 20);
    quota.processes = probe.processes.map_or(quota.processes, number);
    quota
}

/// What a run did, if it went past a limit.
pub(crate) fn exceeded(end: End, quota: Quota) -> Option<String> {
    let (what, key) = match end {
        End::Exceeded(Resource::Memory) => (format!("used more than {} MiB of memory", quota.memory >> 20), "memory"),
        End::Exceeded(Resource::Disk) => (format!("wrote more than {} MiB to files", quota.disk >> 20), "disk"),
        End::Exceeded(Resource::Processes) => {
            (format!("had more than {} processes and threads", quota.processes), "processes")
        }
        End::Exceeded(Resource::Files) => return Some("made more than the limit of 50,000 files".to_owned()),
        _ => return None,
    };
    Some(format!("{what}, the limit that `{key}` under [probe] sets"))
}

/// A line to add where a failed run is reported. It is empty if nothing was refused.
pub(crate) fn refusals(refused: &[String]) -> String {
    if refused.is_empty() {
        return String::new();
    }
    format!("\nthere are no user namespaces here, and the sandbox refused it {}", refused.join("; "))
}

/// How a run ended, to follow "it".
pub(crate) fn ending(output: &Output, quota: Quota) -> String {
    exceeded(output.end, quota).unwrap_or_else(|| format!("ends with {}", output.end))
}

/// Why runs are not confined here, and what they can do.
pub(crate) fn unconfined(sandbox: &Sandbox) -> Option<String> {
    let cause = match sandbox.confinement() {
        Confinement::Namespaces | Confinement::Landlock => return None,
        Confinement::LandlockAlone => "user namespaces and ptrace are both denied here, and Landlock alone",
        _ => "this system has neither user namespaces nor Landlock, which",
    };
    Some(format!("{cause} leaves open to the program: {}", sandbox.left_open().join("; ")))
}

pub(crate) fn require_confinement(sandbox: &Sandbox) -> Result<()> {
    let Some(gaps) = unconfined(sandbox) else { return Ok(()) };
    // Confinement without namespaces also fails its trial for want of one.
    sandbox.cell().context("cannot set up a scratch directory")?;
    bail!(
        "{gaps}\nhelp: the program could change your files or reach the network; pass `--unconfined` to run it anyway"
    )
}
