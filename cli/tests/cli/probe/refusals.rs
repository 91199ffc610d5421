//! Failures and swallowed arguments, which prove nothing.

use super::{assert_finds, findings, names_in_state, probe, project};

#[track_caller]
fn assert_unknown(members: &str, script: &str, name: &str) {
    let run = probe(&project(members, script));
    assert_eq!((findings(&run), names_in_state(&run, "unknown")), (vec![], vec![name.to_owned()]), "{}", run.stdout);
}

#[test]
fn a_refusal_is_known_in_any_language() {
    let script = "[ -z \"$1\" ] || { echo \"'$2' geht nicht\" >&2; exit 1; }; echo Emma";
    assert_unknown("[flag.isbn]\nvalue = 'X'\n", script, "--isbn");
}

#[test]
fn one_error_in_place_of_another_is_no_effect() {
    let members = "[flag.from-file]\nvalue = 'FILE'\n[[scenario]]\nname = 'a'\nfiles.a = 'x y'\nexpect.status = 1\n";
    let script =
        "if [ \"$1\" = --from-file ]; then echo \"bad token $(cat \"$2\" 2>&1)\"; else echo no book; fi >&2; exit 1";
    assert_unknown(members, script, "--from-file");
}

#[test]
fn a_failure_counts_only_if_the_input_is_its_cause() {
    let members = "[flag.strict]\n[[scenario]]\nname = 'a'\nstdin = 'emma'\n";
    let script = |test: &str| format!("[ \"$1\" = --strict ] && {test} && {{ echo 'no capital' >&2; exit 1; }}; true");
    assert_finds(&project(members, &script("grep -q emma")), &[]);
    assert_unknown(members, &script("true"), "--strict");
}

#[test]
fn a_flag_that_only_swallows_arguments_is_not_proven() {
    let members = "[flag.set]\nvalue = 'NAME'\n[[scenario]]\nname = 'a'\nargs = ['Emma']\n";
    assert_unknown(members, "[ \"$1\" = --set ] && shift 3; echo \"book: $1\"", "--set");
    assert_unknown(
        members,
        "[ \"$1\" = --set ] && while [ \"${1#-}\" = \"$1\" -o \"$1\" = --set ] && shift; do :; done; echo \"book: $1\"",
        "--set",
    );
}

#[test]
fn a_word_that_is_passed_on_is_no_use_of_the_flag() {
    let members = "[flag.run]\nvalue = 'CMD'\ntry = ['true']\n[flag.-n]\n[[scenario]]\nname = 'a'\nargs = ['--run', 'echo', '-n']\n";
    let script =
        "[ \"$1\" = -n ] && shift; case $1 in --run) shift; \"$@\" Emma ;; -*) echo \"what is $1\" >&2; exit 2 ;; esac";
    assert_finds(&project(members, script), &["inert -n"]);
}

#[test]
fn a_flag_that_must_stand_alone_is_tried_alone() {
    let members = "[flag.about]\n[[scenario]]\nname = 'a'\nargs = ['Emma']\n";
    let script = |alone: &str| {
        format!(
            "case $* in {alone} --about*) echo '--about is not allowed here' >&2; exit 2 ;; *) echo \"book $1\" ;; esac"
        )
    };
    assert_finds(&project(members, &script("--about) echo 'a shelf' ;;")), &[]);
    assert_finds(&project(members, &script("")), &["rejected --about"]);
}

#[test]
fn a_declared_value_that_fails_in_one_scenario_only_is_unknown() {
    let members =
        "[flag.wait]\nvalue = 'N'\ntry = ['1']\n[[scenario]]\nname = 'a'\n[[scenario]]\nname = 'b'\nargs = ['far']\n";
    let script = "case $* in *nonsense*) echo what >&2; exit 2 ;; --wait*far) echo 'raise --wait' >&2; exit 1 ;; esac; echo Emma";
    assert_unknown(members, script, "--wait");
}

#[test]
fn a_flag_that_another_takes_for_its_value_is_not_proven() {
    let members = "[flag.-d]\n[flag.-e]\n[[scenario]]\nname = 'a'\nargs = ['Emma']\n";
    let script =
        "while :; do case $1 in -d) shift 2 ;; -e) shift ;; -*) echo 'bad option' >&2; exit 2 ;; *) break ;; esac; done
echo \"book: $1\"";
    let run = probe(&project(members, script));
    assert_eq!(findings(&run), ["inert -e"], "{}", run.stdout);
}

#[test]
fn a_flag_that_only_the_top_level_takes_is_tried_there() {
    let members = "[flag.version]\n[command.list]\n[[scenario]]\nname = 'a'\ncommand = 'list'\n";
    let script =
        "case $* in --version) echo 1.0 ;; list) echo Emma ;; '') ;; *) echo \"unknown flag $1\" >&2; exit 1 ;; esac";
    assert_finds(&project(members, script), &[]);
}

#[test]
fn an_occasional_line_changes_no_verdict() {
    let script = "echo Emma; [ \"$1\" != --real ] || echo more; [ $((SRANDOM % 5)) != 0 ] || echo 'a tip'";
    let project =
        project("[flag.real]\nshort = 'r'\n[flag.idle]\n", &format!("[ \"$1\" != -r ] || set -- --real\n{script}"));
    (0..8).for_each(|_| assert_finds(&project, &["inert --idle"]));
}

#[test]
fn a_flag_that_is_taken_only_after_two_dashes_is_tried_there() {
    let members = "[flag.-s]\n[[scenario]]\nname = 'a'\nargs = ['Emma']\n";
    let script = |word: &str| {
        format!("case $1 in --) shift ;; -*) echo \"what is $1\" >&2; exit 2 ;; esac\nfor word; do {word}; done")
    };
    let knows_it = "case $word in -s) mark=! ;; -*) echo \"$word is no book\" >&2 ;; *) echo $word$mark ;; esac";
    assert_finds(&project(members, &script(knows_it)), &[]);
    let with_a_flag = "[flag.-l]\n[flag.-s]\n[[scenario]]\nname = 'a'\nargs = ['-l', 'Emma']\n";
    assert_finds(&project(with_a_flag, &format!("[ \"$1\" = -l ] && shift && echo long\n{}", script(knows_it))), &[]);
    assert_finds(&project(members, &script("echo ${#word}")), &["rejected -s"]);
    assert_finds(&project(members, &script("[ $word = Emma ] || echo \"no $word\" >&2; echo book")), &["rejected -s"]);
}

#[test]
fn a_failure_that_comes_and_goes_proves_nothing() {
    let script = "echo Emma; [ \"$1\" != --fast ] || { echo quick; [ $((SRANDOM % 2)) = 0 ]; }";
    let project = project("[flag.fast]\n", script);
    let is_unknown = || probe(&project).stdout.contains("fails in some runs and not in others");
    assert!((0..40).any(|_| is_unknown()));
}

#[test]
fn a_value_to_try_may_name_a_file_of_the_project() {
    let script = "[ \"$1\" = --config ] || exit 0; [ -f \"$2\" ] || { echo \"invalid value '$2' for --config\" >&2; exit 2; }; cat \"$2\"; : >\"$2\"";
    let project = project("[flag.config]\nvalue = 'FILE'\ntry = ['etc/my.cfg']\n", script);
    assert_finds(&project, &["rejected --config"]);
    project.write("etc/my.cfg", "Emma\n");
    let run = project.upheld(&["probe", "--format", "json", "--unconfined"]);
    assert_eq!((findings(&run), names_in_state(&run, "proven")), (vec![], vec!["--config".to_owned()]));
    assert_eq!(project.read("etc/my.cfg"), "Emma\n");
}
