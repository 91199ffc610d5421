//! What a member is tried beside, and without.

use super::{assert_finds, project};

/// Sets a variable for each word, such as `__all` for `--all`.
const PARSE: &str = "for word; do declare \"${word//[-=]/_}=1\" 2>&-; done\n";

#[test]
fn a_flag_is_tried_beside_the_choice_in_its_name() {
    let members = "[probe]\nbudget = 1\n[flag.lua-prefix]\n[flag.as]\nvalue = 'X'\nabout = '[json|yaml|csv|xml|ini|toml|hcl|lua]'\n";
    let script = "echo \"${json:+j}${yaml:+y}${lua:+${__lua_prefix:+return }l}\"";
    assert_finds(&project(members, &format!("{PARSE}{script}")), &[]);
}

#[test]
fn a_flag_is_tried_without_those_that_it_conflicts_with() {
    let members =
        "[flag.fix]\n[flag.feat]\n[flag.quiet]\n[flag.long]\n[[scenario]]\nname = 'a'\nargs = ['--fix', '--quiet']\n";
    let script = "[ $__fix ] && [ $__feat ] && { echo '--feat cannot be used with --fix' >&2; exit 2; }
        echo ${__fix:+mended} ${__feat:+new} >log.txt; [ $__quiet ] || echo Emma ${__long:+Austen}";
    assert_finds(&project(members, &format!("{PARSE}{script}")), &[]);
}

#[test]
fn a_flag_is_tried_beside_an_optional_argument() {
    let members = "[flag.long]\n[argument.book]\ntry = ['Emma']\n";
    assert_finds(&project(members, &format!("{PARSE}echo shelf; [ ! $Emma ] || echo found ${{__long:+Austen}}")), &[]);
}

#[test]
fn scenarios_share_a_fixture() {
    let members = "[flag.top]\n[flag.end]\n[fixture.shelf]\nfiles.a = { copy = 'upheld.toml' }\nsetup = 'cp a b'\n\
        [[scenario]]\nname = 'one'\nfixture = 'shelf'\nenv.N = '1'\n\
        [[scenario]]\nname = 'two'\nfixture = 'shelf'\nsetup = 'cp b c'\nstdin = { base64 = '/wA=' }\n";
    let script = "case $1$N in --top1) head -1 b ;; --end) cat c - | tail -c1 | od -c ;; esac";
    assert_finds(&project(members, script), &[]);
    let run = project(&members.replace("[fixture.shelf]", "[fixture.shelves]"), script).upheld(&["probe"]);
    assert!(run.code == 2 && run.stderr.contains("no fixture `shelf`"), "{}", run.stderr);
}
