//! Brings a registry in step with the source, and loses nothing that a person wrote.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::{document, editable, finish, read_back, rename, sync};
use crate::drift::{Member, Sides, drift_and_details};
use crate::load::{interpret, normalized};
use crate::names::is_within;
use crate::{Change, Drift, Error, MemberKind, Registry, spelling, validate};

/// The keys that the source never gives.
const HAND_WRITTEN: [&str; 4] = ["never-run", "try", "since", "deprecated"];
/// Each round renames one level of commands, and the last the other members.
const MOST_ROUNDS: usize = 32;
/// How many members a message names before it counts the rest.
const MOST_NAMED: usize = 8;

/// What the reader of the source makes of a drift.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// The member may be in a part of the program that was not read, for this reason.
    Doubtful(String),
    /// It is no fault of the registry.
    Harmless,
}

/// The result of [`reconcile`]. Each entry of the lists is a sentence for the user.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reconciled {
    pub text: String,
    pub changes: Vec<String>,
    /// Entries that stay because the source was not read completely.
    pub unverified: Vec<String>,
    /// Entries that stay until a person says whether they were renamed.
    pub undecided: Vec<String>,
}

/// The registry `text` with evident renames carried out, and with every drift mended that is safe to mend.
pub fn reconcile(text: &str, found: &Registry, judge: &dyn Fn(&Drift) -> Certainty) -> Result<Reconciled, Error> {
    let found = &validate::loadable(found);
    let mut result = Reconciled { text: text.to_owned(), ..Reconciled::default() };
    for _ in 0..MOST_ROUNDS {
        if !Step::new(&result.text, found, judge)?.rename(&mut result)? {
            break;
        }
    }
    Step::new(&result.text, found, judge)?.mend(&mut result)?;
    Ok(result)
}

/// One state of the registry, with its drifts.
struct Step<'a> {
    document: DocumentMut,
    declared: Registry,
    found: &'a Registry,
    drifts: Vec<Drift>,
    /// The members that the source lacks, each with the doubt about that.
    gone: Vec<(Member, Option<String>)>,
    added: Vec<Member>,
}

impl<'a> Step<'a> {
    fn new(text: &str, found: &'a Registry, judge: &dyn Fn(&Drift) -> Certainty) -> Result<Self, Error> {
        let declared = interpret(text)?.1;
        let (mut drifts, mut gone, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for drift in drift_and_details(&declared, found) {
            match (judge(&drift), &drift.change) {
                (Certainty::Harmless, _) => continue,
                (Certainty::Doubtful(why), Change::Removed) => gone.push((Member::of(&drift), Some(why))),
                (_, Change::Removed) => gone.push((Member::of(&drift), None)),
                (_, Change::Added) => added.push(Member::of(&drift)),
                _ => {}
            }
            drifts.push(drift);
        }
        Ok(Self { document: editable(&normalized(text))?, declared, found, drifts, gone, added })
    }

    /// The renames that can be made now. Commands go first, from the top down, since they take their members along.
    fn renames(&self) -> Vec<(Member, Member)> {
        let sides = Sides::new(&self.declared, self.found);
        let others = |member: &'_ Member| -> Vec<&Member> {
            self.gone.iter().map(|(other, _)| other).filter(|other| *other != member).collect()
        };
        let is_free = |old: &Member| {
            let has_table = |other: &&Member| old.is_settings_flag() && other.name == old.name;
            !matches!(old.kind, MemberKind::Env | MemberKind::Route)
                && !others(old).iter().any(|other| old.is_within(other) || has_table(other))
        };
        // An alias shows that the old member is gone, however much else was not read.
        let proven = self.gone.iter().filter(|(old, doubt)| doubt.is_none() || sides.answering(old).is_some());
        let mut pairs = sides.renames(proven.map(|(old, _)| old.clone()).filter(is_free).collect(), self.added.clone());
        // Moving a command below a new one declares that one, which another entry may have a claim to.
        let mut commands = self.gone.iter().filter(|(old, doubt)| old.kind == MemberKind::Command && doubt.is_none());
        let has_rival = commands.any(|(gone, _)| !pairs.iter().any(|(old, _)| gone.is_within(old)));
        pairs.retain(|(_, new)| !has_rival || !self.added.iter().any(|above| above != new && new.is_within(above)));
        if pairs.iter().any(|(old, _)| old.kind == MemberKind::Command) {
            pairs.retain(|(old, _)| old.kind == MemberKind::Command);
            return pairs;
        }
        let by_alias = self.drifts.iter().filter(|it| matches!(it.change, Change::Differs { field: "name", .. }));
        let new = |it: &Drift| Some(Member::new(it.kind, &it.command, it.mend.as_ref()?.as_str()?));
        pairs.extend(by_alias.filter_map(|it| Some((Member::of(it), new(it)?))));
        pairs
    }

