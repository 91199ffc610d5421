//! A command line as it is being declared. clap's derive and its builder share their methods, and so this code.

use rustc_hash::FxHashMap;
use upheld_facts::HyphenValues;
use upheld_registry as registry;
use upheld_report::Place;

use super::help;
use crate::code::{Code, Site};
use crate::eval::{UNSEEN_STEP, Value};
use crate::flow::Node;
use crate::index::AdtId;
use crate::syntax::ir::{Binary, HOLE, Kind};

#[derive(Debug, Default)]
pub(super) struct CommandDraft {
    pub name: String,
    pub declared: registry::Command,
    pub place: Place,
    pub args: Vec<ArgDraft>,
    pub children: Vec<CommandDraft>,
    /// Where each name is in `children`.
    pub child_numbers: FxHashMap<String, usize>,
    pub flag_spellings: Vec<String>,
    /// The types whose derives declare its members.
    pub types: Vec<AdtId>,
    pub texts: Vec<(String, Place)>,
    pub open_flags: bool,
    pub open_commands: bool,
    /// A function returns it, and no call is seen to parse with it.
    pub is_only_built: bool,
    /// Its own flags are refused together with a subcommand.
    pub excludes_subcommands: bool,
    /// Each flag of it, and of the commands below, may be given again.
    pub last_wins: bool,
    pub has_version: bool,
    pub lacks_help: bool,
    pub abbreviates: bool,
    /// What its positionals take.
    pub hyphen_values: HyphenValues,
    /// The enum variant that stands for it.
    pub variant: Option<(AdtId, u32)>,
    pub groups: Vec<Group>,
    pub pending: help::Pending,
}

#[derive(Debug, Default)]
pub(super) struct Group {
    pub id: String,
    /// Besides the arguments that name the group themselves.
    pub members: Vec<String>,
    pub required: bool,
    /// Several of its members may be given together.
    pub multiple: bool,
    /// What each of its members is refused beside.
    pub conflicts: Vec<String>,
}

impl Group {
    pub fn apply(&mut self, method: &str, given: &Value) {
        match method {
            "new" | "with_name" | "id" | "name" => self.id = given.text().unwrap_or(&self.id).to_owned(),
            "arg" | "args" => self.members.extend(given.texts()),
            "required" => self.required = given.truth() != Some(false),
            "conflicts_with" | "conflicts_with_all" => self.conflicts.extend(given.texts()),
            "multiple" => self.multiple = given.truth() != Some(false),
            _ => {}
        }
    }
}

#[derive(Debug, Default, Clone)]
pub(super) struct ArgDraft {
    pub id: String,
    pub long: Option<String>,
    pub declared: registry::Flag,
    pub place: Place,
    pub help: String,
    /// `None` for the one that its command has at that point.
    pub heading: Option<String>,
    pub value_names: Vec<String>,
    /// Where its value shows up, besides under its id.
    pub starts: Vec<Node>,
    /// The call that declares it.
    pub site: Option<Site>,
    /// Its spelling could not be worked out.
    pub unnamed: bool,
    pub has_unknown_short: bool,
    pub hyphen_values: HyphenValues,
    pub extra_values: usize,
    /// It takes one word each time, whatever `multiple` says.
    pub is_one_word: bool,
    pub last: bool,
    /// The parser itself acts on it, as on `--help`.
    pub built_in: bool,
    pub overrides: Vec<String>,
    pub conflicts: Vec<String>,
    /// It is refused beside any other argument.
    pub is_exclusive: bool,
    pub requires: Vec<String>,
    /// Arguments whose presence changes what the parser does with this one.
    pub depends_on: Vec<String>,
    pub groups: Vec<String>,
}

/// The last name of a path such as `ArgAction::Count`, or a text.
pub(super) fn word(value: &Value) -> &str {
    match value {
        Value::Foreign(path) => path.name.as_str(),
        other => other.text().unwrap_or_default(),
    }
}

/// Help may have holes; they are shown as `…`.
pub(super) fn prose(value: &Value) -> Option<String> {
    let texts = value
        .alternatives()
        .iter()
        .filter_map(|one| if let Value::Text(text, _) = one { Some(text.replace(HOLE, "…")) } else { None });
    texts.into_iter().next()
}

/// The first paragraph, on one line.
pub(crate) fn summary(text: &str) -> String {
    let lines = text.lines().map(str::trim).skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty());
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// What goes before the name that `method` gives to a subcommand, where that name is a flag.
fn dashes_of(method: &str) -> Option<&'static str> {
    match method.trim_start_matches("visible_").trim_end_matches("es").trim_end_matches("_alias") {
        "short_flag" => Some("-"),
        "long_flag" => Some("--"),
        _ => None,
    }
}

