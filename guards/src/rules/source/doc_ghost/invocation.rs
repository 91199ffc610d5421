//! Parses a command line from the docs against a program's commands and flags.

use upheld_facts::{Cli, Command, HyphenValues, Opt};

use crate::mentions::is_built_in;

/// A word that the program would refuse.
pub(super) struct Refused<'a> {
    pub word: String,
    pub command: &'a Command,
    pub is_flag: bool,
}

pub(super) fn children<'a>(cli: &'a Cli, parent: &'a Command) -> impl Iterator<Item = (&'a str, &'a Command)> {
    let last_word = |command: &'a Command| {
        Some(command.words.rsplit_once(' ').unwrap_or(("", &command.words)))
            .filter(|(above, last)| *above == parent.words && !last.is_empty())
    };
    cli.commands.iter().filter_map(move |command| Some((last_word(command)?.1, command)))
}

/// The subcommand of `parent` that `flag` stands for.
fn spelt_as<'a>(cli: &'a Cli, parent: &'a Command, flag: &str) -> Option<&'a Command> {
    children(cli, parent).map(|(_, child)| child).find(|child| child.flag_spellings.iter().any(|own| own == flag))
}

/// `command` and the commands above it.
pub(super) fn lineage<'a>(cli: &'a Cli, command: &'a Command) -> impl Iterator<Item = &'a Command> {
    cli.commands.iter().filter(|above| {
        above.words.is_empty() || format!("{} ", command.words).starts_with(&format!("{} ", above.words))
    })
}

/// The flags that `command` takes: its own, and the global ones from above.
pub(super) fn flags<'a>(cli: &'a Cli, command: &'a Command) -> impl Iterator<Item = &'a Opt> {
    lineage(cli, command)
        .flat_map(|above| above.options.iter().filter(|option| above.words == command.words || option.declared.global))
}

/// The first word of `args` that the program would refuse. What follows it can no longer be told apart.
pub(super) fn refused<'a>(cli: &'a Cli, args: &[String]) -> Option<Refused<'a>> {
    let fits_default =
        |default: &String| refused_as_typed(cli, &[std::slice::from_ref(default), args].concat()).is_none();
    refused_as_typed(cli, args).filter(|_| !cli.default_command.iter().any(fits_default))
}

