//! `child-flag-inert`: a flag that the program passes to a child process to no effect.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "child-flag-inert",
    commands: &["probe"],
    summary: "The program passes a flag to a child process, and the flag has no effect there.",
    explanation: "For each program that `children` under `[probe]` names, upheld removes one flag at a time from \
        the child's command line as the child starts. Removing this flag changed nothing, on a pipe or on a \
        terminal.\n\n\
        Check that the child takes the flag with this spelling and in this position, or add a scenario that needs \
        it.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        about(subject, RULE.id, id, format!("`{}` is passed to a child, and taking it away changes nothing", id.name))
            .note(format!("the child is started as: {detail}"))
            .note(runs(case))
            .help("check that the child supports it, or stop passing it")
            .certain(*certain)
    };
    facts.idle_child_flags.iter().map(finding).collect()
}
