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
    assert_eq!((drift(&project), project.upheld(&["sync"]).stdout), (vec![], "upheld.toml is up to date\n".to_owned()));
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

#[test]
fn a_usage_line_that_points_to_a_help_command_is_followed() {
    let script =
        "case $1 in help) printf 'Options:\\n  -a  List all.\\n' ;; *) printf 'usage: shelf [-a]\\n  help\\n' ;; esac";
    let project = Project::new(&[("shelf", script)]);
    assert_eq!(project.upheld(&["init", "--no-scenarios", "--", "sh", "shelf"]).code, 0);
    assert!(project.read("upheld.toml").contains("List all."), "{}", project.read("upheld.toml"));
}

#[test]
fn init_says_which_examples_it_had_no_time_for() {
    let readme = "```sh\nshelf --all\nshelf --old\n```\n";
    let project = Project::new(&[("shelf", &program(&["all", "old"], "--all | --old")), ("README.md", readme)]);
    let run = project.upheld(&["init", "--example-time=0.000001", "--", "sh", "shelf"]);
    assert!(run.code == 0 && run.stderr.contains("no time to run 2 examples"), "{}", run.stderr);
}

#[test]
fn a_registry_that_declares_no_variable_says_nothing_of_those_in_the_docs() {
    let readme = "Set the environment variable `SHELF_OWNER`.\n";
    let project = Project::new(&[("upheld.toml", "program.name = 'shelf'\nflag.all = {}\n"), ("README.md", readme)]);
    assert!(!project.upheld(&["check"]).stdout.contains("SHELF_OWNER"));
    project.write("upheld.toml", project.read("upheld.toml") + "env.SHELF_HOME = {}\n");
    assert!(project.upheld(&["check"]).stdout.contains("SHELF_OWNER"));
}
