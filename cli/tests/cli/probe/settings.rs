//! Settings in each file format and channel, choices, and variables.

use super::{assert_finds, findings, probe, project, project_for};

const WIDTH: &str =
    "[setting.\"output.width\"]\ntype = \"integer\"\ndefault = 6\nenv = \"SHELF_WIDTH\"\nflag = \"--width\"\n";

fn reader(file: &str, choice: &str) -> String {
    format!(
        "in_file=$(grep -s width {file} | tr -dc 0-9); [ \"$1\" = --width ] && in_flag=$2\n{choice}\n\
        ls -A; echo Middlemarch | head -c $width"
    )
}

const RIGHT: &str = "width=${in_flag:-${SHELF_WIDTH:-${in_file:-6}}}";

#[test]
fn a_sound_setting_passes_in_each_format() {
    for file in ["shelf.toml", "shelf.json", "shelf.yaml", "~/.config/shelf.toml"] {
        assert_finds(&project(&format!("config-file = \"{file}\"\n{WIDTH}"), &reader(file, RIGHT)), &[]);
    }
}

#[test]
fn the_mere_presence_of_the_file_proves_nothing() {
    let script = reader("shelf.toml", "width=${in_flag:-${SHELF_WIDTH:-6}}");
    assert_finds(
        &project(&format!("config-file = \"shelf.toml\"\n{WIDTH}"), &script),
        &["channel-ignored output.width"],
    );
}

#[test]
fn what_the_scenario_sets_masks_no_channel() {
    let scenario =
        "[[scenario]]\nname = \"set\"\nenv.SHELF_WIDTH = \"3\"\nfiles.\"shelf.toml\" = \"output.width = 4\"\n";
    let members = format!("config-file = \"shelf.toml\"\n{WIDTH}{scenario}");
    assert_finds(&project(&members, &reader("shelf.toml", RIGHT)), &[]);
}

#[test]
fn a_flag_given_as_the_default_must_still_win() {
    let script = reader("none", "width=${in_flag:-6}; [ $width = 6 ] && width=${SHELF_WIDTH:-6}");
    assert_finds(&project(WIDTH, &script), &["precedence-wrong output.width"]);
}

#[test]
fn a_boolean_is_tried_as_a_switch_and_as_a_digit() {
    let members = "[setting.color]\ndefault = true\nenv = \"SHELF_COLOR\"\nflag = \"--no-color\"\n";
    let script = "if [ \"$1\" = --no-color ] || [ \"$SHELF_COLOR\" = 0 ]; then echo Emma; else echo '*Emma*'; fi";
    assert_finds(&project(members, script), &[]);
}

#[test]
fn choices_that_differ_on_a_terminal_or_are_aliases_pass() {
    let members = "[flag.paint]\nvalue = \"WHEN\"\nchoices = [\"never\", \"tty\", \"always\", \"yes\"]\n";
    let script = "case $2 in always | yes) echo '*' ;; tty) [ -t 1 ] && echo '*' ;; esac; echo Emma";
    assert_finds(&project(members, script), &["choice-inert --paint"]);
    assert_finds(&project(&format!("{members}choice-aliases.yes = \"always\"\n"), script), &[]);
}

#[test]
fn a_refused_choice_is_rejected() {
    let members = "[flag.as]\nvalue = \"KIND\"\nchoices = [\"list\", \"grid\"]\n";
    let script = "case $2 in list) echo - Emma ;; grid) echo \"invalid kind $2\" >&2; exit 2 ;; esac";
    assert_finds(&project(members, script), &["rejected --as"]);
}

#[test]
fn a_variable_that_nothing_reads_is_inert() {
    assert_finds(
        &project("[env.SHELF_OWNER]\n[env.SHELF_IDLE]\n", "echo ${SHELF_OWNER:-nobody} has Emma"),
        &["inert SHELF_IDLE"],
    );
}

#[test]
fn a_child_that_is_started_by_its_path_is_recorded_too() {
    let members = "[env.SHELF_BOOK]\ndirection = \"out\"\n";
    let script = |variables: &str| format!("import subprocess\nsubprocess.run(['/bin/true'], env={{{variables}}})");
    assert_finds(&project_for("python3", members, &script("'SHELF_BOOK': '1'")), &[]);
    assert_finds(&project_for("python3", members, &script("")), &["env-not-passed SHELF_BOOK"]);
}

#[test]
fn a_file_whose_name_tells_no_format_needs_one() {
    let members = format!("config-file = '.shelfrc'\n{WIDTH}");
    let script = reader(".shelfrc", &format!("grep -qs = .shelfrc && in_file=\n{RIGHT}"));
    let run = project(&members, &script).upheld(&["probe"]);
    assert!(run.code == 2 && run.stderr.contains("config-format") && !run.stdout.contains("error["), "{}", run.stdout);
    assert_finds(&project(&format!("config-format = 'yaml'\n{members}"), &script), &[]);
}

#[test]
fn a_file_that_is_never_read_is_one_finding() {
    let members =
        "config-file = 'shelf.toml'\n[setting.a]\ndefault = 1\n[setting.b]\ndefault = 1\n[setting.c]\ndefault = 1\n";
    assert_eq!(findings(&probe(&project(members, "echo Emma"))), ["inert shelf.toml"]);
    assert_eq!(
        findings(&probe(&project(members, "grep -cs '^a = 0' shelf.toml | grep 1; true"))),
        ["inert b", "inert c"]
    );
}
