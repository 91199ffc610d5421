use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use upheld_sandbox::{Confinement, Content, End, Files, Job, Process, Sandbox, Trace};

use crate::support::{assert_prevented, assert_prints, job, python, sandboxes, stdout};

#[test]
fn the_project_is_readable_and_not_writable() {
    let project = TempDir::new().unwrap();
    let file = project.path().join("source");
    for sandbox in sandboxes(&[project.path().into()]) {
        fs::write(&file, "kept").unwrap();
        assert_eq!(stdout(&sandbox, &Files::default(), &job(&format!("cat {}", file.display()))), "kept");
        assert_prevented(&sandbox, &format!("echo changed > {}", file.display()));
        assert_prevented(&sandbox, &format!("rm {}", file.display()));
    }
}

#[test]
fn private_files_are_hidden() {
    let private = TempDir::new().unwrap();
    fs::write(private.path().join("note"), "mine").unwrap();
    for sandbox in sandboxes(&[]) {
        assert_prevented(&sandbox, &format!("cat {}/note", private.path().display()));
        let names = format!("ls /proc/self/root{} | grep note", private.path().display());
        assert_prevented(&sandbox, &names);
        assert_prints(&sandbox, &job("ls / | grep -x usr"), "usr\n");
    }
}

#[test]
fn a_listener_outside_cannot_be_reached() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for sandbox in sandboxes(&[]) {
        assert_prevented(&sandbox, &format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port()));
    }
}

#[test]
fn a_socket_in_the_project_cannot_be_reached() {
    let project = TempDir::new().unwrap();
    let path = project.path().join("socket");
    let _listener = UnixListener::bind(&path).unwrap();
    let connect = format!("python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{}')\"", path.display());
    for sandbox in sandboxes(&[project.path().into()]) {
        assert_prevented(&sandbox, &connect);
    }
}

#[test]
fn a_process_outside_cannot_be_signalled_or_changed() {
    let mut sleep = Command::new("/bin/sleep");
    sleep.arg("600");
    let bystander = Process::spawn(sleep).unwrap();
    for sandbox in sandboxes(&[]) {
        let pid = bystander.id();
        assert_prevented(&sandbox, &format!("kill -0 {pid}"));
        assert_prevented(&sandbox, &format!("kill -0 -- -{pid}"));
        assert_prevented(&sandbox, &format!("renice -n 19 -p {pid}"));
        assert_prevented(&sandbox, &format!("prlimit --pid {pid} --nofile=99"));
        assert_prevented(&sandbox, &format!("ionice -c 3 -p {pid}"));
        assert_prevented(&sandbox, &format!("chrt --batch -p 0 {pid}"));
    }
}

#[test]
fn a_mock_on_the_cells_loopback_is_reached() {
    for sandbox in sandboxes(&[]) {
        let mut cell = sandbox.cell().unwrap();
        let listener = cell.listen().unwrap();
        let script = format!("echo hello > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        assert!(cell.start(&job(&script)).unwrap().finish().0.succeeded());
        let mut received = String::new();
        listener.accept().unwrap().0.read_to_string(&mut received).unwrap();
        assert_eq!(received, "hello\n");
    }
}

#[test]
fn a_server_in_the_cell_is_reached() {
    for sandbox in sandboxes(&[]) {
        let mut cell = sandbox.cell().unwrap();
        let port = cell.reserve_port().unwrap();
        let serve = format!("import socket; print(socket.create_server(('127.0.0.1', {port})).accept()[0].recv(9))");
        let running = cell.start(&job(&format!("sleep 0.2; python3 -c \"{serve}\""))).unwrap();
        while !running.ends_within(Duration::from_millis(100)) {
            let _ = running.connect(port).and_then(|mut stream| stream.write_all(b"ping"));
        }
        assert_eq!(running.finish().0.stdout, b"b'ping'\n");
    }
}

#[test]
fn the_environment_is_cleared_and_home_is_scratch() {
    for sandbox in sandboxes(&[]) {
        let script = "echo $TZ ${CARGO_MANIFEST_DIR:-unset} > ~/seen; chmod 0 ~/seen ~; mktemp";
        let (output, files) = sandbox.cell().unwrap().start(&job(script)).unwrap().finish();
        assert!(output.succeeded());
        let seen = files.unwrap().get("home/seen").unwrap().clone();
        assert_eq!((seen.content, seen.mode), (Content::Bytes(b"UTC unset\n"[..].into()), 0));
    }
}

#[test]
fn a_copy_keeps_modes_times_and_links() {
    let source = TempDir::new().unwrap();
    let file = fs::File::create(source.path().join("a")).unwrap();
    file.set_permissions(fs::Permissions::from_mode(0o751)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1234)).unwrap();
    fs::hard_link(source.path().join("a"), source.path().join("b")).unwrap();
    symlink("a", source.path().join("c")).unwrap();
    let mut files = Files::default();
    files.copy_from(source.path(), Path::new("work"), &|_| true).unwrap();
    for sandbox in sandboxes(&[]) {
        assert_eq!(stdout(&sandbox, &files, &job("stat -c '%a %Y %h' b; readlink c; rm a")), "751 1234 2\na\n");
    }
    assert!(source.path().join("a").exists());
}

