//! Published crates as cargo unpacks them, and what `upheld check` says about one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::repo;

/// The directory of `name@version` in cargo's cache.
pub fn unpacked(spec: &str) -> Result<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let sources = home.context("cargo's home is not known")?.join("registry/src");
    let find = || {
        let registries = fs::read_dir(&sources).into_iter().flatten().flatten();
        registries
            .map(|registry| registry.path().join(spec.replace('@', "-")))
            .find(|dir| dir.join(".cargo-ok").exists())
    };
    if find().is_none() {
        repo::run(
            repo::cargo().current_dir(std::env::temp_dir()).args(["info", "--quiet", spec]).stdout(Stdio::null()),
        )?;
    }
    find().with_context(|| format!("cargo did not unpack {spec} below {}", sources.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

pub fn rust_files(dir: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(dir).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[derive(Deserialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub members: Vec<Member>,
    pub coverage: Vec<Member>,
    error: Option<String>,
}

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub name: String,
}

#[derive(Deserialize, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Deserialize)]
pub struct Member {
    pub kind: String,
    pub program: String,
}

impl Report {
    /// The gravest finding of `rule` about `name`, which may be the last part of a setting's key, or a flag
    /// with one dash.
    pub fn severity(&self, rule: &str, name: &str) -> Option<Severity> {
        let is_named = |finding: &Finding| {
            finding.name == name
                || name.strip_prefix('-') == Some(&finding.name)
                || finding.name.ends_with(&format!(".{name}"))
        };
        self.findings
            .iter()
            .filter(|finding| finding.rule == rule && is_named(finding))
            .map(|finding| finding.severity)
            .min()
    }
}

pub struct Checker {
    upheld: PathBuf,
}

impl Checker {
    pub fn new(upheld: PathBuf) -> Self {
        Self { upheld }
    }

    pub fn check(&self, dir: &Path) -> Result<Report> {
        let output = Command::new(&self.upheld).args(["check", "--format", "json"]).arg(dir).output()?;
        let report: Report = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("no report on {}: {}", dir.display(), String::from_utf8_lossy(&output.stderr)))?;
        if let Some(error) = &report.error {
            bail!("{} was not judged: {error}", dir.display());
        }
        Ok(report)
    }

    pub fn check_crate(&self, spec: &str) -> Result<Report> {
        self.check(&unpacked(spec)?)
    }
}
