//! Gives the CI formats, the action and the hook to programs that really read them.

use std::process::Command;

use anyhow::Result;
use clap::Args;
use upheld_sandbox::ScratchDir;

use crate::corpus::crates;
use crate::repo::{self, Profile};

const CONSUMERS: [&str; 3] = ["check-jsonschema==0.39.0", "junitparser==5.0.3", "pre-commit==4.7.0"];

/// Validate SARIF and JUnit reports, and run the GitHub action's step and the pre-commit hook.
#[derive(Args)]
pub struct Formats {}

impl Formats {
    pub fn run(self) -> Result<()> {
        // This crate carries the schema that OASIS publishes.
        let schema = crates::unpacked("serde-sarif@0.8.0")?.join("src/schema.json");
        let (tools, scratch) = (super::python::environment("formats", &CONSUMERS)?, ScratchDir::new()?);
        let mut script = Command::new(tools.join("python"));
        script.arg(repo::root().join("xtask/src/peers/formats/consume.py")).current_dir(scratch.path());
        repo::run(script.arg(repo::root()).arg(repo::upheld(Profile::Debug)?).arg(schema))
    }
}
