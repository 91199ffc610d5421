//! `upheld sync`: registries brought in step with the source.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use upheld_registry::{self as registry, Change, MemberKind};

use crate::check::Project;
use crate::rules::source::registry_drift::mendable;

/// A registry that was brought in step.
#[derive(Debug)]
#[non_exhaustive]
pub struct Synced {
    pub path: PathBuf,
    /// One line for each thing that was changed.
    pub changes: Vec<String>,
}

/// Brings each registry at `path` that declares members in step with the source.
pub fn sync(path: &Path) -> Result<Vec<Synced>> {
    let project = Project::open(path)?;
    project.require_source(path)?;
    let mut synced = Vec::new();
    for (number, subject) in project.subjects.iter().enumerate() {
        let (Some(loaded), Some(found)) = (&subject.registry, &project.found[number]) else { continue };
        let drifts = mendable(&project.case(number));
        if !drifts.is_empty() {
            registry::replace(&loaded.path, &registry::sync(&loaded.text, found, &drifts)?)?;
        }
        let describe = |drift: &registry::Drift| {
            let member = format!(
                "{} `{}`",
                MemberKind::noun(drift.kind),
                format!("{} {}", drift.command, drift.name).trim_start()
            );
            match &drift.change {
                Change::Added => format!("added {member}"),
                Change::Differs { field, .. } => format!("changed `{field}` of {member}"),
                _ => format!("removed {member}"),
            }
        };
        synced.push(Synced { path: loaded.path.clone(), changes: drifts.iter().map(describe).collect() });
    }
    if synced.is_empty() {
        bail!("no upheld.toml in {}; `upheld init` writes one", path.display());
    }
    Ok(synced)
}
