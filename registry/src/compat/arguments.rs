//! Changes to the positional arguments of one command.

use super::{Changes, Effect, life};
use crate::names::argument_shape;
use crate::{Argument, MemberKind};

type Entry<'a> = (&'a String, &'a Argument);

/// Counted from 1. What follows `--` has none, however many arguments are declared before it.
fn position(list: &[Entry], index: usize) -> Option<usize> {
    (!list[index].1.last).then(|| list[..=index].iter().filter(|(_, it)| !it.last).count())
}

fn named(list: &[Entry], key: &str) -> Option<usize> {
    list.iter().position(|(other, _)| argument_shape(other) == argument_shape(key))
}

impl Changes<'_> {
    /// Nobody types an argument's name, so one with a new name in the same place is the same argument.
    pub(super) fn arguments(&mut self, old: &str, new: &str) {
        let all_before: Vec<_> = self.base.arguments_of(old).collect();
        let all_now: Vec<_> = self.head.arguments_of(new).collect();
        let mut kept = Vec::new();
        for (index, &(key, before)) in all_before.iter().enumerate() {
            let was_at = position(&all_before, index);
            let in_its_place = (0..all_now.len())
                .find(|&other| position(&all_now, other) == was_at && named(&all_before, all_now[other].0).is_none());
            let found = named(&all_now, key).or(in_its_place);
            let mut member = self.member(MemberKind::Argument, old, key, key);
            let Some(found) = found else {
                member.gone(None);
                continue;
            };
            kept.push(found);
            let (new_key, now) = all_now[found];
            member.path = MemberKind::Argument.path(new, new_key);
            match (was_at, position(&all_now, found)) {
                (Some(from), Some(to)) if from != to => {
                    member.say(Effect::Break, format!("moved from position {from} to {to}"));
                }
                (Some(_), None) => member.say(Effect::Break, "now has to follow `--`"),
                // An earlier argument that can take another word now gets the first one after `--`.
                (None, Some(_)) if all_now[..found].iter().any(|(_, it)| !it.required || it.repeatable) => {
                    member.say(Effect::Break, "no longer gets all the words after `--`");
                }
                (None, Some(_)) => member.say(Effect::Compatible, "no longer has to follow `--`"),
                _ => {}
            }
            member.required(before.required && before.default.is_none(), now.required && now.default.is_none());
            member.freedom(before.repeatable, now.repeatable, "takes only one value now", "takes several values now");
            member.delimiter(before.delimiter, now.delimiter, &before.choices);
            member.validated_choices(before.is_validated, &before.choices, &now.choices);
            member.default_value(before.default.as_deref(), now.default.as_deref());
            member.life(life!(before), life!(now));
        }
        for (_, (key, argument)) in all_now.iter().enumerate().filter(|(index, _)| !kept.contains(index)) {
            self.member(MemberKind::Argument, new, key, key).added(argument.required);
        }
    }
}
