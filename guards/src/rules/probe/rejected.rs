//! `rejected`: a declared member, spelling or choice that the program refuses.

use upheld_probe::facts::{Case, Facts, Refused};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "rejected",
    commands: &["probe"],
    summary: "The program rejects a flag, spelling, choice or other member that it declares.",
    explanation: "In every scenario, the program either failed just as it does for a made-up flag, or rejected a \
        value that the registry declares.\n\n\
        The member is reported as unknown instead if the rejected value was upheld's own guess, if it conflicts \
        with another flag, or if it has a `cfg` condition.\n\n\
        Fix the program or the registry. If the member needs another flag, name that flag in `requires`.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Refused { what, reason, case, certain } in &result.refusals {
            let name = result.id.quoted();
            let subject_of = if what.is_empty() { name } else { format!("{what} of {name}") };
            let finding =
                about(subject, RULE.id, &result.id, format!("{subject_of} is declared, and the program refuses it"));
            let with_only = Case { without: String::new(), ..case.clone() };
            findings.push(
                finding
                    .certain(*certain)
                    .note(runs(&with_only))
                    .note(reason)
                    .help("make the program take it, or remove it from the registry"),
            );
        }
    }
    findings
}
