//! `field-dropped`: a field is deserialized, and its value reaches no use.

use upheld_facts::Fate;
use upheld_facts::words::bare;
use upheld_report::Finding;

use super::Case;
use super::case::with_trail;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "field-dropped",
    commands: &["check"],
    summary: "A field is deserialized, and its value is never used.",
    explanation: "If `nextCursor` is parsed and never used, only the first page is ever read. If a handler \
        ignores a field of its request, that parameter does nothing. Both are errors.\n\n\
        A field of a TOML or YAML file that people write gets a warning if the program uses the rest of its \
        struct. Not reported: other fields of responses, structs that describe a format of which the program \
        needs only a part, and fields or whole requests that are marked as unused.\n\n\
        Use the value, or remove the field.",
};

/// What says that a list goes on.
const CONTINUATIONS: &[&str] = &[
    "nextcursor",
    "nextpage",
    "nexttoken",
    "nextlink",
    "nextmarker",
    "continuationtoken",
    "hasmore",
    "hasnext",
    "endcursor",
    "istruncated",
];

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let continues = |name: &str| CONTINUATIONS.iter().any(|word| bare(name).contains(word));
    for field in &case.facts.payload_fields {
        if matches!(field.fate, Fate::Unknown(_)) {
            verdicts.undecided(RULE.id, &field.name, None);
            continue;
        }
        let is_left_out = !field.excused && field.dropped == 1 && field.fields > 1;
        let (message, certain) = match &field.route {
            Some(route) if !field.name.starts_with('_') => {
                (format!("`{route}` accepts `{}` and does nothing with it", field.name), true)
            }
            None if continues(&field.name) => {
                (format!("`{}` is parsed and never used, so further pages are never read", field.name), true)
            }
            None if is_left_out => (format!("`{}` of `{}` is parsed and never used", field.name, field.owner), false),
            _ => continue,
        };
        let finding = Finding::new(RULE.id, &field.name, message)
            .certain(certain)
            .at(field.place.clone(), "deserialized here")
            .help("use it, remove it, or waive it with a reason");
        verdicts.findings.push(with_trail(finding, &field.fate));
    }
}
