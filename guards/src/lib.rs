//! Guards that hold a program to its flags, settings, variables and routes.

mod cargo;
mod check;
mod docs;
#[cfg(feature = "effect")]
pub mod effect;
mod facts;
pub mod published;
mod rules;
mod source;
mod subject;
mod surface;
mod sync;
mod text_file;
mod verdict;
mod well_known;
mod words;

pub use check::{check, subjects};
pub use rules::{Rule, rules};
pub use subject::{CargoBinary, Subject};
pub use sync::{Synced, sync};
pub use verdict::{Undecided, Verdicts, existing_waivers, settle};
