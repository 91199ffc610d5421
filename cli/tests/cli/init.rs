//! `upheld init` on cargo projects.

use crate::support::Project;

/// A library, and a binary that cannot be built and whose README names a variable that it never reads.
fn workspace() -> Project {
    Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"app\", \"helper\"]\n"),
        ("app/Cargo.toml", "[package]\nname = \"shelf\"\n[dependencies]\ngone = { path = \"gone\" }\n"),
        ("app/src/main.rs", "fn main() { println!(\"{:?}\", std::env::var(\"SHELF_HOME\")) }\n"),
        ("app/README.md", "Set the environment variable `SHELF_HOME`, or `SHELF_OWNER`.\n"),
        ("helper/Cargo.toml", "[package]\nname = \"helper\"\n"),
        ("helper/src/lib.rs", "pub fn help() {}\n"),
    ])
}

#[test]
fn a_library_beside_a_program_gets_no_registry() {
    let project = workspace();
    assert_eq!(project.upheld(&["init"]).stdout, "wrote app/upheld.toml: 0 flags, 1 variable\n");
    assert!(project.upheld(&["init"]).stderr.contains("app/upheld.toml already exists"));
}

#[test]
fn what_check_finds_is_waived_even_if_the_project_cannot_be_built() {
    let project = workspace();
    assert_eq!(project.upheld(&["check", "--deny=warnings"]).code, 1);
    let run = project.upheld(&["init", "--waive-existing"]);
    assert!(run.code == 0 && run.stderr.starts_with("warning: no example of `shelf` could be run"), "{}", run.stderr);
    assert!(project.read("app/upheld.toml").contains("name = \"SHELF_OWNER\""));
    assert_eq!(project.upheld(&["check", "--deny=warnings"]).code, 0);
}
