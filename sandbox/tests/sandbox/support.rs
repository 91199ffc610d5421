use std::path::PathBuf;
use std::time::Duration;

use upheld_sandbox::{Confinement, Files, Job, Limits, Sandbox};

/// Each confinement that this system grants.
pub fn sandboxes(readable: &[PathBuf]) -> Vec<Sandbox> {
    let granted = [Confinement::Namespaces, Confinement::Landlock].map(|kind| Sandbox::new(kind, readable).ok());
    let granted: Vec<Sandbox> = granted.into_iter().flatten().collect();
    assert!(!granted.is_empty(), "this system grants neither namespaces nor Landlock");
    granted
}

pub fn job(script: &str) -> Job {
    let mut job = Job::new("/bin/bash", Limits::new(Duration::from_secs(60)));
    job.args = vec!["-c".into(), script.into()];
    job.env = vec![("PATH".into(), "/usr/bin:/bin".into())];
    job
}

pub fn stdout(sandbox: &Sandbox, files: &Files, job: &Job) -> String {
    let cell = sandbox.cell().unwrap();
    cell.write_files(files).unwrap();
    String::from_utf8(cell.start(job).unwrap().finish().0.stdout).unwrap()
}

/// Shows first that the script works when nothing confines it.
pub fn assert_prevented(sandbox: &Sandbox, script: &str) {
    let attempt = job(&format!("if ({script}) >/dev/null; then echo done; else echo prevented; fi"));
    assert_eq!(stdout(sandbox, &Files::default(), &attempt), "prevented\n", "{:?}: {script}", sandbox.confinement());
    let open = Sandbox::new(Confinement::None, &[]).unwrap();
    assert_eq!(stdout(&open, &Files::default(), &attempt), "done\n", "unconfined: {script}");
}

pub fn python(code: &str) -> Job {
    let mut job = job(r#"exec python3 -c "$0""#);
    job.args.push(code.into());
    job
}

/// Asserts that `job` succeeds and prints `expected`.
#[track_caller]
pub fn assert_prints(sandbox: &Sandbox, job: &Job, expected: &str) {
    let (output, _) = sandbox.cell().unwrap().start(job).unwrap().finish();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert_eq!(
        (&*stdout, output.succeeded()),
        (expected, true),
        "{:?}: {stderr}{:?}",
        sandbox.confinement(),
        output.refused
    );
}
