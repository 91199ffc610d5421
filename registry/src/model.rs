//! The members of a registry and the file that holds them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Claim, Fixture, Generate, McpSubject, Parity, Probe, Scenario, VersionPlace};

/// The newest format that this release reads and the one that it writes.
pub const FORMAT: u32 = 1;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn first_format() -> u32 {
    1
}

/// What a program promises: the content of an `upheld.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Registry {
    /// The version of this file format.
    #[serde(default = "first_format")]
    #[schemars(range(min = 1, max = FORMAT))]
    pub format: u32,
    /// The program that is described.
    #[serde(default, skip_serializing_if = "is_default")]
    pub program: Program,
    /// Top-level flags, by long name. A key that starts with a dash is the spelling as typed (`"-x"`).
    #[serde(rename = "flag", default, skip_serializing_if = "IndexMap::is_empty")]
    pub flags: IndexMap<String, Flag>,
    /// Top-level positional arguments, in order.
    #[serde(rename = "argument", default, skip_serializing_if = "IndexMap::is_empty")]
    pub arguments: IndexMap<String, Argument>,
    /// Subcommands, by their words (`"remote add"`).
    #[serde(rename = "command", default, skip_serializing_if = "IndexMap::is_empty")]
    pub commands: IndexMap<String, Command>,
    /// Settings, by dotted key.
    #[serde(rename = "setting", default, skip_serializing_if = "IndexMap::is_empty")]
    pub settings: IndexMap<String, Setting>,
    /// Environment variables, by name. `*` stands for a part that is built at run time.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, Variable>,
    /// HTTP routes, as `"GET /path"`.
    #[serde(rename = "route", default, skip_serializing_if = "IndexMap::is_empty")]
    pub routes: IndexMap<String, Route>,
    /// How the program is run for probes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub probe: Probe,
    /// Files, setup and variables that scenarios share, by name.
    #[serde(rename = "fixture", default, skip_serializing_if = "IndexMap::is_empty")]
    pub fixtures: IndexMap<String, Fixture>,
    /// Situations to run the program in.
    #[serde(rename = "scenario", default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<Scenario>,
    /// Findings that are accepted, each with a reason.
    #[serde(rename = "waiver", default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    /// Rules whose severity is changed.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub rules: IndexMap<String, RuleLevel>,
    /// Files that `upheld docs` writes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generate: Generate,
    /// Places that state the version and must agree.
    #[serde(rename = "version", default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<VersionPlace>,
    /// Sentences that are tied to a proof.
    #[serde(rename = "claim", default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// Sets that must mirror each other.
    #[serde(rename = "parity", default, skip_serializing_if = "Vec::is_empty")]
    pub parities: Vec<Parity>,
    /// Programs to test with `upheld mcp`, each saved with its options.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub mcp: IndexMap<String, McpSubject>,
}

/// The program as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Program {
    /// The name that users type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The whole help text, which the reference and the man page show in place of `about`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_about: String,
    /// Its usage lines, where the ones that are built from its members would be wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: String,
    /// Examples of its use, laid out as they are to be shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: String,
    /// What its help says after the flags. A line such as `Exit status:` starts a section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_help: String,
    /// Who wrote it, for the man page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: String,
    /// One of the commands below it must be given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command_required: bool,
    /// It takes `help COMMAND` for the commands below it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub help_command: bool,
    /// Sets of flags and arguments, as typed. At least one of each set must be given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub one_of: Vec<Vec<String>>,
    /// The command that starts it; `{root}` is this file's directory. Left out for the cargo binary `name`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<String>,
    /// What its own variables start with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env_prefix: Option<String>,
    /// Where settings are read, relative to the working directory: TOML, JSON or YAML.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
    /// The format of `config-file`, where its name does not end in `.toml`, `.json`, `.yaml` or `.yml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config_format: Option<ConfigFormat>,
    /// Tables of the configuration that take keys besides their settings; `""` is the top level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_tables: Vec<String>,
    /// Globs of its documentation, relative to this file. One that starts with `!` leaves files out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub docs: Vec<String>,
    /// Raised by every incompatible change; see `upheld diff`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<u64>,
}

