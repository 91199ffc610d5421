//! `fn-uncalled`: a function is built and tested, and the program never calls it.

use upheld_report::Finding;

use super::Case;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "fn-uncalled",
    commands: &["check"],
    summary: "A function is built and tested, and the program never calls it.",
    explanation: "Its tests pass, so it looks like a feature; but no path from any `main` of the workspace leads to \
        it. The compiler is silent when it is public in a library, or allows dead code.\n\n\
        The public items of a library are unknown when its workspace has no program, or when it presents \
        itself as an API: as a package of its own that can be published, with examples, in doc comments or in its documents. Helpers of tests, constructors \
        and plain accessors are left alone, and so is what a template calls, or a library that no program \
        uses, such as bindings. A public function of a library gets a warning, since it may have users \
        elsewhere. So does one that shares its name with another, since the test may mean the other. In Go every finding is a warning. \
        Python and TypeScript are not examined.\n\n\
        Call it, or remove it with its tests.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for function in case.facts.uncalled.iter().filter(|function| !function.trivial) {
        if function.exported && (function.in_api || case.mentions.presents(&function.library, &function.name)) {
            verdicts.undecided(RULE.id, &function.name, None);
            continue;
        }
        verdicts.findings.push(
            Finding::new(
                RULE.id,
                &function.name,
                format!("`{}` is tested, and the program never calls it", function.full_name),
            )
            .certain(function.unique && !function.exported)
            .at(function.place.clone(), "defined here")
            .then(function.tested_at.clone(), "called by a test")
            .help("call it, remove it, or waive it with a reason"),
        );
    }
}
