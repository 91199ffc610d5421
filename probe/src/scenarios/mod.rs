//! Scenarios from a project's own tests and examples.
//!
//! Both give candidates: command lines with their input. `select` replays them and keeps a small set.

mod examples;
mod paths;
mod project;
mod recorded;
mod select;
mod share;
mod watch;

use upheld_registry::Scenario;

pub use examples::{Block, Page, from_examples};
pub use recorded::from_tests;
pub use select::Selection;
pub use watch::Watcher;

/// A scenario that may be kept, if it runs as it did.
#[derive(Clone, PartialEq)]
struct Candidate {
    scenario: Scenario,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// With `prints`, it was seen to write to its standard output.
    Test {
        prints: bool,
    },
    Example,
}
