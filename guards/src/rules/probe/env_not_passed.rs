//! `env-not-passed`: a variable for child processes is declared and not passed, or passed and not declared.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Sighting};
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "env-not-passed",
    commands: &["probe"],
    summary: "A variable for child processes is declared and not passed, or passed and not declared.",
    explanation: "The environment of every process that the program starts is recorded, on Linux. A variable with \
        `direction = \"out\"` must reach a child, and in every mode that starts that child. A variable that \
        the program adds must be declared: an error if it has the program's `env-prefix`, and otherwise a \
        warning, where the registry declares outbound variables at all.\n\n\
        If no scenario starts a child, the variable is unknown.\n\n\
        Pass the variable, or bring the registry in step.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let missing = |Sighting { topic, detail, case, .. }: &Sighting| {
        about(
            subject,
            RULE.id,
            topic,
            format!("{} is declared for child processes, and a child does not get it", topic.quoted()),
        )
        .note(detail)
        .note(runs(case))
        .help("set it for the child, or take it out of the registry")
    };
    let undeclared = |Sighting { topic, detail: child, case, certain }: &Sighting| {
        let mut finding =
            about(subject, RULE.id, topic, format!("{} is given to `{child}`, and is not declared", topic.quoted()));
        finding.label.clear();
        finding.certain(*certain).note(runs(case)).help(format!("add [env.{}] with `direction = \"out\"`", topic.name))
    };
    facts.missing_variables.iter().map(missing).chain(facts.undeclared_variables.iter().map(undeclared)).collect()
}
