//! `not-examined`: the program may have members of a kind that its source does not show.

use upheld_report::Place;

use super::Case;
use crate::{Rule, Verdicts};

pub(crate) const RULE: Rule = Rule {
    id: "not-examined",
    commands: &["check"],
    summary: "upheld could not see all of the program's commands, flags, arguments, settings, variables or routes.",
    explanation: "For each of these kinds, the summary (and `coverage` in JSON) says whether it was examined \
        completely, in part or not at all, and why. Such a gap is not a finding, and fails a run only with \
        `--deny unknown`.\n\n\
        If the gap cannot be closed, as with a variable whose name the user chooses, waive it. The waiver's \
        `name` is the kind: `command`, `flag`, `argument`, `setting`, `env` or `route`.",
};

/// Names the pages that were not taken for promises.
pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for (file, reason) in &case.mentions.set_aside {
        verdicts.suppress(RULE.id, file, Place::new(*file, 1, 1, 1), *reason);
    }
}
