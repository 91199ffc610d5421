//! `inert`: a member that changes nothing in any scenario.

use upheld_probe::facts::{Case, Facts, MemberId, Pair, Verdict};
use upheld_report::{Finding, Kind, counted};

use super::{about, runs};
use crate::Subject;
use crate::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "inert",
    commands: &["probe"],
    summary: "A flag, or another member, changed nothing in any scenario.",
    explanation: "upheld ran the program with and without the member (a command, flag, argument, setting, \
        variable or route). It removed the member from the scenarios that use it, added it to the others, and \
        tried it on a terminal and together with other members. The exit status, output, files and HTTP requests \
        stayed the same. A printed line that only repeats the member's name and value does not count. Either the \
        member does nothing, or no scenario sets up a situation in which it matters.\n\n\
        The rule also reports a route's field that changes neither the response nor the server's state, and a \
        short form or alias that behaves differently from the main spelling. If several settings are tried in the \
        configuration file and none has an effect, it reports the file, once.\n\n\
        A member is reported as unknown instead if it has no scenario, or if its runs could not be compared. In \
        `upheld probe -- CMD`, which has only one example to go on, a flag without an effect is unknown too, \
        unless the Rust source in the working directory never reads it. A global flag needs an effect on only one \
        command.\n\n\
        Make it work, remove it, add a scenario or a test that needs it (or values in `try`), or waive it with a \
        reason. A waiver of this rule also lets an unknown member pass `--deny unknown`.",
};

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let unread = |((count, case), file): (&(usize, Case), &String)| {
        let id = MemberId::new(Kind::Setting, file, "", &["program", "config-file"]);
        about(
            subject,
            RULE.id,
            &id,
            format!("`{file}` seems never to be read: none of {count} settings has an effect in it"),
        )
        .note(runs(case))
        .help("check `config-file` and `config-format` under [program], and that a scenario reads the file")
    };
    let mut findings =
        Vec::from_iter(facts.unread_config.as_ref().zip(subject.surface.program.config_file.as_ref()).map(unread));
    for result in &facts.results {
        let (id, name) = (&result.id, result.id.quoted());
        if let (Verdict::Silent { case, tried, guessed, effort }, false) = (&result.verdict, facts.is_example) {
            let echo = if case.diff.is_empty() { "" } else { ": it is only echoed" };
            let addition = match (result.tested, guessed) {
                (Some(false), _) => "add a test or a scenario in which it matters",
                (_, true) => "add a scenario in which it matters, or give values that matter in `try`",
                (_, false) => "add a scenario in which it matters",
            };
            let mut finding = about(subject, RULE.id, id, format!("no scenario shows an effect of {name}{echo}"))
                .note(runs(case))
                .help(format!("{addition}; if it does nothing, make it work, remove it, or waive it with a reason"));
            finding.notes.extend(result.tested.map(|is_used| {
                if is_used { "the tests use it, and it makes no difference there" } else { "no test uses it" }
                    .to_owned()
            }));
            let (scenarios, combinations) =
                (counted(effort.scenarios, "scenario"), counted(effort.combinations, "combination"));
            let more = if effort.is_cut_short { "; `--member NAME` tries more combinations" } else { "" };
            finding.notes.push(format!("tried in {scenarios} and {combinations}{more}"));
            finding.notes.extend((!tried.is_empty()).then(|| format!("values tried: {tried}")));
            // A waiver may speak for one of the commands that inherit the member.
            let is_split = subject.surface.waivers.iter().any(|waiver| {
                waiver.rule == RULE.id
                    && waiver.name == id.name
                    && waiver.command.as_ref().is_some_and(|command| result.silent_commands.contains(command))
            });
            let commands = if is_split { &result.silent_commands[..] } else { std::slice::from_ref(&id.command) };
            findings.extend(commands.iter().map(|command| finding.clone().on(command)));
        }
        for (field, case) in &result.silent_fields {
            let message = format!("the {field} of {name} changes neither the answer nor the state");
            findings.push(
                about(subject, RULE.id, id, message)
                    .note(runs(case))
                    .help("use it, remove it, or give values that matter in `try`"),
            );
        }
        for Pair { first, second, case } in &result.unlike_spellings {
            let message = format!("`{first}` does not act as `{second}` does");
            findings
                .push(about(subject, RULE.id, id, message).note(runs(case)).help("make both spellings do the same"));
        }
    }
    findings
}
