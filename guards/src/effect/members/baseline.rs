//! The unchanged run of a situation: whether it works, holds still and keeps what its scenario promises.

use std::time::Duration;

use upheld_registry::Registry;
use upheld_report::Kind;
use upheld_sandbox::{Content, End};

use super::lone_case;
use crate::effect::evidence::difference::{Difference, excerpt, first_deviation};
use crate::effect::evidence::echo::Spoken;
use crate::effect::evidence::observation::{Channel, Observation};
use crate::effect::facts::{Case, Sighting, Topic};
use crate::effect::lab::situation::Variation;
use crate::effect::lab::{Question, Stage, limits};

const RUNS: usize = 5;

pub(crate) enum Health {
    Sound,
    /// Effects can be proven in it, but not their absence.
    Unsteady(String),
    Failed(String),
}

pub(super) fn scenario_topic(registry: &Registry, stage: &Stage) -> Topic {
    let scenario = &stage.situation.scenario;
    let index = registry.scenarios.iter().position(|known| known.name == scenario.name).unwrap_or_default();
    Topic::new(Kind::Command, &scenario.name, &scenario.command, &["scenario", &index.to_string(), "name"])
}

pub(super) fn sighting(registry: &Registry, stage: &Stage, detail: String, certain: bool) -> Sighting {
    Sighting { topic: scenario_topic(registry, stage), detail, case: lone_case(stage, stage.plain()), certain }
}

/// With `lenient`, a program that answers 1 and complains of nothing, as `diff` does, has not failed.
fn failure(seen: &Observation, expected: i32, lenient: bool) -> Option<String> {
    let is_verdict = seen.on(Channel::Stderr).is_empty() && !seen.on(Channel::Stdout).is_empty();
    let cause = match &seen.end {
        Ok(End::Exited(code)) if *code == expected || (lenient && *code == 1 && is_verdict) => return None,
        Ok(end) if expected == 0 => format!("ends with {end}"),
        Ok(end) => format!("ends with {end}, and {expected} is expected"),
        Err(why) => why.clone(),
    };
    let stream =
        [Channel::Stderr, Channel::Stdout].into_iter().map(|channel| seen.on(channel)).find(|lines| !lines.is_empty());
    let said: Vec<&String> = stream.unwrap_or_default().iter().filter(|line| !line.trim().is_empty()).collect();
    let last_words = said[said.len().saturating_sub(5)..].iter().map(|line| excerpt(line, 0));
    Some([cause].into_iter().chain(last_words).collect::<Vec<_>>().join("\n") + &limits::refusals(&seen.refused))
}

/// How the unchanged run misses its scenario's `expect`.
pub(crate) fn unmet(stage: &Stage, lenient: bool) -> Option<String> {
    let expect = &stage.situation.scenario.expect;
    if let Some(why) = failure(&stage.first(stage.plain()), expect.status.unwrap_or(0), lenient) {
        return Some(why);
    }
    let mut only_status = upheld_registry::Expect::default();
    only_status.status = expect.status;
    if *expect == only_status {
        return None;
    }
    let run = match stage.perform(stage.plain()) {
        Ok(run) => run,
        Err(error) => return Some(format!("could not be run: {error:#}")),
    };
    let text = |bytes: &[u8]| run.plainly(String::from_utf8_lossy(bytes).into_owned());
    let (stdout, stderr) = (text(&run.output.stdout), text(&run.output.stderr));
    let instead = |found: &str| format!("\nfound: {}", excerpt(found, 0));
    let lacking = |name: &str, found: &str, wanted: &[String]| {
        Some(format!(
            "does not print {:?} on {name}{}",
            wanted.iter().find(|wanted| !found.contains(*wanted))?,
            instead(found)
        ))
    };
    let file_fault = |(name, wanted): (&String, &String)| {
        let path = name.strip_prefix("~/").map_or(format!("work/{name}"), |rest| format!("home/{rest}"));
        match run.files.as_ref().ok().and_then(|files| files.get(path)).map(|entry| &entry.content) {
            None => Some(format!("leaves no file `{name}`")),
            Some(Content::Bytes(bytes)) if !text(bytes).contains(wanted) => {
                Some(format!("does not put {wanted:?} in `{name}`{}", instead(&text(bytes))))
            }
            Some(_) => None,
        }
    };
    let other_stdout = expect.stdout.as_ref().filter(|wanted| **wanted != stdout);
    let forbidden = expect.never_prints.iter().find(|text| stdout.contains(*text) || stderr.contains(*text));
    other_stdout
        .map(|wanted| format!("does not print exactly {wanted:?}{}", instead(&stdout)))
        .or_else(|| lacking("stdout", &stdout, &expect.stdout_contains))
        .or_else(|| lacking("stderr", &stderr, &expect.stderr_contains))
        .or_else(|| forbidden.map(|text| format!("prints {text:?}, which it never should")))
        .or_else(|| expect.files.iter().find_map(file_fault))
        .map(|why| why + &limits::refusals(&stage.first(stage.plain()).refused))
}

