//! Which new member a member that is gone has become.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use crate::names::{ancestors, argument_shape, is_within, split_command};
use crate::{Drift, MemberKind, Registry, spelling};

/// A member of the registry or of the source.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    pub(crate) kind: MemberKind,
    /// The command that a flag or argument belongs to.
    pub(crate) command: String,
    /// As typed.
    pub(crate) name: String,
    pub(crate) path: Vec<String>,
}

impl Member {
    pub(crate) fn new(kind: MemberKind, command: &str, key: &str) -> Self {
        let name = if kind == MemberKind::Flag { spelling(key) } else { key.to_owned() };
        Self { kind, command: command.to_owned(), name, path: kind.path(command, key) }
    }

    pub(crate) fn of(drift: &Drift) -> Self {
        Self { kind: drift.kind, command: drift.command.clone(), name: drift.name.clone(), path: drift.path.clone() }
    }

    /// It has no table: it is only the `flag` of a setting.
    pub(crate) fn is_settings_flag(&self) -> bool {
        self.kind == MemberKind::Flag && self.path[0] == "setting"
    }

    /// Whether it is `other`, or belongs to that command.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        let words = if self.kind == MemberKind::Command { &self.name } else { &self.command };
        self.path == other.path || (other.kind == MemberKind::Command && is_within(words, &other.name))
    }

    pub(crate) fn fields<'a>(&self, registry: &'a Value) -> &'a Value {
        let path = if self.is_settings_flag() { &self.path[..2] } else { &self.path };
        path.iter().fold(registry, |tree, part| &tree[part])
    }

    /// Its last word without dashes, case and punctuation.
    fn word(&self) -> String {
        argument_shape(split_command(&self.name).1.trim_start_matches('-'))
    }
}

impl fmt::Display for Member {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} `{}`", self.kind.noun(), format!("{} {}", self.command, self.name).trim_start())
    }
}

/// A registry and the source, side by side.
pub(crate) struct Sides<'a> {
    declared: &'a Registry,
    found: &'a Registry,
    pub(crate) ours: Value,
    theirs: Value,
}

impl<'a> Sides<'a> {
    pub(crate) fn new(declared: &'a Registry, found: &'a Registry) -> Self {
        let [ours, theirs] = [declared, found].map(|registry| serde_json::to_value(registry).unwrap_or_default());
        Self { declared, found, ours, theirs }
    }

    /// The evident renames: pairs that share a sign with each other and with no third. The strongest sign goes first.
    pub(crate) fn renames(&self, mut gone: Vec<Member>, mut added: Vec<Member>) -> Vec<(Member, Member)> {
        let signs =
            [Self::same_spelling, Self::same_about, Self::same_channel, Self::same_position, Self::same_members];
        let mut pairs = Vec::new();
        for sign in signs {
            let all = gone.iter().flat_map(|old| added.iter().map(move |new| (old, new)));
            let alike: Vec<_> = all.filter(|(old, new)| are_rivals(old, new) && sign(self, old, new)).collect();
            let is_unique = |(old, new): &&(&Member, &Member)| {
                alike.iter().filter(|(other_old, other_new)| other_old == old || other_new == new).count() == 1
            };
            pairs.extend(alike.iter().filter(is_unique).map(|&(old, new)| (old.clone(), new.clone())));
            gone.retain(|member| pairs.iter().all(|(old, _)| old != member));
            added.retain(|member| pairs.iter().all(|(_, new)| new != member));
        }
        pairs.retain(|(old, new)| !self.leaves_never_run_parent(old, new));
        pairs
    }

    /// The member of the source that takes the name of `old` as an alias.
    pub(crate) fn answering(&self, old: &Member) -> Option<Member> {
        let key = match old.kind {
            MemberKind::Command => old.name.split(' ').try_fold("", |above, word| {
                let mut below = self.found.commands_below(above);
                let takes = |words: &str| self.found.commands[words].aliases.iter().any(|alias| alias == word);
                below.find(|&(words, last)| last == word || takes(words)).map(|(words, _)| words)
            })?,
            MemberKind::Flag => {
                let mut flags = self.found.flags_of(&old.command).chain(self.found.inherited_flags(&old.command));
                flags.find(|(key, flag)| flag.spellings(key).contains(&old.name))?.0
            }
            _ => return None,
        };
        let mut scopes = [old.command.as_str()].into_iter().chain(ancestors(&old.command));
        scopes.find_map(|on| Some(Member::new(old.kind, on, key)).filter(|it| it.fields(&self.theirs).is_object()))
    }

