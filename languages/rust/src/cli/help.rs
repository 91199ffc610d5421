//! What a command line says only for its help and its completions.

use upheld_registry::{Command, Completion, dedented};

use super::draft::{ArgDraft, CommandDraft, prose, summary, word};
use crate::eval::Value;

/// What is only known once the whole command has been read.
#[derive(Debug, Default)]
pub(super) struct Pending {
    /// For the arguments that are added from now on.
    pub heading: String,
    /// An explicit `subcommand_required`, which wins over what the derive makes of a type.
    requires_command: Option<bool>,
    lacks_help_command: bool,
    has_long_closing: bool,
    /// What the help shows above the description.
    opening: String,
    has_long_opening: bool,
    /// The commands below take `--version` too.
    shares_version: bool,
}

/// All of `text`, where that is more than its summary shows.
pub(crate) fn long_text(text: &str) -> String {
    let text = dedented(text);
    let has_layout = text.lines().skip(1).any(|line| line.is_empty() || line.starts_with([' ', '-', '*']));
    if has_layout { text } else { String::new() }
}

/// `about` and `long_about` after a short or a long help text is given.
pub(super) fn describe(about: &mut String, long_about: &mut String, text: &str, is_short: bool) {
    if is_short || about.is_empty() {
        *about = summary(text);
    }
    if !is_short {
        *long_about = dedented(text);
    } else if long_about.is_empty() {
        *long_about = long_text(text);
    }
}

fn drop_if_same(about: &str, long_about: &mut String) {
    if long_text(long_about).is_empty() && summary(long_about) == about {
        long_about.clear();
    }
}

impl ArgDraft {
    pub(super) fn apply_help(&mut self, method: &str, given: &Value) {
        let flag = &mut self.declared;
        match method {
            "long_help" if matches!(given, Value::Nothing) => flag.long_about.clear(),
            "help_heading" => self.heading = Some(given.texts().into_iter().next().unwrap_or_default()),
            "require_equals" => flag.require_equals = given.truth() != Some(false),
            "value_name" | "value_names" | "arg_name" => self.value_names = given.texts(),
            "value_hint" => {
                flag.completes = match word(given) {
                    "AnyPath" | "FilePath" | "ExecutablePath" => Some(Completion::Path),
                    "DirPath" => Some(Completion::Directory),
                    "CommandName" | "CommandString" | "CommandWithArguments" => Some(Completion::Command),
                    "Username" => Some(Completion::User),
                    "Hostname" => Some(Completion::Host),
                    "Other" | "Url" | "EmailAddress" => Some(Completion::Nothing),
                    _ => None,
                }
            }
            "value_parser" | "possible_values" | "possible_value" => flag.choice_about.extend(described_choices(given)),
            _ => {}
        }
    }

    /// As a registry refers to it.
    fn typed(&self) -> Option<String> {
        if self.is_positional() { Some(self.id.clone()) } else { self.spellings().next() }
    }

    fn settle_help(&mut self) {
        let is_positional = self.is_positional();
        let flag = &mut self.declared;
        drop_if_same(&flag.about, &mut flag.long_about);
        flag.heading = self.heading.clone().unwrap_or_default();
        flag.choice_about.retain(|choice, about| flag.choices.contains(choice) && !about.is_empty());
        if flag.value.is_none() {
            (flag.require_equals, flag.completes) = (false, None);
        } else if self.value_names.len() > 1 && !is_positional {
            flag.value = Some(self.value_names.join(" "));
        }
    }
}

/// The help of each `PossibleValue` in `given`.
fn described_choices(given: &Value) -> Vec<(String, String)> {
    let of_item = |item: &Value| match item {
        Value::Chain(chain) if chain.head.parent == "PossibleValue" => {
            let help = chain.steps.iter().rfind(|step| step.name == "help").and_then(|step| prose(step.arg(0)));
            Vec::from_iter(chain.first().arg(0).text().map(str::to_owned).zip(help.as_deref().map(summary)))
        }
        Value::Chain(chain) if chain.head.parent == "PossibleValuesParser" => described_choices(chain.first().arg(0)),
        _ => Vec::new(),
    };
    given.items().into_iter().flat_map(of_item).collect()
}

