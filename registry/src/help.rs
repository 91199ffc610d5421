//! Puts what a reader of source or of help has found into the fields that hold help.

use crate::{Argument, Command, Flag, Program};

impl Program {
    /// Its help, in the form that a command has it. There are no flags or arguments in it.
    pub fn as_command(&self) -> Command {
        let Self {
            about, long_about, usage, examples, after_help, author, command_required, help_command, one_of, ..
        } = self.clone();
        let help = Command::default();
        Command {
            about,
            long_about,
            usage,
            examples,
            after_help,
            author,
            command_required,
            help_command,
            one_of,
            ..help
        }
    }

    /// Takes from the top-level command `top` the help that it does not have yet.
    pub fn add_help(&mut self, top: &Command) {
        let has_long_text = self.about.contains("\n\n");
        for (own, given) in [
            (&mut self.about, top.about.as_str()),
            (&mut self.long_about, if has_long_text { "" } else { &top.long_about }),
            (&mut self.usage, &top.usage),
            (&mut self.examples, &top.examples),
            (&mut self.after_help, &top.after_help),
            (&mut self.author, &top.author),
        ] {
            if own.is_empty() {
                given.clone_into(own);
            }
        }
        self.command_required |= top.command_required;
        self.help_command |= top.help_command;
        if self.one_of.is_empty() {
            self.one_of.clone_from(&top.one_of);
        }
    }
}

impl Command {
    /// Sets `examples` and `after_help` from the text that follows the flags in a help page.
    pub fn set_closing_help(&mut self, text: &str) {
        let (mut examples, mut rest, mut is_example) = (Vec::new(), Vec::new(), false);
        let text = dedented(text);
        let lines: Vec<_> = text.lines().collect();
        let is_examples = |title: &str| ["example", "examples"].contains(&title.to_lowercase().as_str());
        for (at, line) in lines.iter().copied().enumerate() {
            let title = section_title(&lines, at);
            // Under `Examples:`, a line such as `List all:` describes one, unless they are indented.
            let are_indented = examples.iter().find(|it: &&&str| !it.is_empty()).is_some_and(|it| it.starts_with(' '));
            let is_outside = !line.is_empty() && !line.starts_with(' ');
            if title.is_some_and(is_examples) {
                is_example = true;
            } else if is_example && (are_indented && is_outside || title.is_some_and(is_upper_case)) {
                is_example = false;
                rest.extend(["", line]);
            } else if is_example {
                examples.push(line);
            } else {
                rest.push(line);
            }
        }
        if !examples.is_empty() {
            self.examples = dedented(&examples.join("\n"));
        }
        self.after_help = dedented(&rest.join("\n"));
    }
}

impl Flag {
    /// The positional argument `key` that was read as a flag is.
    pub fn as_argument(&self, key: &str) -> Argument {
        let flag = self.clone();
        Argument {
            about: flag.about,
            long_about: flag.long_about,
            heading: flag.heading,
            value_name: flag.value.filter(|name| name != key).unwrap_or_default(),
            completes: flag.completes,
            default: flag.default,
            choices: flag.choices,
            choice_about: flag.choice_about,
            env: flag.env,
            required: flag.required,
            repeatable: flag.repeatable || flag.multiple_values,
            hidden: flag.hidden,
            cfg: flag.cfg,
            ..Argument::default()
        }
    }
}

fn is_upper_case(title: &str) -> bool {
    title.contains(char::is_uppercase) && !title.contains(char::is_lowercase)
}

/// The title, if the line `at` starts a section: `Exit status:`, `EXIT STATUS` or `## Exit status`.
pub(crate) fn section_title<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    const MOST_WORDS: usize = 3;
    let line = lines[at].trim_end();
    let starts_paragraph = at == 0 || lines[at - 1].trim().is_empty() || lines[at - 1].starts_with(' ');
    let title = line.strip_prefix("## ").or(line.strip_suffix(':')).or(is_upper_case(line).then_some(line))?;
    let is_plain =
        title.starts_with(char::is_uppercase) && title.chars().all(|c| c.is_alphanumeric() || " -/".contains(c));
    (starts_paragraph && is_plain && title.split(' ').count() <= MOST_WORDS).then_some(title)
}

/// `text` without colours, without empty lines around it, and without the margin that all its lines have.
pub fn dedented(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next().unwrap_or_default();
    let plain = parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
    let text = [first].into_iter().chain(plain.map(|it| it.strip_prefix('m').unwrap_or(it))).collect::<String>();
    let text = text.replace('\t', "    ");
    let lines = || text.lines().map(str::trim_end);
    let margin = lines().filter(|line| !line.is_empty()).map(|it| it.len() - it.trim_start_matches(' ').len()).min();
    let lines: Vec<_> = lines().map(|line| line.get(margin.unwrap_or(0)..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
