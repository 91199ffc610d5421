//! The only place that starts a process.
//!
//! [`Process`] and [`run`] supervise a command as it is. The first use of either, or of [`ScratchDir`], installs
//! a handler that ends every tree and removes every scratch directory on Ctrl-C, SIGTERM and SIGHUP.

mod capture;
mod interrupt;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod process;

#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use portable as platform;

pub use capture::{End, Limits, Output, run};
pub use interrupt::ScratchDir;
pub use process::{Process, ProcessInfo, Signal};
