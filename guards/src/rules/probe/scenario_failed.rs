//! `scenario-failed`: a scenario's unchanged run fails, or cannot be steadied.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "scenario-failed",
    commands: &["probe"],
    summary: "A scenario's unchanged run fails, or cannot be steadied.",
    explanation: "Every comparison starts from the unchanged run. If that fails, hangs, floods its output or misses \
        the scenario's `expect`, nothing can be judged in it, and its members are unknown. If no scenario \
        works, the exit status is 2.\n\n\
        A run that varies too much to be masked is a warning: effects can still be proven in it, but not \
        their absence.\n\n\
        Mend the scenario. Set `expect.status` where failing is the point, and `timeout` where the run is \
        slow.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        let (what, said) = detail.split_once('\n').unwrap_or((detail, ""));
        let mut finding =
            about(subject, RULE.id, id, format!("the baseline of {} {what}", case.label)).note(runs(case));
        finding.notes.extend((!said.is_empty()).then(|| said.to_owned()));
        finding.help("mend the scenario, or set its `expect.status` or `timeout`").certain(*certain)
    };
    facts.failed_scenarios.iter().map(finding).collect()
}
