use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use upheld_sandbox::{End, Limits, Process, Signal, run};

const PATIENT: Duration = Duration::from_secs(60);

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.env_clear().env("PATH", "/usr/bin:/bin").args(["-c", script]);
    command
}

fn first_line(process: &mut Process) -> String {
    BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn a_run_gives_both_streams_and_the_status() {
    let output = run(shell("cat; echo err >&2; exit 3"), b"in", Limits::new(PATIENT)).unwrap();
    assert_eq!((output.end, &output.stdout[..], &output.stderr[..]), (End::Exited(3), &b"in"[..], &b"err\n"[..]));
    assert!(output.survivors.is_empty());
}

#[test]
fn a_missing_program_is_an_error() {
    let error = run(Command::new("/no/such/program"), b"", Limits::new(PATIENT)).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn a_hang_that_ignores_sigterm_is_ended() {
    let output = run(shell("trap '' TERM; sleep 600"), b"", Limits::new(Duration::from_millis(100))).unwrap();
    assert_eq!(output.end, End::TimedOut);
}

#[test]
fn a_flood_is_cut_at_the_cap() {
    let mut limits = Limits::new(PATIENT);
    limits.output = 100_000;
    let output = run(shell("yes"), b"", limits).unwrap();
    assert_eq!(output.end, End::Flooded);
    assert!(output.stdout.len() <= 100_000);
}

#[test]
fn an_orphan_in_another_session_is_found_and_ended() {
    let output = run(shell("env -i setsid sleep 600 & echo $!"), b"", Limits::new(PATIENT)).unwrap();
    assert_eq!(output.survivors.len(), 1);
    let pid = String::from_utf8(output.stdout).unwrap();
    assert!(!Path::new("/proc").join(pid.trim()).exists());
}

#[test]
fn a_signal_reaches_the_subject_alone() {
    let mut process = Process::spawn(shell("sleep 600 & echo $!; wait")).unwrap();
    let child: u32 = first_line(&mut process).parse().unwrap();
    assert_eq!(process.tree().len(), 2);
    process.signal(Signal::Terminate);
    assert_eq!(process.wait(PATIENT).map(End::from), Some(End::Signalled(15)));
    assert_eq!(process.tree().iter().map(|living| living.pid).collect::<Vec<_>>(), [child]);
    drop(process);
    assert!(!Path::new(&format!("/proc/{child}")).exists());
}

#[test]
fn ending_gives_time_to_clean_up() {
    let mut process = Process::spawn(shell("trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done")).unwrap();
    first_line(&mut process);
    process.end(PATIENT);
    assert_eq!(process.wait(Duration::ZERO).map(End::from), Some(End::Exited(7)));
}
