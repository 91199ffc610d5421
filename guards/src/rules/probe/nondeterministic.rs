//! `nondeterministic`: output that is declared reproducible varies.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "nondeterministic",
    commands: &["probe"],
    summary: "Output that is declared reproducible varies.",
    explanation: "upheld runs a scenario with `reproducible = true` ten times, and waits more than a second after \
        the first five. The output, files and HTTP requests must be exactly the same each time.\n\n\
        Sort what comes from a hash map, and keep clocks and random numbers out of the result.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        let (what, how) = detail.split_once('\n').unwrap_or((detail, ""));
        about(subject, RULE.id, id, format!("scenario `{}` is declared reproducible, and {what}", id.name))
            .note(how)
            .note(runs(case))
            .help("remove the cause, or drop `reproducible`")
            .certain(*certain)
    };
    facts.irreproducible.iter().map(finding).collect()
}