fn starts_of(args: &[(String, Vec<Node>)], id: &str) -> Vec<Node> {
    args.iter().filter(|(own, _)| own == id).flat_map(|(_, starts)| starts).copied().collect()
}

fn choices(value: &Value) -> Vec<String> {
    let one = |item: &Value| match item {
        Value::Chain(chain) if chain.head.parent.starts_with("PossibleValue") => choices(chain.first().arg(0)),
        other => other.text().map(str::to_owned).into_iter().collect(),
    };
    let all: Vec<Vec<String>> = value.items().into_iter().map(one).collect();
    if all.iter().any(Vec::is_empty) { Vec::new() } else { all.concat() }
}

impl ArgDraft {
    pub fn is_positional(&self) -> bool {
        self.long.is_none() && self.declared.short.is_none() && !self.unnamed && !self.has_unknown_short
    }

    pub fn is_named(&self) -> bool {
        !self.unnamed && (self.long.is_some() || !self.has_unknown_short)
    }

    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let long = self.long.iter().map(|long| format!("--{long}"));
        long.chain(self.declared.short.map(|short| format!("-{short}"))).chain(self.declared.aliases.clone())
    }

    /// structopt and clap 3 give a derived argument its field's name in kebab case.
    pub fn is_among(&self, ids: &[String]) -> bool {
        ids.iter().any(|id| *id == self.id || *id == self.id.replace('_', "-"))
    }

    pub fn take_value(&mut self) {
        self.declared.value.get_or_insert_with(|| self.id.to_uppercase().replace('-', "_"));
    }

    pub fn describe(&mut self, text: &str, is_short: bool) {
        help::describe(&mut self.declared.about, &mut self.declared.long_about, text, is_short);
        self.help = format!("{}\n{text}", self.help);
    }

    pub fn apply(&mut self, method: &str, args: &[Value]) {
        let first = args.first().unwrap_or(&Value::Nothing);
        let is_on = first.truth() != Some(false);
        self.apply_help(method, first);
        let flag = &mut self.declared;
        flag.is_validated |= matches!(method, "possible_values" | "value_parser" | "validator" | "parse");
        match method {
            "long" if first.text().is_none() => self.unnamed |= !matches!(first, Value::Nothing),
            "short" if first.text().is_none() => self.has_unknown_short |= !matches!(first, Value::Nothing),
            "long" => self.long = first.text().map(|long| long.trim_start_matches('-').to_owned()),
            "short" => flag.short = first.text().and_then(|short| short.trim_start_matches('-').chars().next()),
            "alias" | "aliases" | "visible_alias" | "visible_aliases" => {
                flag.aliases.extend(first.texts().iter().map(|alias| format!("--{alias}")))
            }
            "short_alias" | "short_aliases" | "visible_short_alias" | "visible_short_aliases" => {
                flag.aliases.extend(first.texts().iter().map(|alias| format!("-{alias}")))
            }
            "help" | "about" | "description" | "long_help" | "long_about" => {
                prose(first).iter().for_each(|text| self.describe(text, !method.starts_with("long")))
            }
            "value_name" | "value_names" | "arg_name" => {
                self.extra_values = self.extra_values.max(first.items().len().saturating_sub(1));
                flag.value = first.texts().into_iter().next().or_else(|| Some("VALUE".into()))
            }
            "env" | "env_os" => flag.env = first.text().map(str::to_owned),
            "global" => flag.global = is_on,
            "required" => flag.required = first.truth() == Some(true),
            "hide" | "hidden" | "hidden_help" => flag.hidden = is_on,
            "multiple" | "multiple_values" if is_on => (flag.repeatable, self.extra_values) = (true, usize::MAX),
            "multiple" | "multiple_occurrences" | "multiple_values" => flag.repeatable = is_on,
            "takes_value" if is_on => self.take_value(),
            "takes_value" => flag.value = None,
            "default_value" | "default_value_os" | "default_value_t" | "default_value_os_t" | "default" => {
                (flag.default, flag.required) = (first.shown().map(str::to_owned), false);
            }
            "default_values" | "default_values_t" | "default_values_os" => flag.required = false,
            "default_missing_value" | "default_missing_values" => flag.value_optional = flag.value.is_some(),
            "possible_values" | "possible_value" => flag.choices.extend(choices(first)),
            "value_parser" if matches!(first, Value::Chain(parser) if parser.head.parent == "UnknownArgumentValueParser") => {
                self.built_in = true
            }
            "value_parser" => flag.choices = choices(first),
            "id" | "name" => self.id = first.text().unwrap_or(&self.id).to_owned(),
            "num_args" | "number_of_values" | "min_values" | "max_values" => self.count_values(method, first),
            "action" => self.action(word(first)),
            "allow_hyphen_values" if is_on => self.hyphen_values = HyphenValues::Always,
            "trailing_var_arg" | "greedy" if is_on => {
                self.hyphen_values = self.hyphen_values.max(HyphenValues::AfterAValue)
            }
            "value_delimiter" => flag.delimiter = first.text().and_then(|text| text.chars().next()),
            "use_delimiter" | "use_value_delimiter" => flag.delimiter = flag.delimiter.or(Some(',')).filter(|_| is_on),
            "require_delimiter" | "require_value_delimiter" if is_on => {
                (flag.delimiter, self.is_one_word) = (flag.delimiter.or(Some(',')), true)
            }
            "require_equals" => self.is_one_word |= is_on,
            "last" | "raw" => self.last = is_on,
            "overrides_with" | "overrides_with_all" => self.overrides.extend(first.texts()),
            "conflicts_with" | "conflicts_with_all" => {
                flag.excludes_more |= first.items().iter().any(|id| id.text().is_none());
                self.conflicts.extend(first.texts())
            }
            "exclusive" => self.is_exclusive = is_on,
            "requires" | "requires_all" => self.requires.extend(first.texts()),
            "group" | "groups" => self.groups.extend(first.texts()),
            _ if method.starts_with("required_") || method.starts_with("default_value_if") => {
                flag.required = false;
                self.depends_on.extend(first.items().into_iter().flat_map(Value::texts));
            }
            _ => {}
        }
    }

    fn count_values(&mut self, method: &str, count: &Value) {
        let least = if let Value::Range(start) = count { start.shown().or(Some("0")) } else { count.shown() };
        let is_exact = !matches!(count, Value::Range(_)) && method != "min_values";
        let most = least.filter(|_| is_exact).and_then(|count| count.parse::<usize>().ok());
        self.extra_values = most.map_or(usize::MAX, |most| most.saturating_sub(1));
        self.is_one_word |= most == Some(1);
        if least == Some("0") && is_exact {
            self.declared.value = None;
        } else {
            self.take_value();
            self.declared.value_optional |= least == Some("0");
        }
    }

    /// A range's value has only its start, so the end of `num_args(1..=3)` is read where it is written.
    pub fn limit_values(&mut self, code: &Code, range: Site) {
        if let Kind::Binary(Binary::Range, _, end) = code.kind(range)
            && let Kind::Scalar(end) = code.kind(range.with(*end))
            && let Ok(end) = end.parse::<usize>()
        {
            self.extra_values = end.saturating_sub(1);
        }
    }

    fn action(&mut self, action: &str) {
        match action {
            "Set" | "Append" | "StoreValue" => self.take_value(),
            "SetTrue" | "SetFalse" | "Count" | "IncOccurrence" => {
                (self.declared.value, self.declared.required) = (None, false)
            }
            "Help" | "HelpShort" | "HelpLong" | "Version" => {
                (self.built_in, self.declared.value, self.declared.required) = (true, None, false)
            }
            _ => {}
        }
        self.declared.repeatable |= matches!(action, "Append" | "Count");
    }
}

