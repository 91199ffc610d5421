//! Files that git ignores, where secrets are kept.

use super::{probe_example, project};
use crate::support::Project;

/// Lists the files around it, and prints the one that `--file` names.
const SHOW: &str = r#"
case $1 in
    --help) printf 'Options:\n  --file FILE  Print it.\n  --list  List the files.\n' ;;
    --file) cat "$2" ;;
    --file=*) cat "${1#*=}" ;;
    --list) find . -type f | sort | xargs ;;
esac
"#;

fn with_secrets() -> Project {
    Project::new(&[
        (".gitignore", "*.key\ncredentials.txt\n/build/\n/tools/\n"),
        ("build/made.txt", "made"),
        ("credentials.txt", "hunter2"),
        ("data/a.key", "hunter2"),
        ("data/b.txt", "Emma"),
        ("tools/show", SHOW),
    ])
}

/// The JSON report, whose evidence for `--list` shows the files that a run had around it.
fn probed(project: &Project, options: &[&str], words: &[&str]) -> String {
    let run = probe_example(project, &[options, &["--", "sh", "tools/show"], words].concat());
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    run.stdout
}

#[test]
fn ignored_files_are_neither_copied_nor_offered_and_an_ignored_program_still_runs() {
    let report = probed(&with_secrets(), &[], &[]);
    assert!(report.contains("+ ./.gitignore ./data/b.txt\"") && report.contains("Emma"), "{report}");
    assert!(!report.contains("hunter2"), "{report}");
}

#[test]
fn those_that_the_command_names_are_copied() {
    let project = with_secrets();
    let report = probed(&project, &[], &["in=./data/a.key", "build"]);
    assert!(report.contains("+ ./.gitignore ./build/made.txt ./data/a.key ./data/b.txt\""), "{report}");
    assert!(!report.contains("hunter2"), "{report}");
}

#[test]
fn naming_a_directory_does_not_name_the_ignored_files_in_it() {
    let project = with_secrets();
    assert!(probed(&project, &[], &["data", "."]).contains("+ ./.gitignore ./data/b.txt\""));
    project.write("large", vec![b'x'; 5 << 20]);
    assert!(probed(&project, &[], &["data"]).contains("+ ./data/b.txt\""));
}

#[test]
fn the_rules_of_the_whole_repository_hold_and_those_above_it_do_not() {
    let project = Project::new(&[
        (".gitignore", "*"),
        ("repo/.git/info/exclude", "a.txt"),
        ("repo/.gitignore", "b.txt\nshow"),
        ("repo/sub/a.txt", "hunter2"),
        ("repo/sub/b.txt", "hunter2"),
        ("repo/sub/c.txt", "Emma"),
        ("repo/sub/show", SHOW),
    ]);
    let mut command = project.command();
    let output = command.current_dir(project.path().join("repo/sub")).args(["probe", "--", "sh", "show"]).output();
    let report = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(report.contains("+ ./c.txt\n") && !report.contains("hunter2"), "{report}");
}

#[test]
fn a_directory_that_is_given_is_copied_whole_and_its_ignored_files_are_not_offered() {
    let report = probed(&with_secrets(), &["--dir=."], &[]);
    assert!(report.contains("./credentials.txt") && report.contains("Emma") && !report.contains("hunter2"), "{report}");

    let project = project("[flag.file]\nvalue = \"FILE\"\n[[scenario]]\nname = \"a\"\ndir = \"data\"\n", SHOW);
    for (name, text) in [(".gitignore", "*.key"), ("data/a.key", "hunter2"), ("data/b.txt", "Emma")] {
        project.write(name, text);
    }
    let report = project.upheld(&["probe", "--evidence"]).stdout;
    assert!(report.contains("Emma") && !report.contains("hunter2"), "{report}");
}

#[test]
fn init_writes_no_ignored_file_into_the_registry() {
    let project = with_secrets();
    assert_eq!(project.upheld(&["init", "--", "sh", "tools/show", "data"]).code, 0);
    let written = project.read("upheld.toml");
    assert!(written.contains("Emma") && !written.contains("hunter2"), "{written}");

    let project = with_secrets();
    project.write("README.md", "```sh\nshow credentials.txt\n```\n");
    assert_eq!(project.upheld(&["init", "--", "sh", "tools/show"]).code, 0);
    let written = project.read("upheld.toml");
    assert!(written.contains("credentials.txt") && !written.contains("hunter2"), "{written}");
}
