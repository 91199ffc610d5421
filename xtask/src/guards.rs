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
        for program in repo::PROGRAMS {
            for (command, denied) in [("check", "warnings,unknown"), ("probe", "unknown")] {
                println!("upheld {command} {program}");
                repo::run(Command::new(&upheld).current_dir(repo::root()).args([command, program, "--deny", denied]))?;
            }
        }
        crate::conformance::Conformance {}.run()?;
        Docs { check: true }.run()
    }
}
