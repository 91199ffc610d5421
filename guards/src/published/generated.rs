//! `upheld docs`: the generated files of each program.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use upheld_registry::generate::{self, Obstacle, Target};
use upheld_registry::{Generate, remove_leftovers};
use upheld_report::{Report, Selection};

use super::versions;
use crate::rules::published::generated_stale;
use crate::{Subject, Verdicts, settle, subjects};

pub(super) fn plan(subject: &Subject) -> Result<Vec<Target>> {
    let Some(loaded) = subject.registry.as_ref().filter(|it| it.registry.generate != Generate::default()) else {
        return Ok(Vec::new());
    };
    let version = versions::in_files(subject).into_iter().next().and_then(|stated| stated.version.ok());
    let version = version.or_else(|| versions::in_manifest(subject));
    let mut surface = subject.surface.clone();
    // A name that was only guessed from the directory would make the output depend on where the project lies.
    if subject.target.is_none() && loaded.path.ends_with("upheld.toml") {
        surface.program.name.clone_from(&loaded.registry.program.name);
    }
    Ok(generate::plan(loaded, &surface, version.as_deref(), &super::project(subject))?)
}

fn plans(path: &Path) -> Result<Vec<(Subject, Vec<Target>)>> {
    let mut plans = Vec::new();
    let mut writers = HashMap::new();
    for subject in subjects(path)? {
        let targets = plan(&subject)?;
        for target in &targets {
            if let Some(other) = writers.insert(target.path.clone(), subject.name.clone()) {
                bail!("`{other}` and `{}` would both write {}", subject.name, subject.relative(&target.path));
            }
        }
        if targets.is_empty() {
            continue;
        }
        if !subject.surface.declares_members() {
            bail!(
                "nothing to document: the registry of `{}` declares no member, and its source shows none",
                subject.name
            );
        }
        plans.push((subject, targets));
    }
    if plans.is_empty() {
        bail!(
            "nothing to generate in {}: no registry names a file under [generate]\n\
             help: add to upheld.toml (which `upheld init` writes):\n\n[generate]\nreference = \"docs/reference.md\"",
            path.display()
        );
    }
    Ok(plans)
}

/// Writes the generated files of every program at `path`. The report's notes name the files that changed.
pub fn write_docs(path: &Path) -> Result<Report> {
    let plans = plans(path)?;
    let refusals: Vec<_> = plans.iter().flat_map(|(subject, targets)| refusals(subject, targets)).collect();
    if !refusals.is_empty() {
        bail!("nothing was written\n{}", refusals.join("\n"));
    }
    let all: Vec<_> = plans.iter().flat_map(|(_, targets)| targets.iter().cloned()).collect();
    plans.iter().flat_map(|(subject, _)| &subject.registry).for_each(|loaded| remove_leftovers(&loaded.path));
    generate::write(&all)?;
    let mut report = Report::default();
    for (subject, targets) in &plans {
        for target in targets.iter().filter(|target| target.is_stale()) {
            let verb = if target.wanted.is_some() { "wrote" } else { "removed" };
            report.notes.push(format!("{verb} {}", subject.relative(&target.path)));
        }
    }
    report.notes.extend(up_to_date(&all));
    Ok(report)
}

fn refusals(subject: &Subject, targets: &[Target]) -> Vec<String> {
    let worded = |obstacle: &Obstacle| {
        let mut error = obstacle.error().clone();
        error.path = error.path.map(|path| subject.relative(&path).into());
        error.to_string()
    };
    targets.iter().flat_map(|target| &target.obstacle).map(worded).collect()
}

/// Compares the generated files of every program at `path` with what they should hold.
pub fn check_docs(path: &Path, selection: &Selection) -> Result<Report> {
    let mut report = Report::default();
    let mut all = Vec::new();
    for (subject, targets) in plans(path)? {
        if let Some(Obstacle::Markers(error)) = targets.iter().find_map(|target| target.obstacle.clone()) {
            return Err(error.into());
        }
        let verdicts = Verdicts { findings: generated_stale::judge(&subject, &targets), ..Verdicts::default() };
        report.merge(settle(&subject, verdicts, &[generated_stale::RULE.id], selection));
        all.extend(targets);
    }
    report.notes.extend(up_to_date(&all));
    Ok(report)
}

fn up_to_date(targets: &[Target]) -> Option<String> {
    match targets.iter().filter(|target| !target.is_stale()).count() {
        0 => None,
        1 => Some("1 generated file is up to date".to_owned()),
        count => Some(format!("{count} generated files are up to date")),
    }
}
