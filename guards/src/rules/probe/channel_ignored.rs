//! `channel-ignored`: one of a setting's file key, variable and flag does nothing while another works.

use upheld_probe::facts::{Facts, Gap};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "channel-ignored",
    commands: &["probe"],
    summary: "One of a setting's file key, variable and flag does nothing while another works.",
    explanation: "The same value was given through each channel in the same situation. One changed the outcome and \
        another did not, so users of the second are silently ignored. A flag with an `env` has two channels \
        too.\n\n\
        Read every channel in one place, or take the dead one out of the registry.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Gap { silent, working, case, proof } in &result.silent_channels {
            let message = format!("{} is honoured from {working}, and not from {silent}", result.id.quoted());
            let finding = about(subject, RULE.id, &result.id, message)
                .help("read that channel too, or take it out of the registry");
            findings.push(finding.note(format!("no difference {}", runs(case))).note(format!("but {}", runs(proof))));
        }
    }
    findings
}
