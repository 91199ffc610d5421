//! The time of `upheld check` on Go, Python and JavaScript, beside a bare parse of the same files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use walkdir::WalkDir;

use super::usage::{TIME, measure, side_by_side, within};
use crate::corpus::packages;
use crate::repo::{self, Profile};

const SUBJECTS: &[&str] = &["pypi:pylint==3.3.7", "npm:eslint@9.30.0"];

/// Time `upheld check` on large programs in Go, Python and JavaScript. Needs GNU time, pip and npm.
#[derive(Args)]
pub struct Languages {
    /// Projects to check in place of pylint and eslint.
    dirs: Vec<PathBuf>,
    /// Rounds, of which the medians are taken.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

/// Its source without its tests, which `check` does not parse.
fn sources(dir: &Path) -> Vec<PathBuf> {
    const LEFT_OUT: &[&str] = &[
        "_test.go",
        ".test.",
        ".spec.",
        ".d.ts",
        ".pb.go",
        "/test/",
        "/tests/",
        "/testdata/",
        "/vendor/",
        "/examples/",
        "/.",
    ];
    let is_source =
        |path: &PathBuf| path.extension().is_some_and(|it| ["go", "py", "ts", "js"].iter().any(|own| it == *own));
    let is_left_out =
        |path: &PathBuf| LEFT_OUT.iter().any(|part| path.to_string_lossy()[dir.as_os_str().len()..].contains(part));
    let paths = WalkDir::new(dir).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.is_file() && is_source(path) && !is_left_out(path)).collect()
}

impl Languages {
    pub fn run(mut self) -> Result<()> {
        let upheld = repo::upheld(Profile::Release)?;
        repo::run(repo::cargo().args(["build", "--quiet", "--release", "--package", "parse-only"]))?;
        if self.dirs.is_empty() {
            self.dirs = SUBJECTS.iter().map(|spec| packages::unpacked(spec)).collect::<Result<_>>()?;
        }
        let mut is_met = true;
        for dir in &self.dirs {
            let files = sources(dir);
            let lines: usize =
                files.iter().map(|file| Ok(fs::read_to_string(file)?.lines().count())).sum::<Result<_>>()?;
            let check: Vec<OsString> = vec![(&upheld).into(), "check".into(), dir.into()];
            let parse =
                [repo::target().join("release/parse-only")].into_iter().chain(files).map(OsString::from).collect();
            let [ours, parsed] =
                side_by_side([check, parse], self.runs, |words| Ok(measure(Command::new(TIME), words)?.0))?;
            println!("{}, {lines} lines\nupheld check  {ours}\nparse alone   {parsed}", dir.display());
            is_met &= within(&[
                ("wall time against the parse alone", ours.wall / parsed.wall, 2.0),
                ("seconds for 100,000 lines", ours.wall * 1e5 / lines as f64, 2.0),
            ]);
        }
        ensure!(is_met, "a target is missed");
        Ok(())
    }
}
