//! `inert-in-mode`: a member that works in one mode of a scenario and changes nothing in another.

use upheld_probe::facts::{Facts, Gap};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "inert-in-mode",
    commands: &["probe"],
    summary: "A flag, or another member, works in one mode of a scenario and changes nothing in another.",
    explanation: "A scenario's modes are different ways to do the same job, such as reading a file and reading \
        stdin. If `--limit` works on a file and is ignored on stdin, the user gets no sign of it.\n\n\
        Not reported: a mode that rejects the member with an error, since that tells the user, and a member that \
        only some of the modes pass.\n\n\
        Use the value in the other mode too, or reject it there.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Gap { silent, working, case, proof } in &result.silent_modes {
            let message =
                format!("{} works in mode `{working}` and changes nothing in mode `{silent}`", result.id.quoted());
            let finding = about(subject, RULE.id, &result.id, message)
                .help("make it work in every mode, or reject it where it cannot work");
            findings.push(finding.note(format!("no difference {}", runs(case))).note(format!("but {}", runs(proof))));
        }
    }
    findings
}
