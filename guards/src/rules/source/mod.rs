//! The rules on source, docs and registry.

mod case;
mod default_mismatch;
mod default_redeclared;
mod doc_ghost;
mod env_undeclared;
mod env_unread;
mod field_dropped;
mod file_skipped;
mod flag_partly_read;
mod flag_unread;
mod fn_uncalled;
mod ghost;
mod inventory;
pub(crate) mod not_examined;
pub(crate) mod registry_drift;
mod route_unserved;
mod setting_half_read;
mod setting_unread;
mod unordered_iteration;
mod wire_mismatch;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use upheld_facts::words::is_for_tests;
use upheld_report::{Finding, Place};

pub(crate) use case::Case;

use super::Rule;
use crate::Verdicts;

type Judge = fn(&Case, &mut Verdicts);

pub(crate) const RULES: &[(&Rule, Judge)] = &[
    (&registry_drift::RULE, registry_drift::judge),
    (&flag_unread::RULE, flag_unread::judge),
    (&flag_partly_read::RULE, flag_partly_read::judge),
    (&setting_unread::RULE, setting_unread::judge),
    (&setting_half_read::RULE, setting_half_read::judge),
    (&env_undeclared::RULE, env_undeclared::judge),
    (&env_unread::RULE, env_unread::judge),
    (&route_unserved::RULE, route_unserved::judge),
    (&doc_ghost::RULE, doc_ghost::judge),
    (&default_mismatch::RULE, default_mismatch::judge),
    (&default_redeclared::RULE, default_redeclared::judge),
    (&fn_uncalled::RULE, fn_uncalled::judge),
    (&field_dropped::RULE, field_dropped::judge),
    (&wire_mismatch::RULE, wire_mismatch::judge),
    (&unordered_iteration::RULE, unordered_iteration::judge),
    (&file_skipped::RULE, file_skipped::judge),
    (&not_examined::RULE, not_examined::judge),
];

pub(crate) fn judge(case: &Case) -> Verdicts {
    use rayon::prelude::*;
    let apply = |(_, judge): &(&Rule, Judge)| {
        let mut verdicts = Verdicts::default();
        judge(case, &mut verdicts);
        verdicts
    };
    let mut all = Verdicts::default();
    RULES.par_iter().map(apply).collect::<Vec<_>>().into_iter().for_each(|verdicts| all.extend(verdicts));
    all.members = inventory::members(case, &all.findings);
    once_for_each_declaration(&mut all);
    if is_a_tool_of_the_tests(case) {
        for finding in all.findings.extract_if(.., |it| it.rule != file_skipped::RULE.id).collect::<Vec<_>>() {
            let reason = "the program is a tool of the tests";
            all.undecided(finding.rule, &finding.name, None);
            all.suppress(finding.rule, &finding.name, finding.place.unwrap_or_default(), reason);
        }
    }
    // Without the whole source, a rule's silence is no verdict.
    if case.found.is_none() || !case.facts.skipped.is_empty() {
        let is_sure = |id: &str| {
            [file_skipped::RULE.id, not_examined::RULE.id].contains(&id)
                || (case.found.is_none() && id == doc_ghost::RULE.id)
        };
        all.undecided.extend(RULES.iter().filter(|(rule, _)| !is_sure(rule.id)).map(|(rule, _)| crate::Undecided {
            rule: rule.id,
            name: None,
            command: None,
        }));
    }
    all.coverage = crate::coverage::of_program(case.subject, case.facts, case.found.is_some(), &all.members);
    all
}

/// A struct that several tables or commands share is corrected in one place.
fn once_for_each_declaration(verdicts: &mut Verdicts) {
    let shared =
        [flag_unread::RULE.id, setting_unread::RULE.id, default_mismatch::RULE.id, default_redeclared::RULE.id];
    // The shortest key is the one that users know.
    verdicts.findings.sort_by_key(|finding| finding.name.matches('.').count());
    let mut first: FxHashMap<_, Finding> = FxHashMap::default();
    for finding in verdicts.findings.extract_if(.., |it| shared.contains(&it.rule)).collect::<Vec<_>>() {
        let own_name = finding.name.rsplit('.').next().map(str::to_owned);
        let places: Vec<Place> =
            finding.trail.iter().map(|label| label.place.clone()).chain(finding.place.clone()).collect();
        match first.entry((finding.rule, finding.severity, own_name, places)) {
            Entry::Vacant(entry) => verdicts.findings.push(entry.insert(finding).clone()),
            Entry::Occupied(shown) => {
                let reason = "its declaration is reported under another name";
                verdicts.suppress(finding.rule, &finding.name, finding.place.clone().unwrap_or_default(), reason);
                verdicts.repeats.push((shown.get().clone(), finding));
            }
        }
    }
}

/// An unpublished program beside the product, such as `e2e`, has no users unless it has a registry.
fn is_a_tool_of_the_tests(case: &Case) -> bool {
    case.subject.declared().is_none()
        && case.package.is_some_and(|package| package.is_private && is_for_tests(&package.name))
        && case.all.iter().any(|(other, _)| other.dir != case.subject.dir && !is_for_tests(&other.name))
}
