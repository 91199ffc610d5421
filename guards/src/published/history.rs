//! `upheld diff`: each program's surface against that of a git revision.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use upheld_report::{Change, Impact, Report, Selection};

use super::comparison::{Side, compare};
use super::git::Repository;
use super::revision::{Export, located};
use crate::check::Project;
use crate::rules::published::breaking_change::{self, Epochs};

/// Compares the programs at `path`, as they are in the work tree, with those at the revision `base`.
///
/// `deadline` is for each call of git.
pub fn diff(path: &Path, base: &str, deadline: Duration, selection: &Selection) -> Result<Report> {
    diff_revisions(path, base, None, deadline, selection)
}

/// As [`diff`], with the revision `head`, where one is given, in place of the work tree.
pub fn diff_revisions(
    path: &Path,
    base: &str,
    head: Option<&str>,
    deadline: Duration,
    selection: &Selection,
) -> Result<Report> {
    let (root, file) = located(path)?;
    let repository = Repository::around(&root, deadline)?;
    let earlier = Export::of(&repository, base, &root)?;
    let later = head.map(|head| Export::of(&repository, head, &root)).transpose()?;
    let now = match &later {
        Some(later) => later.open(file.as_deref())?,
        None => Project::open(path)?,
    };
    let before = earlier.open_if_any()?;
    let (heads, mut bases) = (Side::all(&now), before.as_ref().map(Side::all).unwrap_or_default());
    if !heads.iter().chain(&bases).any(|side| side.subject.surface.declares_members()) {
        bail!("nothing to compare in {}: no registry declares a member, and the source shows none", path.display());
    }
    let tip = later.as_ref().map_or("HEAD", |later| &later.commit);
    let fork = repository.fork_point(&earlier.commit, tip)?.filter(|fork| *fork != earlier.commit);
    let is_only_pair = heads.len() == 1 && bases.len() == 1;
    let mut report = Report::default();
    for side in &heads {
        let head = side.subject;
        let before =
            bases.iter().position(|it| is_only_pair || it.subject.name == head.name).map(|index| bases.remove(index));
        let Some(before) = before else {
            let message = format!("the program `{}` is new", head.name);
            report.changes.push(Change::new(Impact::Addition, &head.name, &head.name, "", &message));
            continue;
        };
        let at_fork = match (&fork, &head.registry) {
            (Some(fork), Some(loaded)) => {
                let text = repository.file(fork, &root.join(head.relative(&loaded.path)))?;
                Some(text.as_deref().and_then(epoch_in).unwrap_or(0))
            }
            _ => None,
        };
        let epochs = Epochs { base: before.subject.surface.program.epoch, head: head.surface.program.epoch, at_fork };
        report.merge(compare(&before, side, base, &epochs, selection));
    }
    // With one file as the path, the other programs were not asked about.
    for gone in bases.iter().filter(|side| file.is_none() && side.is_program()).map(|side| side.subject) {
        let finding = breaking_change::program_removed(&gone.name);
        report.changes.push(Change::new(Impact::Break, &gone.name, &gone.name, "", &finding.message));
        report.findings.push(finding);
    }
    if report.changes.is_empty() && report.error.is_none() {
        let at = head.map(|head| format!(" at `{head}`")).unwrap_or_default();
        report.notes.push(format!("the surface{at} is the same as at `{base}`"));
    }
    if let Some(later) = &later {
        report.findings.iter_mut().for_each(|finding| later.keep_true_places(finding, &root));
    }
    Ok(report)
}

fn epoch_in(registry: &str) -> Option<u64> {
    let registry: toml::Table = registry.parse().ok()?;
    registry.get("program")?.get("epoch")?.as_integer()?.try_into().ok()
}
