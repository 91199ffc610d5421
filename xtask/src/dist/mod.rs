//! Packages that install without a compiler.

mod archive;
mod npm;
mod platform;
mod trial;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use self::platform::Platform;
use crate::repo;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENSE: &str = env!("CARGO_PKG_LICENSE");
const LICENSE_FILES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// Write a wheel, npm packages and an archive to target/dist.
#[derive(Args)]
pub struct Dist {
    /// The platform, as a Rust target. This machine's unless given.
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Take `upheld` and `cargo-upheld` from this directory, and build nothing.
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
    /// Then install each package outside this checkout, and run it with no Rust on PATH. Needs Python and npm.
    #[arg(long = "try")]
    try_out: bool,
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let platform = self.target.as_deref().map_or_else(Platform::host, Platform::named)?;
        let binaries = self.binaries.map_or_else(|| build(platform), Ok)?;
        let contents = Contents::read(platform, &binaries)?;
        let out = repo::target().join("dist");
        fs::create_dir_all(&out)?;
        let [archive, checksum] = archive::write(&contents, &out)?;
        let packages =
            Packages { archive, checksum, wheel: wheel::write(&contents, &out)?, npm: npm::write(&contents, &out)? };
        for file in [&packages.archive, &packages.checksum, &packages.wheel].into_iter().chain(&packages.npm) {
            println!("wrote {}", file.display());
        }
        if self.try_out { trial::run(&packages, platform) } else { Ok(()) }
    }
}

/// Gives the directory of the binaries.
fn build(platform: &Platform) -> Result<PathBuf> {
    let mut cargo = repo::cargo();
    cargo.args(["build", "--locked", "--release", "--package=upheld", "--target", platform.target]);
    repo::run(cargo.env("CARGO_PROFILE_RELEASE_STRIP", "true").env("MACOSX_DEPLOYMENT_TARGET", platform::MACOS))?;
    Ok(repo::target().join(platform.target).join("release"))
}

struct Packages {
    archive: PathBuf,
    checksum: PathBuf,
    wheel: PathBuf,
    /// The launcher, and the package of the platform.
    npm: [PathBuf; 2],
}

/// A file in a package.
struct Entry<'a> {
    path: String,
    bytes: &'a [u8],
    mode: u32,
}

impl<'a> Entry<'a> {
    fn program(path: String, bytes: &'a [u8]) -> Self {
        Self { path, bytes, mode: 0o755 }
    }

    fn text(path: String, text: &'a str) -> Self {
        Self { path, bytes: text.as_bytes(), mode: 0o644 }
    }
}

/// What the packages are made of.
struct Contents {
    platform: &'static Platform,
    upheld: Vec<u8>,
    cargo_upheld: Vec<u8>,
    description: String,
    licenses: Vec<(&'static str, String)>,
}

impl Contents {
    fn read(platform: &'static Platform, binaries: &Path) -> Result<Self> {
        let binary = |name| {
            let file = binaries.join(platform.executable(name));
            let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            platform.require_own(&bytes).with_context(|| format!("cannot package {}", file.display()))?;
            anyhow::Ok(bytes)
        };
        let text = |name| fs::read_to_string(repo::root().join(name)).with_context(|| format!("cannot read {name}"));
        let manifest: toml::Table = text("cli/Cargo.toml")?.parse()?;
        let description = manifest.get("package").and_then(|package| package.get("description")?.as_str());
        Ok(Self {
            platform,
            upheld: binary("upheld")?,
            cargo_upheld: binary("cargo-upheld")?,
            description: description.context("cli/Cargo.toml has no description")?.to_owned(),
            licenses: LICENSE_FILES.into_iter().map(|name| Ok((name, text(name)?))).collect::<Result<_>>()?,
        })
    }

    fn upheld_in(&self, directory: &str) -> Entry<'_> {
        Entry::program(format!("{directory}/{}", self.platform.executable("upheld")), &self.upheld)
    }

    fn licenses_in(&self, directory: &str) -> Vec<Entry<'_>> {
        self.licenses.iter().map(|(name, text)| Entry::text(format!("{directory}/{name}"), text)).collect()
    }
}
