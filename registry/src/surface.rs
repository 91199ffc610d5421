//! Questions about the members of a registry.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::names::{ancestors, is_within};
use crate::{Argument, FORMAT, Flag, Registry, Setting, ValueType, spelling};

/// The kinds of thing that a registry declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MemberKind {
    Command,
    Flag,
    Argument,
    Setting,
    Env,
    Route,
}

impl MemberKind {
    /// The table that holds members of this kind.
    pub(crate) fn table(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Flag => "flag",
            Self::Argument => "argument",
            Self::Setting => "setting",
            Self::Env => "env",
            Self::Route => "route",
        }
    }

    /// The word for it in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Env { "variable" } else { self.table() }
    }

    /// The key path of a member. `command` is `""` for one at the top level.
    pub(crate) fn path(self, command: &str, key: &str) -> Vec<String> {
        let above: &[&str] = if command.is_empty() { &[] } else { &["command", command] };
        above.iter().chain(&[self.table(), key]).map(|&part| part.to_owned()).collect()
    }
}

impl Registry {
    /// A registry that declares nothing yet.
    pub fn new(name: impl Into<String>) -> Self {
        let mut registry = Self { format: FORMAT, ..Self::default() };
        registry.program.name = name.into();
        registry
    }

    /// One that declares no member takes its surface from the source.
    pub fn declares_members(&self) -> bool {
        !(self.flags.is_empty()
            && self.arguments.is_empty()
            && self.commands.is_empty()
            && self.settings.is_empty()
            && self.env.is_empty()
            && self.routes.is_empty())
    }

    /// Every command's words, parents first: `""`, those declared, and those only implied by one below them.
    pub(crate) fn scopes(&self) -> IndexSet<&str> {
        let mut scopes = IndexSet::from([""]);
        for words in self.commands.keys() {
            scopes.extend(ancestors(words).collect::<Vec<_>>().into_iter().rev());
            scopes.insert(words);
        }
        scopes
    }

    /// The flags that are declared on exactly this command.
    pub(crate) fn flags_of(&self, command: &str) -> impl Iterator<Item = (&String, &Flag)> {
        let flags = if command.is_empty() { Some(&self.flags) } else { self.commands.get(command).map(|c| &c.flags) };
        flags.into_iter().flatten()
    }

    /// The global flags that this command has from those above it, nearest first.
    pub(crate) fn inherited_flags<'a>(&'a self, command: &str) -> impl Iterator<Item = (&'a String, &'a Flag)> {
        ancestors(command).flat_map(|above| self.flags_of(above)).filter(|(_, flag)| flag.global)
    }

    pub(crate) fn arguments_of(&self, command: &str) -> impl Iterator<Item = (&String, &Argument)> {
        let arguments: Option<&IndexMap<_, _>> =
            if command.is_empty() { Some(&self.arguments) } else { self.commands.get(command).map(|c| &c.arguments) };
        arguments.into_iter().flatten()
    }

    /// Variables that are declared as a channel of a setting, flag or argument.
    pub(crate) fn channel_variables(&self) -> IndexSet<&str> {
        let mut names: IndexSet<_> = self.settings.values().filter_map(|setting| setting.env.as_deref()).collect();
        for command in self.scopes() {
            names.extend(self.flags_of(command).filter_map(|(_, flag)| flag.env.as_deref()));
            names.extend(self.arguments_of(command).filter_map(|(_, argument)| argument.env.as_deref()));
        }
        names
    }
}

impl Flag {
    /// Every way to type the flag that is declared under `key`, its main spelling first.
    pub fn spellings(&self, key: &str) -> Vec<String> {
        let short = self.short.map(|letter| format!("-{letter}"));
        let all = [spelling(key)].into_iter().chain(short).chain(self.aliases.iter().map(|alias| spelling(alias)));
        all.collect::<IndexSet<_>>().into_iter().collect()
    }
}

impl Setting {
    /// Its flag as typed, if this command takes it.
    pub(crate) fn flag_on(&self, command: &str) -> Option<String> {
        let taken = self.commands.is_empty()
            || self.commands.iter().any(|named| named == command || (!named.is_empty() && is_within(command, named)));
        self.flag.as_deref().filter(|_| taken).map(spelling)
    }
}

impl ValueType {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Float => "float",
            Self::String => "string",
            Self::Path => "path",
            Self::Array => "array",
            Self::Table => "table",
        }
    }

    pub(crate) fn admits(self, value: &Value) -> bool {
        match self {
            Self::Boolean => value.is_boolean(),
            Self::Integer => value.is_i64() || value.is_u64(),
            Self::Float => value.is_number(),
            Self::String | Self::Path => value.is_string(),
            Self::Array => value.is_array(),
            Self::Table => value.is_object(),
        }
    }
}

/// A setting's value as it is typed on a command line or in a variable.
pub(crate) fn typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
