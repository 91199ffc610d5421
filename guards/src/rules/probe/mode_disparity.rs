//! `mode-disparity`: modes that are declared to agree give different results.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "mode-disparity",
    commands: &["probe"],
    summary: "Modes that are declared to agree give different results.",
    explanation: "A scenario's modes are different ways to do the same job, such as reading a file and reading \
        stdin. With `modes-agree = true`, every mode must give the same exit status and standard output: as the \
        scenario is written, and with each flag that works in both modes. Output that varies from run to run, \
        such as a timestamp, is ignored.\n\n\
        Send both modes through the same code, or remove `modes-agree`.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        about(
            subject,
            RULE.id,
            id,
            format!("{detail} of scenario `{}` are declared to agree, and differ in {}", id.name, case.channels),
        )
        .note(runs(case))
        .help("make them agree, or drop `modes-agree`")
        .certain(*certain)
    };
    facts.disparities.iter().map(finding).collect()
}
