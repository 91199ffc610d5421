//! One program at two revisions: what is compared, of its registries and its source.

use std::ops::Deref;

use rustc_hash::FxHashSet;
use upheld_registry::{
    self as registry, Certainty, Difference, Drift, Effect, MemberKind, Registry, completed, differences,
    source_differences,
};
use upheld_report::{Change, Finding, Impact, Place, Report, Selection};

use crate::check::Project;
use crate::rules::published::breaking_change::{self, Epochs};
use crate::rules::source::{self as source_rules, Case, registry_drift};
use crate::{Verdicts, settle};

/// One program at one revision.
pub(super) struct Side<'a> {
    case: Case<'a>,
    /// What its source alone says.
    source: Option<Registry>,
}

impl<'a> Deref for Side<'a> {
    type Target = Case<'a>;

    fn deref(&self) -> &Self::Target {
        &self.case
    }
}

impl<'a> Side<'a> {
    pub(super) fn all(project: &'a Project) -> Vec<Self> {
        let side =
            |case: Case<'a>| Self { source: case.found.map(|found| with_value_counts(found.clone(), &case)), case };
        (0..project.programs).map(|number| side(project.case(number))).collect()
    }

    pub(super) fn is_program(&self) -> bool {
        self.subject.registry.is_some() || !self.facts.is_library
    }

    fn unparsed(&self) -> impl Iterator<Item = String> {
        self.facts.skipped.iter().map(|(place, _)| format!("{} cannot be parsed", place.file))
    }

    /// What could not be seen of the source.
    fn doubts(&self) -> impl Iterator<Item = String> {
        self.unparsed().chain(self.facts.cli.not_understood.clone())
    }

    /// Why less is seen of the source than was seen `before`.
    fn new_doubt(&self, before: &Side) -> Option<String> {
        let of_parser = self.facts.cli.not_understood.clone().filter(|_| !before.facts.cli.commands.is_empty());
        self.unparsed().find(|doubt| before.unparsed().all(|known| known != *doubt)).or(of_parser)
    }

    /// Where the member is declared now: in the registry, or else in the source.
    fn place(&self, difference: &Difference) -> Option<Place> {
        let path: Vec<&str> = difference.path.iter().map(String::as_str).collect();
        self.subject.place(&path).or_else(|| self.source.as_ref().and_then(|_| self.place_in_source(&path)))
    }

    fn place_in_source(&self, path: &[&str]) -> Option<Place> {
        let facts = self.facts;
        let option = |words: &str, key: &str| {
            self.options().find(|(command, it)| command.words == words && it.key == key).map(|(_, it)| &it.place)
        };
        let place = match *path {
            ["flag" | "argument", key] => option("", key),
            ["command", words, _, key] => option(words, key),
            ["command", words] => facts.cli.commands.iter().find(|it| it.words == words).map(|it| &it.place),
            ["setting", key] => facts.settings.iter().find(|it| it.key == key).map(|it| &it.place),
            ["env", name] => self.accesses(name).next().map(|it| &it.place),
            ["route", name] => facts.routes.served.iter().find(|it| it.name == name).map(|it| &it.place),
            _ => None,
        };
        place.cloned()
    }

    /// The members about which the registry and the source disagree, other than on purpose.
    fn unsynced(&self) -> impl Iterator<Item = &Drift> {
        let is_waived = |drift: &Drift| {
            let mut waivers = self.subject.surface.waivers.iter();
            waivers.any(|it| ["registry-drift", "env-undeclared"].contains(&it.rule.as_str()) && it.name == drift.name)
        };
        self.drifts.iter().filter(move |drift| !is_waived(drift))
    }
}

/// An argument that takes several words at once takes several values, whichever way the parser says it.
fn with_value_counts(mut found: Registry, case: &Case) -> Registry {
    for (command, option) in case.options().filter(|(_, it)| it.positional && it.extra_values > 0) {
        let arguments = found.commands.get_mut(&command.words).map_or(&mut found.arguments, |it| &mut it.arguments);
        arguments.get_mut(&option.key).into_iter().for_each(|argument| argument.repeatable = true);
    }
    found
}

fn is_about(drift: &Drift, difference: &Difference) -> bool {
    drift.path == difference.path
        || (drift.kind, &drift.command, &drift.name) == (difference.kind, &difference.command, &difference.name)
}

/// The table that a setting is a key of. Other members are in none.
fn table_of(kind: MemberKind, name: &str) -> &str {
    name.rsplit_once('.').filter(|_| kind == MemberKind::Setting).map_or("", |(table, _)| table)
}

