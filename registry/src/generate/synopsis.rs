//! Usage lines, written as `--help` writes them.

use super::public::{self, full_name};
use super::text::one_line;
use crate::{Argument, Flag, Registry, spelling};

pub(super) fn lines(public: &Registry, words: &str) -> Vec<String> {
    let command = public::command(public, words);
    let given: Vec<_> = command.usage.lines().map(one_line).filter(|line| !line.is_empty()).collect();
    if !given.is_empty() {
        return given;
    }
    let flags = public.flags_taken(words);
    let is_in_a_set = |name: &str| command.one_of.iter().flatten().any(|member| member == name);
    let typed = |name: &String| match public.arguments_of(words).find(|(key, _)| *key == name) {
        Some((key, it)) => Some(argument(key, &Argument { required: true, ..it.clone() })),
        None => flags.get(&spelling(name)).map(|flag| spelling(name) + &value(flag)),
    };
    let sets = command.one_of.iter().map(|set| set.iter().filter_map(typed).collect::<Vec<_>>());

    let mut line = vec![full_name(public, words)];
    let is_optional = |(name, flag): (&String, &&Flag)| {
        !flag.required && !is_in_a_set(name) && !["--help", "--version"].contains(&name.as_str())
    };
    line.extend(flags.iter().any(is_optional).then(|| "[OPTIONS]".to_owned()));
    line.extend(flags.iter().filter(|(_, flag)| flag.required).map(|(name, flag)| name.clone() + &value(flag)));
    line.extend(sets.filter(|set| !set.is_empty()).map(|set| format!("<{}>", set.join("|"))));
    line.extend(public.arguments_of(words).filter(|(key, _)| !is_in_a_set(key)).map(|(key, it)| argument(key, it)));
    let below = if command.command_required { "<COMMAND>" } else { "[COMMAND]" };
    line.extend(public.commands_below(words).next().map(|_| below.to_owned()));
    vec![one_line(&line.join(" "))]
}

/// A flag that takes two words may have a name for each: `"KEY VALUE"`. A switch has none.
pub(super) fn value_names(flag: &Flag) -> Vec<String> {
    let Some(whole) = flag.value.as_deref().map(|value| one_line(bare(value))) else { return Vec::new() };
    if flag.multiple_values { whole.split(' ').map(str::to_owned).collect() } else { vec![whole] }
}

/// What follows a flag's name.
pub(super) fn value(flag: &Flag) -> String {
    let names = value_names(flag);
    if names.is_empty() {
        return String::new();
    }
    let names = format!("<{}>{}", names.join("> <"), if flag.multiple_values && names.len() == 1 { "..." } else { "" });
    match (flag.value_optional, flag.require_equals) {
        // Every parser takes this form, and some take no other.
        (true, _) => format!("[={names}]"),
        (false, true) => format!("={names}"),
        (false, false) => format!(" {names}"),
    }
}

pub(super) fn argument_name<'a>(key: &'a str, argument: &'a Argument) -> &'a str {
    if argument.value_name.is_empty() { key } else { &argument.value_name }
}

pub(super) fn argument(key: &str, argument: &Argument) -> String {
    let (name, more) = (bare(argument_name(key, argument)), if argument.repeatable { "..." } else { "" });
    match (argument.required, argument.last) {
        (true, true) => format!("-- <{name}>{more}"),
        (false, true) => format!("[-- <{name}>{more}]"),
        (true, false) => format!("<{name}>{more}"),
        (false, false) => format!("[{name}]{more}"),
    }
}

/// A value's name without the brackets that a help text puts around it.
pub(super) fn bare(name: &str) -> &str {
    name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name)
}
