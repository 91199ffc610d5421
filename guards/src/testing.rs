//! The guards as one line of a project's own tests.

use std::path::{Path, PathBuf};

use anyhow::Result;
use upheld_report::{Format, Gate, Outcome, Report, Selection, View};

/// Runs a project's guards from `cargo test`, and fails the test with the usual report.
///
/// ```
/// # let project = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&project).unwrap();
/// # std::fs::create_dir("src").unwrap();
/// # std::fs::write("Cargo.toml", "[package]\nname = \"shelf\"").unwrap();
/// # std::fs::write("src/main.rs", "fn main() {}").unwrap();
/// upheld_guards::Guards::at(".").deny_warnings().assert_check();
/// ```
#[derive(Debug, Clone)]
#[must_use = "nothing is run before `assert_check` or `assert_probe`"]
pub struct Guards {
    path: PathBuf,
    only: Vec<String>,
    gate: Gate,
}

impl Guards {
    /// `path` is a directory or a registry file. Cargo starts a test in its package's directory.
    pub fn at(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), only: Vec::new(), gate: Gate::default() }
    }

    /// Runs only this rule, and others that are named so. Globs are allowed.
    pub fn only(mut self, rule: &str) -> Self {
        self.only.push(rule.to_owned());
        self
    }

    /// Fails on warnings too.
    pub fn deny_warnings(mut self) -> Self {
        self.gate.deny_warnings = true;
        self
    }

    /// Fails on members that could not be judged too.
    pub fn deny_unknown(mut self) -> Self {
        self.gate.deny_unknown = true;
        self
    }

    /// Panics where `upheld check` would fail.
    #[track_caller]
    pub fn assert_check(&self) {
        self.assert("check", |selection| crate::check(&self.path, selection));
    }

    /// Panics where `upheld probe` would fail. `binary` is `env!("CARGO_BIN_EXE_name")`, so nothing is built again.
    #[cfg(feature = "effect")]
    #[track_caller]
    pub fn assert_probe(&self, binary: impl AsRef<Path>) {
        let options = crate::probe::Options { binary: Some(binary.as_ref().to_owned()), ..Default::default() };
        self.assert("probe", |selection| crate::probe::probe(&crate::subjects(&self.path)?, &options, selection));
    }

    #[track_caller]
    fn assert(&self, command: &str, judge: impl FnOnce(&Selection) -> Result<Report>) {
        let rules = crate::rules();
        let known: Vec<&str> = rules.iter().filter(|it| it.commands.contains(&command)).map(|it| it.id).collect();
        let report = Selection::new(&self.only, &known)
            .map_err(anyhow::Error::msg)
            .and_then(|selection| judge(&selection))
            .unwrap_or_else(|error| Report::not_judged(format!("{error:#}")));
        let text = report.render(Format::Plain, &View::new(&self.path, self.gate));
        let error = report.error.as_deref().map(upheld_report::printable);
        match report.outcome(self.gate) {
            Outcome::Upheld => print!("{text}"),
            Outcome::Failed => panic!("`upheld {command}` failed\n\n{text}"),
            Outcome::NotJudged => panic!("`upheld {command}` could not judge: {}\n\n{text}", error.unwrap_or_default()),
        }
    }
}