/// The format of a configuration file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ConfigFormat {
    Toml,
    Yaml,
    Json,
}

impl Program {
    /// The format of `config-file`, as it is declared or as the file's name tells.
    pub fn format_of_config(&self) -> Option<ConfigFormat> {
        self.config_format.or(match self.config_file.as_ref()?.to_lowercase().rsplit_once('.') {
            Some((_, "toml")) => Some(ConfigFormat::Toml),
            Some((_, "yaml" | "yml")) => Some(ConfigFormat::Yaml),
            Some((_, "json")) => Some(ConfigFormat::Json),
            _ => None,
        })
    }
}

/// A subcommand.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Command {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The whole help text, which the reference and the man page show in place of `about`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_about: String,
    /// Its usage lines, where the ones that are built from its members would be wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: String,
    /// Examples of its use, laid out as they are to be shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: String,
    /// What its help says after the flags. A line such as `Exit status:` starts a section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_help: String,
    /// Who wrote it, for the man page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: String,
    /// One of the commands below it must be given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command_required: bool,
    /// It takes `help COMMAND` for the commands below it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub help_command: bool,
    /// Sets of flags and arguments, as typed. At least one of each set must be given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub one_of: Vec<Vec<String>>,
    /// Other names for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Why probes must never run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_run: Option<String>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
    /// Its flags, keyed as top-level flags are.
    #[serde(rename = "flag", default, skip_serializing_if = "IndexMap::is_empty")]
    pub flags: IndexMap<String, Flag>,
    /// Its positional arguments, in order.
    #[serde(rename = "argument", default, skip_serializing_if = "IndexMap::is_empty")]
    pub arguments: IndexMap<String, Argument>,
}

/// A flag: a switch, or an option with a value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Flag {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The whole help text, which the reference and the man page show in place of `about`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_about: String,
    /// The heading that the help lists it under.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heading: String,
    /// Its one-letter form, without the dash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub short: Option<char>,
    /// Other spellings, as typed (`--colour`, `-C`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The name of its value; left out for a switch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The value may be left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_optional: bool,
    /// Takes several words each time that it is given, as in `--size 3 4`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub multiple_values: bool,
    /// The value must be joined to it with `=`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub require_equals: bool,
    /// What a shell offers for its value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completes: Option<Completion>,
    /// The value when the flag is not given, as it would be typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The only values that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// The source limits its values in a way that `choices` does not show. Only `diff` looks at this.
    #[serde(skip)]
    pub is_validated: bool,
    /// What each choice means.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub choice_about: IndexMap<String, String>,
    /// Choices that mean the same as another: alias to choice.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub choice_aliases: IndexMap<String, String>,
    /// A variable that supplies the value when the flag is not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// Also accepted by every subcommand below.
    #[serde(default, skip_serializing_if = "is_default")]
    pub global: bool,
    /// Must be given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// May be given more than once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeatable: bool,
    /// May be given again, and the last one counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_wins: bool,
    /// The character that splits one word into several values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// Flags, as typed, that must be given with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// More of those, which only `diff` looks at: a registry need not state them.
    #[serde(skip)]
    pub also_requires: Vec<String>,
    /// Flags, as typed, that a shell no longer offers once it is given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// Flags that the parser refuses beside it, for whatever reason. Only `diff` looks at this.
    #[serde(skip)]
    pub excludes: Vec<String>,
    /// It excludes some whose names could not be read.
    #[serde(skip)]
    pub excludes_more: bool,
    /// Values for probes; derived from the type or choices when left out.
    #[serde(rename = "try", default, skip_serializing_if = "Vec::is_empty")]
    pub try_values: Vec<String>,
    /// Why probes must never pass it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_run: Option<String>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
}

