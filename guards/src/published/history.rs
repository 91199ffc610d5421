//! `upheld diff`: each program's surface against that of a git revision.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use upheld_registry::{Difference, Effect, Registry, differences};
use upheld_report::{Change, Impact, Report, Selection};
use upheld_sandbox::ScratchDir;

use super::git::Repository;
use crate::check::Project;
use crate::rules::published::breaking_change::{self, Epochs};
use crate::{Subject, Verdicts, settle};

/// Compares the programs at `path`, as they are in the work tree, with those at the revision `base`.
///
/// `deadline` is for each call of git.
pub fn diff(path: &Path, base: &str, deadline: Duration, selection: &Selection) -> Result<Report> {
    let heads = sides(path)?;
    let root = heads[0].subject.root.clone();
    let repository = Repository::around(&root, deadline)?;
    let commit = repository.commit(base)?;
    let scratch = ScratchDir::new()?;
    repository.export(&commit, scratch.path(), |file| file.ends_with(".rs") || file.ends_with(".toml"))?;
    let mut bases = earlier_sides(&scratch.path().join(root.strip_prefix(&repository.top)?)).map_err(|error| {
        anyhow!("{}", format!("{error:#}").replace(&format!("{}/", scratch.path().display()), &format!("{base}:")))
    })?;
    if !heads.iter().chain(&bases).any(|side| side.subject.surface.declares_members()) {
        bail!("nothing to compare in {}: no registry declares a member, and the source shows none", path.display());
    }
    let fork = repository.fork_point(&commit)?.filter(|fork| *fork != commit);
    let is_only_pair = heads.len() == 1 && bases.len() == 1;
    let mut report = Report::default();
    for side in &heads {
        let head = &side.subject;
        let before =
            bases.iter().position(|it| is_only_pair || it.subject.name == head.name).map(|index| bases.remove(index));
        let Some(before) = before else {
            let message = format!("the program `{}` is new", head.name);
            report.changes.push(Change::new(Impact::Addition, &head.name, &head.name, "", &message));
            continue;
        };
        let at_fork = match (&fork, &head.registry) {
            (Some(fork), Some(loaded)) => {
                Some(repository.file(fork, &loaded.path)?.as_deref().and_then(epoch_in).unwrap_or(0))
            }
            _ => None,
        };
        let epochs = Epochs { base: before.subject.surface.program.epoch, head: head.surface.program.epoch, at_fork };
        report.merge(compare(&before, side, base, &epochs, selection)?);
    }
    // With one registry file as the path, the other programs were not asked about.
    let unmatched = bases.iter().map(|side| &side.subject);
    for gone in unmatched.filter(|it| path.is_dir() && (it.is_executable || it.registry.is_some())) {
        let finding = breaking_change::program_removed(&gone.name);
        report.changes.push(Change::new(Impact::Break, &gone.name, &gone.name, "", &finding.message));
        report.findings.push(finding);
    }
    if report.changes.is_empty() {
        report.notes.push(format!("the surface is the same as at `{base}`"));
    }
    Ok(report)
}

/// One program at one revision.
struct Side {
    subject: Subject,
    /// What its source alone says.
    source: Option<Registry>,
    /// What could not be seen of the source.
    doubts: Vec<String>,
}

fn sides(path: &Path) -> Result<Vec<Side>> {
    let project = Project::open(path)?;
    let side = |number: usize| {
        let facts = project.case(number).facts;
        let skipped = facts.skipped.iter().map(|(place, _)| format!("{} cannot be read as Rust", place.file));
        let doubts = skipped.chain(facts.cli.not_understood.clone()).collect();
        Side { subject: project.subjects[number].clone(), source: project.found[number].clone(), doubts }
    };
    Ok((0..project.programs).map(side).collect())
}

/// None, where the directory had no project yet.
fn earlier_sides(directory: &Path) -> Result<Vec<Side>> {
    let names = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut names = names.filter_map(|name| name.into_string().ok());
    let has_project = names.any(|name| name == "Cargo.toml" || name.ends_with("upheld.toml"));
    if has_project { sides(directory) } else { Ok(sides(directory).unwrap_or_default()) }
}

fn epoch_in(registry: &str) -> Option<u64> {
    let registry: toml::Table = registry.parse().ok()?;
    registry.get("program")?.get("epoch")?.as_integer()?.try_into().ok()
}

fn compare(before: &Side, now: &Side, base: &str, epochs: &Epochs, selection: &Selection) -> Result<Report> {
    let head = &now.subject;
    let mut notes = Vec::new();
    let differences = match (&before.source, &now.source) {
        // A registry says more than the source in places and less in others, so one is not compared with the other.
        (Some(old), Some(new)) if before.subject.declared().is_none() || head.declared().is_none() => {
            if let Some(doubt) = now.doubts.iter().find(|doubt| !before.doubts.contains(doubt)) {
                bail!("cannot compare `{}`, as what is unseen would look removed: {doubt}", head.name);
            }
            notes.extend(before.doubts.iter().map(|doubt| format!("{}: not compared in full: {doubt}", head.name)));
            differences(old, new)
        }
        _ => differences(&before.subject.surface, &head.surface),
    };
    let verdicts =
        Verdicts { findings: breaking_change::judge(head, &differences, base, epochs), notes, ..Verdicts::default() };
    let mut report = settle(head, verdicts, &[breaking_change::RULE.id], selection);
    let change = |it: &Difference| {
        let impact = match it.effect {
            Effect::Break => Impact::Break,
            Effect::Addition => Impact::Addition,
            _ => Impact::Compatible,
        };
        Change::new(impact, &head.name, &it.name, &it.command, &it.message)
    };
    report.changes = differences.iter().map(change).collect();
    if epochs.is_raised() {
        let (old, new) = (epochs.base.map_or("none".into(), |it| it.to_string()), epochs.head.unwrap_or(0));
        report.notes.push(format!("{}: the epoch rose from {old} to {new}, which allows breaks", head.name));
    }
    Ok(report)
}
