//! `scenario-failed`: a scenario's unchanged run fails, or cannot be steadied.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "scenario-failed",
    commands: &["probe"],
    summary: "A scenario fails before any flag is added or removed, or varies too much between runs.",
    explanation: "upheld first runs each scenario as it is written, and compares every other run with that one. \
        If this run fails, hangs, prints too much or does not meet the scenario's `expect`, nothing can be \
        compared, and the members that depend on the scenario are unknown. If no scenario works, the exit status \
        is 2.\n\n\
        A scenario whose output varies too much between runs gets a warning. It can still show that a flag has an \
        effect, but not that a flag has none.\n\n\
        Fix the scenario. Set `expect.status` if it is meant to fail, and `timeout` if it is slow.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        let (what, said) = detail.split_once('\n').unwrap_or((detail, ""));
        let mut finding =
            about(subject, RULE.id, id, format!("the baseline of {} {what}", case.label)).note(runs(case));
        finding.notes.extend((!said.is_empty()).then(|| said.to_owned()));
        finding.help("fix the scenario, or set its `expect.status` or `timeout`").certain(*certain)
    };
    facts.failed_scenarios.iter().map(finding).collect()
}
