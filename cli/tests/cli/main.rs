//! Tests of the binary, in one executable to keep linking cheap.

mod mcp;
mod probe;
mod published;
mod support;
