//! `child-flag-inert`: a flag that the program passes to a child process to no effect.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "child-flag-inert",
    commands: &["probe"],
    summary: "A flag that the program passes to a child process to no effect.",
    explanation: "For each program named in `children` under `[probe]`, every flag that it was given was taken away \
        again as the child started. Nothing changed, on a pipe or on a terminal. The program believes that \
        it configures the child, and does not.\n\n\
        Check the flag's spelling and position against the child, or add a scenario that needs it.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        about(subject, RULE.id, id, format!("`{}` is passed to a child, and taking it away changes nothing", id.name))
            .note(format!("the child is started as: {detail}"))
            .note(runs(case))
            .help("check that the child honours it, or stop passing it")
            .certain(*certain)
    };
    facts.idle_child_flags.iter().map(finding).collect()
}
