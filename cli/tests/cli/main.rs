//! Tests of the binary, in one executable to keep linking cheap.

mod check;
mod formats;
mod init;
mod mcp;
mod probe;
mod published;
mod secrets;
mod support;
mod sync;