impl CommandDraft {
    pub(super) fn apply_help(&mut self, method: &str, given: &Value) {
        let (command, pending, is_on) = (&mut self.declared, &mut self.pending, given.truth() != Some(false));
        match (method, prose(given)) {
            ("about" | "description" | "long_about", Some(text)) => {
                describe(&mut command.about, &mut command.long_about, &text, method != "long_about")
            }
            ("long_about", None) if matches!(given, Value::Nothing) => command.long_about.clear(),
            ("before_help", Some(_)) if pending.has_long_opening => {}
            ("before_help" | "before_long_help", Some(text)) => {
                (pending.opening, pending.has_long_opening) = (dedented(&text), method == "before_long_help")
            }
            ("propagate_version", _) => pending.shares_version = is_on,
            ("after_help", Some(_)) if pending.has_long_closing => {}
            ("after_help" | "after_long_help", Some(text)) => {
                pending.has_long_closing = method == "after_long_help";
                command.examples.clear();
                command.set_closing_help(&text);
            }
            ("example", Some(text)) => append(&mut command.examples, &text.replace("{command_name}", &self.name)),
            ("note", Some(text)) => append(&mut command.after_help, &text),
            ("override_usage" | "usage", Some(text)) => {
                command.usage = dedented(&text).lines().map(str::trim).collect::<Vec<_>>().join("\n")
            }
            ("author", Some(text)) => command.author = summary(&text),
            ("next_help_heading" | "help_heading", text) => pending.heading = text.unwrap_or_default(),
            ("subcommand_required", _) => pending.requires_command = Some(is_on),
            ("disable_help_subcommand", _) => pending.lacks_help_command = is_on,
            ("setting" | "settings" | "global_setting" | "global_settings", _) => {
                for setting in given.items().into_iter().map(word) {
                    pending.lacks_help_command |= setting == "DisableHelpSubcommand";
                    pending.shares_version |= ["GlobalVersion", "PropagateVersion"].contains(&setting);
                    if setting.starts_with("SubcommandRequired") {
                        pending.requires_command = Some(true);
                    }
                }
            }
            _ => {}
        }
    }

    /// Completes the help of this command and of all below it. `has_help_command` holds unless a command says otherwise.
    pub(super) fn settle_help(&mut self, has_help_command: bool) {
        let has_help_command = has_help_command && !self.pending.lacks_help_command;
        let has_children = !self.children.is_empty();
        let command = &mut self.declared;
        drop_if_same(&command.about, &mut command.long_about);
        if !self.pending.opening.is_empty() {
            command.long_about = opened(&self.pending.opening, command);
        }
        command.help_command = has_children && has_help_command;
        command.command_required = has_children && self.pending.requires_command.unwrap_or(command.command_required);
        let args = self.args.clone();
        let named = |is_meant: &dyn Fn(&ArgDraft) -> bool| -> Vec<String> {
            args.iter().filter(|arg| arg.is_named() && is_meant(arg)).filter_map(ArgDraft::typed).collect()
        };
        for group in self.groups.iter().filter(|group| group.required) {
            let members = named(&|arg| arg.is_among(&group.members) || arg.groups.contains(&group.id));
            command.one_of.extend((!members.is_empty()).then_some(members));
        }
        for arg in &mut self.args {
            arg.settle_help();
            if !arg.conflicts.is_empty() {
                arg.declared.conflicts = named(&|other| !other.is_positional() && other.is_among(&arg.conflicts));
            }
        }
        for child in &mut self.children {
            child.pending.shares_version |= self.pending.shares_version;
            child.has_version |= self.has_version && self.pending.shares_version;
            child.settle_help(has_help_command);
        }
    }
}

/// The description of `command` below `opening`. That is often a banner, whose lines must stay as they are.
fn opened(opening: &str, command: &Command) -> String {
    let opening = if opening.contains('\n') { format!("```\n{opening}\n```") } else { opening.to_owned() };
    let description = if command.long_about.is_empty() { &command.about } else { &command.long_about };
    format!("{opening}\n\n{description}").trim_end().to_owned()
}

fn append(text: &mut String, more: &str) {
    *text = format!("{text}\n\n{}", dedented(more)).trim_start_matches('\n').to_owned();
}
