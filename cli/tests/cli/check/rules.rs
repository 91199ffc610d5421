//! Every rule, on every fixture.

use std::path::PathBuf;

use super::archive::Archive;
use super::{check, findings, members_in};
use crate::support::fixtures;

/// These are tested in `published`, as they need a registry with more than members, and in `coverage`.
const ELSEWHERE: &[&str] = &["generated-stale", "version-drift", "claim-unproven", "parity-gap", "not-examined"];

fn archives() -> Vec<(PathBuf, Archive)> {
    let root = fixtures().join("check");
    let entries = walkdir::WalkDir::new(&root).min_depth(2).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().strip_prefix(&root).unwrap().to_owned(), Archive::read(entry.path()))).collect()
}

/// `name` is the fixture's path, with underscores.
pub fn holds(name: &str) {
    let archive = Archive::read(&fixtures().join("check").join(name.replace('_', "-")).with_extension("txt"));
    holds_when_saved(&archive, str::to_owned);
    holds_when_saved(&archive, |text| format!("\u{feff}{}", text.replace("\n    ", "\n\t").replace('\n', "\r\n")));
    if archive.files.iter().all(|(name, _)| name != "upheld.toml") {
        nothing_drifts_after_init(&archive);
    }
}

fn holds_when_saved(archive: &Archive, save: impl Fn(&str) -> String) {
    let run = check(&archive.unpack(&save));
    assert_eq!(findings(&run), archive.findings);
    assert_eq!(members_in(&run, "unknown"), archive.unknown);
    assert_eq!(run.code, i32::from(archive.findings.iter().any(|finding| finding.contains(" error "))));
}

fn nothing_drifts_after_init(archive: &Archive) {
    let project = archive.unpack(str::to_owned);
    let init = project.upheld(&["init"]);
    assert_eq!(init.code, 0, "{}", init.stderr);
    let mut drifts = findings(&check(&project));
    drifts
        .retain(|it| [" registry-drift ", " env-undeclared ", " route-unserved "].iter().any(|rule| it.contains(rule)));
    assert!(drifts.is_empty(), "{drifts:?}");
}

#[test]
fn every_fixture_is_listed_as_a_test() {
    let names = archives().into_iter().map(|(path, _)| path.with_extension("").to_str().unwrap().replace('-', "_"));
    let unlisted: Vec<_> = names.filter(|name| !super::fixtures::LISTED.contains(&name.as_str())).collect();
    assert!(unlisted.is_empty(), "add these to fixtures.rs: {unlisted:?}");
}

#[test]
fn every_rule_has_a_fixture_that_fails_and_one_that_passes() {
    let archives = archives();
    let rules = upheld_guards::rules()
        .into_iter()
        .filter(|rule| rule.commands.contains(&"check") && !ELSEWHERE.contains(&rule.id));
    for rule in rules {
        for (kind, is_found) in [("fails", true), ("passes", false)] {
            let prefix = PathBuf::from(rule.id).join(kind).to_str().unwrap().to_owned();
            let own: Vec<_> = archives.iter().filter(|(path, _)| path.to_str().unwrap().starts_with(&prefix)).collect();
            assert!(!own.is_empty(), "there is no fixtures/check/{prefix}*.txt");
            for (path, archive) in own {
                let has_finding = archive.findings.iter().any(|finding| finding.split(' ').nth(2) == Some(rule.id));
                assert_eq!(has_finding, is_found, "{}", path.display());
            }
        }
    }
}
