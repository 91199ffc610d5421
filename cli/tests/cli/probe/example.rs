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
    assert_eq!((findings(&run), run.code), (vec!["inert --idle".to_owned()], 0));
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
    assert!(written.contains("\"{root}/shelf.py\"") && written.contains("args = [\"books.txt\"]"), "{written}");
    assert_eq!(findings(&probe(&project)), ["inert --idle"]);

    assert_eq!((project.upheld(&init).code, project.read("upheld.toml")), (2, written));
    assert_eq!(project.upheld(&["init", "--waive-existing"]).code, 0);
    let run = probe(&project);
    assert_eq!((names_in_state(&run, "waived"), run.code), (vec!["--idle".to_owned()], 0));
}
