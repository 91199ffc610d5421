//! Guards that hold a program to its flags, settings, variables and routes.

mod admissions;
mod check;
mod coverage;
mod docs;
mod fix;
#[cfg(feature = "effect")]
mod init;
mod keyed;
mod languages;
mod mentions;
#[cfg(feature = "effect")]
pub mod probe;
mod project_files;
pub mod published;
mod rules;
#[cfg(test)]
mod seeded;
mod subject;
mod surface;
#[cfg(feature = "effect")]
mod sync;
mod testing;
mod verdict;
mod well_known;

pub use check::{check, fix, subjects};
#[cfg(feature = "effect")]
pub use init::{Adoption, Steps, init};
pub use rules::{Rule, rules};
pub use subject::{CargoBinary, Subject};
#[cfg(feature = "effect")]
pub use sync::{Synced, sync};
pub use testing::Guards;
use verdict::{Undecided, Verdicts, settle};
