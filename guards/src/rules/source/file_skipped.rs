//! `file-skipped`: a file could not be read, so what it might decide is unknown.

use super::Case;
use crate::{Rule, Verdicts};
use upheld_report::Finding;

pub(super) const RULE: Rule = Rule {
    id: "file-skipped",
    commands: &["check"],
    summary: "A file could not be read, so what it might decide is unknown.",
    explanation: "The file does not parse, is missing, includes itself, is larger than 16 MiB or is \
        nested more than 256 deep. The run goes on without it. Every member that the file names becomes \
        unknown, and no waiver is called stale. A sample of the configuration that does not parse is \
        reported too, unless it is a template.\n\n\
        Mend the file. If it is valid code that upheld cannot parse, waive it by its path.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for (place, fault) in case.facts.skipped.iter().chain(&case.mentions.unreadable) {
        let finding = Finding::new(RULE.id, &place.file, format!("{} {fault}", place.file));
        verdicts.findings.push(
            finding.certain(false).at(place.clone(), "").help("what it might decide is unknown until it is mended"),
        );
    }
}
