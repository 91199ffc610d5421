//! Completion scripts, written by clap_complete.
//!
//! clap_complete quotes help text, and writes names and choices into the script as they are. So a name or choice
//! that a shell would read as code is not offered.

use std::collections::HashSet;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::{Generator, Shell};

use super::NOTICE;
use super::parser::{self, ONE_DASH, is_plain_word};
use super::public::summary;
use crate::Registry;

/// Each script with its file name.
pub(super) fn scripts(public: &Registry) -> [(String, String); 3] {
    let name = &public.program.name;
    [Shell::Bash, Shell::Zsh, Shell::Fish].map(|shell| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command(public, "", name), name, &mut script);
        let script = String::from_utf8_lossy(&script).replace(&format!("--{ONE_DASH}"), "-");
        let script = match shell {
            // zsh reads `#compdef` from the first line only.
            Shell::Zsh => script.replacen('\n', &format!("\n# {NOTICE}\n"), 1),
            Shell::Bash => format!("# {NOTICE}\n{}", with_one_bash_name(&script, name)),
            _ => format!("# {NOTICE}\n{}", script.replace(&format!("-l {ONE_DASH}"), "-o ").replace(ONE_DASH, "")),
        };
        (shell.file_name(name), script)
    })
}

/// clap_complete 4.6 spells a program with a dash in two ways, and then never finds its subcommands.
fn with_one_bash_name(script: &str, name: &str) -> String {
    let prefix = |dash| format!(" {}__subcmd__", name.replace('-', dash));
    script.replace(&prefix("__subcmd__"), &prefix("__"))
}

fn command(public: &Registry, words: &str, name: &str) -> Command {
    let mut command = parser::command(name);
    for (arg, flag) in parser::flags(public, words, is_plain_word) {
        let choices = if flag.value.is_some() { &flag.choices[..] } else { &[] };
        command = command.arg(described(arg, summary(&flag.about), choices));
    }
    for (arg, argument) in parser::arguments(public, words) {
        // In the help of an argument, a backslash is not quoted for zsh.
        command = command.arg(described(arg, summary(&argument.about).replace('\\', ""), &argument.choices));
    }
    let below: Vec<_> = public.commands_below(words).filter(|(_, last)| is_plain_word(last)).collect();
    let mut taken: HashSet<_> = below.iter().map(|&(_, last)| last).collect();
    for (words, last) in below {
        let declared = &public.commands[words];
        let aliases = declared.aliases.iter().filter(|alias| is_plain_word(alias) && taken.insert(alias));
        let subcommand = self::command(public, words, last).visible_aliases(aliases.cloned());
        command = command.subcommand(subcommand.about(summary(&declared.about)));
    }
    command
}

fn described(mut arg: Arg, help: String, choices: &[String]) -> Arg {
    if let Some(name) = arg.get_value_names().and_then(<[_]>::first) {
        let name = name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        arg = arg.value_name(name);
    }
    let is_plain =
        |choice: &&String| !choice.is_empty() && choice.chars().all(|c| c.is_alphanumeric() || "-_.+:/@".contains(c));
    let choices: Vec<_> = choices.iter().filter(is_plain).cloned().collect();
    if !choices.is_empty() {
        arg = arg.value_parser(PossibleValuesParser::new(choices));
    }
    if help.is_empty() { arg } else { arg.help(help) }
}
