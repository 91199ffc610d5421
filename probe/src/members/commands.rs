//! Whether each command does something, under each of its names.

use upheld_registry::is_within;
use upheld_report::Kind;

use super::{Baselines, single_case};
use crate::evidence::observation::Channel;
use crate::evidence::refusal::NONSENSE;
use crate::facts::{MemberId, MemberResult, Refused, Verdict};
use crate::runner::Sampler;
use crate::runner::situation::{Situation, Variation};

/// `members` are the results of the commands' flags and arguments.
pub(super) fn results(baselines: &Baselines, members: &[MemberResult]) -> Vec<MemberResult> {
    let ids = baselines
        .registry
        .commands
        .iter()
        .map(|(words, command)| (MemberId::new(Kind::Command, words, "", &["command", words]), command));
    let result = |(id, command): (MemberId, &upheld_registry::Command)| {
        let runs_it = |situation: &Situation| is_within(&situation.scenario.command, &id.name);
        let acts = |sampler: &&&Sampler| {
            Channel::ALL[1..].iter().any(|channel| !sampler.first(sampler.plain()).on(*channel).is_empty())
        };
        let samplers = || baselines.samplers.iter().filter(|sampler| runs_it(&sampler.situation));
        let has_proof = members
            .iter()
            .any(|member| is_within(&member.id.command, &id.name) && matches!(member.verdict, Verdict::Proven(_)));
        let mut failed = baselines
            .failed
            .iter()
            .map(|(sampler, _)| *sampler)
            .filter(|sampler| sampler.situation.scenario.command == id.name);
        let mut refusals = Vec::new();
        let verdict = match (samplers().find(acts), samplers().next()) {
            (Some(sampler), _) => Verdict::Seen(format!(
                "`{}` does its work ({})",
                sampler.shown(sampler.plain()),
                sampler.situation.label()
            )),
            (None, Some(_)) if has_proof => Verdict::Seen("its flags or arguments have effects".to_owned()),
            (None, Some(_)) => Verdict::Unknown("it prints and changes nothing in any scenario".to_owned()),
            (None, None) => {
                match (failed.find_map(|sampler| refused(sampler, None, String::new())), &command.never_run) {
                    (Some(_), _) if command.cfg.is_some() => Verdict::Unknown("this build does not have it".to_owned()),
                    (Some(refusal), _) => {
                        refusals.push(refusal);
                        Verdict::Refused
                    }
                    (None, Some(reason)) => Verdict::Unknown(format!("never run: {reason}")),
                    (None, None) => Verdict::Unknown(baselines.lack(runs_it, "no scenario runs it".to_owned())),
                }
            }
        };
        if let Some(sampler) = samplers().find(|sampler| sampler.situation.scenario.command == id.name) {
            refusals.extend(
                command
                    .aliases
                    .iter()
                    .filter_map(|alias| refused(sampler, Some(alias), format!("its alias `{alias}`"))),
            );
        }
        MemberResult { refusals, ..MemberResult::new(id, verdict) }
    };
    ids.filter(|(id, _)| baselines.scope.includes(id)).map(result).collect()
}

/// Whether the command, under `alias` if there is one, fails just as a nonsense command does.
fn refused(sampler: &Sampler, alias: Option<&String>, what: String) -> Option<Refused> {
    let renamed = |name: Option<&str>| Variation { last_word: name.map(String::from), ..sampler.plain().clone() };
    let run = renamed(alias.map(String::as_str));
    let seen = sampler.first(&run);
    if seen.succeeded() || seen.end.is_err() || (alias.is_some() && seen.lines == sampler.first(sampler.plain()).lines)
    {
        return None;
    }
    let control = sampler.first(&renamed(Some(NONSENSE)));
    let name = alias.map(String::as_str).or(sampler.situation.scenario.command.split_whitespace().next_back())?;
    let complaint = control.printed().find(|line| line.contains(NONSENSE)).map(|line| line.replace(NONSENSE, name));
    let is_alike = complaint
        .as_ref()
        .map_or(seen.lines == control.lines, |complaint| seen.printed().any(|line| line == complaint));
    let reason = complaint.unwrap_or_else(|| "it fails just as a made-up command does".to_owned());
    (seen.end == control.end && is_alike).then(|| Refused {
        what,
        reason,
        case: single_case(sampler, &run),
        certain: true,
    })
}
