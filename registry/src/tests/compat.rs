use proptest::prelude::*;

use super::{arbitrary, registry, seeded};
use crate::{Effect, differences};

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
        ("flag.a.global = true\ncommand.c = {}", "command.c = {}", "flag `--a` was removed"),
        ("flag.a.global = true\ncommand.c = {}", "flag.a = {}\ncommand.c = {}", "flag `c --a` was removed"),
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

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_surface_does_not_differ_from_itself(surface in arbitrary::sound()) {
        prop_assert_eq!(differences(&surface, &surface), []);
    }
}
