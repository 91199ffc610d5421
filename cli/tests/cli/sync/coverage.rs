//! A member is removed only where the source was read completely.

use super::{MANIFEST, drifts, project, with_commands};
use crate::support::Project;

const MEMBERS: &str = "[flag.verbose]\n[command.list]\n# Careful.\n[command.purge]\nnever-run = 'It deletes.'\n\
    [command.purge.flag.all]\n[command.purge.argument.shelf]\n[setting.width]\ntry = [3]\n";

/// Has a setting and a variable of its own, and a flag that nothing reads.
const RUST: &str = r#"
    #[derive(serde::Deserialize)] pub struct Config { pub depth: u8 }
    pub fn load() -> Config { toml::from_str(&std::env::var("SHELF_CORE").unwrap()).unwrap() }
    #[derive(clap::Parser)] struct Cli { #[arg(long)] verbose: bool }
    fn main() { Cli::parse(); println!("{}", load().depth); }
"#;

fn assert_untouched(project: &Project, why: &str) -> i32 {
    let before = project.read("upheld.toml");
    assert_eq!(drifts(project), [""; 0], "{why}");
    let run = project.upheld(&["sync"]);
    assert!(run.stdout.contains(why) && !run.stdout.contains("up to date"), "{why}: {}{}", run.stdout, run.stderr);
    assert_eq!(project.read("upheld.toml"), before, "{why}");
    run.code
}

#[test]
fn the_registry_of_another_program_is_not_held_to_the_rust_beside_it() {
    let python = "run = ['python3', '{root}/shelf.py']";
    let library = RUST.lines().take(3).collect::<String>();
    for (file, source, run) in
        [("src/lib.rs", &*library, python), ("src/lib.rs", &library, ""), ("src/main.rs", RUST, python)]
    {
        let registry = format!("[program]\nname = 'shelf'\n{run}\n{MEMBERS}");
        let readme = "```sh\nshelf purge --all\n```\n";
        let project = Project::new(&[
            ("Cargo.toml", MANIFEST),
            (file, source),
            ("upheld.toml", &registry),
            ("README.md", readme),
        ]);
        assert_eq!(assert_untouched(&project, "whose source is not read"), 2);
        assert_eq!(project.upheld(&["check", "--only", "doc-ghost"]).code, 0);
    }
}

#[test]
fn the_rust_beside_another_program_is_still_checked_and_can_be_waived() {
    let registry = format!("[program]\nname = 'shelf'\nrun = ['python3', 'shelf.py']\n{MEMBERS}");
    let project = project(RUST, &registry);
    assert_eq!(project.upheld(&["check", "--only", "flag-unread"]).code, 1);
    project.write("upheld.toml", registry + "[[waiver]]\nrule = 'flag-unread'\nname = '--verbose'\nreason = 'Old.'\n");
    assert_eq!(project.upheld(&["check", "--only", "flag-unread,waiver-stale"]).code, 0);
}

#[test]
fn nothing_is_removed_where_no_parser_is_found() {
    for main in [
        "fn main() { outside::run() }",
        "include!(concat!(env!(\"OUT_DIR\"), \"/cli.rs\"));\nfn main() { run(Cli::parse()) }",
        "outside::program!();",
        "#[cfg(feature = \"cli\")] mod cli;\nfn main() { cli::run() }",
    ] {
        assert_eq!(assert_untouched(&project(main, MEMBERS), "may still exist"), 2);
    }
}

