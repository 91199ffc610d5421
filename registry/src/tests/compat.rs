use proptest::prelude::*;

use super::{arbitrary, registry, seeded};
use crate::{Effect, completed, differences, source_differences};

fn with_effect(effect: Effect, base: &str, head: &str) -> Vec<String> {
    let all = differences(&registry(base), &registry(head));
    all.into_iter().filter(|it| it.effect == effect).map(|it| it.message).collect()
}

#[test]
fn each_kind_of_break_is_named_once() {
    for (base, head, said) in [
        ("command.a.flag.x = {}", "", "command `a` was removed"),
        ("command.a.about = 'A.'", "command.b.about = 'A.'", "command `a` was renamed to `b`"),
        ("command.a.aliases = ['b']", "command.a = {}", "command `a` can no longer be written as `b`"),
        ("command.c.flag.a.about = 'A.'", "command.c.flag.b.about = 'A.'", "flag `c --a` was renamed to `--b`"),
        (
            "flag.a = { about = 'A.', short = 'a' }",
            "flag.b.about = 'A.'",
            "flag `--a` was renamed to `--b`, and can no longer be written as `-a`",
        ),
        ("flag.a.short = 'a'", "flag.a.short = 'b'", "flag `--a` can no longer be written as `-a`"),
        ("flag.a = {}", "flag.a.required = true", "flag `--a` is now required"),
        ("", "flag.a.required = true", "flag `--a` is new, and required"),
        ("flag.a = {}", "flag.a.value = 'N'", "flag `--a` changed its type: it was a switch, and now needs a value"),
        (
            "flag.a = { value = 'N', choices = ['x', 'y'] }",
            "flag.a = { value = 'N', choices = ['x'] }",
            "flag `--a` is narrowed: it no longer takes `y`",
        ),
        (
            "flag.a.value = 'N'",
            "flag.a = { value = 'N', choices = ['x'] }",
            "flag `--a` is narrowed to the choices `x`",
        ),
        (
            "flag.a = { value = 'N', default = '1' }",
            "flag.a = { value = 'N', default = '2' }",
            "flag `--a` changed its default from `1` to `2`",
        ),
        ("flag.a.short = 'a'", "flag.b = { short = 'a', value = 'N' }", "flag `--a` was removed"),
        (
            "argument.a.default = '60'",
            "argument.a.default = '10s'",
            "argument `a` changed its default from `60` to `10s`",
        ),
        (
            "argument.a.default = '1s'",
            "argument.a.default = '60s'",
            "argument `a` changed its default from `1s` to `60s`",
        ),
        ("flag.a.global = true\ncommand.c = {}", "command.c = {}", "flag `--a` was removed"),
        ("flag.a.global = true\ncommand.c = {}", "flag.a = {}\ncommand.c = {}", "flag `c --a` was removed"),
        (
            "flag.a = { value = 'N', delimiter = ',' }",
            "flag.a = { value = 'N', delimiter = ';' }",
            "flag `--a` changed its delimiter from `,` to `;`",
        ),
        ("flag.a.value = 'N'", "flag.a = { value = 'N', delimiter = ',' }", "flag `--a` now splits its value at `,`"),
        ("argument.a.delimiter = ':'", "argument.a = {}", "argument `a` no longer splits its value at `:`"),
        (
            "flag.a = { value = 'N', multiple-values = true }",
            "flag.a.value = 'N'",
            "flag `--a` takes only one word each time now",
        ),
        ("flag.a.last-wins = true", "flag.a = {}", "flag `--a` can no longer be repeated"),
        ("flag = { a = {}, b = {} }", "flag = { a.requires = ['--b'], b = {} }", "flag `--a` now needs `--b`"),
        ("argument.a = {}", "argument.a.last = true", "argument `a` now has to follow `--`"),
        (
            "argument = { a = {}, b.last = true }",
            "argument = { a = {}, b = {} }",
            "argument `b` no longer gets all the words after `--`",
        ),
        ("flag.a.env = 'A'", "flag.a = {}", "variable `A` was removed"),
        ("argument.a = {}", "argument.a.required = true", "argument `a` is now required"),
        ("argument.a = {}", "argument = { b = {}, a = {} }", "argument `a` moved from position 1 to 2"),
        (
            "setting.s = { default = 1, flag = '--s' }",
            "setting.s = { default = 2, flag = '--s' }",
            "setting `s` changed its default from `1` to `2`",
        ),
        (
            "setting.s.type = 'string'",
            "setting.s.type = 'integer'",
            "setting `s` changed its type from `string` to `integer`",
        ),
        ("setting.s.flag = '--s'", "setting.s = {}", "flag `--s` was removed"),
        ("env.A.direction = 'both'", "env.A = {}", "variable `A` is no longer given to child processes"),
        ("route.'GET /a' = {}", "route.'PUT /a' = {}", "route `GET /a` was removed"),
        (
            "route.'PUT /a' = {}",
            "route.'PUT /a'.body.b.required = true",
            "the body field `b` of `PUT /a` is new, and required",
        ),
    ] {
        assert_eq!(with_effect(Effect::Break, base, head), [said]);
    }
}

