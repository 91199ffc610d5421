//! Changes to commands.

use super::{Changes, Member, life, successor};
use crate::names::split_command;
use crate::{Command, MemberKind};

fn names(words: &str, command: &Command) -> Vec<String> {
    [split_command(words).1.to_owned()].into_iter().chain(command.aliases.clone()).collect()
}

impl Changes<'_> {
    pub(super) fn commands(&mut self) {
        let (before, now) = (&self.base.program.name, &self.head.program.name);
        let is_typed = !(self.base.flags.is_empty() && self.base.commands.is_empty() && self.base.arguments.is_empty());
        // A registry may take its name from its directory. The source says what the program is installed as.
        if self.is_source && is_typed && before != now {
            self.command_or_program("", "").gone(Some(now));
        }
        self.command("", "");
    }

    /// The command that was `old` and is `new`; the program itself if they are empty.
    pub(super) fn command_or_program(&mut self, old: &str, new: &str) -> Member<'_> {
        if !old.is_empty() {
            return self.member(MemberKind::Command, "", old, new);
        }
        let name = &self.base.program.name;
        let (label, path) = (format!("the program `{name}`"), vec!["program".into(), "name".into()]);
        Member { label, path, ..self.member(MemberKind::Command, "", name, name) }
    }

    /// Compares one command, which was `old` and is `new`, and all below it.
    fn command(&mut self, old: &str, new: &str) {
        self.flags(old, new);
        self.arguments(old, new);
        self.combinations(old, new);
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
            } else {
                member.gone(renamed.map(|(words, _)| words));
            }
            if let Some((new_words, now)) = now.or(renamed) {
                member.life(life!(before), life!(now));
                self.command(words, new_words);
            }
        }
        for (words, _) in added {
            self.member(MemberKind::Command, "", words, words).added(false);
        }
    }
}
