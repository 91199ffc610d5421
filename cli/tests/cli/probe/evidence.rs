//! What is, and what is not, taken for an effect.

use super::{assert_finds, findings, names_in_state, probe, project};

const TWO: &str = "[flag.real]\n[flag.idle]\n";
const REFUSE_OTHERS: &str =
    "case ${1:---real} in --real | --idle) ;; *) echo \"unknown option $1\" >&2; exit 2 ;; esac\n";

#[track_caller]
fn assert_only_idle_is_inert(script: &str) {
    assert_finds(&project(TWO, &format!("{REFUSE_OTHERS}{script}")), &["inert --idle"]);
}

#[test]
fn noise_on_the_same_line_hides_no_effect_and_proves_none() {
    assert_only_idle_is_inert("n=3; [ \"$1\" = --real ] && n=1; echo \"$(date +%T.%N) $(mktemp) $SRANDOM found $n\"");
}

#[test]
fn shuffled_lines_prove_nothing() {
    assert_only_idle_is_inert("seq 9 | shuf; [ \"$1\" != --real ] || echo total");
}

#[test]
fn steadying_the_order_is_an_effect() {
    assert_only_idle_is_inert("if [ \"$1\" = --real ]; then seq 9; else seq 9 | shuf; fi");
}

#[test]
fn a_dump_of_the_arguments_proves_nothing() {
    assert_only_idle_is_inert("echo \"called with [$*]\" | tee calls.log; [ \"$1\" != --real ] || echo more");
}

#[test]
fn handing_a_flag_to_a_child_that_ignores_it_proves_nothing() {
    assert_only_idle_is_inert("sh -c '[ \"$1\" != --real ] || echo more' child \"$@\"");
}

#[test]
fn an_exit_status_a_file_mode_and_a_terminal_are_seen() {
    assert_only_idle_is_inert("echo checked; [ \"$1\" != --real ] || { echo '2 warnings' >&2; exit 2; }");
    assert_only_idle_is_inert("touch ~/made; [ \"$1\" != --real ] || chmod 600 ~/made");
    assert_only_idle_is_inert("if [ -t 1 ] && [ \"$1\" != --real ]; then printf '\\e[1m'; fi; echo Emma");
}

#[test]
fn a_request_upstream_is_seen() {
    let members = format!("{TWO}[[scenario]]\nname = \"remote\"\nenv.URL = \"{{upstream-url}}\"\n");
    let script = "[ \"$1\" = --real ] && query='?real=1'\nexec 3<>/dev/tcp/127.0.0.1/${URL##*:}\n\
        printf 'GET /books%s HTTP/1.0\\r\\n\\r\\n' \"$query\" >&3; cat <&3";
    assert_finds(&project(&members, script), &["inert --idle"]);
}

#[test]
fn flags_that_need_other_flags_are_combined_with_them() {
    let members =
        "[flag.wrap]\n[flag.no-wrap]\n[flag.long]\n[flag.owner]\n[flag.both]\n[flag.key]\nrequires = [\"--long\"]\n";
    let script = "for word; do declare \"${word//-/_}=1\"; done; echo Emma
        [ $__key ] && [ ! $__long ] && { echo '--key requires --long' >&2; exit 2; }
        [ $__wrap ] && [ ! $__no_wrap ] && echo by Austen
        [ $__long ] && echo 474 pages ${__owner:+of Ann} ${__key:+under A}
        [ $__long ] && [ $__wrap ] && [ $__both ] && echo a fine copy; true";
    assert_finds(&project(members, script), &[]);
}

#[test]
fn a_short_form_must_act_as_the_long_form() {
    let members = "[flag.shout]\nshort = \"s\"\n";
    assert_finds(&project(members, "[ \"$1\" = --shout ] && echo EMMA; true"), &["inert --shout"]);
    let refusing = "case $1 in --shout) echo EMMA ;; -*) echo \"unknown option $1\" >&2; exit 2 ;; esac";
    assert_finds(&project(members, refusing), &["rejected --shout"]);
}

#[test]
fn values_are_learnt_from_a_refusal() {
    let script = "case ${2:-plain} in plain) echo Emma ;; gothic) echo EMMA ;;
        *) echo \"invalid face '$2' (choose from 'plain', 'gothic')\" >&2; exit 2 ;; esac";
    assert_finds(&project("[flag.face]\nvalue = \"X\"\n", script), &[]);
}

#[test]
fn refused_guesses_give_unknown_and_no_proof() {
    let run =
        probe(&project("[flag.isbn]\nvalue = \"X\"\n", "[ -z \"$1\" ] || { echo \"invalid ISBN $2\" >&2; exit 1; }"));
    assert_eq!((findings(&run), names_in_state(&run, "unknown")), (vec![], vec!["--isbn".to_owned()]));
}

#[test]
fn a_flag_that_the_scenario_gives_is_taken_away_or_changed() {
    let members = "[flag.shout]\n[flag.from]\nvalue = \"FILE\"\nrequired = true\n\
        [[scenario]]\nname = \"plain\"\nargs = [\"--shout\", \"--from\", \"a\"]\nfiles.a = \"x\\ny\\n\"\n";
    let script = "while [ $1 ]; do case $1 in --shout) echo LOUD ;; --from) file=$2 ;; esac; shift; done
        [ $file ] || { echo '--from is required' >&2; exit 2; }; cat $file";
    assert_finds(&project(members, script), &[]);
}

