//! The only place that starts a process or reads `/proc`.
//!
//! [`Process`] and [`run`] supervise a command as it is; a [`Sandbox`] also keeps it from acting for real.
//! The first use of any of them, or of [`ScratchDir`], removes the scratch directories that killed runs left, and
//! installs a handler that ends every tree and removes every scratch directory on Ctrl-C, SIGTERM and SIGHUP.
//!
//! This crate is internal to upheld: any release may change it.

mod capture;
mod cell;
mod files;
mod inspect;
mod interrupt;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod process;
mod quota;
mod recording;
mod sandbox;
mod scratch;
mod terminal;
mod toolchain;
mod view;

#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use portable as platform;

pub use capture::{End, Limits, Output, run};
pub use cell::{Cell, Job, Running};
pub use files::{Content, Entry, Files};
pub use inspect::{is_zombie, listening_addresses};
pub use interrupt::{survive_first_interrupt, was_interrupted};
pub use launch::{Launch, Trace};
pub use process::{Process, ProcessInfo, Signal};
pub use quota::{Quota, Resource};
pub use recording::{Access, Filter, Found, Start, Stdin, record};
pub use sandbox::{Confinement, Sandbox};
pub use scratch::ScratchDir;
pub use toolchain::{find_program, is_executable};
