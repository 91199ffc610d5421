//! `env-not-passed`: a variable for child processes is declared and not passed, or passed and not declared.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "env-not-passed",
    commands: &["probe"],
    summary: "A child process does not get a declared variable, or gets an undeclared one.",
    explanation: "On Linux, upheld records the environment of every process that the program starts. A variable \
        with `direction = \"out\"` must reach a child, in every mode of a scenario that starts that child.\n\n\
        A variable that the program adds must be in the registry. It is an error if its name starts with the \
        program's `env-prefix`. Any other name gets a warning, and only if the registry declares some variable \
        for child processes.\n\n\
        If no scenario starts a child, the variable is reported as unknown.\n\n\
        Pass the variable, or correct the registry.",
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