    /// Gives whether there was anything to rename.
    fn rename(mut self, result: &mut Reconciled) -> Result<bool, Error> {
        let pairs = self.renames();
        if pairs.is_empty() {
            return Ok(false);
        }
        let tree = serde_json::to_value(self.found).unwrap_or_default();
        for drift in self.drifts.iter().filter(|it| it.change == Change::Added) {
            let above = Member::of(drift);
            let is_needed = pairs.iter().any(|(_, new)| new.is_within(&above));
            if is_needed && pairs.iter().all(|(_, new)| *new != above) {
                super::mend(&mut self.document, &self.declared, &tree, drift);
                result.changes.push(format!("added {above}"));
            }
        }
        for (old, new) in &pairs {
            let declared = read_back(&self.document)?;
            rename::rename(&mut self.document, &declared, old, new);
            result.changes.push(format!("renamed {old} to `{}`", new.name));
        }
        // Another entry may still have the new name as its letter or alias.
        for fault in validate::member_faults(&read_back(&self.document)?) {
            super::give_way(&mut self.document, &tree, &[], &fault.path);
        }
        result.text = finish(&result.text, self.document.to_string())?;
        Ok(true)
    }

    /// What a person wrote in the entry of `member`, and in those inside it.
    fn hand_written(&self, sides: &Sides, member: &Member) -> Vec<String> {
        fn has(fields: &Value, key: &str) -> bool {
            let inner = ["flag", "argument"].into_iter().filter_map(|table| fields[table].as_object());
            !fields[key].is_null() || inner.flat_map(|members| members.values()).any(|inner| has(inner, key))
        }
        if member.is_settings_flag() {
            return vec![format!("the setting `{}`", member.path[1])];
        }
        let keys = HAND_WRITTEN.iter().filter(|key| has(member.fields(&sides.ours), key));
        let comment = document::has_comment(&self.document, &member.path).then(|| "a comment".to_owned());
        keys.map(|key| format!("`{key}`")).chain(comment).collect()
    }

    /// What `old` may have become, and what would be lost if it had.
    fn successors(&self, sides: &Sides, old: &Member, is_gone: bool) -> (Vec<Member>, Vec<String>) {
        let mut at_stake = self.hand_written(sides, old);
        match old.kind {
            // Their entries stay in any case.
            MemberKind::Env | MemberKind::Route => at_stake.retain(|key| key == "`never-run`"),
            _ if at_stake.is_empty() && self.added.iter().any(|new| sides.leaves_never_run_parent(old, new)) => {
                at_stake.push("the `never-run` of the command above it".to_owned());
            }
            _ => {}
        }
        let is_candidate = |new: &&Member| {
            sides.resemble(old, new) || (is_gone && !old.is_settings_flag() && sides.may_replace(old, new))
        };
        let mut candidates: Vec<_> = self.added.iter().filter(is_candidate).cloned().collect();
        candidates.extend(sides.answering(old).filter(|new| !candidates.contains(new)));
        (if at_stake.is_empty() { Vec::new() } else { candidates }, at_stake)
    }

