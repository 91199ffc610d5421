//! `upheld record`, with test suites in shell and Python.

use std::os::unix::fs::PermissionsExt;

use super::{findings, names_in_state, probe};
use crate::support::{Project, Run};

/// Each flag matters only with input that no guess would find.
const SHELF: &str = r#"#!/bin/bash
while [ "${1#-}" != "$1" ]; do
    case $1 in
        --lent) lent=1 ;; --idle | --spare) ;; --by) by=$2; shift ;; --token) token=$2; shift ;;
        *) echo "what is $1" >&2; exit 2 ;;
    esac
    shift
done
[ -z "$NEEDS" ] || echo "needs $NEEDS"
[ "$1" != needy ] || exit $((${#NEEDS} == 0))
text=$(cat "${1:--}") || exit 1
[ -z "$lent" ] || text=$(grep -v LENT <<<"$text")
[ "$by" != Austen ] || text=$(grep Emma <<<"$text")
[ -z "$token" ] || echo signed in
[ "$SHELF_ORDER" != z-a ] || text=$(sort -r <<<"$text")
echo "$text"
"#;
const MEMBERS: &str = "[program]\nname = 'shelf'\nrun = ['{root}/bin/shelf']\n[flag.lent]\n[flag.idle]\n[flag.spare]\n\
    [flag.by]\nvalue = 'X'\n[flag.token]\nvalue = 'X'\n[env.SHELF_ORDER]\n";
const TESTS: &str = r#"
shelf=$PWD/bin/shelf; PATH=$PWD/bin:$PATH; fixtures=$PWD/data; dir=$(mktemp -d); trap 'rm -r $dir' EXIT
printf 'Emma\nUlysses LENT\n' >$dir/books; $shelf --lent $dir/books
(cd $dir; for _ in 1 2 3; do shelf --idle books; done)
printf 'Emma\nBeloved\n' | shelf --by Austen
SHELF_ORDER=z-a $shelf $fixtures/all.txt
shelf --token "$API_TOKEN" data/all.txt; shelf --token "$(cat login.key)" data/all.txt; shelf --idle login.key
shelf --unknown; NEEDS=1 shelf needy
"#;

fn shelf() -> Project {
    let project = Project::new(&[
        ("upheld.toml", MEMBERS),
        ("bin/shelf", SHELF),
        ("tests.sh", TESTS),
        ("data/all.txt", "Emma\nUlysses\n"),
        (".gitignore", "*.key\n"),
        ("login.key", "sesame-two\n"),
    ]);
    std::fs::set_permissions(project.path().join("bin/shelf"), PermissionsExt::from_mode(0o755)).unwrap();
    project
}

fn record(project: &Project, tests: &[&str]) -> Run {
    let output = project.command().env("API_TOKEN", "sesame-one").args(["record", "--"]).args(tests).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

#[test]
fn each_member_is_taken_away_from_the_command_that_a_test_used_it_in() {
    let project = shelf();
    let run = record(&project, &["bash", "tests.sh"]);
    assert!(run.code == 0 && run.stdout.contains("no test uses 1 member: `--spare`"), "{}{}", run.stdout, run.stderr);
    let written = project.read("upheld.toml");
    assert!(["sesame", "/tmp", "needy", "unknown"].iter().all(|it| !written.contains(it)), "{written}");
    assert!(written.matches("[[scenario]]").count() <= 6, "{written}");

    let moved = Project::new(&[("upheld.toml", &written), ("bin/shelf", SHELF), ("data/all.txt", "Emma\nUlysses\n")]);
    std::fs::set_permissions(moved.path().join("bin/shelf"), PermissionsExt::from_mode(0o755)).unwrap();
    drop(project);
    let run = probe(&moved);
    assert_eq!(names_in_state(&run, "proven"), ["--lent", "--by", "--token", "SHELF_ORDER"], "{written}");
    assert_eq!(findings(&run), ["inert --idle", "inert --spare"]);
    assert!(run.stdout.contains("the tests use it") && run.stdout.contains("no test uses 1 member: `--spare`"));
}

#[test]
fn recording_again_replaces_what_was_recorded_and_keeps_what_people_wrote() {
    let project = shelf();
    record(&project, &["bash", "tests.sh"]);
    let first = project.read("upheld.toml");
    record(&project, &["bash", "tests.sh"]);
    assert_eq!(project.read("upheld.toml"), first);

    let edited = first
        .replace("name = \"lent\"", "name = \"lent\"\ntimeout = 9")
        .replace("name = \"by\"", "name = \"by\" # Jane");
    project.write("upheld.toml", edited + "\n[[scenario]]\nname = 'mine'\n");
    record(&project, &["sh", "-c", "echo a | bin/shelf --spare"]);
    let written = project.read("upheld.toml");
    assert!(["timeout = 9", "# Jane", "'mine'", "\"--spare\""].iter().all(|it| written.contains(it)), "{written}");
    assert!(!written.contains("z-a"), "{written}");
}

#[test]
fn tests_that_never_start_the_program_change_nothing() {
    let project = shelf();
    let run = record(&project, &["cat", "bin/shelf"]);
    assert!(run.code == 2 && run.stderr.contains("the tests never started `shelf`"), "{}", run.stderr);
    assert!(record(&project, &["no-such-runner"]).stderr.contains("`no-such-runner`"));
    assert_eq!(project.read("upheld.toml"), MEMBERS);
}

#[test]
fn a_script_is_seen_under_its_interpreter_with_binary_input_and_its_own_home() {
    let program = "import os, sys\ndata = sys.stdin.buffer.read()\nskip = open(os.path.expanduser('~/.skip'), 'rb').read()\n\
        print(len(data.replace(skip, b'') if '--skip' in sys.argv else data))";
    let tests = "import subprocess, sys, tempfile\nwith tempfile.TemporaryDirectory() as home:\n  open(home + '/.skip', 'wb').write(b'\\xff')\n  \
        subprocess.run([sys.executable, '-B', 'shelf.py', '--skip'], input=b'\\0\\xff', env={'HOME': home}, check=True)";
    let registry = "program.run = ['python3', '{root}/shelf.py']\nflag.skip = {}\n";
    let project = Project::new(&[("upheld.toml", registry), ("shelf.py", program), ("tests.py", tests)]);
    assert_eq!(record(&project, &["python3", "tests.py"]).code, 0);
    assert_eq!(names_in_state(&probe(&project), "proven"), ["--skip"], "{}", project.read("upheld.toml"));
}

#[test]
fn input_that_the_program_does_not_read_stays_with_the_test() {
    let project = shelf();
    let run = record(
        &project,
        &["sh", "-c", "printf 'a\\nb\\n' | while read -r line; do bin/shelf data/all.txt; echo got $line; done"],
    );
    assert!(run.stdout.contains("got b") && !project.read("upheld.toml").contains("stdin"), "{}", run.stdout);
}

#[test]
fn what_must_never_be_run_is_not_replayed() {
    let project = shelf();
    project.write("upheld.toml", MEMBERS.replace("[flag.lent]", "[flag.lent]\nnever-run = 'It is final.'"));
    record(&project, &["bash", "tests.sh"]);
    let written = project.read("upheld.toml");
    assert!(written.contains("also-tested = [\"--lent\"]") && written.matches("--lent").count() == 1, "{written}");
}

#[test]
fn a_link_that_leaves_the_scenario_is_not_saved() {
    let project = shelf();
    let tests = "shelf=$PWD/bin/shelf; cd $(mktemp -d); trap 'rm -r $PWD' EXIT; echo Emma >books; ln -s books near\n\
        ln -s ../../dev/null far; $shelf --lent near; $shelf --idle far";
    record(&project, &["bash", "-c", tests]);
    let written = project.read("upheld.toml");
    assert!(written.contains("link = \"books\"") && !written.contains("dev/null"), "{written}");
}

#[test]
fn the_script_that_an_installed_command_is_made_from_is_that_program() {
    let script = "echo \"Emma $1\"";
    let registry = "[program]\nname = 'shelf'\nrun = ['sh', '{root}/bin/shelf']\n[flag.all]\n";
    let project =
        Project::new(&[("upheld.toml", registry), ("bin/shelf", script), ("shelf.sh", script), ("t/shelf.sh", "")]);
    assert_eq!(record(&project, &["sh", "t/shelf.sh"]).code, 2);
    assert_eq!(record(&project, &["sh", "shelf.sh", "--all"]).code, 0);
    assert!(project.read("upheld.toml").contains("args = [\"--all\"]"));
}
