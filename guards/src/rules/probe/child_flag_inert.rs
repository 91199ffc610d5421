//! `child-flag-inert`: a flag that the program passes to a child process to no effect.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Sighting};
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
    let finding = |Sighting { topic, detail, case, certain }: &Sighting| {
        about(
            subject,
            RULE.id,
            topic,
            format!("`{}` is passed to a child, and taking it away changes nothing", topic.name),
        )
        .note(format!("the child is started as: {detail}"))
        .note(runs(case))
        .help("check that the child honours it, or stop passing it")
        .certain(*certain)
    };
    facts.idle_child_flags.iter().map(finding).collect()
}
