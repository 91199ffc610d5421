//! Installs each package outside this checkout, and runs it with no Rust on PATH.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use upheld_sandbox::ScratchDir;

use super::platform::Platform;
use super::{Packages, VERSION, archive};
use crate::repo;

const MAIN: &str = "fn main() { println!(\"{:?}\", std::env::var(\"SHELF_HOME\")) }\n";

pub(super) fn run(packages: &Packages, platform: &Platform) -> Result<()> {
    let trial = Trial { scratch: ScratchDir::new()?, path: path_without_rust()? };
    let mut installed = vec![
        ("wheel", trial.with_pip(&packages.wheel)?),
        ("npm", trial.with_npm(&packages.npm)?),
        ("archive", trial.unpacked(&packages.archive, platform)?),
    ];
    if cfg!(unix) {
        installed.push(("script", trial.with_script(packages)?));
    }
    for (origin, upheld) in installed {
        let project = trial.directory(&format!("{origin}-project"))?;
        trial.read_source(&upheld, &project)?;
        trial.run_programs(&upheld, &project)?;
        let rest = if cfg!(windows) { "refuse" } else { "find the faults" };
        println!("{origin}: init, docs, check, sync and diff work; probe and mcp server {rest}");
    }
    Ok(())
}

fn path_without_rust() -> Result<OsString> {
    let has_rust = |dir: &PathBuf| ["cargo", "rustc"].iter().any(|it| dir.join(format!("{it}{EXE_SUFFIX}")).exists());
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(std::env::split_paths(&inherited).filter(|directory| !has_rust(directory)))?)
}

/// npm starts programs through a batch file on Windows.
fn npm_command(name: &str) -> String {
    format!("{name}{}", if cfg!(windows) { ".cmd" } else { "" })
}

struct Trial {
    scratch: ScratchDir,
    path: OsString,
}

impl Trial {
    fn directory(&self, name: &str) -> Result<PathBuf> {
        let directory = self.scratch.path().join(name);
        fs::create_dir_all(&directory)?;
        Ok(directory)
    }

    fn command(&self, program: impl AsRef<OsStr>, directory: &Path) -> Command {
        let mut command = Command::new(program);
        // On a runner, the planted faults would become annotations.
        command.current_dir(directory).env("PATH", &self.path).env_remove("GITHUB_ACTIONS");
        command
    }

    fn with_pip(&self, wheel: &Path) -> Result<PathBuf> {
        let home = self.directory("wheel")?;
        let (python, bin) =
            if cfg!(windows) { ("python", home.join("Scripts")) } else { ("python3", home.join("bin")) };
        repo::run(self.command(python, &home).args(["-m", "venv"]).arg(&home))?;
        let install = ["install", "--quiet", "--no-index", "--disable-pip-version-check"];
        repo::run(self.command(bin.join("pip"), &home).args(install).arg(wheel))?;
        Ok(bin.join("upheld"))
    }

    fn with_npm(&self, packages: &[PathBuf]) -> Result<PathBuf> {
        let home = self.directory("npm")?;
        fs::write(home.join("package.json"), "{}\n")?;
        let install = ["install", "--loglevel=error", "--offline", "--ignore-scripts", "--no-audit", "--cache=cache"];
        repo::run(self.command(npm_command("npm"), &home).args(install).args(packages))?;
        Ok(home.join("node_modules").join(".bin").join(npm_command("upheld")))
    }

    fn unpacked(&self, file: &Path, platform: &Platform) -> Result<PathBuf> {
        let home = self.directory("archive")?;
        tar::Archive::new(GzDecoder::new(File::open(file)?)).unpack(&home)?;
        Ok(home.join(archive::name(platform)).join("upheld"))
    }

    /// As the action and the hook install it, from a directory that is laid out as a release.
    fn with_script(&self, packages: &Packages) -> Result<PathBuf> {
        let (home, release) = (self.directory("script")?, self.directory(&format!("releases/download/v{VERSION}"))?);
        for file in [&packages.archive, &packages.checksum] {
            fs::copy(file, release.join(file.file_name().unwrap_or_default()))?;
        }
        let origin = [format!("file://{}", self.scratch.path().display()), format!("v{VERSION}")];
        repo::run(self.command(repo::root().join("scripts/install"), &home).arg(&home).args(origin))?;
        Ok(home.join("bin/upheld"))
    }

    /// Adopts a project, and then renames the variable that it reads.
    fn read_source(&self, upheld: &Path, project: &Path) -> Result<()> {
        let upheld = |args, status, text| expect(self.command(upheld, project), args, status, text);
        let git = |args| expect(self.command("git", project), args, 0, "");
        let (main, registry) = (project.join("src/main.rs"), project.join("upheld.toml"));
        fs::create_dir(project.join("src"))?;
        fs::write(project.join("Cargo.toml"), "[package]\nname = \"shelf\"\nedition = \"2024\"\n")?;
        fs::write(&main, MAIN)?;
        upheld("init --no-scenarios", 0, "upheld.toml")?;
        fs::write(&registry, fs::read_to_string(&registry)? + "\n[generate]\nenv-example = \"env.example\"\n")?;
        upheld("docs", 0, "wrote env.example")?;
        git("init --quiet")?;
        git("add .")?;
        git("-c user.name=trial -c user.email=trial@example.com -c commit.gpgsign=false commit --message=first")?;
        fs::write(&main, MAIN.replace("SHELF_HOME", "SHELF_ROOT"))?;
        upheld("check", 1, "[env-unread]")?;
        upheld("sync", 0, "SHELF_ROOT")?;
        fs::write(&registry, "[env.SHELF_ROOT]\n")?;
        upheld("diff --base HEAD", 1, "[breaking-change]")
    }

    fn run_programs(&self, upheld: &Path, project: &Path) -> Result<()> {
        let (project, fixtures) = (project.join("probed"), repo::root().join("fixtures"));
        fs::create_dir(&project)?;
        fs::copy(fixtures.join("probe/inert/upheld.toml"), project.join("upheld.toml"))?;
        fs::copy(fixtures.join("probe/inert/fails"), project.join("program"))?;
        fs::copy(fixtures.join("self/server.sh"), project.join("server.sh"))?;
        let probe = if cfg!(target_os = "macos") { "probe --unconfined" } else { "probe" };
        for (args, finding) in [(probe, "[inert]"), ("mcp server -- sh server.sh", "[tool-names-valid]")] {
            let (status, text) = if cfg!(windows) { (2, "Windows") } else { (1, finding) };
            expect(self.command(upheld, &project), args, status, text)?;
        }
        Ok(())
    }
}

fn expect(mut command: Command, args: &str, status: i32, text: &str) -> Result<()> {
    let output = command.args(args.split(' ')).output().with_context(|| format!("cannot start {command:?}"))?;
    let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    ensure!(
        output.status.code() == Some(status) && said.contains(text),
        "{command:?} should say `{text}` and exit with {status}, but ended with {}:\n{said}",
        output.status
    );
    Ok(())
}
