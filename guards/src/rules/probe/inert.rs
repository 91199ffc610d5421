//! `inert`: a member that changes nothing in any scenario.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Pair, Standing};
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "inert",
    commands: &["probe"],
    summary: "A member that changes nothing in any scenario.",
    explanation: "The program was run with and without the member, with each value, on a pipe and on a terminal, and \
        beside other members. Exit status, output, files and upstream requests were the same. A line that \
        only repeats the member's name and value is no effect. The rule also reports a field of a route that \
        changes neither the answer nor the state, and a short form or alias that does not act as its main \
        spelling does.\n\n\
        A member with no scenario, or whose runs could not be compared, is unknown and not inert. A global \
        flag needs an effect on one command only.\n\n\
        Make it work, remove it, add a scenario that needs it (or values in `try`), or waive it with a \
        reason. A waiver of this rule also excuses an unknown member.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for study in &facts.studies {
        let (topic, name) = (&study.topic, study.topic.quoted());
        if let Standing::Silent { case, tried, guessed } = &study.standing {
            let message = match (facts.tentative, case.diff.is_empty()) {
                (true, _) => format!("no effect seen of {name}"),
                (false, true) => format!("{name} is accepted and changes nothing"),
                (false, false) => format!("{name} is only echoed, and changes nothing else"),
            };
            let mut finding =
                about(subject, RULE.id, topic, message).note(runs(case)).help(match (facts.tentative, guessed) {
                    (true, _) => "an example that needs it may show one",
                    (false, true) => "make it work, or give values that matter in `try`, or waive it with a reason",
                    (false, false) => "make it work, add a scenario that needs it, or waive it with a reason",
                });
            finding.notes.extend((!tried.is_empty()).then(|| format!("values tried: {tried}")));
            // A waiver may speak for one of the commands that inherit the member.
            let is_split = subject.surface.waivers.iter().any(|waiver| {
                waiver.rule == RULE.id
                    && waiver.name == topic.name
                    && waiver.command.as_ref().is_some_and(|command| study.silent_commands.contains(command))
            });
            let commands = if is_split { &study.silent_commands[..] } else { std::slice::from_ref(&topic.command) };
            findings.extend(commands.iter().map(|command| finding.clone().on(command)));
        }
        for (field, case) in &study.silent_fields {
            let message = format!("the {field} of {name} changes neither the answer nor the state");
            findings.push(
                about(subject, RULE.id, topic, message)
                    .note(runs(case))
                    .help("use it, remove it, or give values that matter in `try`"),
            );
        }
        for Pair { first, second, case } in &study.unlike_spellings {
            let message = format!("`{first}` does not act as `{second}` does");
            findings
                .push(about(subject, RULE.id, topic, message).note(runs(case)).help("give both spellings one meaning"));
        }
    }
    findings
}
