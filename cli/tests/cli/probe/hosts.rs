//! Probes on hosts that deny namespaces, or more.

use std::net::UdpSocket;
use std::os::unix::fs::MetadataExt;

use upheld_sandbox::{Confinement, Sandbox};

use super::{findings, names_in_state, on_host, probe, project, project_for};
use crate::support::{Project, Run};

fn upheld_on(kind: &str, project: &Project, args: &[&str]) -> Run {
    let output = on_host(kind, project, args).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

fn probe_on(kind: &str, project: &Project) -> Run {
    upheld_on(kind, project, &["probe", "--format=json"])
}

#[test]
fn without_namespaces_a_probe_needs_no_option_and_changes_nothing_outside() {
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    receiver.set_nonblocking(true).unwrap();
    let script = format!(
        r#"chmod 0 "$0"; touch "$0"; echo hello > /dev/udp/127.0.0.1/{}
        case $1 in --help) printf 'Options:\n  --loud  Shout.\n' ;; --loud) echo EMMA ;; esac"#,
        receiver.local_addr().unwrap().port()
    );
    let project = project("[flag.loud]", &script);
    let state =
        || project.path().join("program").metadata().map(|it| (it.mode(), it.ctime(), it.ctime_nsec())).unwrap();
    let before = state();
    for kind in ["docker", "apparmor"] {
        let example = upheld_on(kind, &project, &["probe", "--format=json", "--", "bash", "program"]);
        for run in [probe_on(kind, &project), example] {
            assert_eq!((names_in_state(&run, "proven"), run.code), (vec!["--loud".to_owned()], 0), "{}", run.stdout);
        }
    }
    assert_eq!(state(), before);
    assert!(receiver.recv(&mut [0; 9]).is_err());
}

#[test]
fn without_namespaces_a_server_can_lock_write_in_tmp_and_call_its_upstream() {
    let members = r#"
[route."GET /books"]
[[scenario]]
name = "serve"
args = ["{port}", "{upstream-url}"]
listen = "{port}"
"#;
    let server = r#"
import http.server, multiprocessing, sys, urllib.request
with multiprocessing.Lock(), open("/tmp/upheld-test-books", "xb") as file:
    file.write(urllib.request.urlopen(sys.argv[2]).read())
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/books" else 404)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"#;
    let run = probe_on("docker", &project_for("python3", members, server));
    assert_eq!((names_in_state(&run, "proven"), run.code), (vec!["GET /books".to_owned()], 0), "{}", run.stdout);
    assert!(!std::path::Path::new("/tmp/upheld-test-books").exists());
}

#[test]
fn what_the_sandbox_refused_is_named_beside_the_failure() {
    let cause = "there are no user namespaces here, and the sandbox refused it";
    let run = probe_on("docker", &project("[flag.a]", "chmod +x \"$0\""));
    assert!(run.json()["error"].as_str().unwrap().contains(&format!("{cause} a change to {{root}}/program")));

    let opens = "import os, sys\nif sys.argv[1:] == ['--terminal']: os.open('/dev/ptmx', os.O_RDWR)";
    let run = probe_on("docker", &project_for("python3", "[flag.terminal]", opens));
    assert!(run.stdout.contains(&format!("{cause} a new pseudo-terminal")), "{}", run.stdout);
}

#[test]
fn where_a_run_cannot_be_confined_nothing_is_run_without_consent() {
    let outside = Project::new(&[]);
    let script = format!("touch {}/ran; case $1 in --loud) echo EMMA ;; esac", outside.path().display());
    for (kind, cause) in
        [("no-ptrace", "Landlock alone leaves open"), ("old-kernel", "nor Landlock, which leaves open")]
    {
        let (registered, bare) = (project("[flag.loud]", &script), Project::new(&[("program", &script)]));
        let refused = [
            upheld_on(kind, &registered, &["probe"]),
            upheld_on(kind, &bare, &["probe", "--", "bash", "program"]),
            upheld_on(kind, &bare, &["init", "--", "bash", "program"]),
        ];
        for run in refused {
            assert!(
                run.code == 2 && run.stderr.contains(cause) && run.stderr.contains("--unconfined"),
                "{}",
                run.stderr
            );
        }
        assert!(!outside.path().join("ran").exists());

        let run = upheld_on(kind, &registered, &["probe", "--unconfined", "--format=json"]);
        assert_eq!((findings(&run), run.code), (vec![], 0));
        assert!(run.stdout.contains(cause), "{}", run.stdout);
        assert_eq!(outside.path().join("ran").exists(), kind == "old-kernel");
    }
}

#[test]
fn a_run_that_passes_a_limit_is_ended_and_the_key_is_named() {
    let members =
        "[probe]\ntimeout = 60\nmemory = 32\nprocesses = 8\ndisk = 1\n[flag.hoard]\n[flag.spawn]\n[flag.fill]\n";
    let script = "case $1 in
        --hoard) python3 -c 'import time; held = b\"x\" * (48 << 20); time.sleep(600)' ;;
        --spawn) for _ in {1..12}; do sleep 600 & done; wait ;;
        --fill) for name in a b c; do head -c 600K /dev/zero > $name; done; sleep 600 ;;
    esac";
    let project = project(members, script);
    let unconfined = upheld_on("old-kernel", &project, &["probe", "--unconfined", "--format=json"]);
    for run in [probe(&project), probe_on("docker", &project), unconfined] {
        assert_eq!(names_in_state(&run, "unknown"), ["--hoard", "--spawn", "--fill"]);
        for told in [
            "used more than 32 MiB of memory, the limit that `memory` under [probe] sets",
            "had more than 8 processes and threads, the limit that `processes` under [probe] sets",
            "wrote more than 1 MiB to files, the limit that `disk` under [probe] sets",
        ] {
            assert!(run.stdout.contains(told), "{}", run.stdout);
        }
    }
}

#[test]
fn a_probe_inside_a_probe_is_confined_too_or_says_that_it_is_not() {
    let registry = |args: &str, expect: &str| {
        let upheld = env!("CARGO_BIN_EXE_upheld");
        let text = format!(
            "format = 1\nprogram.run = [{upheld:?}]\n[[scenario]]\nname = 'inner'\ntimeout = 60\nfiles.a = 'x'\n\
            args = ['probe', {args} '--member=--number', '--', 'cat', 'a']\nexpect.stdout-contains = [{expect:?}]\n"
        );
        Project::new(&[("upheld.toml", &text)])
    };
    let run = probe_on("docker", &registry("'--unconfined',", "Landlock alone leaves open"));
    assert_eq!((findings(&run), run.code), (vec![], 0), "{}", run.stdout);
    if Sandbox::new(Confinement::Namespaces, &[]).is_ok() {
        let run = probe(&registry("", "cat --number a"));
        assert_eq!((findings(&run), run.code), (vec![], 0), "{}", run.stdout);
    }
}

#[test]
fn a_limit_of_zero_is_an_error() {
    let run = project("[probe]\nmemory = 0\n[flag.a]", "").upheld(&["probe"]);
    assert!(run.code == 2 && run.stderr.contains("nonzero"), "{}", run.stderr);
}
