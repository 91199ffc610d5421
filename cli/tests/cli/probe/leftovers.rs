//! What a killed run leaves in the temporary directory.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use upheld_sandbox::{Process, Signal};

use super::{on_host, project};
use crate::support::Project;

fn names(directory: &Path) -> BTreeSet<String> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// A probe whose first run is under way.
fn started(project: &Project, tmp: &Path) -> Process {
    let mut command = on_host("docker", project, &["probe", "--jobs=1"]);
    command.env("TMPDIR", tmp);
    let upheld = Process::spawn(command).unwrap();
    while !upheld.tree().iter().any(|process| process.command == "sleep 601") {
        assert!(upheld.wait(Duration::from_millis(20)).is_none());
    }
    upheld
}

#[test]
fn the_next_run_removes_what_a_killed_one_left_and_nothing_else() {
    let hangs = project("[probe]\ntimeout = 600\n[flag.a]", "mkdir -p shut/in; chmod 0 shut; sleep 601");
    let tmp = Project::new(&[("upheld-backup/notes", "mine"), ("upheld-copied/scratch.lock", "upheld-a1b2c3")]);
    let elsewhere = Project::new(&[("scratch.lock", "upheld-linked"), ("run/notes", "mine")]);
    std::os::unix::fs::symlink(elsewhere.path(), tmp.path().join("upheld-linked")).unwrap();
    let _alive = started(&hangs, tmp.path());
    let to_keep = names(tmp.path());

    let killed = started(&hangs, tmp.path());
    killed.signal(Signal::Kill);
    assert!(killed.wait_for_tree(Duration::from_secs(60)), "{:?}", killed.tree());
    assert_eq!((to_keep.len(), names(tmp.path()).len()), (4, 5));

    project("[flag.a]", "echo ${#1}").command().arg("probe").env("TMPDIR", tmp.path()).assert().success();
    assert_eq!(names(tmp.path()), to_keep);
    assert_eq!(elsewhere.read("run/notes"), "mine");
}
