//! The formats for CI and browsers, and the other ways to start upheld.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use upheld_guards::Guards;

use crate::support::{Project, fixtures};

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
        "region": { "startLine": 4, "startColumn": 1, "endLine": 4, "endColumn": 5 },
    });
    assert_eq!((results.len(), &results[0]["locations"][0]["physicalLocation"]), (1, &place));
    let denied = sarif_results(&project, &["check", "crates/my shelf,1", "--deny=unknown"]);
    assert_eq!(denied[1]["ruleId"], "unknown-member");
}

/// A copy of a small server that fails some checks, and the arguments that judge it.
fn failing_server(format: &str) -> (Project, Vec<&str>) {
    let script = std::fs::read_to_string(fixtures().join("self/server.sh")).unwrap();
    let project = Project::new(&[(".git/HEAD", ""), ("README.md", "A server."), ("src/server.sh", &script)]);
    (
        project,
        vec![
            "mcp",
            "server",
            "--timeout=2",
            "--only",
            "ping-answered,unknown-method-refused,unknown-tool-refused",
            "--format",
            format,
            "--",
            "sh",
            "src/server.sh",
        ],
    )
}

/// What GitHub's documentation marks as required, and a file that is there.
fn assert_github_takes(project: &Project, log: &Value) {
    let (run, mut seen) = (&log["runs"][0], Vec::new());
    assert!(!run["results"].as_array().unwrap().is_empty(), "{log:#}");
    for result in run["results"].as_array().unwrap() {
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        for (field, longest) in [("shortDescription", 1024), ("fullDescription", 1024), ("help", usize::MAX)] {
            let text = rule[field]["text"].as_str().unwrap();
            assert!((1..=longest).contains(&text.chars().count()) && !text.contains("says what it asks"), "{rule:#}");
        }
        let place = &result["locations"][0]["physicalLocation"];
        let file = place["artifactLocation"]["uri"].as_str().unwrap().replace("%20", " ").replace("%2C", ",");
        assert!(project.path().join(file).is_file(), "{place}");
        assert!(
            ["startLine", "startColumn", "endLine", "endColumn"]
                .iter()
                .all(|it| place["region"][it].as_u64() > Some(0))
        );
        let alert = (&result["ruleId"], result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap());
        assert!(!seen.contains(&alert), "two results would be one alert: {alert:?}");
        seen.push(alert);
    }
}

#[test]
fn sarif_has_what_github_requires_of_findings_members_and_checks() {
    let project = member();
    assert_github_takes(
        &project,
        &project.upheld(&["check", "crates/my shelf,1", "--deny=unknown", "--format=sarif"]).json(),
    );
    let (project, args) = failing_server("sarif");
    let log = project.upheld(&args).json();
    assert_github_takes(&project, &log);
    assert_eq!(
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "src/server.sh"
    );
}

#[test]
fn fingerprints_tell_findings_on_one_line_apart_and_survive_a_move() {
    let waiver = |name: &str| format!("{{ rule = 'doc-ghost', name = '{name}', reason = 'Was there.' }}");
    let registry = format!(
        "program.name = 'p'\nwaiver = [{}, {},\n{}]\n[flag.all]\n",
        waiver("--x"),
        waiver("--y"),
        waiver("--z")
    );
    let fingerprints = |registry: &str| {
        let project = Project::new(&[("upheld.toml", registry)]);
        assert_github_takes(&project, &project.upheld(&["check", "--format=sarif"]).json());
        Vec::from_iter(sarif_results(&project, &["check"]).iter().map(|it| it["partialFingerprints"].clone()))
    };
    let first = fingerprints(&registry);
    assert_eq!((first.len(), &first), (3, &fingerprints(&format!("# Moved.\n\n{registry}"))));
}

#[cfg(unix)]
#[test]
fn sarif_names_the_file_behind_a_link() {
    let project = member();
    std::os::unix::fs::symlink("crates/my shelf,1/upheld.toml", project.path().join("upheld.toml")).unwrap();
    let results = sarif_results(&project, &["check"]);
    let uri = &results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "crates/my%20shelf%2C1/upheld.toml");
}

#[test]
fn the_page_leads_with_the_subject_and_the_failures_and_folds_the_passes() {
    let (project, args) = failing_server("html");
    let page = project.upheld(&args).stdout;
    let (open, folded) = page.split_once("<details").unwrap();
    let name = project.upheld(&failing_server("json").1).json()["subject"].as_str().unwrap().to_owned();
    let at = |text: &str| open.find(text).unwrap_or_else(|| panic!("no {text} in {open}"));
    assert!(at(&format!("{name}</h1>")) < at("<h2>Failures") && at("unknown-method-refused") < at("<h4>Exchange"));
    assert!(!open.contains("ping-answered") && folded.contains("ping-answered") && !page.contains(" open"), "{page}");
    assert!(!open.contains("<table"), "a table would narrow the evidence");
}

#[test]
fn the_page_quotes_a_findings_line_as_text() {
    let registry =
        "[flag.all]\n[[waiver]]\nrule = \"doc-ghost\"\nname = \"--x\" # <img onerror=x>\nreason = \"Was there.\"\n";
    let page = Project::new(&[("upheld.toml", registry)]).upheld(&["check", "--format=html"]).stdout;
    assert!(page.contains("<mark>name</mark> = &quot;--x&quot; # &lt;img onerror=x&gt;"), "{page}");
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
