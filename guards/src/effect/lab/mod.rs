//! Runs the program: in a situation, with a variation, as often as the evidence needs.

mod compare;
mod config;
pub(crate) mod http;
pub(crate) mod inputs;
pub(crate) mod limits;
mod perform;
pub(crate) mod program;
mod setup;
pub(crate) mod situation;
mod stage;
pub(crate) mod upstream;

pub(crate) use compare::{Outcome, Question};
pub(crate) use inputs::Inputs;
pub(crate) use perform::{Lab, Performance};
pub(crate) use stage::{Stage, shell_line};
