use std::collections::BTreeSet;

use upheld_facts::{Command, Opt};

use super::programs::command_line;
use super::{assert_same, facts_of};

#[derive(Debug)]
#[expect(dead_code, reason = "it is compared as it is printed")]
struct Argument {
    /// The id of a positional.
    names: BTreeSet<String>,
    takes_value: bool,
    value_optional: bool,
    has_no_limit: bool,
    extra_values: usize,
    default: Option<String>,
    choices: Vec<String>,
    env: Option<String>,
    global_required_hidden_last: [bool; 4],
}

fn real_argument(arg: &clap::Arg) -> Argument {
    let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
    let shorts = arg.get_short().into_iter().chain(arg.get_all_short_aliases().unwrap_or_default());
    let flags = longs.map(|long| format!("--{long}")).chain(shorts.map(|short| format!("-{short}")));
    let values = arg.get_num_args().unwrap();
    let has_no_limit = !arg.is_positional() && values.max_values() == usize::MAX;
    let choices = arg.get_possible_values().into_iter().map(|value| value.get_name().to_owned());
    Argument {
        names: flags.chain(arg.is_positional().then(|| arg.get_id().to_string())).collect(),
        takes_value: values.takes_values(),
        value_optional: values.takes_values() && values.min_values() == 0,
        has_no_limit,
        extra_values: if has_no_limit || arg.is_positional() { 0 } else { values.max_values().saturating_sub(1) },
        default: arg.get_default_values().first().filter(|_| values.takes_values()).map(|it| it.display().to_string()),
        choices: choices.filter(|choice| choice.parse::<bool>().is_err()).collect(),
        env: arg.get_env().map(|name| name.display().to_string()),
        global_required_hidden_last: [arg.is_global_set(), arg.is_required_set(), arg.is_hide_set(), arg.is_last_set()],
    }
}

fn extracted_argument(option: &Opt) -> Argument {
    let flag = &option.declared;
    let has_no_limit = option.extra_values == usize::MAX;
    Argument {
        names: option.spellings().into_iter().chain(option.positional.then(|| option.key.clone())).collect(),
        takes_value: flag.value.is_some(),
        value_optional: flag.value_optional,
        has_no_limit,
        extra_values: if has_no_limit { 0 } else { option.extra_values },
        default: flag.default.clone(),
        choices: flag.choices.clone(),
        env: flag.env.clone(),
        global_required_hidden_last: [flag.global, flag.required, flag.hidden, option.last],
    }
}

fn add_real(command: &clap::Command, words: &str, lines: &mut BTreeSet<String>) {
    let longs = command.get_long_flag().into_iter().chain(command.get_all_long_flag_aliases());
    let shorts = command.get_short_flag().into_iter().chain(command.get_all_short_flag_aliases());
    let flags = longs.map(|long| format!("--{long}")).chain(shorts.map(|short| format!("-{short}")));
    let names: BTreeSet<String> = flags.chain(command.get_all_aliases().map(str::to_owned)).collect();
    lines.insert(format!("{words}: {names:?}, hidden: {}", command.is_hide_set()));
    // clap has added its own, and has copied the global ones down.
    let own =
        command.get_arguments().filter(|arg| arg.get_id() != "help" && (words.is_empty() || !arg.is_global_set()));
    lines.extend(own.map(|arg| format!("{words}: {:?}", real_argument(arg))));
    for child in command.get_subcommands().filter(|child| child.get_name() != "help") {
        add_real(child, format!("{words} {}", child.get_name()).trim_start(), lines);
    }
}

fn extracted(command: &Command) -> Vec<String> {
    let (words, declared) = (&command.words, &command.declared);
    let names: BTreeSet<&String> = command.flag_spellings.iter().chain(&declared.aliases).collect();
    let options = command.options.iter().map(|option| format!("{words}: {:?}", extracted_argument(option)));
    options.chain([format!("{words}: {names:?}, hidden: {}", declared.hidden)]).collect()
}

#[test]
fn the_command_line_is_the_one_that_clap_builds() {
    let cli = facts_of(include_str!("programs/command_line.rs"), "clap = '4'").cli;
    let (mut command, mut real) = (command_line::command(), BTreeSet::new());
    command.build();
    add_real(&command, "", &mut real);
    assert_same(&cli.commands.iter().flat_map(extracted).collect(), &real);
    assert_eq!(cli.doubt, None);
    assert!(cli.commands.iter().all(|command| !command.open_flags && !command.open_commands));
}
