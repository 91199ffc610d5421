//! `inert-in-mode`: a member that works in one mode of a scenario and changes nothing in another.

use upheld_probe::facts::{Facts, Gap};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "inert-in-mode",
    commands: &["probe"],
    summary: "A member that works in one mode of a scenario and changes nothing in another.",
    explanation: "Modes are ways to do one job: on a file and on stdin, locally and remotely. A member that one path \
        honours and another drops looks the same to the user on both.\n\n\
        A mode that refuses the member is left alone, since it tells the user. So is a member that one mode \
        gives and another does not.\n\n\
        Pass the value along the other path too, or refuse it there.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Gap { silent, working, case, proof } in &result.silent_modes {
            let message =
                format!("{} works in mode `{working}` and changes nothing in mode `{silent}`", result.id.quoted());
            let finding = about(subject, RULE.id, &result.id, message)
                .help("honour it in every mode, or refuse it where it cannot work");
            findings.push(finding.note(format!("no difference {}", runs(case))).note(format!("but {}", runs(proof))));
        }
    }
    findings
}