/// A positional argument.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Argument {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The whole help text, which the reference and the man page show in place of `about`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_about: String,
    /// The heading that the help lists it under.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heading: String,
    /// Its name in a usage line, where that is not its key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_name: String,
    /// What a shell offers for its value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completes: Option<Completion>,
    /// The value when the argument is not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The only values that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// As for a flag.
    #[serde(skip)]
    pub is_validated: bool,
    /// What each choice means.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub choice_about: IndexMap<String, String>,
    /// A variable that supplies the value when the argument is not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// Must be given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// Follows `--`, and takes all the words there. A value in `try` is split as a shell would.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last: bool,
    /// Takes several values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeatable: bool,
    /// The character that splits one word into several values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// Values for probes; derived from the type or choices when left out.
    #[serde(rename = "try", default, skip_serializing_if = "Vec::is_empty")]
    pub try_values: Vec<String>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
}

/// One setting, which may come from a key in the file, a variable and a flag.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Setting {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The whole help text, which the reference and the man page show in place of `about`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long_about: String,
    /// The type of its value.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub value_type: Option<ValueType>,
    /// A file may give it the value null.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable: bool,
    /// The least number that it takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minimum: Option<i64>,
    /// The greatest number that it takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub maximum: Option<i64>,
    /// More keywords for its JSON Schema, such as the `items` of an array.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub schema: IndexMap<String, Value>,
    /// The value when neither the file, the variable nor the flag gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// The only values that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Value>,
    /// What each choice means.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub choice_about: IndexMap<String, String>,
    /// Choices that mean the same as another: alias to choice.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub choice_aliases: IndexMap<String, String>,
    /// Other dotted keys for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The variable that overrides the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// The flag, as typed, that overrides the variable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// The commands that take the flag; all of them when left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// Values for probes; derived from the type or choices when left out.
    #[serde(rename = "try", default, skip_serializing_if = "Vec::is_empty")]
    pub try_values: Vec<Value>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
}

/// An environment variable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Variable {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// Whether the program reads it or gives it to child processes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub direction: Direction,
    /// The value that is assumed when it is unset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The only values that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Values for probes; derived from the type or choices when left out.
    #[serde(rename = "try", default, skip_serializing_if = "Vec::is_empty")]
    pub try_values: Vec<String>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
}

/// An HTTP route.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Route {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The answer is a stream that stays open.
    #[serde(default, skip_serializing_if = "is_default")]
    pub streaming: bool,
    /// Values for probes of the `{name}` parts of the path.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub path: IndexMap<String, RouteField>,
    /// Fields of the query string.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub query: IndexMap<String, RouteField>,
    /// Fields of the JSON body.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub body: IndexMap<String, RouteField>,
    /// Why probes must never call it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_run: Option<String>,
    /// Left out of help and of the generated reference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Why it is deprecated, and what to use instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The version that added it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The Rust `cfg` condition under which it exists, such as `unix` or `feature = "git"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cfg: Option<String>,
}

/// A field of a request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct RouteField {
    /// What it does, in the words of the help text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: String,
    /// The type of its value.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub value_type: Option<ValueType>,
    /// Must be sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// Values for probes; derived from the type or choices when left out.
    #[serde(rename = "try", default, skip_serializing_if = "Vec::is_empty")]
    pub try_values: Vec<Value>,
}

/// One accepted finding: one rule, one member, a reason.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Waiver {
    /// The rule that reports it.
    pub rule: String,
    /// The member, as the finding names it.
    pub name: String,
    /// The command that is meant, if several have a member of this name; `""` is the top level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The file that is meant, if the name is reported in several; relative to this file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Why the finding is acceptable.
    pub reason: String,
    /// Written by `--waive-existing`, and not yet reviewed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub existing: bool,
}

/// The type of a setting or request field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ValueType {
    Boolean,
    Integer,
    Float,
    String,
    Path,
    Array,
    Table,
}

/// What a shell offers for a value that has no choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Completion {
    Path,
    Directory,
    Command,
    User,
    Host,
    Nothing,
}

/// Whether a variable is read, given to child processes, or both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Direction {
    #[default]
    In,
    Out,
    Both,
}

/// The severity that a rule's findings get.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RuleLevel {
    Error,
    Warning,
    Off,
}
