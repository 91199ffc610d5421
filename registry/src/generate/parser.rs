//! A registry's command line as clap models it, for clap's generators.

use std::collections::HashSet;

use clap::{Arg, ArgAction, Command};

use super::synopsis::{self, bare};
use super::text::one_line;
use crate::{Argument, Flag, Registry};

/// clap has no long flag with one dash (`-name`). Such a flag gets this prefix, which each generator takes out again.
pub(super) const ONE_DASH: &str = "upheldonedash";

/// Whether a shell reads it as one word, without quoting.
pub(super) fn is_plain_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
}

/// A command with nothing that the registry does not declare.
pub(super) fn command(name: &str) -> Command {
    Command::new(name.to_owned()).disable_help_flag(true).disable_help_subcommand(true).disable_version_flag(true)
}

/// The flags that a command takes, with the spellings that `admits` lets through. clap wants each spelling once.
pub(super) fn flags<'a>(public: &'a Registry, command: &str, admits: fn(&str) -> bool) -> Vec<(Arg, &'a Flag)> {
    let mut taken = HashSet::new();
    let mut args = Vec::new();
    for (name, flag) in public.flags_taken(command) {
        let mut arg = Arg::new(name.clone());
        for spelling in flag.spellings(&name) {
            let word = spelling.trim_start_matches('-');
            let dashes = spelling.len() - word.len();
            if word.is_empty() || dashes > 2 || !admits(word) || !taken.insert(spelling.clone()) {
                continue;
            }
            let long = if dashes == 1 { format!("{ONE_DASH}{word}") } else { word.to_owned() };
            arg = match word.parse::<char>().ok().filter(|_| dashes == 1) {
                Some(letter) if arg.get_short().is_none() => arg.short(letter),
                Some(letter) => arg.visible_short_alias(letter),
                None if arg.get_long().is_none() => arg.long(long),
                None => arg.visible_alias(long),
            };
        }
        let names = synopsis::value_names(flag);
        let least = if flag.value_optional { 0 } else { names.len() };
        let most = if flag.multiple_values && names.len() == 1 { usize::MAX } else { names.len() };
        let arg = match (names.is_empty(), flag.repeatable) {
            (true, false) => arg.action(ArgAction::SetTrue),
            (true, true) => arg.action(ArgAction::Count),
            (false, repeatable) => arg
                .action(if repeatable { ArgAction::Append } else { ArgAction::Set })
                .value_names(names)
                .num_args(least..=most)
                .require_equals((flag.require_equals || flag.value_optional) && least <= 1),
        };
        if !arg.is_positional() {
            args.push((arg, flag));
        }
    }
    args
}

/// clap wants required arguments first, and only the last to repeat.
pub(super) fn arguments<'a>(public: &'a Registry, command: &str) -> Vec<(Arg, &'a Argument)> {
    let all: Vec<_> = public.arguments_of(command).collect();
    let leading_required = all.iter().take_while(|(_, argument)| argument.required).count();
    let mut ids = HashSet::new();
    let arg = |(index, &(key, argument)): (usize, &(&String, &'a Argument))| {
        // zsh shows the id. No flag has it, since theirs start with a dash.
        let mut id =
            bare(synopsis::argument_name(key, argument)).replace(|character: char| !character.is_alphanumeric(), "_");
        while id.is_empty() || !ids.insert(id.clone()) {
            id.push('_');
        }
        let most = if argument.repeatable && index + 1 == all.len() { usize::MAX } else { 1 };
        let arg = Arg::new(id).value_name(one_line(bare(key))).num_args(1..=most);
        (arg.required(index < leading_required), argument)
    };
    all.iter().enumerate().map(arg).collect()
}
