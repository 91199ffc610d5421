//! Facts about what is published: generated files, versions, claims, examples, parity and git history.

mod comparison;
pub(crate) mod examples;
pub(crate) mod generated;
pub(crate) mod git;
mod history;
pub(crate) mod named_tests;
#[cfg(feature = "effect")]
mod probed;
mod revision;
mod rust_tokens;
mod sentences;
pub(crate) mod sets;
pub(crate) mod text;
pub(crate) mod versions;

use std::path::PathBuf;

use anyhow::Result;

pub use generated::{check_docs, write_docs};
pub use history::{diff, diff_revisions};
#[cfg(feature = "effect")]
pub(crate) use probed::{PROBED, has_work, probed};

use crate::rules::published::claim_unproven::{self, Evidence};
use crate::rules::published::{generated_stale, parity_gap, version_drift};
use crate::{Subject, Undecided, Verdicts};

/// The rules that [`verdicts`] applies.
pub(crate) const CHECKED: &[&str] =
    &[generated_stale::RULE.id, version_drift::RULE.id, claim_unproven::RULE.id, parity_gap::RULE.id];

/// What can be judged without running anything.
pub(crate) fn verdicts(subject: &Subject) -> Result<Verdicts> {
    let mut verdicts = Verdicts::default();
    if subject.registry.is_none() {
        return Ok(verdicts);
    }
    verdicts.findings.extend(generated_stale::judge(subject, &generated::plan(subject)?));
    let examples = examples::gather(subject);
    verdicts.findings.extend(unrun_findings(subject, &examples));
    let registry = &subject.surface;
    for place in registry.versions.iter().filter(|place| place.file.is_none()) {
        verdicts.undecided(version_drift::RULE.id, &versions::name(place), None);
    }
    let run_later = registry.claims.iter().filter(|claim| claim.scenario.is_some() || claim.check.is_some());
    let runnable = examples.iter().filter(|example| example.run.is_some()).flat_map(|example| &example.lines);
    for name in run_later.map(|claim| claim.title()).chain(runnable.map(|line| line.text.as_str())) {
        verdicts.undecided(claim_unproven::RULE.id, name, None);
    }
    if registry.parities.iter().any(sets::is_printed) {
        verdicts.undecided.push(Undecided { rule: parity_gap::RULE.id, name: None, command: None });
    }
    Ok(verdicts)
}

/// The findings on versions, claims, examples and parity that need nothing run.
fn unrun_findings(subject: &Subject, examples: &[examples::Example]) -> Vec<upheld_report::Finding> {
    let registry = &subject.surface;
    let mut findings = version_drift::judge(&versions::in_files(subject));
    let tests = named_tests::Search::new(subject);
    for (index, claim) in registry.claims.iter().enumerate() {
        let sentence = sentences::find(subject, &claim.file, &claim.says);
        let tests = claim.test.as_deref().map(|name| tests.find(name, claim.test_file.as_deref())).unwrap_or_default();
        findings.extend(claim_unproven::judge(subject, index, &Evidence { sentence, tests }));
    }
    // A surface that was only read from the source is not sure enough of what the parser refuses.
    if let Some(declared) = subject.declared() {
        findings.extend(claim_unproven::judge_examples(&declared.spelt_out(), &registry.program.name, examples));
    }
    for (index, parity) in registry.parities.iter().enumerate().filter(|(_, parity)| !sets::is_printed(parity)) {
        let sides = [&parity.left, &parity.right].map(|set| sets::unrun(subject, set));
        findings.extend(parity_gap::judge(subject, index, &sides));
    }
    findings
}

/// The directory that holds the whole project: its git work tree, else its cargo workspace, else the checked path.
fn project(subject: &Subject) -> PathBuf {
    let is_workspace = |dir: &&std::path::Path| {
        let manifest = text::read(&dir.join("Cargo.toml")).ok().and_then(|text| text.parse::<toml::Table>().ok());
        manifest.is_some_and(|manifest| manifest.contains_key("workspace"))
    };
    let work_tree = subject.root.ancestors().find(|dir| dir.join(".git").exists());
    work_tree.or_else(|| subject.root.ancestors().find(is_workspace)).unwrap_or(&subject.root).to_owned()
}
