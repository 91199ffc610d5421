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

fn holds_when_saved(save: impl Fn(&str) -> String) {
    for (path, archive) in archives() {
        let run = check(&archive.unpack(&save));
        assert_eq!(findings(&run), archive.findings, "{}", path.display());
        assert_eq!(members_in(&run, "unknown"), archive.unknown, "{}", path.display());
        assert_eq!(
            run.code,
            i32::from(archive.findings.iter().any(|finding| finding.contains(" error "))),
            "{}",
            path.display()
        );
    }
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

#[test]
fn each_fixture_gets_exactly_its_findings() {
    holds_when_saved(str::to_owned);
}

#[test]
fn a_byte_order_mark_crlf_and_tabs_change_nothing() {
    holds_when_saved(|text| format!("\u{feff}{}", text.replace("\n    ", "\n\t").replace('\n', "\r\n")));
}

#[test]
fn straight_after_init_nothing_drifts() {
    for (path, archive) in
        archives().iter().filter(|(_, archive)| archive.files.iter().all(|(name, _)| name != "upheld.toml"))
    {
        let project = archive.unpack(str::to_owned);
        let init = project.upheld(&["init"]);
        assert_eq!(init.code, 0, "{}: {}", path.display(), init.stderr);
        let drifts: Vec<_> = findings(&check(&project))
            .into_iter()
            .filter(|finding| {
                finding.contains(" registry-drift ")
                    || finding.contains(" env-undeclared ")
                    || finding.contains(" route-unserved ")
            })
            .collect();
        assert!(drifts.is_empty(), "{}: {drifts:?}", path.display());
    }
}
