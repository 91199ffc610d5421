//! `choice-inert`: a declared choice that acts just as another does.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Pair};
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "choice-inert",
    commands: &["probe"],
    summary: "A declared choice that acts just as another does.",
    explanation: "Each choice was compared with every other in each scenario, on a terminal and beside other members. \
        Two that never differ usually mean that one is accepted and ignored.\n\n\
        `auto` and `default` are left alone, as they stand for another choice.\n\n\
        Implement the choice, remove it, add a scenario that tells the two apart, or declare it in \
        `choice-aliases`.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for study in &facts.studies {
        for Pair { first, second, case } in &study.twins {
            let message = format!("the choice `{first}` of {} acts just as `{second}` does", study.topic.quoted());
            let help = "implement it, add a scenario that tells them apart, or declare it in `choice-aliases`";
            findings.push(
                about(subject, RULE.id, &study.topic, message).note(format!("no difference {}", runs(case))).help(help),
            );
        }
    }
    findings
}
