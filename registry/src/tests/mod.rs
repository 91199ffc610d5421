//! Tests that span the modules of this crate.

mod arbitrary;
mod compat;
mod drift;
mod edit;
mod generate;
mod load;
mod usage;

use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

use crate::{Loaded, Registry};

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn registry(text: &str) -> Registry {
    Loaded::parse(Path::new("upheld.toml"), text.to_owned()).unwrap_or_else(|error| panic!("{error}\n{text}")).registry
}
