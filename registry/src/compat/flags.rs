//! Changes to the flags of one command.

use std::collections::{HashMap, HashSet};

use super::{Changes, Effect, Life, Member, life, missing, quoted, successor};
use crate::names::split_command;
use crate::{Flag, MemberKind, Registry, spelling};

fn choices(flag: &Flag) -> Vec<String> {
    flag.choices.iter().chain(flag.choice_aliases.keys().filter(|_| !flag.choices.is_empty())).cloned().collect()
}

fn requirements(flag: &Flag) -> impl Iterator<Item = String> {
    flag.requires.iter().chain(&flag.also_requires).map(|name| spelling(name))
}

/// The flags that are declared on exactly this command: each one's key, by its main spelling.
fn own_keys<'a>(registry: &'a Registry, command: &str) -> HashMap<String, &'a String> {
    registry.flags_of(command).map(|(key, _)| (spelling(key), key)).collect()
}

/// A flag that only stands for a setting has its default and choices compared there.
fn is_channel(registry: &Registry, command: &str, key: Option<&String>) -> bool {
    let has_it = |key: &String| registry.settings.values().any(|it| it.flag_on(command).as_ref() == Some(key));
    key.is_some_and(|key| key.starts_with('-') && has_it(key))
}

/// Takes from `added` the flag that `lost` was probably renamed to.
fn renamed<'a>(added: &mut Vec<(&'a String, &'a Flag)>, lost: &Flag) -> Option<(&'a String, &'a Flag)> {
    successor(added, &lost.about, |it| &it.1.about).or_else(|| {
        // A letter that has become free is often given to another sort of flag.
        let has_its_letter =
            |it: &Flag| it.short.is_some() && (it.short, it.value.is_some()) == (lost.short, lost.value.is_some());
        let shares_a_name = |it: &Flag| has_its_letter(it) || (it.env.is_some() && it.env == lost.env);
        Some(added.remove(added.iter().position(|(_, it)| shares_a_name(it))?))
    })
}

