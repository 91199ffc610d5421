//! `unordered-iteration`: the order of a hash map reaches a hash, an id or written output.

use super::Case;
use crate::{Rule, Verdicts};
use upheld_report::Finding;

pub(super) const RULE: Rule = Rule {
    id: "unordered-iteration",
    commands: &["check"],
    summary: "The order of a hash map reaches a hash, an id or written output.",
    explanation: "A `HashMap`, a `HashSet` or a Go map is walked in another order in every run. Where that order reaches a hasher \
        or an id, one input gets different identities: an error. Where it reaches written output, the output \
        differs from run to run: a warning.\n\n\
        A sort ends the trail, unless it looks at the values alone and so leaves ties in the order of the \
        map. Logs, sums and collections that order themselves are left alone.\n\n\
        Sort by the key first, or use a `BTreeMap` or an `IndexMap`.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for found in &case.facts.unordered {
        let (reached, label) = if found.is_hashed {
            ("a hash or an id", "and it decides this")
        } else {
            ("written output", "and written here")
        };
        let field = if found.name.parse::<usize>().is_ok() { "the field " } else { "" };
        let finding = Finding::new(
            RULE.id,
            &found.name,
            format!("the order of {field}`{}` changes from run to run, and reaches {reached}", found.name),
        )
        .certain(found.is_hashed)
        .at(found.place.clone(), "walked here")
        .help("sort by the key, or use a `BTreeMap`");
        let finding = found
            .partial_sort
            .iter()
            .fold(finding, |finding, sort| finding.then(sort.clone(), "sorted here, with ties left as they were"));
        verdicts.findings.push(finding.then(found.sink.clone(), label));
    }
}
