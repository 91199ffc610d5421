//! The formats for CI and browsers, and the other ways to start upheld.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use upheld_guards::Guards;

use crate::support::Project;

const HOSTILE: &str =
    "</pre><script>alert(1)</script>]]> ##[error]x 100%\n::set-env name=A::b\n\x1b[2J\u{9b}\u{202e}\u{ffff}";

/// A workspace member in a repository, with a stale waiver and a member that cannot be judged.
fn member() -> Project {
    let registry = "[flag.all]\n[[waiver]]\nrule = \"doc-ghost\"\nname = \"--x\"\nreason = \"Was there.\"\n";
    Project::new(&[(".git/HEAD", ""), ("crates/my shelf,1/upheld.toml", registry)])
}

/// A program that fails with text which would act in one format or another.
fn hostile() -> Project {
    let registry = "program.run = [\"sh\", \"{root}/say\"]\n\
        [[scenario]]\nname = \"<b>\\n::stop-commands::x\"\nexpect.stdout = \"\"\n# \u{9b}2J\n";
    Project::new(&[("upheld.toml", registry), ("say", &format!("printf '%s' '{HOSTILE}' >&2; exit 1"))])
}

fn sarif_results(project: &Project, args: &[&str]) -> Vec<Value> {
    let log = project.upheld(&[args, &["--format=sarif"]].concat()).json();
    log["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn annotations_are_chosen_under_actions_and_name_files_from_the_top_of_the_repository() {
    let project = member();
    let annotated = |directory: &str, args: &[&str]| {
        let mut command = project.command();
        command.current_dir(project.path().join(directory)).env("GITHUB_ACTIONS", "true").arg("check").args(args);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let expected = "::error file=crates/my shelf%2C1/upheld.toml,line=4,col=1,endColumn=5,title=waiver-stale::the";
    assert!(annotated("crates/my shelf,1", &[]).starts_with(expected), "{}", annotated("crates/my shelf,1", &[]));
    assert!(annotated(".", &["crates/my shelf,1/upheld.toml"]).starts_with(expected));
    assert!(annotated("crates/my shelf,1", &["--format=human"]).starts_with("error[waiver-stale]"));
}

#[test]
fn a_terminal_gets_paths_from_where_it_is_and_json_from_the_judged_path() {
    let project = member();
    assert!(project.upheld(&["check", "crates/my shelf,1"]).stdout.contains("--> crates/my shelf,1/upheld.toml:4:1"));
    let report = project.upheld(&["check", "crates/my shelf,1", "--format=json"]).json();
    assert_eq!(report["findings"][0]["file"], "upheld.toml");
}

#[test]
fn sarif_has_what_fails_the_run_and_nothing_else() {
    let project = member();
    let results = sarif_results(&project, &["check", "crates/my shelf,1"]);
    let place = json!({
        "artifactLocation": { "uri": "crates/my%20shelf%2C1/upheld.toml" },
        "region": { "startLine": 4, "startColumn": 1, "endColumn": 5 },
    });
    assert_eq!((results.len(), &results[0]["locations"][0]["physicalLocation"]), (1, &place));
    let denied = sarif_results(&project, &["check", "crates/my shelf,1", "--deny=unknown"]);
    assert_eq!(denied[1]["ruleId"], "unknown-member");
}

#[test]
fn junit_fails_what_the_run_fails() {
    let counts = |args: &[&str]| {
        let xml = member().upheld(&[&["check", "--format=junit"], args].concat()).stdout;
        ["<failure", "<skipped", "<error"].map(|tag| xml.matches(tag).count())
    };
    assert_eq!(counts(&["crates/my shelf,1"]), [1, 1, 0]);
    assert_eq!(counts(&["crates/my shelf,1", "--deny=unknown"]), [3, 0, 0]);
    assert_eq!(counts(&["nowhere"]), [0, 0, 1]);
}

#[test]
fn a_subjects_text_stays_text_in_every_format() {
    let project = hostile();
    for format in ["human", "github", "sarif", "junit", "markdown", "html"] {
        let run = project.upheld(&["probe", "--format", format]);
        assert!(run.code == 2 && run.stdout.contains("alert(1)"), "{format}: {}{}", run.stdout, run.stderr);
        assert!(!(run.stdout.clone() + &run.stderr).contains(['\x1b', '\u{9b}', '\u{202e}', '\u{ffff}']), "{format}");
        let logged = if format == "github" { run.stdout.clone() + &run.stderr } else { run.stderr };
        let mut commands = logged.lines().filter(|line| line.trim_start().starts_with("::"));
        assert!(commands.all(|line| line.starts_with("::error ")) && !logged.contains("##["), "{logged}");
        assert!(!["junit", "html"].contains(&format) || !run.stdout.contains("<script>alert"), "{}", run.stdout);
    }
    let xml = project.upheld(&["probe", "--format=junit"]).stdout;
    let mut parser = assert_cmd::Command::new("python3");
    parser.args(["-c", "import sys, xml.dom.minidom as dom; dom.parse(sys.stdin.buffer)"]);
    parser.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").write_stdin(xml).assert().success();
}

#[test]
fn one_run_writes_several_reports() {
    let project = member();
    let run = project.upheld(&["check", "crates/my shelf,1", "--report=a.html", "--report=a.md", "--report=a.json"]);
    assert!(run.code == 1 && run.stdout.starts_with("error[waiver-stale]"));
    let page = project.read("a.html");
    assert!(page.contains("<code>--all</code>") && page.contains("its source is not read"), "{page}");
    assert!(!page.contains(" src=") && !page.contains("<link"));
    assert!(
        project.read("a.md").contains("`crates/my shelf,1/upheld.toml:4`") && project.read("a.json").starts_with('{')
    );
    assert!(project.upheld(&["check", "--report=a.doc"]).stderr.contains("it must end in .json"));
    let unwritable = project.upheld(&["check", "crates/my shelf,1", "--report=gone/a.md"]);
    assert!(unwritable.code == 2 && unwritable.stderr.contains("gone/a.md"), "{}", unwritable.stderr);
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let project = member();
    for (args, code) in [(&["check", "crates/my shelf,1"][..], 1), (&["explain"], 0), (&["check", "nowhere"], 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_upheld"));
        command.env_clear().current_dir(project.path()).args(args).stdin(Stdio::null());
        assert_eq!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code(), Some(code));
    }
}

#[test]
fn cargo_upheld_is_upheld() {
    let project = member();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-upheld"));
    let output =
        command.env_clear().current_dir(project.path()).args(["upheld", "check", "crates/my shelf,1"]).output();
    let (output, direct) = (output.unwrap(), project.upheld(&["check", "crates/my shelf,1"]));
    assert_eq!((output.status.code(), output.stdout), (Some(1), direct.stdout.into_bytes()));
}

fn panic_of(test: impl FnOnce() + std::panic::UnwindSafe) -> String {
    *std::panic::catch_unwind(test).unwrap_err().downcast().unwrap()
}

#[test]
fn a_projects_own_test_fails_with_the_usual_report() {
    let project = member();
    let guards = Guards::at(project.path().join("crates/my shelf,1"));
    let failure = panic_of(|| guards.assert_check());
    assert!(failure.contains("error[waiver-stale]") && failure.contains("4 | name = \"--x\""), "{failure}");
    let narrowed = guards.clone().only("doc-*");
    narrowed.assert_check();
    assert!(panic_of(|| narrowed.deny_unknown().assert_check()).contains("unknown  --all"));
    assert!(panic_of(|| Guards::at(project.path()).assert_check()).contains("could not judge: nothing to check"));
}

#[cfg(unix)]
#[test]
fn a_projects_own_test_probes_the_binary_that_it_is_given() {
    let project =
        Project::new(&[("upheld.toml", "[flag.version]\n[[scenario]]\nname = \"a\"\ncommand = \"explain\"\n")]);
    Guards::at(project.path()).deny_unknown().assert_probe(env!("CARGO_BIN_EXE_upheld"));
    assert!(
        panic_of(|| Guards::at(project.path()).assert_probe("no-such-binary")).contains("no-such-binary was not found")
    );
}
