//! `waiver-stale`: exemptions shrink.

use upheld_report::Finding;

use super::Rule;
use super::source::not_examined;
use crate::{Subject, Undecided};

pub(crate) const RULE: Rule = Rule {
    id: "waiver-stale",
    commands: &["check", "probe"],
    summary: "A waiver is no longer needed.",
    explanation: "A waiver is an entry in upheld.toml that accepts one finding. If it stayed after the finding \
        was fixed, it would hide the next fault in the same place. It is reported when its rule ran on what it \
        names and found nothing, and when what it names no longer exists.\n\n\
        It is not reported when its rule is turned off, belongs to another upheld command, or could not decide.\n\n\
        Delete the waiver.",
};

/// `needed` says of each waiver whether it covered a finding.
pub(crate) fn judge(
    subject: &Subject,
    needed: &[bool],
    undecided: &[Undecided],
    ran: &dyn Fn(&str) -> bool,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, waiver) in subject.surface.waivers.iter().enumerate() {
        let is_open = |question: &Undecided| {
            question.rule == waiver.rule
                && question.name.as_ref().is_none_or(|name| *name == waiver.name)
                && question.command.as_ref().zip(waiver.command.as_ref()).is_none_or(|(a, b)| a == b)
        };
        if needed[index] || !ran(&waiver.rule) || undecided.iter().any(is_open) {
            continue;
        }
        let message = format!("the waiver of `{}` for `{}` is no longer needed", waiver.rule, waiver.name);
        let mut finding = Finding::new(RULE.id, &waiver.name, message)
            .on(waiver.command.as_deref().unwrap_or_default())
            .help(match waiver.rule == not_examined::RULE.id {
                true => "delete the waiver, or name a kind with a gap: command, flag, argument, setting, env or route",
                false => "delete the waiver",
            });
        if let Some(place) = subject.place(&["waiver", &index.to_string(), "name"]) {
            finding = finding.at(place, "the rule finds nothing here");
        }
        finding.program.clone_from(&subject.name);
        findings.push(finding);
    }
    findings
}
