//! Completions for fish.
//!
//! clap_complete's script loses the command while a flag waits for its value, and then offers files in place of the
//! choices. It also stops at the second level of commands, and knows no arguments.

use clap::{Arg, Command, ValueHint};

use super::parser::ONE_DASH;

/// Says whether the command line is at the command `$argv[1]`, and if `$argv[2]` is given, at that argument of it.
/// `{steps}` says what each word does to a command.
const POSITION: &str = "function {function}
    set -l words (commandline -opc)
    set -l command {program}
    set -l arguments 1
    set -l values 0
    set -e words[1]
    for word in $words
        if test $values -gt 0
            set values (math $values - 1)
            continue
        end
        switch \"$command $word\"
{steps}            case \"$command -*\"
            case '*'
                set arguments (math $arguments + 1)
        end
    end
    test \"$command\" = \"$argv[1]\"; or return
    set -q argv[2]; or return 0
    test $values -eq 0 -a $arguments $argv[2..3]
end

";

/// All names in `program` are plain words, and need no quoting.
pub(super) fn script(mut program: Command) -> String {
    program.build();
    let name = program.get_name();
    let mut script =
        Script { function: format!("__fish_{name}_is_at"), name, steps: String::new(), lines: String::new() };
    script.add(&program, name);
    let position = POSITION.replace("{function}", &script.function).replace("{program}", name);
    position.replace("{steps}", &script.steps) + &script.lines
}

struct Script<'a> {
    name: &'a str,
    function: String,
    steps: String,
    lines: String,
}

impl Script<'_> {
    fn add(&mut self, command: &Command, words: &str) {
        let at = format!("{} '{words}'", self.function);
        // Files are offered only where an argument asks for them.
        self.complete(&at, " -f");
        for flag in command.get_arguments().filter(|arg| !arg.is_positional()) {
            let names = spellings(flag);
            let least = flag.get_num_args().map_or(0, |count| count.min_values());
            if least > 0 {
                self.step(
                    words,
                    names.iter().map(|(dashes, name)| format!("{dashes}{name}")),
                    &format!("values {least}"),
                );
            }
            let option = |(dashes, name): &(&str, String)| match *dashes {
                "--" => format!(" -l {name}"),
                _ if name.chars().count() == 1 => format!(" -s {name}"),
                _ => format!(" -o {name}"),
            };
            let mut line = names.iter().map(option).collect::<String>() + &description(flag.get_help());
            if flag.get_action().takes_values() {
                line += &format!("{}{}", if least > 0 { " -r" } else { "" }, values(flag));
            }
            self.complete(&at, &line);
        }
        for (index, argument) in command.get_positionals().enumerate() {
            let test = if argument.get_num_args().is_some_and(|count| count.max_values() > 1) { "-ge" } else { "-eq" };
            self.complete(&format!("{at} {test} {}", index + 1), &values(argument));
        }
        for below in command.get_subcommands() {
            let (names, next) = (below.get_name_and_visible_aliases(), format!("{words} {}", below.get_name()));
            self.step(words, names.iter().map(|name| name.to_string()), &format!("command '{next}'; set arguments 1"));
            self.complete(&at, &format!(" -a '{}'{}", names.join(" "), description(below.get_about())));
            self.add(below, &next);
        }
    }

    fn step(&mut self, words: &str, next: impl Iterator<Item = String>, assignment: &str) {
        let patterns: String = next.map(|word| format!(" '{words} {word}'")).collect();
        self.steps += &format!("            case{patterns}\n                set {assignment}\n");
    }

    fn complete(&mut self, condition: &str, rest: &str) {
        self.lines += &format!("complete -c {} -n \"{condition}\"{rest}\n", self.name);
    }
}

/// Each with its dashes.
fn spellings(flag: &Arg) -> Vec<(&'static str, String)> {
    let shorts = flag.get_short_and_visible_aliases().into_iter().flatten().map(|letter| ("-", letter.to_string()));
    let long = |name: &str| name.strip_prefix(ONE_DASH).map_or(("--", name.to_owned()), |name| ("-", name.to_owned()));
    shorts.chain(flag.get_long_and_visible_aliases().into_iter().flatten().map(long)).collect()
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn description(help: Option<&clap::builder::StyledStr>) -> String {
    help.map(ToString::to_string)
        .filter(|it| !it.is_empty())
        .map(|it| format!(" -d {}", quoted(&it)))
        .unwrap_or_default()
}

fn values(arg: &Arg) -> String {
    let choice = |choice: clap::builder::PossibleValue| {
        format!("{}\\t{}", choice.get_name(), quoted(&choice.get_help().map(ToString::to_string).unwrap_or_default()))
    };
    let choices: Vec<_> = arg.get_possible_values().into_iter().map(choice).collect();
    // fish expands the list once more when it completes, so descriptions are quoted twice.
    let offered = match arg.get_value_hint() {
        _ if !choices.is_empty() => &choices.join(" "),
        ValueHint::DirPath => "(__fish_complete_directories)",
        ValueHint::CommandName => "(__fish_complete_command)",
        ValueHint::Username => "(__fish_complete_users)",
        ValueHint::Hostname => "(__fish_print_hostnames)",
        ValueHint::Other => return " -f".to_owned(),
        _ => return " -F".to_owned(),
    };
    format!(" -f -a {}", quoted(offered))
}
