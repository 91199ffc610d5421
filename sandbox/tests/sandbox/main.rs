//! Supervision and confinement, against files, sockets and processes that each test makes itself.
#![cfg(target_os = "linux")]

mod confinement;
mod files;
mod quota;
mod sockets;
mod supervision;
mod support;
