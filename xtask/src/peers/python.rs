//! Python environments for the consumers that come from PyPI.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::repo;

/// The `bin` directory of the environment `name`, which has `packages`.
pub fn environment(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let home = repo::target().join("peers").join(name);
    let python = home.join("bin/python");
    if !python.exists() {
        repo::run(Command::new("python3").args(["-m", "venv"]).arg(&home))?;
    }
    repo::run(
        Command::new(python).args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]).args(packages),
    )?;
    Ok(home.join("bin"))
}