impl CommandDraft {
    /// Everything but `arg` and `subcommand`, which the builder adds.
    pub fn apply(&mut self, code: &Code, method: &str, args: &[Value]) {
        let first = args.first().unwrap_or(&Value::Nothing);
        let is_on = first.truth() != Some(false);
        self.apply_help(method, first);
        match method {
            "name" => self.name = first.text().unwrap_or(&self.name).to_owned(),
            "about" | "description" | "long_about" | "after_help" | "after_long_help" | "before_help"
            | "before_long_help" | "note" | "example" | "override_help" | "help_template" | "override_usage" => {
                let (Some(text), Some(Value::Text(_, site))) = (prose(first), first.alternatives().first()) else {
                    return;
                };
                self.texts.push((text, code.place_of(*site)));
            }
            "alias" | "aliases" | "visible_alias" | "visible_aliases" => self.declared.aliases.extend(first.texts()),
            "hide" | "hidden" => self.declared.hidden = is_on,
            "version" | "long_version" => self.has_version = true,
            "disable_version_flag" | "no_version" => self.has_version &= !is_on,
            "disable_help_flag" => self.lacks_help = is_on,
            "args_conflicts_with_subcommands" => self.excludes_subcommands = is_on,
            "allow_external_subcommands" | "external_subcommand_value_parser" | "infer_subcommands" | "multicall" => {
                self.open_commands |= is_on
            }
            "allow_hyphen_values" if is_on => self.hyphen_values = HyphenValues::Always,
            "trailing_var_arg" if is_on => self.hyphen_values = self.hyphen_values.max(HyphenValues::AfterAValue),
            "args_override_self" => self.last_wins = is_on,
            "infer_long_args" => self.abbreviates = is_on,
            "ignore_errors" | "args_from_usage" | "arg_from_usage" => self.open_flags |= is_on,
            _ if let Some(dashes) = dashes_of(method) => {
                self.open_flags |= first.texts().is_empty();
                self.flag_spellings
                    .extend(first.texts().iter().map(|name| format!("{dashes}{}", name.trim_start_matches('-'))))
            }
            "setting" | "settings" | "global_setting" | "global_settings" => {
                first.items().into_iter().for_each(|setting| self.setting(word(setting)))
            }
            "group" | "groups" => first.items().into_iter().for_each(|group| self.group(group)),
            // The derive's `defer = true` only puts off what the type declares.
            "defer" if first.truth().is_some() => {}
            UNSEEN_STEP | "defer" | "mut_subcommand" | "mut_subcommands" => {
                (self.open_flags, self.open_commands) = (true, true)
            }
            // Another crate's extension, such as `.arg_jobs()`, may add arguments.
            _ => self.open_flags |= method.starts_with("arg_") && method != "arg_required_else_help",
        }
    }

