//! Every probe rule has a fixture under `fixtures/probe` on which it alone fails, and one that passes.

use std::collections::BTreeSet;

use super::{assert_finds, findings, names_in_state, probe, project};
use crate::support::{Project, fixtures};

/// These have their fixtures with the other rules on what is published, and with `check`.
const TESTED_ELSEWHERE: [&str; 4] = ["claim-unproven", "parity-gap", "version-drift", "waiver-stale"];

fn fixture(rule: &str, variant: &str) -> Project {
    let project = Project::from_fixture(&format!("probe/{rule}"));
    project.write("program", project.read(variant));
    project
}

fn rules() -> BTreeSet<&'static str> {
    upheld_guards::probe::rule_ids().into_iter().filter(|rule| !TESTED_ELSEWHERE.contains(rule)).collect()
}

#[test]
fn the_fixtures_are_those_of_the_rules() {
    let directories = std::fs::read_dir(fixtures().join("probe")).unwrap();
    let names: BTreeSet<String> = directories.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(names.iter().map(String::as_str).collect::<BTreeSet<_>>(), rules());
}

#[test]
fn each_rule_fails_on_its_fault_and_its_command_reproduces_that() {
    for rule in rules() {
        let project = fixture(rule, "fails");
        let run = probe(&project);
        let found = findings(&run);
        assert!(
            !found.is_empty() && found.iter().all(|finding| finding.starts_with(&format!("{rule} "))),
            "{rule}: {found:?}"
        );
        assert_eq!(run.code, 1, "{rule}");
        let first = &run.json()["findings"][0];
        let words = shlex::split(first["reproduce"].as_str().unwrap()).unwrap();
        let again = project.upheld(&words[1..].iter().map(String::as_str).chain(["--format=json"]).collect::<Vec<_>>());
        assert_eq!(&again.json()["findings"][0], first, "{rule}");
    }
}

#[test]
fn each_rule_passes_once_its_fault_is_mended() {
    for rule in rules() {
        let run = probe(&fixture(rule, "passes"));
        assert_eq!((findings(&run), run.code), (vec![], 0), "{rule}");
        assert!(!names_in_state(&run, "proven").is_empty(), "{rule}");
    }
}

const TWO_COMMANDS: &str = "[flag.verbose]\nglobal = true\n[command.list]\n[command.add]\n\
    [[scenario]]\nname = \"list\"\ncommand = \"list\"\n[[scenario]]\nname = \"add\"\ncommand = \"add\"\n";
const WAIVER: &str =
    "[[waiver]]\nrule = \"inert\"\nname = \"--verbose\"\ncommand = \"list\"\nreason = \"No more to say.\"\n";

#[test]
fn a_global_flag_needs_an_effect_on_one_command() {
    let script = "[ \"$*\" = '--verbose add' ] && echo 'opening the shelf'; echo done";
    assert_finds(&project(TWO_COMMANDS, script), &[]);
    assert_finds(&project(&format!("{TWO_COMMANDS}{WAIVER}"), script), &[]);
    assert_finds(&project(TWO_COMMANDS, "echo done"), &["inert --verbose"]);
}

#[test]
fn a_waiver_for_one_command_leaves_the_others_to_answer() {
    let run = probe(&project(&format!("{TWO_COMMANDS}{WAIVER}"), "echo done"));
    assert_eq!(findings(&run), ["inert --verbose"]);
    assert_eq!(run.json()["findings"][0]["command"], "add");
}

#[test]
fn a_waiver_for_a_flag_that_works_is_stale() {
    let script = "[ $1 = --verbose ] && echo 'opening the shelf'; echo done";
    assert_finds(&project(&format!("{TWO_COMMANDS}{WAIVER}"), script), &["waiver-stale --verbose"]);
}

#[test]
fn a_member_without_a_scenario_is_unknown_until_denied_or_waived() {
    let members = "[command.list]\n[command.add.flag.force]\n[[scenario]]\nname = \"list\"\ncommand = \"list\"\n";
    let open = project(members, "echo Emma");
    let run = probe(&open);
    assert_eq!((names_in_state(&run, "unknown"), run.code), (vec!["add".to_owned(), "--force".to_owned()], 0));
    assert_eq!(open.upheld(&["probe", "--deny", "unknown"]).code, 1);
    let waivers = ["add", "--force"]
        .map(|name| format!("[[waiver]]\nrule = \"inert\"\nname = \"{name}\"\nreason = \"Needs a printer.\"\n"));
    assert_eq!(
        project(&format!("{members}{}", waivers.concat()), "echo Emma").upheld(&["probe", "--deny", "unknown"]).code,
        0
    );
}

#[test]
fn what_must_never_be_run_is_not() {
    let members = "[flag.wipe]\nnever-run = \"It is slow.\"\n[flag.idle]\n[command.drop]\nnever-run = \"It is final.\"\n\
        [[scenario]]\nname = \"plain\"\n[[scenario]]\nname = \"drop\"\ncommand = \"drop\"\n";
    let run = probe(&project(members, "case $* in *wipe* | *drop*) sleep 600 & esac; echo Emma"));
    assert_eq!(findings(&run), ["inert --idle"]);
    assert_eq!(names_in_state(&run, "unknown"), ["drop", "--wipe"]);
}

#[test]
fn a_command_or_alias_that_the_program_lacks_is_rejected() {
    let members = "[command.list]\naliases = [\"ls\", \"dir\"]\n[[scenario]]\nname = \"list\"\ncommand = \"list\"\n";
    let run =
        probe(&project(members, "case $1 in list | ls) echo Emma ;; *) echo \"no command $1\" >&2; exit 2 ;; esac"));
    assert_eq!(findings(&run), ["rejected list"]);
    assert!(run.stdout.contains("its alias `dir`"));
}

#[test]
fn a_cargo_binary_is_built_and_probed() {
    let main = "fn main() { if std::env::args().any(|word| word == \"--shout\") { println!(\"EMMA\") } }";
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = \"shelf\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n"),
        ("src/main.rs", main),
        (
            "upheld.toml",
            "format = 1\n[program]\nname = \"shelf\"\n[flag.shout]\n[flag.idle]\n[[scenario]]\nname = \"plain\"\n",
        ),
    ]);
    let cargo = std::path::Path::new(env!("CARGO"));
    let mut command = project.command();
    command
        .env("CARGO", cargo)
        .env("RUSTC", cargo.with_file_name("rustc"))
        .env("CARGO_HOME", project.path().join("cargo"));
    let report: serde_json::Value =
        serde_json::from_slice(&command.args(["probe", "--format=json"]).output().unwrap().stdout).unwrap();
    let states: Vec<_> = report["members"].as_array().unwrap().iter().map(|member| &member["state"]).collect();
    assert_eq!(states, ["proven", "broken"], "{report}");
}
