//! Probes: what changes when a program is run with and without a member.
//!
//! `members` walks a registry, has the `runner` run the program, and compares the runs by the rules of `evidence`.
//! The result is [`facts`], which the rules of `upheld-guards` turn into findings. `scenarios` makes scenarios from a
//! project's tests and examples, and `help` reads members from `--help`.
//!
//! This crate is internal to upheld: any release may change it.

mod evidence;
mod example;
pub mod facts;
pub mod help;
mod members;
mod runner;
pub mod scenarios;
#[cfg(test)]
mod seeded;

pub use example::Example;
pub use members::{Printed, Scope, Unmet, accepts_flag, probe, run_in, unmet};
pub use runner::{Options, Program, Progress, Runner, UserFiles, shell_line};
