//! The time and memory of `upheld check`, beside a bare parse and beside ast-grep.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;

use super::usage::{TIME, measure, side_by_side, within};
use crate::corpus::crates;
use crate::repo::{self, Profile};

const SUBJECT: &str = "cargo@0.98.0";
const AST_GREP: &str = "ast-grep-cli==0.51.3";
const PATTERN: &str = "std::env::var($NAME)";
const LINES_FOR_MEMORY: usize = 500_000;

/// Time `upheld check` on the `cargo` crate and on copies of it. Needs GNU time and pip.
#[derive(Args)]
pub struct Check {
    /// Rounds, of which the medians are taken.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let upheld = repo::upheld(Profile::Release)?;
        repo::run(repo::cargo().args(["build", "--quiet", "--release", "--package", "parse-only"]))?;
        let source = crates::unpacked(SUBJECT)?;
        let files = crates::rust_files(&source.join("src"));
        let lines: usize = files.iter().map(|file| Ok(fs::read_to_string(file)?.lines().count())).sum::<Result<_>>()?;
        let check = |dir: &Path| -> Vec<OsString> { vec![(&upheld).into(), "check".into(), dir.into()] };
        let parse = [repo::target().join("release/parse-only")].into_iter().chain(files).map(OsString::from).collect();
        let search = vec![
            ast_grep()?.into(),
            "run".into(),
            "--lang=rust".into(),
            "-p".into(),
            PATTERN.into(),
            source.join("src").into(),
        ];

        let cost = |words: &Vec<OsString>| Ok(measure(Command::new(TIME), words)?.0);
        let [ours, parsed, searched] = side_by_side([check(&source), parse, search], self.runs, cost)?;
        let copies = LINES_FOR_MEMORY.div_ceil(lines);
        let [one, large, ten] = [1, copies, 10].map(|count| workspace_of(&source, count));
        let (one, large, ten) = (one?, large?, ten?);
        let [one, large, ten] =
            side_by_side([&one, &large, &ten].map(|dir| check(dir.path())), self.runs.div_ceil(3), cost)?;

        println!("{SUBJECT}, {lines} lines");
        for (name, usage) in [("upheld check", ours), ("syn alone", parsed), ("ast-grep", searched)] {
            println!("{name:14}{usage}{:6.1} µs a line", usage.cpu * 1e6 / lines as f64);
        }
        let is_met = within(&[
            ("wall time against syn alone", ours.wall / parsed.wall, 1.8),
            ("CPU time against syn alone", ours.cpu / parsed.cpu, 1.8),
            ("wall time against ast-grep", ours.wall / searched.wall, 1.3),
            (&format!("MiB for {} lines", copies * lines), large.mebibytes, 300.0),
            ("wall time for ten times the source", ten.wall / one.wall, 12.0),
        ]);
        let ratios = super::scaling::ratios(&upheld, self.runs.div_ceil(3))?;
        let scales = within(&Vec::from_iter(ratios.iter().map(|(name, ratio)| (name.as_str(), *ratio, 12.0))));
        ensure!(is_met && scales, "a target is missed");
        Ok(())
    }
}

fn ast_grep() -> Result<PathBuf> {
    let dir = repo::target().join("tools").join(AST_GREP);
    if !dir.exists() {
        repo::run(Command::new("python3").args(["-m", "pip", "install", "--quiet", AST_GREP, "--target"]).arg(&dir))?;
    }
    Ok(dir.join("bin/ast-grep"))
}

/// A workspace whose members are `count` copies of the package at `source`.
fn workspace_of(source: &Path, count: usize) -> Result<tempfile::TempDir> {
    let root = tempfile::tempdir()?;
    fs::write(root.path().join("Cargo.toml"), "[workspace]\nmembers = [\"copy*\"]\n")?;
    for name in (0..count).map(|number| format!("copy{number}")) {
        let dir = root.path().join(&name);
        crates::copy(&source.join("src"), &dir.join("src"))?;
        let mut manifest: toml::Table = fs::read_to_string(source.join("Cargo.toml"))?.parse()?;
        manifest["package"]["name"] = name.as_str().into();
        manifest["bin"][0]["name"] = name.into();
        fs::write(dir.join("Cargo.toml"), manifest.to_string())?;
    }
    Ok(root)
}
