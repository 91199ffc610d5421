//! The declarations in `upheld.toml`: what a program promises.
//!
//! This crate is internal to upheld: any release may change it.

mod compat;
mod drift;
mod edit;
mod error;
mod file;
pub mod generate;
mod help;
mod load;
mod mcp;
mod model;
mod names;
mod publication;
mod scenario;
mod surface;
#[cfg(test)]
mod tests;
mod usage;
mod validate;

pub use compat::{Difference, Effect, completed, differences, source_differences};
pub use drift::{Change, Drift, drift};
pub use edit::{Certainty, Reconciled, add_recorded, add_waivers, reconcile, sync, without_recorded};
pub use error::{Error, Position};
pub use file::{create, remove_leftovers, replace};
pub use help::dedented;
pub use load::Loaded;
pub use mcp::*;
pub use model::*;
pub use names::{closest, is_within, path_parameter, spelling, variable_matches};
pub use publication::*;
pub use scenario::*;
pub use surface::{MemberKind, typed};
pub use usage::Misuse;