    fn mend(self, result: &mut Reconciled) -> Result<(), Error> {
        let sides = Sides::new(&self.declared, self.found);
        // A candidate is not added yet: a probe would run it, and the next `sync` would no longer know of the doubt.
        let (mut kept, mut waiting): (Vec<&Member>, Vec<Member>) = Default::default();
        let mut unverified: IndexMap<&str, Vec<&Member>> = IndexMap::new();
        for (old, doubt) in &self.gone {
            let (candidates, at_stake) = self.successors(&sides, old, doubt.is_none());
            let is_told =
                kept.iter().any(|other| old.is_within(other) || (old.is_settings_flag() && other.name == old.name));
            let is_asked = |new: &Member| waiting.iter().any(|other| new.is_within(other));
            if !(candidates.is_empty() || is_told && candidates.iter().all(is_asked)) {
                result.undecided.push(question(old, &at_stake, &candidates));
                waiting.extend(candidates.into_iter().filter(|new| self.added.contains(new)));
            } else if is_told || matches!(old.kind, MemberKind::Env | MemberKind::Route) {
                // A variable or route that the code has lost is a broken promise, which `check` reports.
            } else if let Some(doubt) = doubt {
                unverified.entry(doubt).or_default().push(old);
            } else {
                continue;
            }
            kept.push(old);
        }
        let is_safe = |drift: &&Drift| {
            let member = Member::of(drift);
            match drift.change {
                Change::Removed => !kept.iter().any(|old| old.is_within(&member)),
                _ => !waiting.iter().any(|new| member.is_within(new)),
            }
        };
        let apply: Vec<Drift> = self.drifts.iter().filter(is_safe).cloned().collect();
        result.text = spread_never_run(&self.declared, sync(&result.text, self.found, &apply)?)?;
        self.require_nothing_lost(&sides, &apply, &result.text)?;
        result.changes.extend(apply.iter().map(|drift| match &drift.change {
            Change::Added => format!("added {}", Member::of(drift)),
            Change::Differs { field, .. } => format!("changed `{field}` of {}", Member::of(drift)),
            Change::Removed => format!("removed {}", Member::of(drift)),
        }));
        let told = |(why, members): (&&str, &Vec<&Member>)| {
            format!("kept {}, which may still exist: {why}", listed(members, "and"))
        };
        result.unverified = unverified.iter().map(told).collect();
        Ok(())
    }

    /// Mending one drift can uncover the next, such as a flag that has to move to another command.
    fn require_nothing_lost(&self, sides: &Sides, applied: &[Drift], text: &str) -> Result<(), Error> {
        let after = serde_json::to_value(interpret(text)?.1).unwrap_or_default();
        let removed: Vec<_> = applied.iter().filter(|it| it.change == Change::Removed).map(Member::of).collect();
        for kind in [MemberKind::Flag, MemberKind::Argument, MemberKind::Setting] {
            for (name, command, path) in self.declared.members(kind) {
                let member = Member { kind, command, name, path };
                let is_lost = member.fields(&after).is_null() && !removed.iter().any(|it| member.is_within(it));
                if let Some(what) = is_lost.then(|| self.hand_written(sides, &member).into_iter().next()).flatten() {
                    let error =
                        Error::new(format!("the registry is left as it was, because {member} would lose {what}"));
                    return Err(error.suggest("move that entry to where the source has it, and run this again"));
                }
            }
        }
        Ok(())
    }
}

/// A flag that became global, or stopped being so, gets new entries. Each must be as safe as the one that was there.
fn spread_never_run(before: &Registry, text: String) -> Result<String, Error> {
    let (after, mut document) = (interpret(&text)?.1, editable(&normalized(&text))?);
    let known: HashSet<_> = before.members(MemberKind::Flag).into_iter().map(|(.., path)| path).collect();
    let mut is_changed = false;
    for old_command in before.scopes() {
        for (old_key, old) in before.flags_of(old_command) {
            let Some(reason) = old.never_run.as_deref().map(Value::from) else { continue };
            for command in after.scopes() {
                let Some((key, new)) = after.flags_of(command).find(|(key, _)| spelling(key) == spelling(old_key))
                else {
                    continue;
                };
                let path = MemberKind::Flag.path(command, key);
                let is_same =
                    (new.global && is_within(old_command, command)) || (old.global && is_within(command, old_command));
                if is_same && !known.contains(&path) {
                    document::set(&mut document, &path, "never-run", Some(&reason));
                    is_changed = true;
                }
            }
        }
    }
    if is_changed { finish(&text, document.to_string()) } else { Ok(text) }
}

fn question(old: &Member, at_stake: &[String], candidates: &[Member]) -> String {
    let entry = if old.is_settings_flag() { "the `flag` of the setting" } else { "its entry" };
    format!(
        "kept {old}, with {}: the program does not show it, and it may have become {}\n\
         help: if it has, give {entry} the new name; if it is gone, delete {entry}; if both exist, declare the new one. \
         Then run `upheld sync` again",
        at_stake.join(", "),
        listed(candidates, "or"),
    )
}

fn listed(members: &[impl ToString], conjunction: &str) -> String {
    let mut names: Vec<_> = members.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    names.extend((members.len() > MOST_NAMED).then(|| format!("{} more", members.len() - MOST_NAMED)));
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => names.concat(),
    }
}
