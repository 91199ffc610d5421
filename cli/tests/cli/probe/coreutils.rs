//! GNU `cat` and `ls`, whose flags nobody here wrote.
#![cfg(target_os = "linux")]

use super::{findings, names_in_state, probe_example};
use crate::support::Project;

#[test]
fn every_flag_of_cat_is_proven_but_the_one_that_it_ignores() {
    let project = Project::new(&[("in/text", "a\tb\n\n\n\nc\x01\n")]);
    let run = probe_example(&project, &["--dir", "in", "--", "cat", "text"]);
    assert_eq!((findings(&run), run.code), (vec![], 0));
    assert_eq!(names_in_state(&run, "unknown"), ["-u"]);
    assert!(run.stdout.contains("this example does not show an effect"));
    assert_eq!(names_in_state(&run, "proven").len(), 11);
}

#[test]
fn nearly_every_flag_of_ls_is_proven() {
    let names =
        ["in/.hidden", "in/backup~", "in/file10", "in/file9", "in/with space.md", "in/bell\x07", "in/sub/a.txt"];
    let project = Project::new(&names.map(|name| (name, name)));
    project.write("in/big.log", [b'x'; 50_000]);
    std::os::unix::fs::symlink("sub", project.path().join("in/link")).unwrap();
    let proven = names_in_state(&probe_example(&project, &["--dir", "in", "--", "ls"]), "proven");
    assert!(proven.iter().filter(|name| !["--help", "--version"].contains(&name.as_str())).count() >= 50, "{proven:?}");
}
