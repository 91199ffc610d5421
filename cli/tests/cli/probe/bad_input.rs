//! A subject or scenario that misbehaves costs one clear result.

use super::{findings, names_in_state, probe, project};
use crate::support::Project;

#[track_caller]
fn assert_not_judged(project: &Project, cause: &str) {
    let run = probe(project);
    assert_eq!(run.code, 2, "{}", run.stdout);
    assert!(run.json()["error"].as_str().unwrap().contains(cause), "{}", run.stdout);
}

#[test]
fn a_flag_that_hangs_floods_or_prompts_does_not_spoil_the_others() {
    let members = "[probe]\ntimeout = 3\n[flag.hang]\n[flag.flood]\n[flag.ask]\n[flag.shout]\n";
    let script = "case $1 in --hang) trap '' TERM; sleep 600 ;; --flood) yes ;; --shout) echo EMMA ;;
        --ask) read -r answer </dev/tty || echo nobody there ;; esac 2>&-";
    let run = probe(&project(members, script));
    assert_eq!(names_in_state(&run, "unknown"), ["--hang", "--flood"]);
    assert_eq!(names_in_state(&run, "proven"), ["--ask", "--shout"]);
    assert!(run.stdout.contains("did not end within 3 s"));
}

#[test]
fn a_baseline_that_fails_or_hangs_is_named() {
    assert_not_judged(&project("[flag.a]", "echo 'no shelf here' >&2; exit 3"), "exit status 3\nno shelf here");
    assert_not_judged(&project("[probe]\ntimeout = 0.2\n[flag.a]", "sleep 600"), "did not end within 0.2 s");
}

#[test]
fn a_baseline_that_cannot_be_steadied_raises_no_alarm() {
    let run = probe(&project("[flag.idle]", "seq $((SRANDOM % 200)) | sed s/.*/line/"));
    assert_eq!((findings(&run), run.code), (vec!["scenario-failed plain".to_owned()], 0));
    assert!(run.stdout.contains("is unstable") && names_in_state(&run, "broken").is_empty());
}

#[test]
fn a_missing_program_is_named() {
    let project = project("[flag.a]", "");
    project.write("upheld.toml", project.read("upheld.toml").replace("bash", "no-such-shell"));
    assert_not_judged(&project, "`no-such-shell` was not found");
}

#[test]
fn a_registry_without_scenarios_is_no_success() {
    let project = Project::new(&[("upheld.toml", "format = 1\n[program]\nrun = [\"true\"]\n[flag.a]\n")]);
    assert_not_judged(&project, "nothing to examine");
    assert_eq!(names_in_state(&probe(&project), "unknown"), ["--a"]);
}

#[test]
fn a_file_outside_the_scratch_directory_is_refused() {
    let outside = Project::new(&[]);
    let target = outside.path().join("made");
    let through_link = format!("files.out = {{ link = {:?} }}\nfiles.\"out/made\"", outside.path());
    for key in ["files.\"../made\"".to_owned(), format!("files.{target:?}"), through_link] {
        let run = probe(&project(&format!("[[scenario]]\nname = \"a\"\n{key} = \"x\"\n"), "true"));
        assert_eq!(run.code, 2);
        assert!(run.stderr.contains("made") && !target.exists(), "{}", run.stderr);
    }
}

#[test]
fn a_flag_cannot_change_the_project() {
    let project = project("[flag.wipe]", "[ \"$1\" = --wipe ] && rm \"$0\"; true");
    probe(&project);
    assert!(project.path().join("program").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_leaves_nothing_running() {
    use std::time::Duration;
    use upheld_sandbox::{Process, Signal};

    let project = project("[probe]\ntimeout = 600\n[flag.a]", "trap '' INT TERM; setsid sleep 601 & wait");
    let scratch = Project::new(&[]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_upheld"));
    command
        .arg("probe")
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("TMPDIR", scratch.path())
        .current_dir(project.path());
    let upheld = Process::spawn(command).unwrap();
    while !upheld.tree().iter().any(|process| process.command == "sleep 601") {
        assert!(upheld.wait(Duration::from_millis(20)).is_none());
    }
    upheld.signal(Signal::Interrupt);
    assert!(upheld.wait_for_tree(Duration::from_secs(60)), "{:?}", upheld.tree());
    assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
}