#[test]
fn nothing_is_removed_where_the_parser_that_is_found_may_not_be_all() {
    let cli = "#[derive(clap::Parser)] struct Cli { #[arg(long)] verbose: bool }";
    let flattening = cli.replace("bool", "bool, #[command(flatten)] rest: outside::Rest");
    let builder = "Command::new(\"shelf\").arg(Arg::new(\"v\").long(\"verbose\").action(ArgAction::SetTrue))";
    let builder = format!("use clap::{{Arg, ArgAction, Command}};\nfn cli() -> Command {{ {builder} }}");
    for (items, main, why) in [
        (cli, "outside::run()", "no call that runs its parser"),
        (cli, "Cli::parse(); outside::Cli::parse();", "cannot be followed"),
        (cli, "Cli::from_arg_matches(&outside::extend(Cli::command()).get_matches());", "cannot be followed"),
        (&builder, "outside::extend(cli()).get_matches();", "cannot be followed"),
        (&builder, "cli().with_common_flags().get_matches();", "cannot be followed"),
        (&builder, "outside::run(cli())", "no call that runs its parser"),
        (&flattening, "Cli::parse();", "not understood"),
    ] {
        assert_eq!(assert_untouched(&project(&format!("{items}\nfn main() {{ {main} }}"), MEMBERS), why), 0);
    }
}

#[test]
fn a_command_that_is_picked_out_before_the_parser_runs_stays() {
    let first = "fn main() { if std::env::args().nth(1).as_deref() == Some(\"purge\") { return outside::purge(); }";
    let main = with_commands("List").replace("fn main() {", first);
    assert_untouched(&project(&main, "[command.list]\n[command.purge]\n"), "kept command `purge`");
}

#[test]
fn a_script_around_the_binary_may_add_members_and_cargo_does_not() {
    let registry =
        |run: &str| format!("[program]\nname = 'shelf'\nrun = {run}\n[command.list]\n[command.add]\n[command.purge]\n");
    assert_untouched(&project(&with_commands("List, Add"), &registry("['{root}/bin/shelf']")), "`run` starts another");
    for run in ["['cargo', 'run', '--']", "['{root}/target/debug/shelf']", "['shelf']"] {
        let project = project(&with_commands("List, Add"), &registry(run));
        assert_eq!(project.upheld(&["sync"]).stdout, "upheld.toml: removed command `purge`\n");
    }
}

#[test]
fn each_kind_is_removed_by_its_own_coverage() {
    let config = "#[derive(serde::Deserialize)] struct Config { depth: u8 }";
    let source = |load: &str| {
        let main = format!("fn main() {{ let config: Config = toml::from_str(\"\").unwrap(); {load}");
        with_commands("List").replace("fn main() {", &main) + config
    };
    for (load, stays) in [("", false), ("let more: outside::Config = toml::from_str(\"\").unwrap();", true)] {
        let project = project(&source(load), &format!("{MEMBERS}[setting.depth]\n"));
        assert_eq!(project.upheld(&["sync"]).code, 0);
        let width = if stays { "[setting.width]\ntry = [3]\n" } else { "" };
        assert_eq!(project.read("upheld.toml"), format!("[command.list]\n{width}[setting.depth]\n"));
    }
}

#[test]
fn a_parser_in_an_included_file_and_a_restyled_one_are_read_completely() {
    for main in ["Cli::parse();", "Cli::from_arg_matches(&Cli::command().term_width(80).get_matches());"] {
        let project =
            project(&format!("include!(\"cli.rs\");\nfn main() {{ {main} }}"), "[command.list]\n[command.old]\n");
        project.write("src/cli.rs", "#[derive(clap::Parser)] enum Cli { List }");
        assert_eq!(project.upheld(&["sync"]).stdout, "upheld.toml: removed command `old`\n", "{main}");
    }
}

#[test]
fn source_that_does_not_parse_changes_nothing_and_is_no_success() {
    let project = project(&(with_commands("List, Add") + "mod broken;"), MEMBERS);
    project.write("src/broken.rs", "fn (");
    let run = project.upheld(&["sync"]);
    assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains("src/broken.rs"), "{}", run.stderr);
    assert_eq!(project.read("upheld.toml"), MEMBERS);
    let waiver = "[[waiver]]\nrule = 'file-skipped'\nname = 'src/broken.rs'\nreason = 'New syntax.'\n";
    project.write("upheld.toml", format!("{MEMBERS}{waiver}"));
    let run = project.upheld(&["sync"]);
    assert!(run.stdout.contains("added command `add`") && !run.stdout.contains("removed"), "{}", run.stdout);
    assert!(!project.upheld(&["sync"]).stdout.contains("up to date"));
}
