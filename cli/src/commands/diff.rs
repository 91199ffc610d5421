//! `upheld diff`.

use anyhow::{Result, bail};
use clap::Args;
use upheld_report::Outcome;

/// Compare the surface with a git revision's.
#[derive(Args)]
pub struct Diff {}

impl Diff {
    pub fn run(self) -> Result<Outcome> {
        bail!("`upheld diff` is not built yet")
    }
}