    /// Whether anything speaks for `new` being `old`, also on another command or as another kind of member.
    pub(crate) fn resemble(&self, old: &Member, new: &Member) -> bool {
        let is_typed = |it: &Member| matches!(it.kind, MemberKind::Command | MemberKind::Flag | MemberKind::Argument);
        (is_typed(old) && is_typed(new) && old.word() == new.word())
            || self.same_about(old, new)
            || (are_rivals(old, new) && (self.share(old, new, "short") || self.share(old, new, "env")))
    }

    /// Whether `new` could be `old` with a new name and new help.
    pub(crate) fn may_replace(&self, old: &Member, new: &Member) -> bool {
        let (ours, theirs) = (old.fields(&self.ours), new.fields(&self.theirs));
        let is_inherited = theirs["global"] == true && is_within(&old.command, &new.command);
        let was_inherited = ours["global"] == true && is_within(&new.command, &old.command);
        // A switch that became an option is another flag. For `never-run`, even that is too much of a guess.
        let is_alike = ours["value"].is_null() == theirs["value"].is_null() || !ours["never-run"].is_null();
        old.kind == new.kind && (old.command == new.command || is_inherited || was_inherited) && is_alike
    }

    /// Whether the `never-run` of a command above `old` does not reach `new`.
    pub(crate) fn leaves_never_run_parent(&self, old: &Member, new: &Member) -> bool {
        let is_barred = |words: &&str| self.declared.commands.get(*words).is_some_and(|it| it.never_run.is_some());
        (old.kind, new.kind) == (MemberKind::Command, MemberKind::Command)
            && ancestors(&old.name).filter(is_barred).any(|above| !is_within(&new.name, above))
    }

    fn share(&self, old: &Member, new: &Member, field: &str) -> bool {
        let ours = &old.fields(&self.ours)[field];
        !ours.is_null() && *ours == new.fields(&self.theirs)[field]
    }

    /// `None` unless both are described.
    fn abouts_agree(&self, old: &Member, new: &Member) -> Option<bool> {
        let (ours, theirs) = (old.fields(&self.ours).get("about")?, new.fields(&self.theirs).get("about")?);
        Some(super::fields::agree("about", ours, theirs))
    }

    fn same_spelling(&self, old: &Member, new: &Member) -> bool {
        let aliases = old.fields(&self.ours)["aliases"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut names = aliases.map(|alias| argument_shape(alias.trim_start_matches('-'))).chain([old.word()]);
        self.answering(old).as_ref() == Some(new)
            || (split_command(&old.name).0 == split_command(&new.name).0 && names.any(|name| name == new.word()))
    }

    fn same_about(&self, old: &Member, new: &Member) -> bool {
        self.abouts_agree(old, new) == Some(true)
    }

    /// A letter is soon given to another flag, so it proves nothing against the help.
    fn same_channel(&self, old: &Member, new: &Member) -> bool {
        let is_switch = |fields: &Value| fields["value"].is_null();
        let is_alike = is_switch(old.fields(&self.ours)) == is_switch(new.fields(&self.theirs));
        self.share(old, new, "env")
            || (self.share(old, new, "short") && is_alike && self.abouts_agree(old, new).is_none())
    }

    /// Nobody types an argument's name.
    fn same_position(&self, old: &Member, new: &Member) -> bool {
        let place = |registry: &Registry, member: &Member| {
            let keys: Vec<_> = registry.arguments_of(&member.command).map(|(key, _)| key).collect();
            (keys.iter().position(|key| **key == member.name), keys.len())
        };
        old.kind == MemberKind::Argument && place(self.declared, old) == place(self.found, new)
    }

    /// Many commands take just a path or `--force`, so it takes more than one member, and help that does not differ.
    fn same_members(&self, old: &Member, new: &Member) -> bool {
        let members = |registry: &Registry, words: &str| -> BTreeSet<String> {
            let flags = registry.flags_of(words).map(|(key, _)| spelling(key));
            let arguments = registry.arguments_of(words).map(|(key, _)| argument_shape(key));
            flags.chain(arguments).chain(registry.commands_below(words).map(|(_, last)| last.to_owned())).collect()
        };
        if old.kind != MemberKind::Command || self.abouts_agree(old, new).is_some() {
            return false;
        }
        let ours = members(self.declared, &old.name);
        ours.len() > 1 && ours == members(self.found, &new.name)
    }
}

/// Whether the one could take the other's place by a change of its key.
fn are_rivals(old: &Member, new: &Member) -> bool {
    old.kind == new.kind && (old.command == new.command || old.is_settings_flag())
}
