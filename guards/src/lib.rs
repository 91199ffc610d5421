//! Guards that hold a program to its flags, settings, variables and routes.

mod admissions;
mod check;
mod coverage;
mod docs;
#[cfg(feature = "effect")]
pub mod effect;
mod fix;
#[cfg(feature = "effect")]
mod init;
mod mentions;
mod project_files;
pub mod published;
mod rules;
#[cfg(test)]
mod seeded;
mod subject;
mod surface;
mod sync;
mod testing;
mod verdict;
mod well_known;

pub use check::{check, fix, subjects};
#[cfg(feature = "effect")]
pub use init::{Adoption, init};
pub use rules::{Rule, rules};
pub use subject::{CargoBinary, Subject};
pub use sync::{Synced, sync};
pub use testing::Guards;
use verdict::{Undecided, Verdicts, settle};
