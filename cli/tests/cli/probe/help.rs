//! A registry for a program that is known only by its `--help`.

use super::{findings, probe};
use crate::support::Project;

/// Takes the flags in `taken`, and lists those in `listed`.
fn program(listed: &[&str], taken: &str) -> String {
    let help: String = listed.iter().map(|name| format!("  --{name}  Print {name}.\\n")).collect();
    format!(
        "case $1 in --help) printf 'Options:\\n{help}' ;; '') echo Emma ;; {taken}) echo ${{#1}} ;; *) echo \"what is $1\" >&2; exit 2 ;; esac"
    )
}

fn adopted() -> Project {
    let project = Project::new(&[("shelf", &program(&["all", "old", "rare"], "--all | --old | --rare"))]);
    assert_eq!(project.upheld(&["init", "--", "sh", "shelf"]).code, 0);
    project.write("upheld.toml", project.read("upheld.toml") + "\n# Mine.\n[env.SHELF_HOME]\nhidden = true\n");
    project
}

fn drift(project: &Project) -> Vec<String> {
    findings(&probe(project)).into_iter().filter(|finding| finding.starts_with("registry-drift")).collect()
}

#[test]
fn probe_reports_drift_in_both_directions_and_sync_mends_it() {
    let project = adopted();
    assert_eq!((drift(&project), project.upheld(&["sync"]).stdout), (vec![], "upheld.toml is in step\n".to_owned()));
    project.write("shelf", program(&["all", "rare", "fresh"], "--all | --rare | --fresh"));
    assert_eq!(drift(&project), ["registry-drift --fresh", "registry-drift --old"]);
    assert_eq!(project.upheld(&["sync"]).code, 0);
    let written = project.read("upheld.toml");
    assert!(
        written.contains("[flag.fresh]") && !written.contains("old") && written.contains("# Mine.\n[env"),
        "{written}"
    );
    assert!(drift(&project).is_empty());
}

#[test]
fn a_flag_that_works_and_is_not_listed_stays() {
    let project = adopted();
    project.write("shelf", program(&["all", "old"], "--all | --old | --rare"));
    let run = probe(&project);
    let unlisted =
        run.json()["findings"].as_array().unwrap().iter().find(|it| it["name"] == "--rare").cloned().unwrap();
    assert_eq!(unlisted["severity"], "warning");
    assert!(project.upheld(&["sync"]).stdout.contains("kept") && project.read("upheld.toml").contains("[flag.rare]"));
}

#[test]
fn check_does_not_pass_members_that_it_has_not_read() {
    let said = adopted().upheld(&["check"]).stdout;
    assert!(said.ends_with("no member was verified\n") && !said.contains("0 errors"), "{said}");
}
