//! upheld held to its own promises.

use std::process::Command;

use anyhow::Result;
use clap::Args;

use crate::docs::Docs;
use crate::repo::{self, Profile};

/// Check and probe this repository's programs, and fail on a stale generated page.
#[derive(Args)]
pub struct Guards {}

impl Guards {
    pub fn run(self) -> Result<()> {
        let upheld = repo::upheld(Profile::Debug)?;
        let binaries = [upheld.clone(), repo::gateway(Profile::Debug)?];
        for (dir, binary) in repo::PROGRAMS.iter().zip(binaries) {
            let judge = |verb: &str, denied: &str| {
                println!("upheld {verb} {dir}");
                let mut command = Command::new(&upheld);
                command.current_dir(repo::root()).args([verb, &format!("{dir}/upheld.toml"), "--deny", denied]);
                command
            };
            repo::run(&mut judge("check", "warnings,unknown"))?;
            repo::run(judge("probe", "unknown").arg("--binary").arg(binary))?;
        }
        crate::conformance::Conformance {}.run()?;
        Docs { check: true }.run()
    }
}
