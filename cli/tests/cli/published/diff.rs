use std::process::Command;

use super::{edit, findings, shelf};
use crate::support::{Project, Run};

fn git(project: &Project, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
    git.current_dir(project.path()).args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
    let output = git.args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn commit(project: &Project) {
    git(project, &["add", "--all"]);
    git(project, &["commit", "--quiet", "--message", "Change"]);
}

/// Committed on `main`, with the branch `topic` checked out.
fn branched(project: Project) -> Project {
    git(&project, &["init", "--quiet", "--initial-branch", "main"]);
    commit(&project);
    git(&project, &["switch", "--quiet", "--create", "topic"]);
    project
}

fn diff(project: &Project) -> Run {
    project.upheld(&["diff", "--base", "main", "--format", "json"])
}

fn on_main(project: &Project, change: impl Fn()) {
    git(project, &["switch", "--quiet", "main"]);
    change();
    commit(project);
    git(project, &["switch", "--quiet", "topic"]);
}

#[test]
fn a_break_needs_an_epoch_above_the_bases_and_an_addition_does_not() {
    let project = branched(shelf());
    edit(&project, "upheld.toml", "[command.tools]", "[command.lend]\n[command.tools]");
    assert_eq!(diff(&project).code, 0);
    edit(&project, "upheld.toml", "default = \"file\"", "default = \"title\"");
    let status = git(&project, &["status", "--porcelain"]);
    let run = diff(&project);
    assert_eq!((run.code, findings(&run)), (1, vec!["breaking-change --order".to_owned()]));
    assert!(run.stdout.contains("epoch = 4"));
    assert_eq!(git(&project, &["status", "--porcelain"]), status);
    edit(&project, "upheld.toml", "epoch = 3", "epoch = 4");
    let run = project.upheld(&["diff", "--base", "main", "--format", "markdown"]);
    assert_eq!(run.code, 0);
    let listed = "### Breaks\n\n- flag `list --order` changed its default from `file` to `title`\n\n\
        ### Additions\n\n- command `lend` is new\n";
    assert!(run.stdout.contains(listed), "{}", run.stdout);
}

#[test]
fn two_branches_cannot_take_one_number() {
    let project = branched(shelf());
    on_main(&project, || edit(&project, "upheld.toml", "epoch = 3", "epoch = 4"));
    edit(&project, "upheld.toml", "epoch = 3", "epoch = 4");
    let run = diff(&project);
    assert_eq!(findings(&run), ["breaking-change epoch"]);
    assert!(run.stdout.contains("also taken on `main`; take 5"), "{}", run.stdout);
}

#[test]
fn an_epoch_that_fell_behind_is_told_the_number_to_take() {
    let project = branched(shelf());
    on_main(&project, || edit(&project, "upheld.toml", "epoch = 3", "epoch = 6"));
    git(&project, &["rebase", "--quiet", "main"]);
    assert_eq!(diff(&project).code, 0);
    edit(&project, "upheld.toml", "epoch = 6", "epoch = 4");
    assert!(diff(&project).stdout.contains("epoch 4 fell behind: `main` is at 6; take 6"));
    edit(&project, "upheld.toml", "[command.tools]", "[command.kit]");
    let run = diff(&project);
    assert!(run.code == 1 && run.stdout.contains("take 7"), "{}", run.stdout);
}

#[test]
fn without_a_registry_the_source_is_compared_even_in_a_subdirectory() {
    let manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nclap = '4'\n";
    let source = "use clap::Parser;\n#[derive(Parser)]\nstruct Cli {\n    /// Say more.\n    #[arg(short, long)]\n    verbose: bool,\n}\n\
        fn main() { let _ = Cli::parse(); }\n";
    let project = branched(Project::new(&[("tool/Cargo.toml", manifest), ("tool/src/main.rs", source)]));
    let diff = || project.upheld(&["diff", "tool", "--base", "main", "--format", "json"]);
    assert_eq!(findings(&diff()), [""; 0]);
    project.write("tool/upheld.toml", "[flag.verbose]\n");
    assert_eq!(findings(&diff()), [""; 0], "adopting a short registry breaks nothing");
    edit(&project, "tool/src/main.rs", "verbose:", "loud:");
    assert_eq!(findings(&diff()), ["breaking-change --verbose"]);
    edit(&project, "tool/src/main.rs", "fn main()", "fn main(");
    let run = diff();
    assert!(run.code == 2 && run.stderr.contains("src/main.rs"), "{}", run.stderr);
}

#[test]
fn a_directory_outside_git_an_unknown_revision_and_a_bad_base_are_named() {
    let project = shelf();
    let refusal = |base: &str| {
        let run = project.upheld(&["diff", &format!("--base={base}")]);
        assert_eq!(run.code, 2);
        run.stderr
    };
    assert!(refusal("main").contains("not inside a git repository"));
    git(&project, &["init", "--quiet", "--initial-branch", "main"]);
    edit(&project, "upheld.toml", "epoch", "epoc");
    commit(&project);
    edit(&project, "upheld.toml", "epoc", "epoch");
    assert!(refusal("v9").contains("unknown revision `v9`"));
    assert!(refusal("--all").contains("unknown revision `--all`"));
    assert!(refusal("main").contains("main:upheld.toml:6:1: unknown key `epoc`"));
}

/// A program whose parser has these fields.
fn with_fields(project: &Project, clap: &str, attribute: &str, fields: &str) {
    let package = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'\n";
    project.write("Cargo.toml", format!("{package}[dependencies]\nclap = '{clap}'\n"));
    let parser = format!("use clap::Parser;\n#[derive(Parser)]\n{attribute}\nstruct Cli {{\n{fields}\n}}\n");
    project.write("src/main.rs", parser + "fn main() { let _ = Cli::parse(); }\n");
}

fn program(fields: &str, registry: Option<&str>) -> Project {
    let project = Project::new(&[]);
    with_fields(&project, "4", "", fields);
    registry.into_iter().for_each(|text| project.write("upheld.toml", text));
    branched(project)
}

/// Each change as `impact: message`.
fn changes(run: &Run) -> Vec<String> {
    let report = run.json();
    assert!(report["error"].is_null(), "{}", report["error"]);
    let all = report["changes"].as_array().into_iter().flatten();
    all.map(|it| format!("{}: {}", it["impact"].as_str().unwrap(), it["message"].as_str().unwrap())).collect()
}

#[test]
fn a_forgotten_sync_fails_whatever_the_epoch() {
    let project = program("/// Say more.\n#[arg(long)] verbose: bool,", Some("[flag.verbose]\nabout = 'Say more.'\n"));
    edit(&project, "src/main.rs", "verbose:", "loud:");
    let run = diff(&project);
    assert_eq!((run.code, changes(&run)), (1, vec!["break: flag `--verbose` was renamed to `--loud`".to_owned()]));
    assert!(run.stdout.contains("run `upheld sync`") && !run.stdout.contains("is the same"), "{}", run.stdout);
    edit(&project, "upheld.toml", "[flag", "[program]\nepoch = 1\n[flag");
    let run = diff(&project);
    assert_eq!(findings(&run), ["registry-drift --loud", "registry-drift --verbose"]);
    assert_eq!((run.code, project.upheld(&["sync"]).code, diff(&project).code), (1, 0, 0));
}

#[test]
fn drift_that_changes_no_surface_is_left_to_check() {
    let project =
        program("/// Old.\n#[arg(long)] all: bool, #[arg(long)] extra: bool,", Some("[flag.all]\nabout = 'Old.'\n"));
    edit(&project, "src/main.rs", "Old.", "New.");
    let run = diff(&project);
    assert_eq!((run.code, changes(&run)), (0, Vec::new()));
    edit(&project, "src/main.rs", "#[arg(long)] extra: bool,", "");
    assert_eq!(changes(&diff(&project)), ["break: flag `--extra` was removed"], "the base's registry had missed it");
}

#[test]
fn a_short_registry_hides_no_break_and_a_longer_one_invents_none() {
    let fields = "/// Tags.\n#[arg(long, value_delimiter = ',')] tags: Vec<String>,";
    let project = program(fields, Some("[flag.tags]\nabout = 'Tags.'\nvalue = 'TAG'\nrepeatable = true\n"));
    assert_eq!(findings(&project.upheld(&["check", "--only=registry-drift", "--format=json"])), [""; 0]);
    edit(&project, "src/main.rs", "','", "';'");
    assert_eq!(changes(&diff(&project)), ["break: flag `--tags` changed its delimiter from `,` to `;`"]);
    edit(&project, "src/main.rs", "';'", "','");
    edit(&project, "upheld.toml", "repeatable", "delimiter = ','\nrepeatable");
    assert_eq!(changes(&diff(&project)), [""; 0]);
}

#[test]
fn the_same_command_line_in_a_newer_parser_has_no_break() {
    let project = Project::new(&[]);
    let old = "#[clap(long, multiple_occurrences = true)] all: bool, #[clap(long)] tls_key: Option<String>,
        #[clap(long, requires = \"tls-key\")] cert: Option<String>,
        #[clap(long, parse(from_str = version))] ssl: Option<std::option::Option<u8>>,
        #[clap(long, number_of_values = 1, multiple = true)] name: Vec<String>,
        #[clap(long, multiple_values = true, require_delimiter = true)] blocks: Vec<String>,
        #[clap(multiple_values = true)] file: Option<String>, #[clap(last = true)] rest: Vec<String>,";
    with_fields(&project, "3", "", old);
    let project = branched(project);
    let new = "#[arg(long)] all: bool, #[arg(long)] tls_key: Option<String>,
        #[arg(long, requires = \"tls_key\")] cert: Option<String>, #[arg(long)] ssl: Option<u8>,
        #[arg(long)] name: Vec<String>, #[arg(long, value_delimiter = ',')] blocks: Vec<String>,
        #[arg(num_args(1..))] file: Option<String>, #[arg(last = true)] rest: Vec<String>,";
    with_fields(&project, "4", "#[command(args_override_self = true)]", new);
    assert_eq!(findings(&diff(&project)), [""; 0]);
    with_fields(&project, "4", "", &new.replace("#[arg(num_args(1..))]", ""));
    assert_eq!(findings(&diff(&project)), ["breaking-change --all", "breaking-change file"]);
}

#[test]
fn a_possible_break_is_a_warning_at_its_declaration() {
    let fields =
        "#[arg(long, default_value = \"a\")] mode: Option<String>,\n#[arg(long, value_parser = known)] shell: String,";
    let project = program(fields, None);
    edit(&project, "src/main.rs", ", default_value = \"a\"", "");
    edit(&project, "src/main.rs", "known", "[\"sh\"]");
    let run = diff(&project);
    let expected = [
        "possible-break: flag `--mode` lost its default, `a`",
        "possible-break: flag `--shell` is narrowed to the choices `sh`",
    ];
    assert_eq!((run.code, changes(&run)), (0, expected.map(String::from).into()));
    let finding = &run.json()["findings"][0];
    assert_eq!((finding["file"].as_str(), finding["line"].as_u64()), (Some("src/main.rs"), Some(5)));
    assert_eq!(project.upheld(&["diff", "--base=main", "--deny=warnings"]).code, 1);
}

#[test]
fn a_flag_that_moved_out_of_sight_is_not_called_removed_but_a_renamed_program_is_a_break() {
    let project = program("#[arg(long)] all: bool, #[arg(long)] verbose: bool,", None);
    edit(&project, "src/main.rs", "#[arg(long)] verbose: bool", "#[command(flatten)] log: elsewhere::Log");
    edit(&project, "Cargo.toml", "name = 'p'", "name = 'q'");
    let expected = ["break: the program `p` was renamed to `q`", "possible-break: flag `--verbose` was removed"];
    assert_eq!(changes(&diff(&project)), expected);
}

#[test]
fn two_revisions_are_compared_whatever_the_work_tree_holds() {
    let project = branched(shelf());
    edit(&project, "upheld.toml", "default = \"file\"", "default = \"title\"");
    commit(&project);
    git(&project, &["tag", "v2"]);
    let between =
        |path: &str, head: &str| project.upheld(&["diff", path, "--base=main", "--head", head, "--format=json"]);
    assert_eq!(between(".", "v2").json()["findings"][0]["file"], "upheld.toml");
    project.write("upheld.toml", "not a registry");
    for path in [".", "upheld.toml"] {
        let run = between(path, "v2");
        assert_eq!((run.code, findings(&run)), (1, vec!["breaking-change --order".to_owned()]));
        let finding = &run.json()["findings"][0];
        assert!(finding["file"].is_null() && finding["notes"][0].as_str().unwrap().contains(" at `v2`"), "{finding}");
    }
    assert_eq!(between(".", "main").code, 0);
    assert!(between(".", "v3").stderr.contains("unknown revision `v3`"));
}

#[test]
fn a_base_without_a_project_is_empty_and_one_that_cannot_be_read_is_refused() {
    let project = branched(Project::new(&[("README.md", "Soon.")]));
    with_fields(&project, "4", "", "#[arg(long)] all: bool,");
    assert_eq!(changes(&diff(&project)), ["addition: the program `p` is new"]);
    commit(&project);
    on_main(&project, || project.write("Cargo.toml", "[package"));
    let run = diff(&project);
    assert!(run.code == 2 && run.stderr.contains("main:Cargo.toml"), "{}", run.stderr);
}

#[test]
fn a_flag_that_one_command_lost_is_removed_though_another_has_it() {
    let project = program("#[command(subcommand)] action: Action,", None);
    let commands = "#[derive(clap::Subcommand)]\nenum Action { Add { #[arg(long)] force: bool }, Drop { #[arg(long)] force: bool } }\n";
    project.write("src/main.rs", project.read("src/main.rs") + commands);
    commit(&project);
    edit(&project, "src/main.rs", "Add { #[arg(long)] force: bool }", "Add");
    let run = project.upheld(&["diff", "--base=HEAD", "--format=json"]);
    assert_eq!(changes(&run), ["break: flag `add --force` was removed"]);
}

#[test]
fn what_may_be_given_together_is_compared_however_it_is_declared() {
    let fields = |a: &str, b: &str| {
        format!("#[arg(long, {a})] a: bool,\n#[arg(long, {b})] b: Option<String>,\n#[arg(long)] c: bool,")
    };
    let conflict = "break: flag `--a` can no longer be given with `--b`";
    let by_group = "#[command(group(clap::ArgGroup::new(\"g\").args([\"a\"]).conflicts_with(\"b\")))]";
    let one_of = "#[command(group(clap::ArgGroup::new(\"g\").args([\"a\", \"c\"]).multiple(true).required(true)))]";
    for (base, attribute, head, expected) in [
        (fields("", ""), "", fields("conflicts_with = \"b\"", ""), &[conflict][..]),
        (fields("", ""), "", fields("group = \"g\"", "group = \"g\""), &[conflict]),
        (fields("", ""), by_group, fields("", ""), &[conflict]),
        (fields("", ""), "", fields("exclusive = true", ""), &[&format!("{conflict}, `--c`")]),
        (fields("", "conflicts_with = \"a\""), by_group, fields("", ""), &[]),
        (fields("conflicts_with_all = other::ids()", ""), by_group, fields("", ""), &[&format!("possible-{conflict}")]),
        (
            fields("", ""),
            "",
            fields("", "require_equals = true"),
            &["break: flag `--b` now needs `=` before its value"],
        ),
        (fields("", ""), one_of, fields("", ""), &["possible-break: the program `p` now needs one of `--a`, `--c`"]),
        (
            fields("", ""),
            "",
            fields("", "") + "#[arg(long, exclusive = true)] d: bool",
            &["addition: flag `--d` is new"],
        ),
    ] {
        for registry in [None, Some("[flag.a]\n[flag.b]\nvalue = 'B'\n[flag.c]\n")] {
            let project = program(&base, registry);
            with_fields(&project, "4", attribute, &head);
            assert_eq!(changes(&diff(&project)), expected, "{attribute} {head} {registry:?}");
        }
    }
}

#[test]
fn a_new_conflict_is_a_break_in_every_language() {
    let python = "import argparse\np = argparse.ArgumentParser()\ng = p.add_argument_group()\n\
        g.add_argument('--a')\ng.add_argument('--dry-run')\nprint(p.parse_args())\n";
    let node = "#!/usr/bin/env node\nconst { program, Option } = require('commander');\n\
        program.option('--dry-run').addOption(new Option('--a')).parse();\nconsole.log(program.opts());\n";
    let go = "package main\nimport \"github.com/spf13/cobra\"\nfunc main() {\nc := &cobra.Command{Use: \"p\"}\n\
        c.Flags().Bool(\"a\", false, \"\")\nc.Flags().Bool(\"dry-run\", false, \"\")\nc.Execute()\n}\n";
    let marked = "c.MarkFlagsMutuallyExclusive(\"a\", \"dry-run\")\nc.Execute()";
    for (manifest, source, from, to) in [
        (
            ("pyproject.toml", "[project]\nname = 'p'"),
            ("p/__main__.py", python),
            "argument_group",
            "mutually_exclusive_group",
        ),
        (("package.json", r#"{"name": "p", "bin": "p.js"}"#), ("p.js", node), "'--a')", "'--a').conflicts('dryRun')"),
        (("go.mod", "module p\n"), ("main.go", go), "c.Execute()", marked),
    ] {
        let project = branched(Project::new(&[manifest, source]));
        edit(&project, source.0, from, to);
        let run = diff(&project);
        let [change] = &changes(&run)[..] else { panic!("{}", run.stdout) };
        assert!(
            run.code == 1 && ["`--a`", "`--dry-run`", "be given with"].iter().all(|it| change.contains(it)),
            "{change}"
        );
    }
}

#[test]
fn beside_an_old_doubt_a_setting_is_removed_only_if_its_table_is_still_seen() {
    let manifest = "[package]\nname = 'p'\nedition = '2021'\n[dependencies]\nserde = '1'\ntoml = '1'\noutside = '1'\n";
    let source = "#[derive(serde::Deserialize)] struct Config { a: u8, b: u8, deny: Deny }\n\
        #[derive(serde::Deserialize)] struct Deny { c: u8 }\n\
        fn main() {\n let text = std::fs::read_to_string(\"config.toml\").unwrap();\n\
        let config: Config = toml::from_str(&text).unwrap();\n\
        let more: outside::Config = toml::from_str(&text).unwrap();\n outside::run(config, more) }\n";
    let project = branched(Project::new(&[("Cargo.toml", manifest), ("src/main.rs", source)]));
    edit(&project, "src/main.rs", "b: u8, deny: Deny", "");
    let expected = ["break: setting `b` was removed", "possible-break: setting `deny.c` was removed"];
    assert_eq!(changes(&diff(&project)), expected);
}
