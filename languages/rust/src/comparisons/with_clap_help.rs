use std::collections::BTreeSet;

use clap::ValueHint;
use upheld_facts::{Command, Opt};
use upheld_registry::Completion;

use super::programs::help;
use super::{assert_same, facts_of};

fn shown(text: Option<&clap::builder::StyledStr>) -> String {
    text.map(ToString::to_string).unwrap_or_default()
}

fn real_argument(command: &clap::Command, arg: &clap::Arg) -> String {
    let long = Some(shown(arg.get_long_help())).filter(|long| *long != shown(arg.get_help())).unwrap_or_default();
    let choices = arg.get_possible_values().into_iter().filter(|it| it.get_help().is_some());
    let choices: Vec<_> = choices.map(|it| (it.get_name().to_owned(), shown(it.get_help()))).collect();
    let completes = match arg.get_value_hint() {
        ValueHint::AnyPath => Some(Completion::Path),
        ValueHint::DirPath => Some(Completion::Directory),
        _ => None,
    };
    let conflicts = command.get_arg_conflicts_with(arg).into_iter().filter_map(clap::Arg::get_long);
    let conflicts: Vec<_> = conflicts.map(|long| format!("--{long}")).collect();
    let names = arg.get_value_names().map_or(arg.get_id().to_string(), |names| names.join(" "));
    let names = (arg.is_positional() || names.contains(' ')).then_some(names);
    let (heading, is_many) = (arg.get_help_heading().unwrap_or_default(), arg.get_num_args().unwrap().max_values() > 1);
    let all = (long, heading, choices, completes, conflicts, names, is_many, arg.is_require_equals_set());
    format!("{} {all:?}", arg.get_id())
}

fn extracted_argument(option: &Opt) -> String {
    let it = &option.declared;
    let names = it.value.as_ref().filter(|names| option.positional || names.contains(' '));
    let choices = Vec::from_iter(&it.choice_about);
    let all = (
        &it.long_about,
        &it.heading,
        choices,
        it.completes,
        &it.conflicts,
        names,
        it.multiple_values,
        it.require_equals,
    );
    format!("{} {all:?}", option.key)
}

fn add_real(command: &clap::Command, words: &str, lines: &mut BTreeSet<String>) {
    let texts = [command.get_about(), command.get_long_about(), command.get_after_long_help()].map(shown);
    let groups = command.get_groups().filter(|group| group.is_required_set());
    let sets: Vec<Vec<_>> = groups.map(|group| group.get_args().map(|id| format!("--{id}")).collect()).collect();
    let (author, has_help) = (command.get_author().unwrap_or_default(), command.find_subcommand("help").is_some());
    lines.insert(format!("{words}: {:?}", (texts, author, command.is_subcommand_required_set(), has_help, sets)));
    let own = command.get_arguments().filter(|arg| arg.get_id() != "help");
    lines.extend(own.map(|arg| format!("{words}: {}", real_argument(command, arg))));
    for child in command.get_subcommands().filter(|child| child.get_name() != "help") {
        add_real(child, format!("{words} {}", child.get_name()).trim_start(), lines);
    }
}

fn extracted(command: &Command) -> Vec<String> {
    let (words, it) = (&command.words, &command.declared);
    let own =
        ([&it.about, &it.long_about, &it.after_help], &it.author, it.command_required, it.help_command, &it.one_of);
    let options = command.options.iter().map(|option| format!("{words}: {}", extracted_argument(option)));
    options.chain([format!("{words}: {own:?}")]).collect()
}

#[test]
fn the_help_is_the_one_that_clap_has() {
    let cli = facts_of(include_str!("programs/help.rs"), "clap = '4'").cli;
    let (mut command, mut real) = (help::command(), BTreeSet::new());
    command.build();
    add_real(&command, "", &mut real);
    assert_same(&cli.commands.iter().flat_map(extracted).collect(), &real);
}