impl Changes<'_> {
    /// The command was `old` and is `new`.
    pub(super) fn flags(&mut self, old: &str, new: &str) {
        let (base, head) = (self.base, self.head);
        let (understood, understands) = (base.flags_spelt(old), head.flags_spelt(new));
        let (old_keys, new_keys) = (own_keys(base, old), own_keys(head, new));
        let above = head.flags_spelt(split_command(new).0);
        let kept: HashSet<_> = old_keys.keys().filter_map(|name| Some(&understands.get(name)?.0)).collect();
        let mut added: Vec<_> = head.flags_of(new).collect();
        added.retain(|(key, _)| !understood.contains_key(&spelling(key)) && !kept.contains(&spelling(key)));

        let mut pairs = Vec::new();
        for (name, before) in base.flags_taken(old) {
            let now = understands.get(&name).cloned();
            let is_own = old_keys.contains_key(&name) || now.as_ref().is_some_and(|it| new_keys.contains_key(&it.0));
            // What happened to a global flag is said where it is declared, unless only this command lost it.
            if is_own || (now.is_none() && above.contains_key(&name)) {
                let now = now.or_else(|| renamed(&mut added, before).map(|(key, flag)| (spelling(key), flag)));
                pairs.push((name, before, now));
            }
        }
        let main_now = |name: String| {
            let main = understood.get(&name).map_or(&name, |(main, _)| main);
            let paired = pairs.iter().find(|pair| pair.0 == *main).and_then(|pair| pair.2.as_ref());
            paired.or(understands.get(&name)).map_or(name.clone(), |(main, _)| main.clone())
        };

        for (name, before, now) in &pairs {
            let mut member = self.member(MemberKind::Flag, old, name, name);
            let Some((main, now)) = now else {
                member.gone(None);
                continue;
            };
            let new_key = new_keys.get(main).copied();
            member.path = MemberKind::Flag.path(new, new_key.unwrap_or(main));
            let (mut spelt, mut spells) = (before.spellings(name), now.spellings(main));
            if !understands.contains_key(name) {
                let others = spelt.extract_if(.., |it| !spells.contains(it)).filter(|it| it != name);
                let also = Some(quoted(others)).filter(|others| !others.is_empty());
                let also = also.map(|others| format!(", and can no longer be written as {others}")).unwrap_or_default();
                member.say(Effect::Break, format!("was renamed to `{main}`{also}"));
                spells.retain(|it| it != main || spelt.contains(it));
            }
            // Where two flags were merged, neither gained the other's spellings.
            spells.retain(|it| spelt.contains(it) || !understood.contains_key(it));
            for own in spelt.extract_if(.., |it| it != main && it.starts_with("--") && new_keys.contains_key(it)) {
                member.possibly(format!("is no longer the same flag as `{own}`"), "the two may still do the same");
            }
            member.spellings(&spelt, &spells);
            member.delimiter(before.delimiter, now.delimiter.filter(|_| before.value.is_some()), &before.choices);
            if is_channel(base, old, old_keys.get(name).copied()) && is_channel(head, new, new_key) {
                continue;
            }
            member.value(before, now);
            member.required(before.required && before.default.is_none(), now.required && now.default.is_none());
            member.repetition(before, now);
            let needed: Vec<String> = requirements(before).map(main_now).collect();
            let needs: Vec<String> =
                requirements(now).map(|it| understands.get(&it).map_or(it.clone(), |it| it.0.clone())).collect();
            if let more @ [_, ..] = &missing(&needs, &needed)[..] {
                member.say(Effect::Break, format!("now needs {}", quoted(more)));
            }
            // A hidden flag that became an alias of another is as hidden as it was.
            let is_merged = main != name && understood.get(main).is_some_and(|(other, _)| other != name);
            member.life(
                life!(before),
                Life { is_hidden: if is_merged { before.hidden } else { now.hidden }, ..life!(now) },
            );
        }
        for (key, flag) in added {
            self.member(MemberKind::Flag, new, &spelling(key), key).added(flag.required);
        }
    }
}

impl Member<'_> {
    fn value(&mut self, before: &Flag, now: &Flag) {
        match (&before.value, &now.value) {
            (None, Some(_)) if now.value_optional => self.say(Effect::Addition, "may now be given a value"),
            (None, Some(_)) => self.say(Effect::Break, "changed its type: it was a switch, and now needs a value"),
            (Some(_), None) => self.say(Effect::Break, "changed its type: it took a value, and is now a switch"),
            (Some(_), Some(_)) => {
                self.freedom(before.value_optional, now.value_optional, "now needs a value", "needs no value now");
                let (lost, gained) = ("takes only one word each time now", "takes several words each time now");
                self.freedom(before.multiple_values, now.multiple_values, lost, gained);
                // In a registry alone, this is a detail that may have been left out before.
                if self.is_source {
                    let (lost, gained) = ("now needs `=` before its value", "no longer needs `=` before its value");
                    self.freedom(!before.require_equals, !now.require_equals, lost, gained);
                }
                self.validated_choices(before.is_validated, &choices(before), &choices(now));
                self.default_value(before.default.as_deref(), now.default.as_deref());
            }
            (None, None) => {}
        }
    }

    fn repetition(&mut self, before: &Flag, now: &Flag) {
        let (lost, gained) = ("can no longer be repeated", "may now be repeated");
        let only_the_last = "may still be repeated, but only the last one counts";
        match (before.repeatable && !now.repeatable, now.last_wins) {
            (true, true) if now.value.is_some() => {
                self.possibly(only_the_last, "the code may have used only the last one before");
            }
            (true, true) => self.say(Effect::Compatible, only_the_last),
            // Some parsers have one word for several values and several occurrences.
            (true, false) if before.multiple_values && now.multiple_values => {
                self.if_declared(Effect::Break, lost, "it may only have taken several words before, as it still does");
            }
            _ => self.freedom(before.repeatable || before.last_wins, now.repeatable || now.last_wins, lost, gained),
        }
    }
}
