//! upheld as a user gets it: installed outside this checkout, and run there.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use upheld_sandbox::ScratchDir;

use crate::repo;

const LIBRARIES: [&str; 12] = [
    "upheld-conformance",
    "upheld-facts",
    "upheld-go",
    "upheld-guards",
    "upheld-probe",
    "upheld-python",
    "upheld-registry",
    "upheld-report",
    "upheld-rust",
    "upheld-sandbox",
    "upheld-tree",
    "upheld-typescript",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A project that declares a variable which it never reads.
const PROJECT: [(&str, &str); 4] = [
    ("Cargo.toml", "[package]\nname = \"shelf\"\nedition = \"2024\"\n"),
    ("src/main.rs", "fn main() { println!(\"{:?}\", std::env::var(\"SHELF_HOME\")) }\n"),
    ("upheld.toml", "[env.SHELF_HOME]\n[env.SHELF_OWNER]\n[[scenario]]\nname = \"plain\"\n"),
    ("tests/upheld.rs", "#[test]\nfn promises() { upheld_guards::Guards::at(\".\").assert_check() }\n"),
];

/// Install from `cargo package` output and from this repository's git URL, and run each installation.
#[derive(Args)]
pub struct Package {}

impl Package {
    pub fn run(self) -> Result<()> {
        let scratch = ScratchDir::new()?;
        let [crates, project] = ["crates", "project"].map(|name| scratch.path().join(name));
        let patches = unpack(&crates)?;
        for (name, text) in PROJECT {
            fs::create_dir_all(project.join(name).parent().unwrap_or(&project))?;
            fs::write(project.join(name), text)?;
        }
        let packaged =
            [vec![format!("--path={}", crates.join(format!("upheld-{VERSION}")).display())], patches.clone()];
        let from_git = vec!["--locked".into(), format!("--git=file://{}", repo::root().display()), "upheld".into()];
        for (origin, source) in [("packages", packaged.concat()), ("git", from_git)] {
            let root = scratch.path().join(origin);
            repo::run(cargo(scratch.path()).args(["install", "--quiet", "--debug", "--root"]).arg(&root).args(source))?;
            try_out(&root.join("bin"), &project)?;
            println!("from {origin}: check, probe, mcp server and `cargo upheld` find the faults");
        }
        as_a_library(&project, &patches)
    }
}

/// Cargo in `directory`, with builds that the next run can use again.
fn cargo(directory: &Path) -> Command {
    let mut cargo = repo::cargo();
    cargo.current_dir(directory).env("CARGO_TARGET_DIR", repo::target().join("installs"));
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

/// Gives the options that make cargo take the unpacked libraries for the published ones.
fn unpack(into: &Path) -> Result<Vec<String>> {
    let names = || LIBRARIES.into_iter().chain(["upheld"]);
    let package = ["package", "--quiet", "--no-verify", "--allow-dirty"];
    repo::run(repo::cargo().args(package).args(names().map(|name| format!("--package={name}"))))?;
    fs::create_dir(into)?;
    for name in names() {
        let archive = repo::target().join(format!("package/{name}-{VERSION}.crate"));
        repo::run(Command::new("tar").arg("-xzf").arg(archive).current_dir(into))?;
    }
    let patch = |name| format!("--config=patch.crates-io.{name}.path={:?}", into.join(format!("{name}-{VERSION}")));
    Ok(LIBRARIES.map(patch).into())
}

fn fails_with(command: &mut Command, expected: &str) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(!output.status.success() && stdout.contains(expected), "{command:?} lacks `{expected}`:\n{stdout}{stderr}");
    Ok(())
}

fn try_out(bin: &Path, project: &Path) -> Result<()> {
    fs::copy(repo::root().join("fixtures/self/server.sh"), project.join("server.sh"))?;
    for (args, expected) in [
        (&["check"][..], "[env-unread]"),
        (&["probe"], "[inert]"),
        (&["mcp", "server", "--", "sh", "server.sh"], "[tool-names-valid]"),
    ] {
        fails_with(Command::new(bin.join("upheld")).args(args).current_dir(project), expected)?;
    }
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([bin.to_owned()].into_iter().chain(std::env::split_paths(&inherited)))?;
    fails_with(cargo(project).env("PATH", path).args(["upheld", "check"]), "[env-unread]")
}

fn as_a_library(project: &Path, patches: &[String]) -> Result<()> {
    let manifest = format!("{}[dev-dependencies]\nupheld-guards = \"{VERSION}\"\n", PROJECT[0].1);
    fs::write(project.join("Cargo.toml"), manifest)?;
    fails_with(cargo(project).args(["test", "--quiet"]).args(patches), "error[env-unread]")?;
    let tree = cargo(project).args(["tree", "--prefix=none"]).args(patches).output()?;
    let tree = String::from_utf8_lossy(&tree.stdout);
    ensure!(tree.contains("upheld-guards") && !tree.contains("tokio"), "the source guards need no runtime:\n{tree}");
    println!("as a library: one line fails `cargo test` with the report, and pulls in no async runtime");
    Ok(())
}