/// The differences of the source. A member that may only have moved out of sight is not called removed.
fn in_source(before: &Side, old: &Registry, now: &Side, new: &Registry) -> Vec<Difference> {
    let mut all = source_differences(old, new);
    let mut gone = registry::drift(old, new);
    gone.retain(|it| it.change == registry::Change::Removed && it.kind != MemberKind::Env);
    let gone_paths: FxHashSet<&Vec<String>> = gone.iter().map(|it| &it.path).collect();
    // Where a member that stood beside it is still seen, that part of the source is still understood.
    let kept = gone.iter().map(|it| it.kind).collect::<FxHashSet<_>>().into_iter().flat_map(|kind| {
        let kept = old.members(kind).into_iter().filter(|(.., path)| !gone_paths.contains(path));
        kept.map(move |(name, command, _)| (kind, command, table_of(kind, &name).to_owned()))
    });
    let understood: FxHashSet<_> = kept.collect();
    for lost in &gone {
        // The question is whether any member could hide there. A namesake elsewhere in the source is no doubt.
        let mut any = lost.clone();
        any.name.push('?');
        let has_sibling =
            understood.contains(&(lost.kind, lost.command.clone(), table_of(lost.kind, &lost.name).to_owned()));
        let is_old_doubt = has_sibling && registry_drift::certainty(before, &any) != Certainty::Certain;
        if let (false, Certainty::Doubtful(doubt)) = (is_old_doubt, registry_drift::certainty(now, &any)) {
            for it in all.iter_mut().filter(|it| it.effect == Effect::Break && is_about(lost, it)) {
                (it.effect, it.doubt) = (Effect::PossibleBreak, Some(format!("it may still be there: {doubt}")));
            }
        }
    }
    // The letter of a flag that the parser adds by itself is only assumed.
    let declares = |side: &Side, name: &str| side.options().any(|(on, it)| on.words.is_empty() && it.name() == name);
    for it in all.iter_mut().filter(|it| it.effect == Effect::Break && it.command.is_empty()) {
        if ["--help", "--version"].contains(&it.name.as_str()) && !declares(before, &it.name) && declares(now, &it.name)
        {
            (it.effect, it.doubt) = (Effect::PossibleBreak, Some("the parser may have used another letter".into()));
        }
    }
    all
}

/// The differences of two registries, and those of the source that a registry has missed.
fn with_registries(before: &Side, old: &Registry, now: &Side, new: &Registry) -> (Vec<Difference>, Vec<Finding>) {
    let mut all = source_differences(
        &completed(&before.subject.surface, &[old, new]),
        &completed(&now.subject.surface, &[new, old]),
    );
    // A variable that the base did not declare was no promise.
    let undeclared = before.unsynced().filter(|it| it.change == registry::Change::Added && it.kind != MemberKind::Env);
    let unsynced: Vec<&Drift> = now.unsynced().chain(undeclared).collect();
    let mut missed = in_source(before, old, now, new);
    missed.retain(|difference| unsynced.iter().any(|drift| is_about(drift, difference)));

    // Drift in members that have not changed is for `check` to report.
    let stale: Vec<&Drift> = now.unsynced().filter(|drift| missed.iter().any(|it| is_about(drift, it))).collect();
    let mut findings = if stale.is_empty() { Vec::new() } else { source_rules::judge(now).findings };
    findings.retain(|finding| {
        let command = finding.command.as_deref().unwrap_or_default();
        finding.rule == "registry-drift" && stale.iter().any(|it| it.name == finding.name && it.command == command)
    });
    missed.retain(|difference| all.iter().all(|known| known.message != difference.message));
    all.extend(missed);
    (all, findings)
}

pub(super) fn compare(before: &Side, now: &Side, base: &str, epochs: &Epochs, selection: &Selection) -> Report {
    let head = now.subject;
    let has_registries = before.subject.declared().is_some() && head.declared().is_some();
    let mut notes = Vec::new();
    let (differences, mut findings) = match (&before.source, &now.source) {
        (Some(old), Some(new)) => match now.new_doubt(before) {
            Some(doubt) if has_registries => {
                notes.push(format!("{}: only the registries were compared, and not the source: {doubt}", head.name));
                (differences(&before.subject.surface, &head.surface), Vec::new())
            }
            Some(doubt) => {
                let name = &head.name;
                return Report::not_judged(format!(
                    "cannot compare `{name}`, because the parts that cannot be read would look removed: {doubt}"
                ));
            }
            None if has_registries => with_registries(before, old, now, new),
            // A registry says more than the source in places and less in others, so one is not compared with the other.
            None => {
                notes.extend(before.doubts().map(|it| format!("{}: not compared in full: {it}", head.name)));
                (in_source(before, old, now, new), Vec::new())
            }
        },
        _ => {
            if now.source.is_none() && head.declared().is_some() {
                let name = &head.name;
                notes.push(format!(
                    "{name}: its source is not read; `upheld probe` checks that the registry is current"
                ));
            }
            (differences(&before.subject.surface, &head.surface), Vec::new())
        }
    };
    findings.extend(breaking_change::judge(head, &differences, &|it| now.place(it), base, epochs));
    let verdicts = Verdicts { findings, notes, ..Verdicts::default() };
    let mut report = settle(head, verdicts, &[breaking_change::RULE.id], selection);
    let change = |it: &Difference| {
        let impact = match it.effect {
            Effect::Break => Impact::Break,
            Effect::PossibleBreak => Impact::PossibleBreak,
            Effect::Addition => Impact::Addition,
            _ => Impact::Compatible,
        };
        Change::new(impact, &head.name, &it.name, &it.command, &it.message)
    };
    report.changes = differences.iter().map(change).collect();
    if epochs.is_raised() {
        let (old, new) = (epochs.base.map_or("none".into(), |it| it.to_string()), epochs.head.unwrap_or(0));
        report.notes.push(format!("{}: the epoch rose from {old} to {new}, which allows breaks", head.name));
    }
    report
}
