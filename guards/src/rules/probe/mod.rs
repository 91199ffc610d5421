//! The rules on behaviour.

mod channel_ignored;
mod child_flag_inert;
mod choice_inert;
mod default_mismatch;
mod env_not_passed;
mod inert;
mod inert_in_mode;
mod mode_disparity;
mod nondeterministic;
mod precedence_wrong;
mod process_leaked;
mod rejected;
mod route_unserved;
mod scenario_failed;
mod wire_mismatch;

use upheld_probe::facts::{Case, Facts, MemberId, MemberResult, Verdict};
use upheld_report::{Finding, Member, State};

use super::Rule;
use crate::{Subject, Undecided, Verdicts};

pub(crate) const RULES: &[&Rule] = &[
    &inert::RULE,
    &inert_in_mode::RULE,
    &choice_inert::RULE,
    &child_flag_inert::RULE,
    &rejected::RULE,
    &channel_ignored::RULE,
    &precedence_wrong::RULE,
    &mode_disparity::RULE,
    &env_not_passed::RULE,
    &process_leaked::RULE,
    &nondeterministic::RULE,
    &scenario_failed::RULE,
];

/// Rules that `check` reports too, and describes.
pub(crate) const SHARED: [&str; 3] = [default_mismatch::ID, route_unserved::ID, wire_mismatch::ID];

const JUDGES: [fn(&Subject, &Facts) -> Vec<Finding>; 15] = [
    inert::judge,
    inert_in_mode::judge,
    choice_inert::judge,
    child_flag_inert::judge,
    rejected::judge,
    channel_ignored::judge,
    precedence_wrong::judge,
    mode_disparity::judge,
    env_not_passed::judge,
    process_leaked::judge,
    nondeterministic::judge,
    scenario_failed::judge,
    default_mismatch::judge,
    route_unserved::judge,
    wire_mismatch::judge,
];

/// These read the runs that were made for other members, or for none.
const ON_ALL_RUNS: [&str; 7] = [
    child_flag_inert::RULE.id,
    mode_disparity::RULE.id,
    env_not_passed::RULE.id,
    process_leaked::RULE.id,
    nondeterministic::RULE.id,
    scenario_failed::RULE.id,
    wire_mismatch::ID,
];

pub(crate) fn ids() -> Vec<&'static str> {
    RULES.iter().map(|rule| rule.id).chain(SHARED).chain(["registry-drift"]).collect()
}

/// Whether probing one member alone gives the rule's finding on it.
pub(crate) fn is_about_one_member(rule: &str) -> bool {
    !ON_ALL_RUNS.contains(&rule)
}

pub(crate) fn judge(subject: &Subject, facts: &Facts) -> Verdicts {
    let mut verdicts = Verdicts::default();
    verdicts.findings.extend(JUDGES.iter().flat_map(|judge| judge(subject, facts)));
    for result in &facts.results {
        let member = member(result, &verdicts.findings, facts.is_example);
        verdicts.members.push(member);
        let MemberId { name, command, .. } = &result.id;
        if !matches!(result.verdict, Verdict::Proven(_) | Verdict::Seen(_)) {
            // With no effect to start from, the finer questions were never asked.
            let command = Some(command.as_str()).filter(|command| !command.is_empty());
            ids().into_iter().for_each(|rule| verdicts.undecided(rule, name, command));
        }
        result.silent_commands.iter().for_each(|command| verdicts.undecided(inert::RULE.id, name, Some(command)));
    }
    if !facts.failed_scenarios.is_empty() {
        let open = ids().into_iter().filter(|rule| ![inert::RULE.id, scenario_failed::RULE.id].contains(rule));
        verdicts.undecided.extend(open.map(|rule| Undecided { rule, name: None, command: None }));
    }
    if facts.is_example {
        verdicts.findings =
            std::mem::take(&mut verdicts.findings).into_iter().map(|finding| finding.certain(false)).collect();
    }
    verdicts
}

fn member(result: &MemberResult, findings: &[Finding], is_example: bool) -> Member {
    let MemberId { kind, name, command, .. } = &result.id;
    let is_on_it = |finding: &&Finding| {
        let is_fault =
            is_about_one_member(finding.rule) || [env_not_passed::RULE.id, wire_mismatch::ID].contains(&finding.rule);
        let is_below =
            command.is_empty() && result.silent_commands.iter().any(|below| finding.command.as_ref() == Some(below));
        is_fault && finding.name == *name && (finding.command.as_deref().unwrap_or_default() == command || is_below)
    };
    let (state, evidence) = match (&result.verdict, findings.iter().find(is_on_it)) {
        (Verdict::Silent { .. }, _) if is_example => {
            (State::Unknown, "this example does not show an effect".to_owned())
        }
        (_, Some(finding)) if !is_example || matches!(result.verdict, Verdict::Refused) => {
            (State::Broken, finding.message.clone())
        }
        (Verdict::Proven(case), _) => {
            let elsewhere =
                result.silent_commands.iter().map(|command| format!("`{command}`")).collect::<Vec<_>>().join(", ");
            let elsewhere = if elsewhere.is_empty() { elsewhere } else { format!("\nno effect seen on {elsewhere}") };
            (State::Proven, format!("changes {} in: {}\n{}{elsewhere}", case.channels, case.with, case.diff))
        }
        (Verdict::Seen(how), _) => (State::Proven, how.clone()),
        (Verdict::Unknown(why), _) => (State::Unknown, why.clone()),
        (Verdict::Silent { .. } | Verdict::Refused, _) => (State::Broken, String::new()),
    };
    let mut member = Member::new(*kind, name, command, state, evidence);
    member.tested = result.tested;
    member
}

/// A finding at the member's declaration.
fn about(subject: &Subject, rule: &'static str, id: &MemberId, message: String) -> Finding {
    let finding = Finding::new(rule, &id.name, message).on(&id.command);
    match subject.place(&id.path.iter().map(String::as_str).collect::<Vec<_>>()) {
        Some(place) => finding.at(place, "declared here"),
        None => finding,
    }
}

/// The runs of a case and their diff, as a note.
fn runs(case: &Case) -> String {
    let lines = [case.without.as_str(), &case.with].into_iter().filter(|line| !line.is_empty());
    let lines = lines.map(|line| format!("\n  $ {line}")).chain(case.diff.lines().map(|line| format!("\n  {line}")));
    format!("in {}:{}", case.label, lines.collect::<String>())
}
