//! The generated pages of this repository.

use anyhow::{Result, bail};
use clap::Args;

/// The generated pages of this repository.
#[derive(Args)]
pub struct Docs {}

impl Docs {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
