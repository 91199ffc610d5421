//! Whether each command does something, under each of its names.

use upheld_report::Kind;

use super::{Ground, lone_case};
use crate::effect::evidence::observation::Channel;
use crate::effect::evidence::refusal::NONSENSE;
use crate::effect::facts::{Refused, Standing, Study, Topic};
use crate::effect::lab::Stage;
use crate::effect::lab::situation::{Situation, Variation, is_within};

/// `members` are the studies of the commands' flags and arguments.
pub(super) fn studies(ground: &Ground, members: &[Study]) -> Vec<Study> {
    let topics = ground
        .registry
        .commands
        .iter()
        .map(|(words, command)| (Topic::new(Kind::Command, words, "", &["command", words]), command));
    let study = |(topic, command): (Topic, &upheld_registry::Command)| {
        let runs_it = |situation: &Situation| is_within(&situation.scenario.command, &topic.name);
        let acts = |stage: &&&Stage| {
            Channel::ALL[1..].iter().any(|channel| !stage.first(stage.plain()).on(*channel).is_empty())
        };
        let stages = || ground.stages.iter().filter(|stage| runs_it(&stage.situation));
        let has_proof = members.iter().any(|member| {
            is_within(&member.topic.command, &topic.name) && matches!(member.standing, Standing::Proven(_))
        });
        let mut failed = ground
            .failed
            .iter()
            .map(|(stage, _)| *stage)
            .filter(|stage| stage.situation.scenario.command == topic.name);
        let mut refusals = Vec::new();
        let standing = match (stages().find(acts), stages().next()) {
            (Some(stage), _) => {
                Standing::Seen(format!("`{}` does its work ({})", stage.shown(stage.plain()), stage.situation.label()))
            }
            (None, Some(_)) if has_proof => Standing::Seen("its flags or arguments have effects".to_owned()),
            (None, Some(_)) => Standing::Unknown("it prints and changes nothing in any scenario".to_owned()),
            (None, None) => match (failed.find_map(|stage| refused(stage, None, String::new())), &command.never_run) {
                (Some(_), _) if command.cfg.is_some() => Standing::Unknown("this build does not have it".to_owned()),
                (Some(refusal), _) => {
                    refusals.push(refusal);
                    Standing::Refused
                }
                (None, Some(reason)) => Standing::Unknown(format!("never run: {reason}")),
                (None, None) => Standing::Unknown(ground.lack(runs_it, "no scenario runs it".to_owned())),
            },
        };
        if let Some(stage) = stages().find(|stage| stage.situation.scenario.command == topic.name) {
            refusals.extend(
                command.aliases.iter().filter_map(|alias| refused(stage, Some(alias), format!("its alias `{alias}`"))),
            );
        }
        Study { refusals, ..Study::new(topic, standing) }
    };
    topics.filter(|(topic, _)| ground.scope.includes(topic)).map(study).collect()
}

/// Whether the command, under `alias` if there is one, fails just as a nonsense command does.
fn refused(stage: &Stage, alias: Option<&String>, what: String) -> Option<Refused> {
    let renamed = |name: Option<&str>| Variation { last_word: name.map(String::from), ..stage.plain().clone() };
    let run = renamed(alias.map(String::as_str));
    let seen = stage.first(&run);
    if seen.succeeded() || seen.end.is_err() {
        return None;
    }
    let control = stage.first(&renamed(Some(NONSENSE)));
    let name = alias.map(String::as_str).or(stage.situation.scenario.command.split_whitespace().next_back())?;
    let complaint = control.printed().find(|line| line.contains(NONSENSE)).map(|line| line.replace(NONSENSE, name));
    let is_alike = complaint
        .as_ref()
        .map_or(seen.lines == control.lines, |complaint| seen.printed().any(|line| line == complaint));
    let reason = complaint.unwrap_or_else(|| "it fails just as a nonsense command does".to_owned());
    (seen.end == control.end && is_alike).then(|| Refused { what, reason, case: lone_case(stage, &run), certain: true })
}
