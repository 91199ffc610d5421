//! `upheld init`: a first registry, and waivers for what it finds.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use upheld_registry::{Loaded, Registry};
use upheld_report::{Finding, Report, Selection};

use crate::probe::{self, Options, scenarios};
use crate::verdict::existing_waivers;
use crate::{Subject, check, subjects};

const FILE_NAME: &str = "upheld.toml";

/// What [`init`] does besides declaring the members.
#[derive(Clone, Copy)]
pub struct Steps {
    /// Run the examples of the docs and the help for about this long, and keep those that work. This builds a cargo
    /// binary.
    pub scenarios: Option<Duration>,
    /// [`waive`] will follow, so a registry may be there already.
    pub waivers: bool,
}

/// What [`init`] or [`waive`] did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Adoption {
    /// Each new registry, with its file.
    pub written: Vec<(PathBuf, Registry)>,
    /// How many findings were waived in each file.
    pub waived: Vec<(PathBuf, usize)>,
    /// Why some scenarios or findings could not be looked for.
    pub warnings: Vec<String>,
}

/// Writes a registry for each program at `path` that has none: from the help of `command`, or without one from the
/// source.
pub fn init(path: &Path, command: &[String], steps: Steps, options: &Options) -> Result<Adoption> {
    let mut warnings = Vec::new();
    let (written, existing) = match command {
        [] => from_source(path, steps, options, &mut warnings)?,
        _ => from_help(path, command, steps, options, &mut warnings)?,
    };
    existing.iter().for_each(|file| upheld_registry::remove_leftovers(file));
    if let Some(file) = existing.filter(|_| written.is_empty() && !steps.waivers) {
        let here = std::env::current_dir().unwrap_or_default();
        bail!(
            "{} already exists, and is never overwritten\nhelp: `upheld sync` updates it to match the program",
            file.strip_prefix(here).unwrap_or(&file).display()
        );
    }
    for (file, registry) in &written {
        upheld_registry::create(file, registry)?;
    }
    Ok(Adoption { written, warnings, ..Adoption::default() })
}

/// The registries to write, and one that is already there.
type Plan = (Vec<(PathBuf, Registry)>, Option<PathBuf>);

fn from_help(
    path: &Path,
    command: &[String],
    steps: Steps,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Plan> {
    let names_file = path.extension().is_some_and(|extension| extension == "toml");
    let file = std::path::absolute(if names_file { path.to_owned() } else { path.join(FILE_NAME) })?;
    if file.exists() {
        return Ok((Vec::new(), Some(file)));
    }
    let registry = scenarios::of_command(command, file.parent().unwrap_or(path), steps.scenarios, options, warnings)?;
    Ok((vec![(file, registry)], None))
}

fn from_source(path: &Path, steps: Steps, options: &Options, warnings: &mut Vec<String>) -> Result<Plan> {
    let mut all = subjects(path)?;
    if all.iter().any(|subject| subject.is_executable) {
        all.retain(|subject| subject.is_executable || subject.registry.is_some());
    }
    let plan = |subject: &Subject| {
        let has_siblings = all.iter().filter(|other| other.dir == subject.dir).count() > 1;
        let name = if has_siblings { format!("{}.{FILE_NAME}", subject.name) } else { FILE_NAME.to_owned() };
        let tried = steps
            .scenarios
            .filter(|_| subject.cargo.is_some())
            .map(|time| scenarios::of_binary(subject, time, options, warnings));
        let told =
            |error: &anyhow::Error| warnings.push(format!("no example of `{}` could be run: {error:#}", subject.name));
        let registry = tried.and_then(|it| it.inspect_err(told).ok()).unwrap_or_else(|| subject.surface.clone());
        (subject.dir.join(name), registry)
    };
    let planned = all.iter().filter(|subject| subject.registry.is_none()).map(plan).collect();
    Ok((planned, all.iter().find_map(|subject| Some(subject.registry.as_ref()?.path.clone()))))
}

/// A command that cannot judge costs a warning: what the other one found is still worth waiving.
fn findings(verb: &str, judged: Result<Report>, warnings: &mut Vec<String>) -> Vec<Finding> {
    let report = judged.unwrap_or_else(|error| Report::not_judged(format!("{error:#}")));
    warnings.extend(report.error.map(|error| format!("not all could be {verb}: {error}")));
    report.findings
}

/// Writes a waiver for each finding of `check` and `probe`.
pub fn waive(path: &Path, options: &Options) -> Result<Adoption> {
    let mut adoption = Adoption::default();
    let (subjects, everything) = (subjects(path)?, Selection::default());
    let mut found = findings("checked", check(path, &everything), &mut adoption.warnings);
    if subjects.iter().any(|subject| !subject.surface.scenarios.is_empty()) {
        found.extend(findings("probed", probe::probe(&subjects, options, &everything), &mut adoption.warnings));
    }
    // With a waiver, the members of a scenario that fails would pass unexamined.
    for failed in found.extract_if(.., |finding| finding.rule == "scenario-failed") {
        adoption.warnings.push(format!("not waived: {}", failed.message));
    }
    for subject in &subjects {
        let waivers = existing_waivers(subject, &found);
        let file = subject.registry.as_ref().map_or_else(|| subject.dir.join(FILE_NAME), |loaded| loaded.path.clone());
        if waivers.is_empty() {
            adoption.waived.extend(subject.registry.is_some().then_some((file, 0)));
            continue;
        }
        if !file.exists() {
            // A library beside the programs gets a registry only to hold its waivers.
            upheld_registry::create(&file, &Registry::new(&subject.name))?;
        }
        // Several programs may share one file, so it is read anew.
        let text = Loaded::open(&file)?.text;
        upheld_registry::replace(&file, &upheld_registry::add_waivers(&text, &waivers)?)?;
        adoption.waived.push((file, waivers.len()));
    }
    Ok(adoption)
}
