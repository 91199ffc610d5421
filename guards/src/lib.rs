//! Guards that hold a program to its flags, settings, variables and routes.

#[cfg(feature = "effect")]
pub mod effect;
pub mod published;
mod rules;

pub use rules::{Rule, rules};
