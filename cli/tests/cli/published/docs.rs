use std::fs;

use serde_json::json;

use super::{edit, files, findings, shelf};
use crate::support::Project;

const MARCH_2026: &str = "1772323200";

fn awkward() -> Project {
    let project = Project::from_fixture("published/awkward");
    project.command().env("SOURCE_DATE_EPOCH", MARCH_2026).arg("docs").assert().success();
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

#[cfg(unix)]
#[test]
fn bash_offers_help_on_every_command_and_file_names_whole() {
    let project = awkward();
    project.write("two words.txt", "");
    let script = "source out/completions/book-shelf.bash; compopt() { :; }
        offer() { COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _book__shelf $1 \"${@: -1}\" \"${@: -2:1}\"; printf '<%s>' \"${COMPREPLY[@]}\"; }
        offer book-shelf remote add --h; offer book-shelf list --out tw; offer book-shelf -name tw";
    let mut bash = std::process::Command::new("bash");
    let output =
        bash.env_clear().env("PATH", "/usr/bin:/bin").current_dir(project.path()).args(["-c", script]).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), "<--help><two words.txt><two words.txt>");
}

#[test]
fn a_man_page_has_the_day_on_which_it_last_changed() {
    let project = awkward();
    let date = |page: &str| {
        let page = project.read(&format!("out/man/{page}.1"));
        page.lines().find(|line| line.starts_with(".TH")).unwrap().split(' ').nth(3).unwrap().to_owned()
    };
    assert_eq!(project.upheld(&["docs", "--check"]).code, 0);
    edit(&project, "upheld.toml", "Where it is.", "Its address.");
    project.command().env("SOURCE_DATE_EPOCH", "1798675200").arg("docs").assert().success();
    assert_eq!([date("book-shelf"), date("book-shelf-remote-add")], ["2026-03-01", "2026-12-31"]);
    edit(&project, "upheld.toml", "[generate]", "[generate]\nman-date = '2020-02-02'");
    assert_eq!(project.upheld(&["docs"]).code, 0);
    assert_eq!(date("book-shelf"), "2020-02-02");
}

#[test]
fn the_help_in_the_source_reaches_the_pages_with_or_without_declared_members() {
    let source = r#"use clap::{Arg, Command};
        fn main() {
            let files = Arg::new("files").num_args(1..).required(true).help("Inputs").long_help("Inputs, in `order`.");
            let add = Command::new("add").about("Add").arg(files).after_help("Examples:\n  shelf add a b");
            let shelf = Command::new("shelf").about("Keeps").before_help("Beta.").version("1").propagate_version(true);
            shelf.subcommand_required(true).subcommand(add).get_matches();
        }"#;
    let manifest =
        "[package]\nname = 'shelf'\nversion = '1.2.3'\nedition = '2021'\n[dependencies]\nclap = '4'\n[workspace]\n";
    let generate = "\n[generate]\nreference = 'r.md'\nman = 'shelf.1'\n";
    for declares in [false, true] {
        let project = Project::new(&[("Cargo.toml", manifest), ("src/main.rs", source)]);
        let members = declares.then(|| {
            assert_eq!(project.upheld(&["init", "--no-scenarios"]).code, 0);
            project.read("upheld.toml")
        });
        project.write("upheld.toml", members.unwrap_or_default() + generate);
        assert_eq!(project.upheld(&["docs"]).code, 0);
        let (reference, man) = (project.read("r.md"), project.read("shelf.1"));
        for said in [
            "\nshelf <COMMAND>\n",
            "\nshelf add <files>...\n",
            "Inputs, in `order`.",
            "```text\nshelf add a b\n",
            "Beta.\n\nKeeps\n",
            "Print the version.<br>Every command below takes it",
        ] {
            assert!(reference.contains(said), "{said} is not in {reference}");
        }
        for said in ["\"shelf 1.2.3\"", "\\fR <files>...\n", "Inputs, in \\fBorder\\fR.", ".nf\n  shelf add a b\n.fi"] {
            assert!(man.contains(said), "{said} is not in {man}");
        }
    }
}

#[test]
fn the_schema_takes_null_only_where_a_file_can_hold_one() {
    let members =
        "[generate]\nconfig-schema = 's.json'\n[setting.'a.b']\ntype = 'string'\nnullable = true\nchoices = ['x']
        [setting.'a.n']\ntype = 'integer'\nminimum = 0\n";
    let table = |file: &str| {
        let project = Project::new(&[("upheld.toml", &format!("program.config-file = '{file}'\n{members}"))]);
        assert_eq!(project.upheld(&["docs"]).code, 0);
        serde_json::from_str::<serde_json::Value>(&project.read("s.json")).unwrap()["properties"]["a"].take()
    };
    let yaml = table("c.yaml");
    assert_eq!(yaml["type"], json!(["object", "null"]));
    assert_eq!(yaml["properties"]["b"], json!({ "type": ["string", "null"], "enum": ["x", null] }));
    assert_eq!(yaml["properties"]["n"], json!({ "type": "integer", "minimum": 0 }));
    assert_eq!(table("c.toml")["properties"]["b"], json!({ "type": "string", "enum": ["x"] }));
}

#[test]
fn the_schema_takes_any_key_in_a_table_that_serde_leaves_open() {
    let source = r#"use std::collections::HashMap;
        #[derive(serde::Deserialize)]
        struct Config { width: u8, plugins: Plugins, rest: Rest }
        #[derive(serde::Deserialize)]
        struct Plugins { on: bool, #[serde(flatten)] more: HashMap<String, String> }
        #[derive(serde::Deserialize)]
        struct Rest { #[serde(flatten)] all: HashMap<String, String> }
        fn main() { let _: Config = toml::from_str(&std::fs::read_to_string("config.toml").unwrap()).unwrap(); }"#;
    let manifest = "[package]\nname = 'shelf'\nedition = '2021'\n[dependencies]\ntoml = '1'\n[workspace]\n";
    let registry = "[generate]\nconfig-schema = 's.json'\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/main.rs", source), ("upheld.toml", registry)]);
    assert_eq!(project.upheld(&["docs"]).code, 0);
    let schema: serde_json::Value = serde_json::from_str(&project.read("s.json")).unwrap();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["plugins"]["additionalProperties"], true);
    assert_eq!(schema["properties"]["rest"], json!({}));
}

#[test]
fn the_output_does_not_depend_on_directory_locale_time_zone_or_environment() {
    let elsewhere = Project::from_fixture("published/awkward");
    let settings = [
        ("LC_ALL", "tr_TR.UTF-8"),
        ("TZ", "Pacific/Kiritimati"),
        ("COLUMNS", "20"),
        ("SHELF_ORDER", "year"),
        ("SOURCE_DATE_EPOCH", MARCH_2026),
    ];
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

#[test]
fn a_command_is_listed_with_its_siblings_wherever_it_is_declared() {
    let registry = "[program]\nname = 'p'\n[generate]\nreference = 'r.md'\n\
        [command.b]\n[command.'b y']\n[command.a]\n[command.'b x']\n";
    let project = Project::new(&[("upheld.toml", registry)]);
    assert_eq!(project.upheld(&["docs"]).code, 0);
    let reference = project.read("r.md");
    let headings: Vec<_> = reference.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(headings, ["`p b`", "`p b y`", "`p b x`", "`p a`"]);
}
