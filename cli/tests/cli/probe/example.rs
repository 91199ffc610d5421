//! Programs with no registry, whose flags come from `--help`.

use super::{findings, names_in_state, probe, probe_example};
use crate::support::Project;

const SHELF: &str = r#"
import argparse
parser = argparse.ArgumentParser(prog="shelf", description="Keeps books.")
parser.add_argument("--shout", action="store_true")
commands = parser.add_subparsers(dest="command", required=True)
listing = commands.add_parser("list", help="list the books")
listing.add_argument("file")
listing.add_argument("-n", "--limit", type=int, default=9, help="most books (default: 9)")
listing.add_argument("--idle", action="store_true")
commands.add_parser("count", help="count the books").add_argument("--roman", action="store_true")
args = parser.parse_args()
text = "".join(open(args.file).readlines()[:args.limit]) if args.command == "list" else "ii" if args.roman else "two"
print(text.upper() if args.shout else text)
"#;

fn shelf() -> Project {
    let readme = "# Shelf\n\n```console\n$ shelf list --limit 1 books.txt\nEmma\n```\n";
    Project::new(&[("shelf.py", SHELF), ("books.txt", "Emma\nUlysses\n"), ("README.md", readme)])
}

#[test]
fn the_subcommand_of_the_example_is_probed_with_the_flags_above_it() {
    let run = probe_example(&shelf(), &["--", "python3", "shelf.py", "list", "books.txt"]);
    assert_eq!((findings(&run), run.code), (vec![], 0));
    assert_eq!(names_in_state(&run, "unknown"), ["--idle"]);
    assert_eq!(names_in_state(&run, "proven"), ["list", "--help", "--shout", "--limit"]);
}

#[test]
fn what_each_flag_changed_is_printed() {
    let run = Project::new(&[("a", "x\n")]).upheld(&["probe", "--", "cat", "a"]);
    assert!(run.stdout.contains("cat --show-ends a\n    - x\n    + x$"), "{}", run.stdout);
}

#[test]
fn a_program_without_help_is_not_judged() {
    let run = probe_example(&Project::new(&[("quiet.sh", "echo hello")]), &["--", "sh", "quiet.sh"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("lists no flag"));
}

#[test]
fn init_writes_scenarios_from_the_readme_and_can_waive_what_they_show() {
    let project = shelf();
    let init = ["init", "--", "python3", "shelf.py"];
    assert_eq!(project.upheld(&init).stdout, "wrote upheld.toml: 2 commands, 5 flags, 2 scenarios\n");
    let written = project.read("upheld.toml");
    assert!(written.contains("\"{root}/shelf.py\"") && written.contains("\"1\", \"books.txt\"]"), "{written}");
    assert_eq!(findings(&probe(&project)), ["inert --idle"]);

    assert_eq!((project.upheld(&init).code, project.read("upheld.toml")), (2, written));
    assert_eq!(project.upheld(&["init", "--waive-existing"]).code, 0);
    let run = probe(&project);
    assert_eq!((names_in_state(&run, "waived"), run.code), (vec!["--idle".to_owned()], 0));
}

const NOTES: &str = r#"
case $1 in
    --help) printf 'Usage: notes [--loud] COMMAND\n\nExamples:\n  notes --loud list\n\nCommands:\n  add   Add.\n  list  List.\n  sum   Sum.\n  drop  Drop.\n\nOptions:\n  --loud  Shout.\n' ;;
    --loud) echo EMMA ;;
    add) [ "$2" ] && cat >>"$2" ;;
    list) cat <"${2:-/dev/null}" ;;
    sum) [ "$2" ] && wc -w <"$2" ;;
    *) exit 2 ;;
esac
"#;

#[test]
fn init_keeps_the_examples_that_run_with_their_input_and_writes_no_filler() {
    let readme = "```sh\necho 'a b' | notes add my.db\nnotes list my.db\nnotes drop all\nnotes sum *.png\nnotes sum <FILE>\n```\n\n\
        Given `shelf.txt`:\n\n```\nEmma Ulysses\n```\n\n```console\n$ notes sum shelf.txt\n2\n```\n";
    let project = Project::new(&[("notes", NOTES), ("README.md", readme)]);
    assert_eq!(project.upheld(&["init", "--waive-existing", "--", "sh", "notes"]).code, 0);
    let written = project.read("upheld.toml");
    for kept in ["a b", "{program} add my.db", "Emma Ulysses", "before = [\"--loud\"]"] {
        assert!(written.contains(kept), "{kept}: {written}");
    }
    assert!(
        ["command = \"drop\"", "png", "<FILE>", "scenario-failed"].iter().all(|it| !written.contains(it)),
        "{written}"
    );
    let run = probe(&project);
    assert_eq!((names_in_state(&run, "unknown"), run.code), (vec!["drop".to_owned()], 0), "{}", run.stdout);
}

#[test]
fn a_scenario_that_fails_is_never_waived() {
    let project =
        super::project("[flag.a]\n[[scenario]]\nname = 'a'\n[[scenario]]\nname = 'b'\nargs = ['x']", "[ \"$1\" != x ]");
    let run = project.upheld(&["init", "--waive-existing"]);
    assert!(run.stderr.contains("not waived") && !project.read("upheld.toml").contains("scenario-failed"));
}

#[test]
fn an_example_may_give_a_verdict_and_may_not_just_fail() {
    let lint = "case $1 in --help) echo '  --count  Count them.'; exit ;; --count) grep -c x \"$2\" >&2 && exit 3 ;;
        -*) echo \"what is $1\" >&2; exit 2 ;; *) grep x \"$1\" >&2 && exit 3 ;; esac; [ -e \"${2:-$1}\" ]";
    let project = Project::new(&[("lint.sh", lint), ("in/a", "x\n")]);
    let run = probe_example(&project, &["--dir=in", "--", "sh", "lint.sh", "a"]);
    assert_eq!((names_in_state(&run, "proven"), run.code), (vec!["--count".to_owned()], 0), "{}", run.stdout);
    assert_eq!(probe_example(&project, &["--dir=in", "--", "sh", "lint.sh", "gone"]).code, 2);
}

#[test]
fn a_silent_flag_gets_a_finding_only_if_the_source_never_reads_it() {
    let source = "use clap::Parser;\n#[derive(Parser)]\nstruct Cli { #[arg(long)] idle: bool, #[arg(long)] rare: bool }\n\
        fn main() { if Cli::parse().rare { println!() } }";
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'shelf'\n[dependencies]\nclap = '4'\n"),
        ("src/main.rs", source),
        ("shelf", "[ \"$1\" != --help ] || printf '  --idle  Idle.\\n  --rare  Rare.\\n'"),
    ]);
    let run = probe_example(&project, &["--", "sh", "shelf"]);
    assert_eq!(
        (findings(&run), names_in_state(&run, "unknown")),
        (vec!["inert --idle".to_owned()], vec!["--rare".to_owned()])
    );
}
