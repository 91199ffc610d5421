//! `channel-ignored`: one of a setting's file key, variable and flag does nothing while another works.

use upheld_probe::facts::{Facts, Gap};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "channel-ignored",
    commands: &["probe"],
    summary: "A setting works from one source (file, variable or flag) and is ignored from another.",
    explanation: "upheld gave the same value in the configuration file, in the environment variable and with the \
        flag, one at a time and in the same scenario. One of them changed the result and another did not, so \
        whoever uses the second is silently ignored. A flag that declares an `env` is checked in the same way.\n\n\
        Read all of the setting's sources in one place, or remove the unused one from the registry.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Gap { silent, working, case, proof } in &result.silent_channels {
            let message = format!("{} works from {working}, and is ignored from {silent}", result.id.quoted());
            let finding = about(subject, RULE.id, &result.id, message)
                .help("read it from there too, or remove that from the registry");
            findings.push(finding.note(format!("no difference {}", runs(case))).note(format!("but {}", runs(proof))));
        }
    }
    findings
}
