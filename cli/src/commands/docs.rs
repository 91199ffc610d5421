//! `upheld docs`.

use anyhow::{Result, bail};
use clap::Args;
use upheld_report::Outcome;

/// Write the files that the registry names under [generate].
#[derive(Args)]
pub struct Docs {}

impl Docs {
    pub fn run(self) -> Result<Outcome> {
        bail!("`upheld docs` is not built yet")
    }
}