fn refused_as_typed<'a>(cli: &'a Cli, args: &[String]) -> Option<Refused<'a>> {
    let mut command = cli.commands.first()?;
    // A flag in brackets is optional, and a word in brackets stands for any.
    let mut words = args.iter().map(|word| {
        word.strip_prefix('[')
            .filter(|inner| inner.starts_with('-'))
            .unwrap_or(word)
            .trim_end_matches([']', ',', '.', ':'])
    });
    let mut has_positional = false;
    // The letters after the one that named a subcommand: `-yu` of `-Syu`.
    let mut rest: Option<String> = None;
    while let Some(word) = rest.take().or_else(|| words.next().map(str::to_owned)) {
        let word = word.as_str();
        let find = |flag: &str| {
            let starts = |option: &&Opt| {
                cli.abbreviates
                    && flag.len() > 2
                    && option.spellings().iter().any(|spelling| spelling.starts_with(flag))
            };
            flags(cli, command)
                .find(|option| cli.spellings(option).iter().any(|spelling| spelling == flag))
                .or_else(|| flags(cli, command).find(starts))
        };
        let name = word.split('=').next().unwrap_or(word);
        let positionals = || command.options.iter().filter(|option| option.positional);
        let is_flag =
            name.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic()) && name.starts_with('-');
        if word == "--" || (!is_flag && positionals().any(|option| option.hyphen_values != HyphenValues::Never)) {
            return None;
        }
        if !is_flag {
            let is_child = |(own, child): &(&str, &Command)| {
                *own == word || child.declared.aliases.iter().any(|alias| alias == word)
            };
            let is_word = word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
            let wants_command = children(cli, command).next().is_some() && !has_positional;
            match children(cli, command).find(is_child) {
                Some((_, child)) => (command, has_positional) = (child, false),
                None if wants_command
                    && is_word
                    && word != "help"
                    && !command.open_commands
                    && !command.takes_arguments
                    && !cli.unplaced_commands.iter().any(|other| other == word)
                    && positionals().next().is_none() =>
                {
                    return Some(Refused { word: word.to_owned(), command, is_flag });
                }
                // It may be a subcommand that cannot be seen, or stand for any.
                None if (command.open_commands && !has_positional)
                    || (wants_command
                        && (!is_word || word == "help" || cli.unplaced_commands.iter().any(|it| it == word))) =>
                {
                    return None;
                }
                None => has_positional = true,
            }
            continue;
        }
        let first = name.get(..2).filter(|_| !name.starts_with("--")).unwrap_or(name);
        if let Some(child) = spelt_as(cli, command, first) {
            (command, has_positional) = (child, false);
            rest = word.get(2..).filter(|more| first != name && !more.is_empty()).map(|more| format!("-{more}"));
            continue;
        }
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') && !name.ends_with('-');
        let (spelling, is_attached) = match find(name) {
            None if !name.starts_with("--") && !cli.has_single_dashes => {
                let shorts = name
                    .char_indices()
                    .skip(1)
                    .take_while(|(_, c)| c.is_ascii_alphabetic())
                    .map(|(at, short)| (format!("-{short}"), at + 1 < word.len()));
                shorts
                    .clone()
                    .find(|(short, _)| {
                        !is_built_in(short) && find(short).is_none_or(|option| option.declared.value.is_some())
                    })
                    .or(shorts.last())?
            }
            _ => (name.to_owned(), word.contains('=')),
        };
        match find(&spelling) {
            Some(option) if option.hyphen_values != HyphenValues::Never => return None,
            Some(option) if option.declared.value.is_some() && !is_attached => {
                // The value may be left out, or be shown by no placeholder.
                let is_value = |next: &&str| {
                    let is_command = children(cli, command).any(|(own, _)| own == *next);
                    let is_flag = next.starts_with("--") || next.starts_with('-') && find(next).is_some();
                    !(is_flag || option.declared.value_optional && (next.starts_with('-') || is_command))
                };
                has_positional |= option.declared.repeatable;
                words.clone().next().filter(is_value).and_then(|_| words.next());
                for _ in 0..option.extra_values {
                    match words.clone().next().filter(|next| !next.starts_with('-')) {
                        // It is a value or the subcommand, by settings that the facts do not have.
                        Some(next) if children(cli, command).any(|(own, _)| own == next) => return None,
                        Some(_) => _ = words.next(),
                        None => break,
                    }
                }
            }
            Some(_) => {}
            // The letters after it are the subcommand's.
            None if spelt_as(cli, command, &spelling).is_some() => return None,
            None if is_built_in(&spelling) || spelling == "-help" => {}
            // It is not known whether the next word is its value.
            None if cli.other_flags.iter().any(|other| {
                other.trim_start_matches('-') == spelling.trim_start_matches('-')
                    && (cli.has_single_dashes || *other == spelling)
            }) =>
            {
                has_positional = true
            }
            None if cli.has_free_order && is_below(cli, command, &spelling) => return None,
            None if command.open_flags
                || !is_plain
                || positionals().any(|option| option.hyphen_values == HyphenValues::Always) =>
            {
                return None;
            }
            None => return Some(Refused { word: spelling, command, is_flag }),
        }
    }
    None
}

/// Whether a command below `command` has the flag.
fn is_below(cli: &Cli, command: &Command, flag: &str) -> bool {
    let below = cli.commands.iter().filter(|other| upheld_registry::is_within(&other.words, &command.words));
    below.flat_map(|other| &other.options).any(|option| cli.spellings(option).iter().any(|own| own == flag))
}
