use std::fs;

use super::{edit, files, findings, shelf};
use crate::support::Project;

fn awkward() -> Project {
    let project = Project::from_fixture("published/awkward");
    assert_eq!(project.upheld(&["docs"]).code, 0);
    project
}

#[test]
fn every_kind_of_member_is_published_with_its_text_as_text() {
    let project = awkward();
    insta::assert_snapshot!("reference", project.read("out/reference.md"));
    insta::assert_snapshot!("man", project.read("out/man/book-shelf.1"));
    insta::assert_snapshot!("env", project.read("out/example.env"));
    for (name, text) in files(&project).iter().filter(|(name, _)| name.starts_with("out")) {
        assert!(!text.contains("secret"), "{name} shows a hidden flag");
    }
}

#[test]
fn the_schema_nests_settings_and_openapi_spells_each_path_once() {
    let project = awkward();
    let json = |file| serde_json::from_str::<serde_json::Value>(&project.read(file)).unwrap();
    let settings = &json("out/config.schema.json")["properties"];
    assert_eq!(settings["output"]["properties"]["width"]["type"], "integer");
    assert_eq!(settings["output"]["additionalProperties"], false);
    assert_eq!(settings["mirrors"]["items"]["properties"]["url"]["type"], "string");
    let paths = &json("out/openapi.json")["paths"];
    assert_eq!(Vec::from_iter(paths.as_object().unwrap().keys()), ["/v1/books", "/v1/books/{id}", "/events/{topic}"]);
    assert_eq!(paths["/v1/books/{id}"]["put"]["parameters"][0]["name"], "id");
}

#[cfg(unix)]
#[test]
fn bash_completes_below_a_name_with_a_dash_and_runs_nothing() {
    let project = awkward();
    let script = "source out/completions/book-shelf.bash; COMP_WORDS=(book-shelf list --order ''); COMP_CWORD=3
        _book__shelf book-shelf '' --order; echo \"${COMPREPLY[@]}\"; source out/example.env";
    let mut bash = std::process::Command::new("bash");
    let output =
        bash.env_clear().env("PATH", "/usr/bin:/bin").current_dir(project.path()).args(["-c", script]).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), "title year\n");
    assert!(!project.path().join("ran").exists());
}

#[test]
fn the_output_does_not_depend_on_directory_locale_time_zone_or_environment() {
    let elsewhere = Project::from_fixture("published/awkward");
    let settings =
        [("LC_ALL", "tr_TR.UTF-8"), ("TZ", "Pacific/Kiritimati"), ("COLUMNS", "20"), ("SHELF_ORDER", "year")];
    elsewhere.command().current_dir("/").envs(settings).arg("docs").arg(elsewhere.path()).assert().success();
    assert_eq!(files(&elsewhere), files(&awkward()));
}

#[test]
fn check_shows_the_difference_and_the_cure_and_writes_nothing() {
    let project = shelf();
    assert_eq!(project.upheld(&["docs", "--check"]).code, 0);
    edit(&project, "upheld.toml", "List the books.", "Show the books.");
    let before = files(&project);
    let run = project.upheld(&["docs", "--check"]);
    assert_eq!(run.code, 1);
    for said in ["error[generated-stale]", "-List the books.", "+Show the books.", "run `upheld docs`"] {
        assert!(run.stdout.contains(said), "{}", run.stdout);
    }
    assert_eq!(files(&project), before);
    assert!(project.upheld(&["docs"]).stdout.contains("wrote README.md"));
    assert!(project.read("README.md").ends_with("<!-- upheld:end -->\n\nThanks for reading.\n"));
    project.write("README.md", project.read("README.md").replace('\n', "\r\n"));
    assert_eq!(project.upheld(&["docs", "--check"]).code, 0);
}

#[test]
fn the_page_of_a_command_that_is_gone_is_stale_and_other_pages_stay() {
    let project = awkward();
    project.write("out/man/book-shelf-tutorial.1", ".TH BY-HAND 1\n");
    project.write("upheld.toml", project.read("upheld.toml").replace("remote add", "remote join"));
    let stale = findings(&project.upheld(&["docs", "--check", "--format", "json"]));
    assert!(stale.contains(&"generated-stale out/man/book-shelf-remote-add.1".to_owned()), "{stale:?}");
    assert_eq!(project.upheld(&["docs"]).code, 0);
    assert!(!project.path().join("out/man/book-shelf-remote-add.1").exists());
    assert!(project.path().join("out/man/book-shelf-tutorial.1").exists());
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    let outside = Project::new(&[]);
    let mut cases = vec![
        ("reference = 'half.md'", "`<!-- upheld:end -->` is missing"),
        ("reference = 'twice.md'", "is doubled"),
        ("reference = 'mine.md'", "has no markers"),
        ("openapi = 'mine.md/below.json'", "cannot be written"),
        ("openapi = 'locked.json'", "read-only"),
        ("openapi = '../outside.json'", "outside the project"),
        ("openapi = 'upheld.toml'", "the registry itself"),
        ("openapi = 'new'", "would both write"),
        ("openapi = 'same'\nenv-example = './same'", "would both write"),
    ];
    if cfg!(unix) {
        cases.extend([
            ("openapi = 'link/api.json'", "outside the project"),
            ("openapi = '/api.json'", "not a relative path"),
        ]);
    }
    for (line, cause) in cases {
        let registry = format!("[program]\nname = 'p'\n[flag.a]\n[generate]\nman = 'new/man'\n{line}\n");
        let begin = "Mine.\n<!-- upheld:begin -->\n";
        let twice = format!("{begin}<!-- upheld:end -->\n").repeat(2);
        let project = Project::new(&[
            ("upheld.toml", &registry),
            ("half.md", begin),
            ("twice.md", &twice),
            ("mine.md", "Mine.\n"),
            ("locked.json", ""),
        ]);
        let mut permissions = fs::metadata(project.path().join("locked.json")).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(project.path().join("locked.json"), permissions).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(outside.path(), project.path().join("link")).unwrap();
        let before = files(&project);
        let run = project.upheld(&["docs"]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{line}: {}", run.stderr);
        assert_eq!(files(&project), before, "{line}");
    }
    assert_eq!(files(&outside).len(), 1);
}

#[test]
fn having_nothing_to_generate_is_no_success() {
    let run = Project::new(&[("upheld.toml", "[flag.a]\n")]).upheld(&["docs", "--check"]);
    assert!(run.code == 2 && run.stderr.contains("[generate]"), "{}", run.stderr);
}
