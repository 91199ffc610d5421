//! `env-not-passed`: a variable for child processes is declared and not passed, or passed and not declared.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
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
    let missing = |Incident { id, detail, case, .. }: &Incident| {
        about(
            subject,
            RULE.id,
            id,
            format!("{} is declared for child processes, and a child does not get it", id.quoted()),
        )
        .note(detail)
        .note(runs(case))
        .help("set it for the child, or take it out of the registry")
    };
    let undeclared = |Incident { id, detail: child, case, certain }: &Incident| {
        let mut finding =
            about(subject, RULE.id, id, format!("{} is given to `{child}`, and is not declared", id.quoted()));
        finding.label.clear();
        finding.certain(*certain).note(runs(case)).help(format!("add [env.{}] with `direction = \"out\"`", id.name))
    };
    facts.missing_variables.iter().map(missing).chain(facts.undeclared_variables.iter().map(undeclared)).collect()
}