    fn setting(&mut self, setting: &str) {
        match setting {
            "ArgsNegateSubcommands" => self.excludes_subcommands = true,
            "AllowExternalSubcommands" | "InferSubcommands" => self.open_commands = true,
            "AllowLeadingHyphen" | "AllowHyphenValues" => self.hyphen_values = HyphenValues::Always,
            "TrailingVarArg" => self.hyphen_values = self.hyphen_values.max(HyphenValues::AfterAValue),
            "AllArgsOverrideSelf" => self.last_wins = true,
            "Hidden" => self.declared.hidden = true,
            _ => {}
        }
    }

    fn group(&mut self, group: &Value) {
        let Value::Chain(chain) = group else { return };
        let mut group = Group::default();
        chain.steps.iter().for_each(|step| group.apply(&step.name, step.arg(0)));
        self.groups.push(group);
    }

    /// Under different `cfg`s or branches, one thing may be declared twice.
    pub fn add_arg(&mut self, mut arg: ArgDraft) {
        arg.heading.get_or_insert_with(|| self.pending.heading.clone());
        self.open_flags |= arg.unnamed || arg.has_unknown_short;
        let is_same = |known: &&mut ArgDraft| {
            known.long == arg.long
                && (arg.long.is_some() || (known.id == arg.id && known.declared.short == arg.declared.short))
        };
        match self.args.iter_mut().find(is_same) {
            Some(known) if known.id == arg.id || !arg.starts.is_empty() => known.starts.extend(arg.starts),
            _ => self.args.push(arg),
        }
    }

    pub fn add_child(&mut self, child: CommandDraft) {
        match self.child_numbers.get(&child.name) {
            _ if child.name.is_empty() => self.open_commands = true,
            Some(known) => self.children[*known].absorb(child),
            None => {
                self.child_numbers.insert(child.name.clone(), self.children.len());
                self.children.push(child)
            }
        }
    }

    pub fn absorb(&mut self, other: CommandDraft) {
        other.args.into_iter().for_each(|arg| self.add_arg(arg));
        other.children.into_iter().for_each(|child| self.add_child(child));
        self.open_flags |= other.open_flags;
        self.open_commands |= other.open_commands;
        self.groups.extend(other.groups);
        self.types.extend(other.types);
    }

    /// clap copies the value of a global argument to and from every argument of the same id below it.
    /// `above` has the global arguments on the way here. Gives where their values show up from here down.
    pub fn share_globals(&mut self, above: &[(String, Vec<Node>)]) -> Vec<(String, Vec<Node>)> {
        let (mut globals, mut below) = (above.to_vec(), Vec::new());
        let mut found = Vec::new();
        for arg in self.args.iter_mut().filter(|arg| !arg.starts.is_empty()) {
            let own = (arg.id.clone(), arg.starts.clone());
            arg.starts.extend(starts_of(above, &own.0));
            found.extend((arg.starts.len() > own.1.len()).then(|| own.clone()));
            globals.extend(arg.declared.global.then_some(own));
        }
        self.children.iter_mut().for_each(|child| below.extend(child.share_globals(&globals)));
        for arg in self.args.iter_mut().filter(|arg| arg.declared.global && !arg.starts.is_empty()) {
            arg.starts.extend(starts_of(&below, &arg.id));
        }
        [found, below].concat()
    }

    /// This command and all below it, each with the commands on the way to it.
    pub fn paths(&self) -> Vec<Vec<&CommandDraft>> {
        let below = self.children.iter().flat_map(Self::paths).map(|path| [vec![self], path].concat());
        std::iter::once(vec![self]).chain(below).collect()
    }

    pub fn size(&self) -> usize {
        1 + self.args.len() + self.children.iter().map(Self::size).sum::<usize>()
    }
}
