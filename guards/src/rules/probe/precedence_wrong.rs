//! `precedence-wrong`: a flag does not override the variable, or the variable does not override the file.

use upheld_probe::facts::{Facts, Pair};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "precedence-wrong",
    commands: &["probe"],
    summary: "A flag does not override the variable, or the variable does not override the file.",
    explanation: "Two working channels were given different values at once, in both orders and with the default as one \
        of them. The outcome was that of the lower channel's value.\n\n\
        Values that are merged, as lists may be, are left alone.\n\n\
        Apply the file first, then the variable, then the flag. Tell \"not given\" from \"given as the \
        default\".",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for Pair { first, second, case } in &result.inversions {
            let message = format!("for {}, {second} wins over {first}", result.id.quoted());
            findings.push(
                about(subject, RULE.id, &result.id, message)
                    .note(runs(case))
                    .help("let the flag override the variable, and the variable the file"),
            );
        }
    }
    findings
}
