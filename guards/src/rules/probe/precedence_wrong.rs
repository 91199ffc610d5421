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
    explanation: "A flag should override the environment variable, and the variable should override the \
        configuration file. upheld set two of them to different values in one run, then swapped the values, and \
        also tried the default as one of them. The program used the value that should have been overridden.\n\n\
        Values that the program merges, as it may do with lists, are not reported.\n\n\
        Apply the file first, then the variable, then the flag. Distinguish \"not given\" from \"given with the \
        default value\".",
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
