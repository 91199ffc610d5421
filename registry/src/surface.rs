//! Questions about the members of a registry.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::names::{ancestors, is_within, split_command};
use crate::{Argument, FORMAT, Flag, Registry, Setting, ValueType, spelling};

pub(crate) type Spelt<'a> = std::collections::HashMap<String, (String, &'a Flag)>;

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
    pub fn flags_of(&self, command: &str) -> impl Iterator<Item = (&String, &Flag)> {
        let flags = if command.is_empty() { Some(&self.flags) } else { self.commands.get(command).map(|c| &c.flags) };
        flags.into_iter().flatten()
    }

    /// The global flags that this command has from those above it, nearest first.
    pub(crate) fn inherited_flags<'a>(&'a self, command: &str) -> impl Iterator<Item = (&'a String, &'a Flag)> {
        ancestors(command).flat_map(|above| self.flags_of(above)).filter(|(_, flag)| flag.global)
    }

    pub fn arguments_of(&self, command: &str) -> impl Iterator<Item = (&String, &Argument)> {
        let arguments: Option<&IndexMap<_, _>> =
            if command.is_empty() { Some(&self.arguments) } else { self.commands.get(command).map(|c| &c.arguments) };
        arguments.into_iter().flatten()
    }

    /// The flags that this command takes: its own, then the global ones that it does not declare again.
    pub(crate) fn flags_taken<'a>(&'a self, command: &str) -> IndexMap<String, &'a Flag> {
        let mut taken = IndexMap::new();
        for (key, flag) in self.flags_of(command).chain(self.inherited_flags(command)) {
            taken.entry(spelling(key)).or_insert(flag);
        }
        taken
    }

    /// Each spelling that this command understands, with the flag's main spelling and the flag.
    pub(crate) fn flags_spelt<'a>(&'a self, command: &str) -> Spelt<'a> {
        let mut spelt = Spelt::new();
        for (main, flag) in self.flags_taken(command) {
            for other in flag.spellings(&main) {
                spelt.entry(other).or_insert_with(|| (main.clone(), flag));
            }
            spelt.insert(main.clone(), (main, flag));
        }
        spelt
    }

    /// The commands directly below this one: their words, and their last word.
    pub(crate) fn commands_below<'a>(&'a self, command: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let split = self.commands.keys().map(|words| (words.as_str(), split_command(words)));
        split.filter(move |(_, (above, _))| *above == command).map(|(words, (_, last))| (words, last))
    }

    /// The surface as a user meets it: every implied command is declared, and so is each setting's flag.
    pub fn spelt_out(&self) -> Self {
        let mut whole = self.clone();
        let named = self.settings.values().flat_map(|setting| &setting.commands).filter(|words| !words.is_empty());
        named.for_each(|words| _ = whole.commands.entry(words.clone()).or_default());
        let command = |words: &str| (words.to_owned(), whole.commands.get(words).cloned().unwrap_or_default());
        whole.commands = whole.scopes().into_iter().skip(1).map(command).collect();
        let understood: IndexMap<_, _> =
            whole.scopes().iter().map(|it| (it.to_string(), self.flags_spelt(it))).collect();
        for setting in self.settings.values() {
            let Some(name) = setting.flag.as_deref().map(spelling) else { continue };
            let (mut commands, everywhere) = (setting.commands.clone(), setting.commands.is_empty());
            if everywhere && !understood.values().any(|flags| flags.contains_key(&name)) {
                commands.push(String::new());
            }
            for command in commands.iter().filter(|command| !understood[*command].contains_key(&name)) {
                let has_commands = whole.commands_below(command).next().is_some();
                let global = has_commands && (everywhere || !command.is_empty());
                let flags = whole.commands.get_mut(command).map_or(&mut whole.flags, |command| &mut command.flags);
                flags.insert(name.clone(), Flag { global, ..setting.as_flag() });
            }
        }
        whole
    }

    /// Each member of one kind: its name as typed, its command and its key path.
    pub fn members(&self, kind: MemberKind) -> Vec<(String, String, Vec<String>)> {
        let scopes = self.scopes();
        let keys: Vec<(&str, &String)> = match kind {
            MemberKind::Flag => scopes.iter().flat_map(|&on| self.flags_of(on).map(move |it| (on, it.0))).collect(),
            MemberKind::Argument => {
                scopes.iter().flat_map(|&on| self.arguments_of(on).map(move |it| (on, it.0))).collect()
            }
            MemberKind::Command => self.commands.keys().map(|key| ("", key)).collect(),
            MemberKind::Setting => self.settings.keys().map(|key| ("", key)).collect(),
            MemberKind::Env => self.env.keys().map(|key| ("", key)).collect(),
            MemberKind::Route => self.routes.keys().map(|key| ("", key)).collect(),
        };
        let name = |key: &str| if kind == MemberKind::Flag { spelling(key) } else { key.to_owned() };
        let mut members: Vec<_> =
            keys.iter().map(|(on, key)| (name(key), on.to_string(), kind.path(on, key))).collect();
        if kind == MemberKind::Env {
            let channels = self.channel_variables().into_iter().filter(|name| !self.env.contains_key(*name));
            members.extend(channels.map(|name| (name.to_owned(), String::new(), kind.path("", name))));
        }
        members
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
    fn as_flag(&self) -> Flag {
        let value = match self.value_type {
            Some(ValueType::Boolean) => None,
            None if self.default.as_ref().is_some_and(Value::is_boolean) => None,
            Some(ValueType::Integer | ValueType::Float) => Some("N"),
            Some(ValueType::Path) => Some("PATH"),
            _ => Some("VALUE"),
        };
        Flag {
            about: self.about.clone(),
            long_about: self.long_about.clone(),
            value: value.map(str::to_owned),
            default: value.and(self.default.as_ref()).map(typed),
            choices: value.map(|_| self.choices.iter().map(typed).collect()).unwrap_or_default(),
            choice_about: self.choice_about.clone(),
            choice_aliases: self.choice_aliases.clone(),
            env: self.env.clone(),
            repeatable: self.value_type == Some(ValueType::Array),
            hidden: self.hidden,
            deprecated: self.deprecated.clone(),
            since: self.since.clone(),
            cfg: self.cfg.clone(),
            ..Flag::default()
        }
    }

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
pub fn typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
