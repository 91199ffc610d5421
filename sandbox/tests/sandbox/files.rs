//! What a run can do to its own files, and cannot do to others.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tempfile::TempDir;
use upheld_sandbox::{Confinement, Content, Sandbox, Trace};

use crate::support::{assert_prints, job, python, sandboxes};

/// Makes each change to `path`, and prints those that fail.
const CHANGES: &str = r#"
import ctypes, fcntl, os
fd, parent = os.open(path, os.O_RDONLY), os.open(os.path.dirname(path), os.O_RDONLY)
name, owner = os.path.basename(path), (os.getuid(), os.getgid())
os.symlink(path, "link")
changes = [
    "os.chmod(path, 0o600)", "os.chmod('link', 0o600)", "os.chmod(fd, 0o600)", "os.chmod(name, 0o600, dir_fd=parent)",
    "os.chmod(f'/proc/self/fd/{fd}', 0o600)", "os.chmod(f'/dev/fd/{parent}/{name}', 0o600)",
    "os.chmod(os.path.relpath(path), 0o600)", "os.chmod(parent, 0o700)",
    "os.chown(path, *owner)", "os.lchown(path, *owner)", "os.chown(fd, *owner)", "os.chown(name, *owner, dir_fd=parent)",
    "os.utime(path, (1, 1))", "os.utime('link')", "os.utime(fd, (1, 1))", "os.utime(path, follow_symlinks=False)",
    "os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)", "os.link(path, 'second')",
]
# Not every file system has these.
rarer = ["os.setxattr(path, 'user.a', b'1')", "os.setxattr(fd, 'user.a', b'1')", "fcntl.ioctl(fd, 0x40086602, bytes(8))"]
failed = []
for change in changes + rarer:
    try:
        eval(change)
    except OSError:
        failed.append(change)
"#;

#[test]
fn no_mode_owner_time_or_attribute_outside_can_be_changed() {
    let project = TempDir::new().unwrap();
    let file = project.path().join("file");
    fs::write(&file, "kept").unwrap();
    // Every change to a file moves its change time.
    let state = || [&file, project.path()].map(|path| path.metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap());
    let before = state();
    let attempt = python(&format!("path = {file:?}{CHANGES}print([it for it in changes + rarer if it not in failed])"));
    for sandbox in sandboxes(&[project.path().into()]) {
        assert_prints(&sandbox, &attempt, "[]\n");
        assert_eq!(state(), before);
    }
}

#[test]
fn all_of_them_can_be_changed_in_the_scratch_directory_and_in_tmp() {
    for sandbox in sandboxes(&[]) {
        for path in ["./file", "/tmp/upheld-test-file"] {
            let start = format!("path = {path:?}; open(path, 'w')");
            let attempt = python(&format!("{start}{CHANGES}print([it for it in changes if it in failed])"));
            assert_prints(&sandbox, &attempt, "[]\n");
        }
    }
}

#[test]
fn a_link_to_the_outside_is_the_runs_own_and_its_target_is_not() {
    let project = TempDir::new().unwrap();
    let script = format!("ln -s {} out && touch -h out && ! touch out && echo so", project.path().display());
    for sandbox in sandboxes(&[project.path().into()]) {
        assert_prints(&sandbox, &job(&script), "so\n");
    }
}

#[test]
fn a_run_has_a_tmp_of_its_own() {
    let taken = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let path = taken.path().display();
    let script = format!(
        "set -e; mkdir -p {path}/a/b \"$HOME/c/d\"; test -d ~/c/d; cp -p /bin/echo {path}/a; {path}/a/echo started
        cd {path}/a/b; echo text > f; mv {path}/a/b/f {path}/g; ln -s {path}/g ~/g; cat ~/g
        mkfifo {path}/pipe; echo piped > {path}/pipe & cat {path}/pipe; cd /; rm -r .{path}/a; ls {path}/"
    );
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &job(&script), "started\ntext\npiped\ng\npipe\n");
        let (_, files) = sandbox.cell().unwrap().start(&job(&format!("echo seen > {path}"))).unwrap().finish();
        let left = files.unwrap().get(taken.path().strip_prefix("/").unwrap()).unwrap().content.clone();
        assert_eq!(left, Content::Bytes(b"seen\n"[..].into()));
    }
    assert_eq!(fs::read(taken.path()).unwrap(), b"");
}

#[test]
fn threads_use_tmp_side_by_side_while_signals_arrive() {
    let code = "
import os, signal, threading
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
def work(name):
    for turn in range(100):
        os.mkdir(f'/tmp/{name}-{turn}')
threads = [threading.Thread(target=work, args=[f'upheld-test-{n}']) for n in range(4)]
[thread.start() for thread in threads], work('upheld-test-main'), [thread.join() for thread in threads]
signal.setitimer(signal.ITIMER_REAL, 0)
print(sum(name.startswith('upheld-test-') for name in os.listdir('/tmp')))";
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &python(code), "500\n");
    }
}

#[test]
fn a_program_that_is_started_from_tmp_is_recorded() {
    for sandbox in sandboxes(&[]) {
        let mut job = job("ln -s /bin/echo /tmp/echo; /tmp/echo one --two; true");
        job.trace = Some(Trace::withholding("echo", vec!["--two".into()]));
        let (output, _) = sandbox.cell().unwrap().start(&job).unwrap().finish();
        assert_eq!(output.stdout, b"one\n");
        assert_eq!(Vec::from_iter(output.launches.iter().map(|launch| &launch.name)), ["ln", "echo"]);
    }
}

#[test]
fn locks_and_shared_memory_work_and_leave_nothing() {
    let name = format!("upheld-test-{}", std::process::id());
    let code = format!(
        "import multiprocessing
with multiprocessing.Lock(), multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))
open('/dev/shm/{name}', 'x')"
    );
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &python(&code), "[1, 2]\n");
        assert!(!Path::new("/dev/shm").join(&name).exists());
    }
}

#[test]
fn what_cannot_work_without_namespaces_is_named() {
    let Ok(sandbox) = Sandbox::new(Confinement::Landlock, &[]) else { return };
    let script = "ln -s /bin/sh /tmp/sh; echo '#!/tmp/sh' > a; chmod +x a; ./a; : < /dev/ptmx";
    let (output, _) = sandbox.cell().unwrap().start(&job(script)).unwrap().finish();
    assert_eq!(output.refused, ["a script that starts with `#!/tmp/sh`", "a new pseudo-terminal"]);
}
