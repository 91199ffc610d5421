//! This checkout and the binary built from it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The directories of this repository that have a registry.
pub const PROGRAMS: &[&str] = &["cli", "fixtures/gateway"];

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where builds and downloads go.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // `cargo run` has set these for xtask. The build script of ring watches them, and would have all above it rebuilt.
    let is_about_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_about_xtask)) {
        cargo.env_remove(name);
    }
    cargo
}

/// Builds `upheld` and gives its path.
pub fn upheld(profile: Profile) -> Result<PathBuf> {
    binary("upheld", profile)
}

/// Builds `upheld-gateway` and gives its path.
pub fn gateway(profile: Profile) -> Result<PathBuf> {
    binary("upheld-gateway", profile)
}

fn binary(package: &str, profile: Profile) -> Result<PathBuf> {
    let (name, directory) = if profile == Profile::Release { ("release", "release") } else { ("dev", "debug") };
    // The tests have built the dependencies with the features of the whole workspace.
    let packages = if profile == Profile::Release { format!("--package={package}") } else { "--workspace".into() };
    run(cargo().args(["build", "--quiet", &packages, "--bin", package, "--profile", name]))?;
    Ok(target().join(directory).join(format!("{package}{}", std::env::consts::EXE_SUFFIX)))
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