pub(super) fn examine(stage: &Stage, lenient: bool) -> Health {
    let unsteady = "cannot be steadied: its exit status differs from run to run";
    if let Some(why) = unmet(stage, lenient) {
        let first = stage.first(stage.plain());
        let wavers = first.end.is_ok() && stage.runs(stage.plain(), RUNS).iter().any(|run| run.end != first.end);
        let is_assumed = stage.situation.listen.is_some() && stage.situation.scenario.listen.is_none();
        let remark =
            if is_assumed { "\nit was taken for a server, as it has `{port}` and there are routes" } else { "" };
        return Health::Failed(if wavers { unsteady.to_owned() } else { why + remark });
    }
    let runs = stage.runs(stage.plain(), RUNS);
    let runs: Vec<&Observation> = runs.iter().map(|run| &**run).collect();
    if runs.iter().any(|run| run.end != runs[0].end) {
        return Health::Failed(unsteady.to_owned());
    }
    let wavers = |channel: &Channel| Difference::between(&runs, &runs, &[*channel], &Spoken::default()).0.unsteady;
    match Channel::ALL.into_iter().find(wavers) {
        Some(channel) => {
            Health::Unsteady(format!("cannot be steadied: too much of {} differs from run to run", channel.noun()))
        }
        None => Health::Sound,
    }
}

/// How a scenario that is declared reproducible varies.
pub(crate) fn variance(stage: &Stage) -> Option<String> {
    if !stage.situation.scenario.reproducible {
        return None;
    }
    let deviation = || {
        let runs = stage.runs(stage.plain(), RUNS);
        let (channel, how) = runs.iter().find_map(|run| first_deviation(&runs[0], run))?;
        Some(format!("{} differs from run to run\n{how}", channel.noun()))
    };
    deviation().or_else(|| {
        // A clock of whole seconds may have stood still so far.
        std::thread::sleep(Duration::from_millis(1100));
        (0..RUNS).for_each(|_| drop(stage.run(stage.plain())));
        deviation()
    })
}

fn disparity(one: &Stage, other: &Stage, adjust: &dyn Fn(&Variation) -> Variation) -> Option<Case> {
    let (before, after) = (adjust(one.plain()), adjust(other.plain()));
    let channels = [Channel::Status, Channel::Stdout];
    let question =
        Question { before: (one, &before), after: (other, &after), channels: &channels, spoken: &Spoken::default() };
    let difference = question.answer().effect()?;
    let label = format!("scenario `{}`", one.situation.scenario.name);
    Some(Case {
        label,
        without: one.shown(&before),
        with: other.shown(&after),
        channels: difference.channels(),
        diff: difference.short(),
    })
}

/// Modes that are declared to agree and do not: unchanged, or under a flag that both have been run with.
pub(crate) fn disparities(registry: &Registry, stages: &[&Stage]) -> Vec<Sighting> {
    let mut found = Vec::new();
    for modes in stages.chunk_by(|one, other| one.situation.scenario.name == other.situation.scenario.name) {
        let Some((first, others)) = modes.split_first().filter(|(first, _)| first.situation.scenario.modes_agree)
        else {
            continue;
        };
        let single_flags = |stage: &Stage| -> Vec<Vec<(usize, String)>> {
            let plain = stage.first(stage.plain());
            let changed =
                stage.history(|seen| seen.succeeded() && seen.on(Channel::Stdout) != plain.on(Channel::Stdout));
            let only_flags = |variation: &Variation| {
                *variation == Variation { flags: variation.flags.clone(), ..stage.plain().clone() }
            };
            changed
                .into_iter()
                .map(|(variation, _)| variation)
                .filter(only_flags)
                .map(|variation| variation.flags)
                .collect()
        };
        for other in others {
            let theirs = single_flags(other);
            let shared = single_flags(first).into_iter().filter(|flags| theirs.contains(flags));
            let under = |flags: Vec<(usize, String)>| {
                disparity(first, other, &|plain| Variation { flags: flags.clone(), ..plain.clone() })
            };
            let [one, another] = [first, other].map(|stage| stage.situation.mode.clone().unwrap_or_default());
            found.extend([Vec::new()].into_iter().chain(shared).find_map(under).map(|case| Sighting {
                topic: scenario_topic(registry, first),
                detail: format!("modes `{one}` and `{another}`"),
                case,
                certain: true,
            }));
        }
    }
    found
}
