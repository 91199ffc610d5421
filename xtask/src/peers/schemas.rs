//! Compares the JSON Schemas that upheld validates messages with, and those of the specification.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::Args;

use super::python;
use crate::repo;

/// Validate valid and mutated messages under upheld's schemas and the specification's. Needs Python.
#[derive(Args)]
pub struct Schemas {
    /// The `schema` directory of the specification's repository.
    directory: PathBuf,
}

impl Schemas {
    pub fn run(self) -> Result<()> {
        let python = python::environment("schemas", &["jsonschema-rs==0.68.0"])?.join("python");
        let [script, ours] =
            ["xtask/src/peers/schemas/compare.py", "conformance/src/wire/schema"].map(|it| repo::root().join(it));
        repo::run(Command::new(python).arg("-B").arg(script).arg(ours).arg(self.directory))
    }
}
