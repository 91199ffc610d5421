//! Random registries. Names come from small pools, so that two registries overlap.

use indexmap::IndexMap;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::{Argument, Command, Direction, Flag, Registry, Route, RouteField, Setting, ValueType, Variable, validate};

const LAID_OUT: &str = "(\n|  |- |1\\. |```|`|\\$ |Files:|\\.fi|a|\u{fdd0}|\u{a0}){1,12}";

fn text() -> BoxedStrategy<String> {
    prop_oneof![
        Just(String::new()),
        Just("Same.".to_owned()),
        "[a-c .#'\"\\\\\n\r\t\u{1b}`$|<\\[\\]é世]{1,12}",
        LAID_OUT
    ]
    .boxed()
}

fn word(pool: &'static [&'static str]) -> BoxedStrategy<String> {
    select(pool).prop_map(str::to_owned).boxed()
}

fn words(pool: &'static [&'static str]) -> BoxedStrategy<Vec<String>> {
    let some = subsequence(pool, 0..=pool.len()).prop_map(|words| words.into_iter().map(str::to_owned).collect());
    prop_oneof![Just(Vec::new()), some].boxed()
}

fn members<T: std::fmt::Debug + 'static>(
    names: &'static [&'static str],
    member: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<IndexMap<String, T>> {
    vec((word(names), member), 0..=names.len()).prop_map(IndexMap::from_iter).boxed()
}

fn flags() -> BoxedStrategy<IndexMap<String, Flag>> {
    let names = (weighted(0.5, select(&['n', 'v', 'x', '?'][..])), words(&["--colour", "-C"]));
    let value =
        (weighted(0.6, word(&["N", "<A B>"])), weighted(0.4, word(&["a", "b", ""])), words(&["a", "b", "$(c)"]));
    let flag = (text(), names, value, weighted(0.2, word(&["APP_A", "APP_F"])), any::<[bool; 5]>());
    let flag = flag.prop_map(|(about, (short, aliases), (value, default, choices), env, switches)| {
        let [global, required, repeatable, hidden, value_optional] = switches;
        Flag {
            long_about: about.repeat(2),
            heading: about.chars().take(3).collect(),
            choice_about: choices.iter().map(|choice| (choice.clone(), about.clone())).collect(),
            conflicts: if required { vec!["--limit".into(), "--gone".into()] } else { Vec::new() },
            multiple_values: global,
            require_equals: repeatable,
            about,
            short,
            aliases,
            value,
            default,
            choices,
            env,
            global,
            required,
            repeatable,
            hidden,
            value_optional,
            ..Flag::default()
        }
    });
    members(&["limit", "color", "colour", "-x", "-name", "help"], flag)
}

fn arguments() -> BoxedStrategy<IndexMap<String, Argument>> {
    let argument = (text(), any::<bool>(), any::<bool>());
    let argument = argument.prop_map(|(about, required, repeatable)| Argument {
        about,
        required,
        repeatable,
        ..Argument::default()
    });
    members(&["FROM", "to", "more files"], argument)
}

fn setting() -> impl Strategy<Value = Setting> {
    let values: Vec<Value> =
        vec![json!(80), json!(-0.5), json!(true), json!("a\n'b'"), json!([1, "x"]), json!({"k": {"j": 1}})];
    let value_type =
        select(&[ValueType::Integer, ValueType::Float, ValueType::String, ValueType::Array, ValueType::Table][..]);
    (text(), weighted(0.6, value_type), weighted(0.6, select(values)), weighted(0.3, word(&["APP_A", "APP_S"])))
        .prop_map(|(about, value_type, default, env)| Setting { about, value_type, default, env, ..Setting::default() })
}

/// Anything that a reader of source might come up with.
pub(super) fn found() -> impl Strategy<Value = Registry> {
    let command =
        (text(), words(&["ls", "add"]), flags(), arguments()).prop_map(|(about, aliases, flags, arguments)| Command {
            examples: about.clone(),
            after_help: about.clone(),
            help_command: !aliases.is_empty(),
            about,
            aliases,
            flags,
            arguments,
            ..Command::default()
        });
    let variable = (text(), select(&[Direction::In, Direction::Out][..]), weighted(0.3, text()))
        .prop_map(|(about, direction, default)| Variable { about, direction, default, ..Variable::default() });
    let field =
        (text(), any::<bool>()).prop_map(|(about, required)| RouteField { about, required, ..RouteField::default() });
    let route =
        (text(), members(&["q", "a.b"], field)).prop_map(|(about, query)| Route { about, query, ..Route::default() });
    (
        (flags(), arguments()),
        members(&["list", "remote", "remote add", "deep er still"], command),
        members(&["width", "out", "out.width", "out.*.depth"], setting()),
        members(&["APP_A", "APP_B", "APP_*"], variable),
        members(&["GET /", "GET /a/{id}", "PUT /a/:name", "ANY /b"], route),
    )
        .prop_map(|((flags, arguments), commands, settings, env, routes)| Registry {
            flags,
            arguments,
            commands,
            settings,
            env,
            routes,
            ..Registry::new("app")
        })
}

pub(super) fn sound() -> impl Strategy<Value = Registry> {
    found().prop_map(|found| validate::loadable(&found))
}
