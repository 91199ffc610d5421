//! Changes to commands, flags and arguments.

use std::collections::{HashMap, HashSet};

use super::{Changes, Effect, missing, quoted, successor};
use crate::names::{argument_shape, split_command};
use crate::{Command, Flag, MemberKind, Registry, spelling};

fn names(words: &str, command: &Command) -> Vec<String> {
    [split_command(words).1.to_owned()].into_iter().chain(command.aliases.clone()).collect()
}

fn choices(flag: &Flag) -> Vec<String> {
    flag.choices.iter().chain(flag.choice_aliases.keys().filter(|_| !flag.choices.is_empty())).cloned().collect()
}

/// The flags that are declared on exactly this command: each one's key, by its main spelling.
fn own_keys<'a>(registry: &'a Registry, command: &str) -> HashMap<String, &'a String> {
    registry.flags_of(command).map(|(key, _)| (spelling(key), key)).collect()
}

/// A flag that only stands for a setting has its default and choices compared there.
fn is_channel(registry: &Registry, command: &str, key: Option<&&String>) -> bool {
    let has_it = |key: &&String| registry.settings.values().any(|it| it.flag_on(command).as_ref() == Some(key));
    key.is_some_and(|key| key.starts_with('-') && has_it(key))
}

impl Changes<'_> {
    pub(super) fn commands(&mut self) {
        self.command("", "");
    }

    /// Compares one command, which was `old` and is `new`, and all below it.
    fn command(&mut self, old: &str, new: &str) {
        self.flags(old, new);
        self.arguments(old, new);
        let (base, head) = (self.base, self.head);
        let below: Vec<_> = head.commands_below(new).map(|(words, _)| (words, &head.commands[words])).collect();
        let answering = |last: &str| {
            let by_name = below.iter().find(|(words, _)| split_command(words).1 == last);
            by_name.or_else(|| below.iter().find(|(_, it)| it.aliases.iter().any(|alias| alias == last))).copied()
        };
        let pairs: Vec<_> = base.commands_below(old).map(|(words, last)| (words, answering(last))).collect();
        let mut added = below.clone();
        added.retain(|(words, _)| !pairs.iter().any(|(_, now)| now.is_some_and(|(kept, _)| kept == *words)));
        for (words, now) in pairs {
            let before = &base.commands[words];
            let renamed = if now.is_none() { successor(&mut added, &before.about, |it| &it.1.about) } else { None };
            let mut member = self.member(MemberKind::Command, "", words, now.or(renamed).map_or(words, |it| it.0));
            if let Some((new_words, now)) = now {
                member.spellings(&names(words, before), &names(new_words, now));
                member.life((&before.cfg, &before.deprecated), (&now.cfg, &now.deprecated));
            } else {
                member.gone(renamed.map(|(words, _)| words));
            }
            if let Some((new_words, _)) = now.or(renamed) {
                self.command(words, new_words);
            }
        }
        for (words, _) in added {
            self.member(MemberKind::Command, "", words, words).added(false);
        }
    }

    fn flags(&mut self, old: &str, new: &str) {
        let (base, head) = (self.base, self.head);
        let mut added: Vec<_> = head.flags_of(new).collect();
        let (understood, understands) = (base.flags_spelt(old), head.flags_spelt(new));
        let (old_keys, new_keys) = (own_keys(base, old), own_keys(head, new));
        let above = head.flags_spelt(split_command(new).0);
        let kept: HashSet<_> = old_keys.keys().filter_map(|name| Some(&understands.get(name)?.0)).collect();
        added.retain(|(key, _)| !understood.contains_key(&spelling(key)) && !kept.contains(&spelling(key)));
        for (name, before) in base.flags_taken(old) {
            let now = understands.get(&name);
            let (old_key, new_key) = (old_keys.get(&name), now.and_then(|(main, _)| new_keys.get(main)));
            // What happened to a global flag is said where it is declared, unless only this command lost it.
            let lost_here = now.is_none() && above.contains_key(&name);
            if old_key.is_none() && new_key.is_none() && !lost_here {
                continue;
            }
            let Some((main, now)) = now else {
                let same_short = added.iter().position(|(_, it)| it.short.is_some() && it.short == before.short);
                let renamed = successor(&mut added, &before.about, |it| &it.1.about);
                let renamed = renamed.or_else(|| same_short.map(|index| added.remove(index))).map(|(key, _)| key);
                let mut member = self.member(MemberKind::Flag, old, &name, renamed.unwrap_or(&name));
                member.gone(renamed.map(|key| spelling(key)).as_deref());
                continue;
            };
            let mut member = self.member(MemberKind::Flag, old, &name, &name);
            member.path = MemberKind::Flag.path(new, new_key.unwrap_or(&main));
            member.spellings(&before.spellings(&name), &now.spellings(main));
            if is_channel(base, old, old_key) && is_channel(head, new, new_key) {
                continue;
            }
            match (&before.value, &now.value) {
                (None, Some(_)) if now.value_optional => member.say(Effect::Addition, "may now be given a value"),
                (None, Some(_)) => {
                    member.say(Effect::Break, "changed its type: it was a switch, and now needs a value")
                }
                (Some(_), None) => member.say(Effect::Break, "changed its type: it took a value, and is now a switch"),
                (Some(_), Some(_)) => {
                    member.freedom(
                        before.value_optional,
                        now.value_optional,
                        "now needs a value",
                        "needs no value now",
                    );
                    member.choices(&choices(before), &choices(now));
                    member.stated("default", before.default.as_deref(), now.default.as_deref());
                }
                (None, None) => {}
            }
            member.required(before.required, now.required);
            member.freedom(before.repeatable, now.repeatable, "can no longer be repeated", "may now be repeated");
            let needed = missing(&now.requires, &before.requires);
            if !needed.is_empty() {
                member.say(Effect::Break, format!("now needs {}", quoted(needed)));
            }
            member.life((&before.cfg, &before.deprecated), (&now.cfg, &now.deprecated));
        }
        for (key, flag) in added {
            self.member(MemberKind::Flag, new, &spelling(key), key).added(flag.required);
        }
    }

    /// Nobody types an argument's name, so arguments are compared by position.
    fn arguments(&mut self, old: &str, new: &str) {
        let (base, head) = (self.base, self.head);
        let now: Vec<_> = head.arguments_of(new).collect();
        let all_before: Vec<_> = base.arguments_of(old).collect();
        let position =
            |list: &[(&String, _)], key: &str| list.iter().position(|it| argument_shape(it.0) == argument_shape(key));
        let mut kept = Vec::new();
        for (index, &(key, before)) in all_before.iter().enumerate() {
            let in_its_place =
                now.get(index).filter(|(other, _)| position(&all_before, other).is_none()).map(|_| index);
            let found = position(&now, key).or(in_its_place);
            let mut member = self.member(MemberKind::Argument, old, key, found.map_or(key, |index| now[index].0));
            let Some(found) = found else {
                member.gone(None);
                continue;
            };
            kept.push(found);
            let (_, now) = now[found];
            if found != index {
                member.say(Effect::Break, format!("moved from position {} to {}", index + 1, found + 1));
            }
            member.required(before.required, now.required);
            member.freedom(before.repeatable, now.repeatable, "takes only one value now", "takes several values now");
            member.choices(&before.choices, &now.choices);
            member.stated("default", before.default.as_deref(), now.default.as_deref());
            member.life((&before.cfg, &before.deprecated), (&now.cfg, &now.deprecated));
        }
        for (_, (key, argument)) in now.iter().enumerate().filter(|(index, _)| !kept.contains(index)) {
            self.member(MemberKind::Argument, new, key, key).added(argument.required);
        }
    }
}
