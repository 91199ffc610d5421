//! Guards that hold a program to its flags, settings, variables and routes.

mod cargo;
#[cfg(feature = "effect")]
pub mod effect;
pub mod published;
mod rules;
mod subject;
mod verdict;

pub use rules::{Rule, rules};
pub use subject::{CargoBinary, Subject, subjects};
pub use verdict::{Undecided, Verdicts, existing_waivers, settle};
