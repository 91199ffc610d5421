//! `not-examined`: the program may have members of a kind that its source does not show.

use upheld_report::Place;

use super::Case;
use crate::{Rule, Verdicts};

pub(crate) const RULE: Rule = Rule {
    id: "not-examined",
    commands: &["check"],
    summary: "The program may have members of a kind that its source does not show.",
    explanation: "The summary, and `coverage` in JSON, say of each kind of member whether it was examined completely, in \
        part or not at all, and why. This is no finding, and fails a run only with `--deny unknown`.\n\n\
        If the gap is in the nature of the program, such as a variable whose name the user chooses, waive it. The \
        waiver's `name` is the kind: `command`, `flag`, `argument`, `setting`, `env` or `route`.",
};

/// Names the pages that were not taken for promises.
pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for (file, reason) in &case.mentions.set_aside {
        verdicts.suppress(RULE.id, file, Place::new(*file, 1, 1, 1), *reason);
    }
}