#[test]
fn a_bare_optional_flag_does_not_swallow_the_argument() {
    let members =
        "[flag.debug]\nvalue = \"LEVEL\"\nvalue-optional = true\n[[scenario]]\nname = \"plain\"\nargs = [\"Emma\"]\n";
    let script = "while [ $1 ]; do case $1 in --debug) shift ;; --debug=*) ;; *) echo $1 ;; esac; shift; done; true";
    assert_finds(&project(members, script), &["inert --debug"]);
}

#[test]
fn the_report_is_the_same_from_run_to_run() {
    let project = project(TWO, "echo \"$(date +%T) $SRANDOM $PWD $([ \"$1\" = --real ] && echo more)\"");
    assert_eq!(probe(&project).stdout, probe(&project).stdout);
}

#[test]
fn a_time_in_a_binary_file_hides_no_byte_beside_it() {
    assert_only_idle_is_inert(
        "{ printf '\\0\\377'; head -c 4 /dev/urandom; [ \"$1\" = --real ] && echo x || echo y; } >db",
    );
}

#[test]
fn a_switch_that_lifts_a_refusal_is_proven() {
    let members =
        "[flag.output]\nvalue = \"FILE\"\n[flag.force]\n[flag.idle]\n[[scenario]]\nname = \"a\"\nfiles.old = \"x\"\n";
    let script = "while [ $1 ]; do case $1 in --force) force=1 ;; --output) out=$2 ;; esac; shift; done
        [ -e \"$out\" ] && [ ! $force ] && { echo \"cannot overwrite $out\" >&2; exit 1; }; echo Emma >${out:-/dev/stdout}";
    assert_finds(&project(members, script), &["inert --idle"]);
    let needs_it = "[ \"$1\" = --yes ] || { echo 'this requires --yes' >&2; exit 2; }";
    assert_finds(&project("[flag.yes]\n[[scenario]]\nname = \"a\"\nargs = [\"--yes\"]\n", needs_it), &[]);
}

#[test]
fn a_value_that_is_only_validated_is_inert() {
    let script = "[ \"$2\" != 0 ] || { echo 'At least one, please.' >&2; exit 1; }; echo Emma";
    assert_finds(&project("[flag.jobs]\nvalue = \"N\"\n", script), &["inert --jobs"]);
}

#[test]
fn runs_start_from_what_the_setup_leaves() {
    let members = "[flag.shout]\n[[scenario]]\nname = \"a\"\nsetup = \"{program} add\"\n";
    let script = "case $1 in add) echo Emma >books ;; --shout) tr a-z A-Z <books ;; *) cat books ;; esac";
    assert_finds(&project(members, script), &[]);
    let run = probe(&project(&members.replace("{program} add", "echo no luck >&2; false"), script));
    assert!(run.code == 2 && run.stderr.contains("the `setup` of scenario `a`: ends with exit status 1\nno luck"));
}

#[test]
fn a_slow_scenario_is_left_to_the_members_that_need_it() {
    let members =
        format!("{TWO}[[scenario]]\nname = \"slow\"\nslow = true\nenv.DEEP = \"1\"\n[[scenario]]\nname = \"quick\"\n");
    let run = probe(&project(&members, "case $1$DEEP in --real* | --idle1) echo more ;; esac"));
    let evidence = |index: usize| run.json()["members"][index]["evidence"].as_str().unwrap().contains("DEEP=1");
    assert_eq!((run.code, evidence(0), evidence(1)), (0, false, true), "{}", run.stdout);
}

#[test]
fn the_words_after_two_dashes_are_one_argument() {
    let members = "[argument.shelf]\ntry = [\"top\"]\n[argument.hook]\nlast = true\ntry = [\"echo b c\"]\n\
        [[scenario]]\nname = \"a\"\nargs = [\"--\", \"echo\", \"a\"]\n";
    let script = "while [ $1 ] && [ $1 != -- ]; do shift; done; shift; \"$@\"; true";
    assert_finds(&project(members, script), &["inert shelf"]);
}

#[test]
fn an_effect_may_show_only_in_what_runs_around_the_program() {
    let around = "around = 'mkfifo line; cat line & \"$@\" 3>line; wait; rm line; {program} --status'";
    let script = "case $1 in --real) echo woken >&3 ;; --status) echo up ;; esac";
    let members = format!("{TWO}[[scenario]]\nname = \"a\"\n{around}\nexpect.stdout = \"up\\n\"\n");
    assert_finds(&project(&members, script), &["inert --idle"]);
}

#[test]
fn a_usage_text_with_success_is_a_refusal_of_all_but_help() {
    let script = "if [ $1 ]; then echo 'Usage: shelf'; else echo Emma; fi";
    assert_finds(&project("[flag.help]\n[flag.all]\n", script), &["rejected --all"]);
}
