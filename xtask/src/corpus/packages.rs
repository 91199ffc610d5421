//! Programs in Go, Python and JavaScript: their findings against labels, and planted faults.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::crates::{self, Checker, Severity};
use super::insertions;
use super::planted::Tally;
use crate::repo;

const LEAST_FOUND: f64 = 85.0;

/// For each package and rule, the names whose errors are true.
type Labels = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// The directory of `pypi:NAME==VERSION` or `npm:NAME@VERSION`. Nothing of it is built or run.
pub fn unpacked(spec: &str) -> Result<PathBuf> {
    let dir = repo::target().join("corpus").join(spec.replace(['/', ':'], "-"));
    if !dir.exists() {
        let (registry, name) = spec.split_once(':').context("a package is `pypi:…` or `npm:…`")?;
        let download = tempfile::tempdir()?;
        let mut fetch = Command::new(if registry == "npm" { "npm" } else { "python3" });
        match registry {
            "npm" => fetch.args(["pack", "--silent", "--ignore-scripts", name]),
            _ => fetch.args([
                "-m",
                "pip",
                "download",
                "--quiet",
                "--no-deps",
                "--only-binary=:all:",
                "--python-version=3.13",
                name,
            ]),
        };
        repo::run(fetch.current_dir(download.path()).stdout(Stdio::null()))?;
        let archive = fs::read_dir(download.path())?.next().context("nothing was downloaded")??.path();
        let tool = if registry == "npm" { "tarfile" } else { "zipfile" };
        repo::run(Command::new("python3").args(["-m", tool, "-e"]).arg(archive).arg(&dir))?;
        if registry != "npm" {
            as_project(&dir, name.split("==").next().unwrap_or(name))?;
        }
    }
    Ok(Some(dir.join("package")).filter(|inner| inner.exists()).unwrap_or(dir))
}

/// A wheel has its entry points and its README among its metadata.
fn as_project(dir: &Path, name: &str) -> Result<()> {
    let is_metadata = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "dist-info");
    let metadata = fs::read_dir(dir)?.flatten().map(|entry| entry.path()).find(is_metadata).context("no wheel")?;
    let entry_points = fs::read_to_string(metadata.join("entry_points.txt")).unwrap_or_default();
    fs::write(
        dir.join("setup.cfg"),
        format!("[metadata]\nname = {name}\n{}", entry_points.replace("[console_scripts]", "console_scripts =")),
    )?;
    let described = fs::read_to_string(metadata.join("METADATA"))?;
    fs::write(dir.join("README.md"), described.split_once("\n\n").map_or("", |(_, readme)| readme))?;
    Ok(fs::remove_dir_all(metadata)?)
}

/// Judges the listed packages, or else plants faults in `checkouts`. Says whether the targets are met.
pub fn score(checker: &Checker, checkouts: &[PathBuf]) -> Result<bool> {
    let labels: Labels = toml::from_str(include_str!("../../corpus/packages.toml"))?;
    let (mut dirs, mut is_met) = (checkouts.to_vec(), true);
    for (spec, labelled) in labels.iter().filter(|_| checkouts.is_empty()) {
        let dir = unpacked(spec)?;
        let report = checker.check(&dir)?;
        let is_true = |rule: &String, name: &String| labelled.get(rule).is_some_and(|names| names.contains(name));
        let errors = report.findings.iter().filter(|it| it.severity == Severity::Error && !is_true(&it.rule, &it.name));
        let listed = labelled.iter().flat_map(|(rule, names)| names.iter().map(move |name| (rule, name)));
        let missed = listed
            .filter(|(rule, name)| report.severity(rule, name).is_none())
            .map(|(rule, name)| ("MISS", rule, name));
        for (verdict, rule, name) in errors.map(|it| ("FALSE ALARM", &it.rule, &it.name)).chain(missed) {
            println!("{verdict:24}{spec:36}{rule:22}{name}");
            is_met = false;
        }
        dirs.push(dir);
    }
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for dir in dirs {
        let scratch = tempfile::tempdir()?;
        crates::copy(&dir, scratch.path())?;
        let (before, title) = (checker.check(scratch.path())?, dir.to_string_lossy());
        let flags =
            |program: &&String| before.members.iter().filter(|it| it.program == **program && it.kind == "flag").count();
        let Some(program) = before.coverage.iter().map(|it| &it.program).rev().max_by_key(flags) else { continue };
        let Some((language, faults)) = insertions::faults(scratch.path(), program)? else { continue };
        let title = title.trim_end_matches("/package").rsplit('/').next().unwrap_or_default();
        for fault in faults {
            tallies.entry(language).or_default().try_fault(checker, scratch.path(), &before, title, fault)?;
        }
    }
    for (language, tally) in tallies {
        println!("\n{language}");
        is_met &= tally.meets(LEAST_FOUND);
    }
    Ok(is_met)
}
