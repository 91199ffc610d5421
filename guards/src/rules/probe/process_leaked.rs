//! `process-leaked`: a process outlives the program that started it.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "process-leaked",
    commands: &["probe"],
    summary: "A process outlives the program that started it.",
    explanation: "Half a second after the program exited, a process that it had started was still running. The \
        same happened when the run was repeated. upheld has stopped that process. The finding names the command, \
        or the flag if only that flag causes it.\n\n\
        Wait for the child, or stop it. If it is meant to keep running, set `daemon = true` in the scenario.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        about(subject, RULE.id, id, format!("`{}` leaves a process running", id.name))
            .note(format!("still running: {detail}"))
            .note(runs(case))
            .help("wait for it or end it, or set `daemon = true` in the scenario")
            .certain(*certain)
    };
    facts.leaks.iter().map(finding).collect()
}