#[test]
fn what_keeps_every_old_use_working_is_no_break() {
    for (base, head) in [
        ("flag.a.about = 'Old.'", "flag.a.about = 'New.'"),
        ("flag.colour = {}", "flag.color.aliases = ['--colour']"),
        ("flag.'-v' = {}", "flag.verbose.short = 'v'"),
        ("command.ls.flag.a = {}", "command.list = { aliases = ['ls'], flag.a = {} }"),
        ("command.c.flag.a = {}", "flag.a.global = true\ncommand.c = {}"),
        ("", "command.c.flag.a.required = true"),
        (
            "flag.a = { value = 'N', choices = ['x'], required = true }",
            "flag.a = { value = 'M', choices = ['y', 'x'] }",
        ),
        ("argument.rest.last = true", "argument = { file = {}, rest.last = true }"),
        ("argument.rest.last = true", "argument = { file = {}, words.last = true }"),
        ("flag.a.repeatable = true", "flag.a.last-wins = true"),
        ("flag.a = { value = 'N', choices = ['x'] }", "flag.a = { value = 'N', choices = ['x'], delimiter = ',' }"),
        ("flag = { a.requires = ['--b'], b = {} }", "flag = { a.requires = ['--c'], c.aliases = ['--b'] }"),
        ("argument.a.default = '1'", "argument.a = { default = '1', required = true }"),
        ("argument.a.default = '50'", "argument.a.default = '50ms'"),
        ("argument.a.default = '120s'", "argument.a.default = '2m'"),
        ("argument.file = {}", "argument.path = {}"),
        ("flag.w = { value = 'N', default = '8' }\nenv.W = {}", "setting.w = { flag = '--w', env = 'W', default = 8 }"),
        ("setting.a = {}", "setting.b.aliases = ['a']"),
        ("route.'GET /a/{id}' = {}", "route.'GET /a/{key}' = {}"),
    ] {
        assert_eq!(with_effect(Effect::Break, base, head), [""; 0], "{head}");
    }
}

#[test]
fn additions_are_listed() {
    let added = with_effect(Effect::Addition, "flag.a = {}", "flag.a.short = 'a'\ncommand.c = {}\nenv.B = {}");
    assert_eq!(added, ["flag `--a` can now be written as `-a`", "command `c` is new", "variable `B` is new"]);
}

#[test]
fn a_renamed_member_is_still_compared() {
    let changed = |base: &str, head: &str| {
        let fields = |name: &str, default: &str| format!("{name} = {{ about = 'It.', default = '{default}' }}");
        with_effect(Effect::Break, &fields(base, "1"), &fields(head, "2"))
    };
    assert_eq!(
        changed("setting.a", "setting.b"),
        ["setting `a` was renamed to `b`", "setting `a` changed its default from `1` to `2`"]
    );
    assert_eq!(
        changed("env.A", "env.B"),
        ["variable `A` was renamed to `B`", "variable `A` changed its default from `1` to `2`"]
    );
    let (base, head) = (
        "flag.a = { short = 'a', value = 'N', default = '1' }",
        "flag.b = { short = 'a', value = 'N', default = '2' }",
    );
    assert_eq!(
        with_effect(Effect::Break, base, head),
        ["flag `--a` was renamed to `--b`", "flag `--a` changed its default from `1` to `2`"]
    );
    let (base, head) = ("route.'GET /a'.about = 'It.'", "route.'GET /b' = { about = 'It.', streaming = true }");
    assert_eq!(
        with_effect(Effect::Break, base, head),
        ["route `GET /a` was renamed to `GET /b`", "route `GET /a` now answers with a stream"]
    );
}

#[test]
fn a_member_that_becomes_hidden_is_listed() {
    for (key, name) in [("flag.a", "flag `--a`"), ("command.a", "command `a`"), ("setting.a", "setting `a`")] {
        let listed = with_effect(Effect::Compatible, &format!("{key} = {{}}"), &format!("{key}.hidden = true"));
        assert_eq!(listed, [format!("{name} is now hidden")]);
    }
}

#[test]
fn merging_two_flags_changes_nothing() {
    let (base, head) = ("flag = { length = {}, bytes.hidden = true }", "flag.length.aliases = ['--bytes']");
    assert_eq!(differences(&registry(base), &registry(head)), []);
}

#[test]
fn what_code_can_make_up_for_is_only_a_possible_break_of_the_source() {
    for (base, head, in_a_registry) in [
        ("argument.a.default = '1'", "argument.a = {}", Effect::Break),
        ("argument.a = {}", "argument.a.default = '1'", Effect::Compatible),
        ("flag.a = {}", "flag.a.cfg = 'unix'", Effect::Break),
        ("route.'PUT /a' = {}", "route.'PUT /a'.query.b.required = true", Effect::Break),
    ] {
        let (base, head) = (registry(base), registry(head));
        let effects =
            |all: Vec<crate::Difference>| Vec::from_iter(all.iter().map(|it| (it.effect, it.doubt.is_some())));
        assert_eq!(effects(source_differences(&base, &head)), [(Effect::PossibleBreak, true)]);
        assert_eq!(effects(differences(&base, &head)), [(in_a_registry, false)]);
    }
}

#[test]
fn a_registry_is_completed_with_fields_and_not_with_members() {
    let source = registry("flag.a = { short = 'a', value = 'N', default = '1' }\nflag.b = {}");
    let whole = completed(&registry("flag.a = { value = 'N', default = '2' }"), &[&source]);
    assert_eq!(whole.flags, registry("flag.a = { short = 'a', value = 'N', default = '2' }").flags);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_surface_does_not_differ_from_itself(surface in arbitrary::sound()) {
        prop_assert_eq!(differences(&surface, &surface), []);
        prop_assert_eq!(source_differences(&surface, &surface), []);
    }
}
