//! Guards that hold a program to its flags, settings, variables and routes.
//!
//! [`Guards`] is the interface. The hidden items serve the `upheld` command, and may change in any release.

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
#[doc(hidden)]
pub mod probe;
mod project_files;
#[doc(hidden)]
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

#[doc(hidden)]
pub use check::{check, fix, subjects};
#[cfg(feature = "effect")]
#[doc(hidden)]
pub use init::{Adoption, Steps, init, waive};
#[doc(hidden)]
pub use rules::{Rule, rules};
#[doc(hidden)]
pub use subject::{CargoBinary, Subject};
#[cfg(feature = "effect")]
#[doc(hidden)]
pub use sync::{Synced, sync};
pub use testing::Guards;
use verdict::{Undecided, Verdicts, settle};
