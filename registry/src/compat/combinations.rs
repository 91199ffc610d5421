//! Changes to what must, and what must not, be given together. Only the source says all of that.

use indexmap::IndexSet;

use super::{Changes, Effect, quoted};
use crate::{MemberKind, Registry, spelling};

/// Whether the parser refuses the two flags together. Either one may declare that.
fn are_exclusive(registry: &Registry, command: &str, pair: [&str; 2]) -> bool {
    let flags = registry.flags_spelt(command);
    let [Some(one), Some(other)] = pair.map(|name| flags.get(name)) else { return false };
    let main = |name: &String| flags.get(&spelling(name)).map(|(main, _)| main);
    [(one, other), (other, one)]
        .iter()
        .any(|((_, flag), (name, _))| flag.excludes.iter().any(|it| main(it) == Some(name)))
}

/// Whether a command needs a command below it, and the sets of which it needs one member.
fn needs(registry: &Registry, words: &str) -> (bool, Vec<Vec<String>>) {
    let command = registry.commands.get(words).cloned().unwrap_or_else(|| registry.program.as_command());
    (command.command_required, command.one_of)
}

impl Changes<'_> {
    /// The command was `old` and is `new`.
    pub(super) fn combinations(&mut self, old: &str, new: &str) {
        if self.is_source {
            self.conflicts(old, new);
            self.requirements(old, new);
        }
    }

    fn conflicts(&mut self, old: &str, new: &str) {
        let (base, head) = (self.base, self.head);
        let (understood, understands) = (base.flags_spelt(old), head.flags_spelt(new));
        let mut said = IndexSet::new();
        for (key, flag) in head.flags_of(new) {
            // By the names that they had. A conflict with a new flag breaks nobody.
            let former = |name: &String| {
                let (main, now) = understands.get(&spelling(name))?;
                now.spellings(main).iter().find_map(|it| Some(understood.get(it)?.0.as_str()))
            };
            let Some(name) = former(key) else { continue };
            let mut others: Vec<&str> = flag.excludes.iter().filter_map(former).collect();
            others.retain(|other| {
                *other != name
                    && !are_exclusive(base, old, [name, other])
                    && said.insert((name.min(other), name.max(other)))
            });
            let what = format!("can no longer be given with {}", quoted(&others));
            let mut member = self.member(MemberKind::Flag, old, name, key);
            if others.iter().any(|other| [name, other].iter().all(|it| !understood[*it].1.excludes_more)) {
                member.say(Effect::Break, what);
            } else if !others.is_empty() {
                member.possibly(what, "it had conflicts before too, whose names cannot be read");
            }
        }
    }

    fn requirements(&mut self, old: &str, new: &str) {
        let (base, head) = (self.base, self.head);
        let ((needed_command, old_sets), (needs_command, sets)) = (needs(base, old), needs(head, new));
        let is_required = |name: &String| {
            base.flags_taken(old).get(name).is_some_and(|it| it.required)
                || base.arguments_of(old).any(|(key, it)| key == name && it.required)
        };
        let was_met = |set: &&Vec<String>| {
            set.iter().any(is_required) || old_sets.iter().any(|old| old.iter().all(|name| set.contains(name)))
        };
        let doubt = "the code may have refused to run without one before";
        let mut member = self.command_or_program(old, new);
        if needs_command && !needed_command {
            member.possibly("now needs a subcommand", doubt);
        }
        for set in sets.iter().filter(|set| !was_met(set)) {
            member.possibly(format!("now needs one of {}", quoted(set)), doubt);
        }
    }
}
