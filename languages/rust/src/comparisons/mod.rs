//! Compares what is extracted with what the real libraries do. Each file in `programs/` is both compiled into these
//! tests and given to the extractor.

mod doubts;
mod with_axum;
mod with_cargo;
mod with_clap;
mod with_clap_help;
mod with_serde;

#[expect(dead_code, reason = "they only declare")]
mod programs {
    pub mod command_line;
    pub mod configuration;
    pub mod help;
    pub mod router;
}

use std::collections::BTreeSet;

use upheld_facts::Facts;

/// `dependencies` are the lines of that table.
fn facts_of(source: &str, dependencies: &str) -> Facts {
    let manifest = format!("[workspace]\n[package]\nname = 'shelf'\nedition = '2024'\n[dependencies]\n{dependencies}");
    crate::testing::facts(&format!("{source}\n=== Cargo.toml\n{manifest}"))
}

#[track_caller]
fn assert_same(extracted: &BTreeSet<String>, real: &BTreeSet<String>) {
    assert!(!real.is_empty());
    let (invented, missed): (Vec<_>, Vec<_>) =
        (extracted.difference(real).collect(), real.difference(extracted).collect());
    assert!(extracted == real, "only extracted: {invented:#?}\nonly real: {missed:#?}");
}