#[test]
fn a_path_that_leaves_the_tree_is_refused() {
    let mut files = Files::default();
    files.insert(Path::new("work/out"), Content::Link("..".into()), 0o777).unwrap();
    for path in ["../a", "/a", "work/../../a", "work/out/a"] {
        let error = files.insert(Path::new(path), Content::Directory, 0o755).unwrap_err();
        assert!(error.to_string().contains("leaves the scratch directory"), "{path}: {error}");
    }
}

#[test]
fn output_can_go_to_a_terminal_and_a_prompt_does_not_wait() {
    for sandbox in sandboxes(&[]) {
        let mut job =
            job("test -t 1 && echo terminal > /dev/stdout; read answer < /dev/tty 2>&-; read answer || echo end");
        job.terminal = true;
        let shown = stdout(&sandbox, &Files::default(), &job);
        assert!(shown.starts_with("terminal\n") && shown.ends_with("end\n"), "{shown}");
    }
}

#[test]
fn survivors_hangs_and_missing_programs_are_told_apart() {
    for sandbox in sandboxes(&[]) {
        let finish = |job: &Job| sandbox.cell().unwrap().start(job).map(|running| running.finish().0);
        assert_eq!(finish(&job("setsid sleep 600 &")).unwrap().survivors.len(), 1);
        let mut hang = job("trap '' TERM; sleep 600");
        hang.limits.deadline = Duration::from_millis(50);
        assert_eq!(finish(&hang).unwrap().end, End::TimedOut);
        hang.program = "/no/such/program".into();
        assert_eq!(finish(&hang).unwrap_err().kind(), std::io::ErrorKind::NotFound);
    }
}

#[test]
fn launches_are_recorded_and_an_argument_can_be_withheld() {
    for sandbox in sandboxes(&[]) {
        let mut job = job("GIVEN=yes /bin/echo one --two three; true");
        job.trace = Some(Trace::withholding("echo", vec!["--two".into()]));
        let (output, _) = sandbox.cell().unwrap().start(&job).unwrap().finish();
        assert_eq!(output.stdout, b"one three\n");
        let [launch] = &output.launches[..] else { panic!("{:?}", output.launches) };
        assert_eq!((&launch.name[..], launch.args.join(" "), launch.depth), ("echo", "one --two three".into(), 1));
        assert!(launch.env.contains(&("GIVEN".into(), "yes".into())));
    }
}

#[test]
fn namespaces_are_used_wherever_the_system_grants_them() {
    let granted = Command::new("/usr/bin/unshare").args(["-Urmnpf", "--mount-proc", "/bin/true"]).output();
    if granted.is_ok_and(|output| output.status.success()) {
        assert!(Sandbox::new(Confinement::Namespaces, &[]).map_err(|error| panic!("{error}")).is_ok());
        assert_eq!(Sandbox::strongest(&[]).confinement(), Confinement::Namespaces);
    }
}

#[test]
fn a_run_can_signal_suspend_and_renice_its_own_processes() {
    let code = "import os, signal, subprocess, time
child = subprocess.Popen(['sleep', '600'], preexec_fn=os.setpgrp)
os.setpriority(os.PRIO_PROCESS, child.pid, 19)
os.kill(child.pid, signal.SIGSTOP)
while 'state:\\tt' not in open(f'/proc/{child.pid}/status').read().lower(): time.sleep(0.01)
os.kill(child.pid, signal.SIGCONT)
os.killpg(child.pid, signal.SIGTERM)
print(child.wait())";
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &python(code), "-15\n");
    }
}

#[test]
fn system_v_objects_are_the_runs_own_and_end_with_it() {
    let prelude = format!("import ctypes; c = ctypes.CDLL(None); key = {}\n", 0x7570_0000 + std::process::id());
    let open = Sandbox::new(Confinement::None, &[]).unwrap();
    let run = |sandbox: &Sandbox, code: &str| stdout(sandbox, &Files::default(), &python(&format!("{prelude}{code}")));
    let segments = || fs::read_to_string("/proc/sysvipc/shm").unwrap();
    let outer = run(&open, "print(c.shmget(key, 4096, 0o1600))");
    let code = format!(
        "print(c.shmget(key, 0, 0), c.shmctl({}, 0, None), c.shmget(key, 77777, 0o3600) == c.shmget(key, 0, 0) >= 0)",
        outer.trim()
    );
    let inner: Vec<String> = sandboxes(&[]).iter().map(|sandbox| run(sandbox, &code)).collect();
    assert_eq!(run(&open, "print(c.shmctl(c.shmget(key, 0, 0), 0, None))"), "0\n");
    assert!(inner.iter().all(|printed| printed == "-1 -1 True\n"), "{inner:?}");
    assert!(!segments().contains(" 77777 "));
}
