//! `choice-inert`: a declared choice that acts just as another does.

use upheld_probe::facts::{Facts, Pair};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "choice-inert",
    commands: &["probe"],
    summary: "Two choices of a flag or setting always give the same result.",
    explanation: "upheld compared each choice with every other: in the scenarios, on a terminal, and together \
        with other flags and settings. If `--format csv` and `--format tsv` never differ, one of them is probably \
        accepted and ignored.\n\n\
        `auto` and `default` are not reported, since they stand for another choice. Two choices that both give no \
        output at all, such as filters that match nothing, get a warning.\n\n\
        Implement the choice, remove it, add a scenario in which the two differ, or declare it in \
        `choice-aliases`.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in &facts.results {
        for (Pair { first, second, case }, has_results) in &result.equal_choices {
            let message = format!("no scenario tells the choice `{first}` of {} from `{second}`", result.id.quoted());
            let help = "implement it, add a scenario that tells them apart, or declare it in `choice-aliases`";
            findings.push(
                about(subject, RULE.id, &result.id, message)
                    .note(format!("no difference {}", runs(case)))
                    .help(help)
                    .certain(*has_results),
            );
        }
    }
    findings
}
