//! `upheld sync`: registries brought in step with the source, or with the program's help.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use upheld_registry::{self as registry, Certainty, Drift, Loaded, Reconciled};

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

impl Synced {
    /// Notes what one pass did and left, and gives its text.
    fn add(&mut self, pass: Reconciled) -> String {
        self.changes.extend(pass.changes);
        self.unverified.extend(pass.unverified);
        self.undecided.extend(pass.undecided);
        pass.text
    }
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
    let mut text = loaded.text.clone();
    let Some(found) = case.found else {
        match help::sync(case.subject, &text, options) {
            Ok(result) => (text, synced.is_compared) = (synced.add(result), true),
            Err(error) => synced
                .unverified
                .push(format!("left as it is: it describes a program whose source is not read, and {error:#}")),
        }
        return Ok((text, synced));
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
    if case.subject.declared().is_some() {
        let mut has_help = false;
        if coverage::help_outranks_source(case.subject) && coverage::has_command_line(&loaded.registry) {
            match help::sync(case.subject, &text, options) {
                Ok(result) => (text, has_help) = (synced.add(result), true),
                Err(error) => synced.unverified.push(format!("not compared with its `--help`: {error:#}")),
            }
        }
        // The help has settled what the source leaves open about the command line, and nothing else.
        let certainty = |drift: &Drift| match registry_drift::certainty(case, drift) {
            Certainty::Doubtful(_) if has_help && coverage::COMMAND_LINE.contains(&drift.kind) => Certainty::Harmless,
            certainty => certainty,
        };
        text = synced.add(registry::reconcile(&text, found, &certainty)?);
    }
    if let Some((place, fault)) = case.facts.skipped.first().filter(|_| synced.unverified.is_empty()) {
        synced.unverified.push(format!("members may be missing: {} {fault}", place.file));
    }
    synced.is_compared = found.declares_members() || synced.unverified.is_empty();
    Ok((text, synced))
}
