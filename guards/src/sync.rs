//! `upheld sync`: registries brought in step with the source, or with the program's help.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use upheld_registry::{self as registry, Loaded};

use crate::check::Project;
use crate::coverage;
use crate::probe::{RunOptions, help};
use crate::rules::source::{Case, registry_drift};

/// What became of one registry. It is in step if all three lists are empty.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Synced {
    pub path: PathBuf,
    /// One line for each thing that was changed.
    pub changes: Vec<String>,
    /// What was left as it is, because the source was not read completely.
    pub unverified: Vec<String>,
    /// The entries that were kept until the user says whether they were renamed.
    pub undecided: Vec<String>,
    /// Whether any of it could be compared with the program.
    pub is_compared: bool,
}

/// Brings each registry at `path` that declares members in step with the source, or else with the help.
pub fn sync(path: &Path, options: RunOptions) -> Result<Vec<Synced>> {
    let project = Project::open(path)?;
    let mut planned = Vec::new();
    for case in (0..project.programs).map(|number| project.case(number)) {
        let Some(loaded) = &case.subject.registry else { continue };
        registry::remove_leftovers(&loaded.path);
        planned.push((loaded, plan(&case, loaded, options)?));
    }
    if planned.is_empty() {
        bail!("no upheld.toml in {}; `upheld init` writes one", path.display());
    }
    for (loaded, (text, _)) in planned.iter().filter(|(loaded, (text, _))| *text != loaded.text) {
        let is_unchanged = Loaded::open(&loaded.path)?.text == loaded.text;
        ensure!(is_unchanged, "{} was edited while the source was read; run this again", loaded.path.display());
        registry::replace(&loaded.path, text)?;
    }
    Ok(planned.into_iter().map(|(_, (_, synced))| synced).collect())
}

/// The registry's new text, and what there is to say about it.
fn plan(case: &Case, loaded: &Loaded, options: RunOptions) -> Result<(String, Synced)> {
    let mut synced = Synced { path: loaded.path.clone(), ..Synced::default() };
    let Some(found) = case.found else {
        match help::sync(case.subject, &loaded.text, options) {
            Ok(result) => {
                (synced.changes, synced.unverified, synced.undecided) =
                    (result.changes, result.unverified, result.undecided);
                return Ok((result.text, Synced { is_compared: true, ..synced }));
            }
            Err(error) => synced
                .unverified
                .push(format!("left as it is: it describes a program whose source is not read, and {error:#}")),
        }
        return Ok((loaded.text.clone(), synced));
    };
    let is_waived = |file: &str| loaded.registry.waivers.iter().any(|it| it.rule == "file-skipped" && it.name == file);
    if let Some((place, fault)) = case.facts.skipped.iter().find(|(place, _)| !is_waived(&place.file)) {
        bail!(
            "no registry was changed: {}:{} {fault}\n\
             help: fix the file; if it is valid code that upheld cannot parse, waive `file-skipped` for it",
            place.file,
            place.line
        );
    }
    let mut text = loaded.text.clone();
    if case.subject.declared().is_some() {
        let result = registry::reconcile(&text, found, &|drift| registry_drift::certainty(case, drift))?;
        (text, synced.changes) = (result.text, result.changes);
        (synced.unverified, synced.undecided) = (result.unverified, result.undecided);
        if !case.subject.is_rust
            && coverage::is_known_by_help(case.subject)
            && coverage::has_command_line(&loaded.registry)
        {
            match help::sync(case.subject, &text, options) {
                Ok(result) => {
                    text = result.text;
                    synced.changes.extend(result.changes);
                    (synced.unverified, synced.undecided) = (result.unverified, result.undecided);
                }
                Err(error) => synced.unverified.push(format!("not compared with its `--help`: {error:#}")),
            }
        }
    }
    if let Some((place, fault)) = case.facts.skipped.first().filter(|_| synced.unverified.is_empty()) {
        synced.unverified.push(format!("members may be missing: {} {fault}", place.file));
    }
    synced.is_compared = found.declares_members() || synced.unverified.is_empty();
    Ok((text, synced))
}
