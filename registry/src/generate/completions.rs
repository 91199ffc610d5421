//! Completion scripts. clap_complete writes all but the one for fish.
//!
//! clap_complete quotes help text, and writes names and choices into the script as they are. So a name or choice
//! that a shell would read as code is not offered.

use std::collections::HashSet;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, Command, ValueHint};
use clap_complete::{Generator, Shell};
use indexmap::IndexMap;

use super::parser::{self, ONE_DASH, is_plain_word};
use super::text::summary;
use super::{NOTICE, fish, public};
use crate::{Completion, Registry, spelling};

/// Each script with its file name.
pub(super) fn scripts(public: &Registry) -> [(String, String); 5] {
    let name = &public.program.name;
    [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell, Shell::Elvish].map(|shell| {
        let mut command = Script { public, shell }.command("", name);
        let mut written = || {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, name, &mut script);
            String::from_utf8_lossy(&script).replace(&format!("--{ONE_DASH}"), "-")
        };
        let script = match shell {
            // zsh reads `#compdef` from the first line only.
            Shell::Zsh => written().replacen('\n', &format!("\n# {NOTICE}\n"), 1),
            Shell::Bash => format!("# {NOTICE}\n{}", with_one_bash_name(&written(), name)),
            Shell::Fish => format!("# {NOTICE}\n{}", fish::script(command)),
            _ => format!("# {NOTICE}\n{}", written().replace(ONE_DASH, "")),
        };
        (shell.file_name(name), script)
    })
}

/// clap_complete 4.6 spells a program with a dash in two ways, and then never finds its subcommands.
fn with_one_bash_name(script: &str, name: &str) -> String {
    let prefix = |dash| format!(" {}__subcmd__", name.replace('-', dash));
    script.replace(&prefix("__subcmd__"), &prefix("__"))
}

struct Script<'a> {
    public: &'a Registry,
    shell: Shell,
}

impl Script<'_> {
    fn command(&self, words: &str, name: &str) -> Command {
        let public = self.public;
        let mut command = parser::command(name);
        let flags = parser::flags(public, words, is_plain_word);
        let ids: HashSet<_> = flags.iter().map(|(arg, _)| arg.get_id().to_string()).collect();
        for (mut arg, flag) in flags {
            if flag.value.is_some() {
                arg = self.with_values(arg, &flag.choices, &flag.choice_about, flag.completes);
            }
            let id = arg.get_id().to_string();
            let others = flag.conflicts.iter().map(|name| spelling(name)).filter(|it| ids.contains(it) && *it != id);
            command = command.arg(described(arg.conflicts_with_all(others), self.help(&flag.about)));
        }
        for (arg, argument) in parser::arguments(public, words) {
            let arg = self.with_values(arg, &argument.choices, &argument.choice_about, argument.completes);
            // In the help of an argument, a backslash is not quoted for zsh.
            command = command.arg(described(arg, self.help(&argument.about).replace('\\', "")));
        }
        let below: Vec<_> = public.commands_below(words).filter(|(_, last)| is_plain_word(last)).collect();
        let mut taken: HashSet<_> = below.iter().map(|&(_, last)| last).collect();
        for (words, last) in below {
            let declared = &public.commands[words];
            let aliases = declared.aliases.iter().filter(|alias| is_plain_word(alias) && taken.insert(alias));
            let subcommand = self.command(words, last).visible_aliases(aliases.cloned());
            command = command.subcommand(subcommand.about(self.help(&declared.about)));
        }
        if public::has_help_command(public, words) {
            let help = names_below(&command, "help").about(public::HELP_COMMAND);
            command = command.subcommand(help);
        }
        command
    }

    fn help(&self, about: &str) -> String {
        match self.shell {
            // PowerShell ends a string at these too, and clap_complete does not quote them.
            Shell::PowerShell => summary(about).replace(['‘', '’', '‚', '‛'], "'"),
            _ => summary(about),
        }
    }

    fn with_values(
        &self,
        arg: Arg,
        choices: &[String],
        about: &IndexMap<String, String>,
        completes: Option<Completion>,
    ) -> Arg {
        let plain = |name: &clap::builder::Str| name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        let names: Vec<_> = arg.get_value_names().into_iter().flatten().map(plain).collect();
        let arg = arg.value_names(names);
        let is_plain = |choice: &&String| {
            !choice.is_empty() && choice.chars().all(|c| c.is_alphanumeric() || "-_.+:/@".contains(c))
        };
        // zsh evaluates the description of a choice between double quotes, which clap_complete does not escape.
        let described = |choice: &String| match about.get(choice) {
            Some(about) => PossibleValue::new(choice).help(self.help(about).replace('"', "'")),
            None => PossibleValue::new(choice),
        };
        let choices: Vec<_> = choices.iter().filter(is_plain).map(described).collect();
        if !choices.is_empty() {
            return arg.value_parser(PossibleValuesParser::new(choices));
        }
        arg.value_hint(match completes {
            Some(Completion::Directory) => ValueHint::DirPath,
            Some(Completion::Nothing) => ValueHint::Other,
            // With any other hint, bash is offered files whose names are split at their spaces.
            _ if self.shell == Shell::Bash => ValueHint::FilePath,
            Some(Completion::Path) => ValueHint::AnyPath,
            Some(Completion::Command) => ValueHint::CommandName,
            Some(Completion::User) => ValueHint::Username,
            Some(Completion::Host) => ValueHint::Hostname,
            None => ValueHint::Unknown,
        })
    }
}

fn described(arg: Arg, help: String) -> Arg {
    if help.is_empty() { arg } else { arg.help(help) }
}

/// A command called `name` with the names of all the commands below `command`, as `help` takes them.
fn names_below(command: &Command, name: &str) -> Command {
    let below = command.get_subcommands().filter(|it| it.get_name() != "help");
    let named = |it: &Command| names_below(it, it.get_name()).about(it.get_about().cloned().unwrap_or_default());
    parser::command(name).subcommands(below.map(named))
}
