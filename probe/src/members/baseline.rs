//! The unchanged run of a situation: whether it works, holds still and keeps what its scenario promises.

use std::time::Duration;

use upheld_registry::Registry;
use upheld_report::Kind;
use upheld_sandbox::{Content, End};

use super::single_case;
use crate::evidence::difference::{Difference, excerpt, first_deviation};
use crate::evidence::echo::Terms;
use crate::evidence::observation::{Channel, Observation};
use crate::evidence::refusal::is_crash;
use crate::facts::{Case, Incident, MemberId};
use crate::runner::files::in_cell;
use crate::runner::situation::Variation;
use crate::runner::{Question, Sampler, limits};

const RUNS: usize = 5;
/// `upheld record` has repeated such a scenario already.
const RUNS_IF_RECORDED: usize = 3;

pub(crate) enum Health {
    Sound,
    /// Effects can be proven in it, but not their absence.
    Unsteady(String),
    Failed(String),
}

pub(super) fn scenario_id(registry: &Registry, sampler: &Sampler) -> MemberId {
    let scenario = &sampler.situation.scenario;
    let index = registry.scenarios.iter().position(|known| known.name == scenario.name).unwrap_or_default();
    MemberId::new(Kind::Command, &scenario.name, &scenario.command, &["scenario", &index.to_string(), "name"])
}

pub(super) fn incident(registry: &Registry, sampler: &Sampler, detail: String, certain: bool) -> Incident {
    Incident { id: scenario_id(registry, sampler), detail, case: single_case(sampler, sampler.plain()), certain }
}

/// Whether the status of the unchanged run is a verdict, as that of `diff` or a linter is, and no failure to run.
pub(crate) fn is_verdict(sampler: &Sampler) -> bool {
    let (plain, seen) = (sampler.plain(), sampler.first(sampler.plain()));
    let control = sampler.control(sampler.situation.scenario.command.split_whitespace().count());
    let says_the_same = |line: &String| !line.trim().is_empty() && control.printed().any(|other| other == line);
    let is_usage = control.end == seen.end && control.lines != seen.lines && seen.printed().any(says_the_same);
    let is_quiet = seen.on(Channel::Stderr).is_empty();
    let differs = || sampler.without_input(plain, plain).is_some_and(|[empty, _]| empty.lines != seen.lines);
    let passes_if_empty = || sampler.without_input(plain, plain).is_some_and(|[empty, _]| empty.succeeded());
    let has_results = !seen.on(Channel::Stdout).is_empty();
    matches!(seen.end, Ok(End::Exited(_)))
        && !is_usage
        && !is_crash(&seen, seen.on(Channel::Stderr))
        && ((has_results && is_quiet && control.lines != seen.lines)
            || ((has_results || is_quiet) && differs())
            || passes_if_empty())
}

fn failure(seen: &Observation, expected: i32) -> Option<String> {
    let cause = match &seen.end {
        Ok(End::Exited(code)) if *code == expected => return None,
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

/// How the unchanged run misses its scenario's `expect`. An example expects no particular status.
pub(crate) fn unmet(sampler: &Sampler, is_example: bool) -> Option<String> {
    let expect = &sampler.situation.scenario.expect;
    if let Some(why) = failure(&sampler.first(sampler.plain()), expect.status.unwrap_or(0)) {
        return (!(is_example && is_verdict(sampler))).then_some(why);
    }
    let mut only_status = upheld_registry::Expect::default();
    only_status.status = expect.status;
    if *expect == only_status {
        return None;
    }
    let run = match sampler.execute(sampler.plain()) {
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
    let file_fault = |(name, wanted): (&String, &String)| match run
        .files
        .as_ref()
        .ok()
        .and_then(|files| files.get(in_cell(name)))
        .map(|entry| &entry.content)
    {
        None => Some(format!("leaves no file `{name}`")),
        Some(Content::Bytes(bytes)) if !text(bytes).contains(wanted) => {
            Some(format!("does not put {wanted:?} in `{name}`{}", instead(&text(bytes))))
        }
        Some(_) => None,
    };
    let other_stdout = expect.stdout.as_ref().filter(|wanted| **wanted != stdout);
    let forbidden = expect.never_prints.iter().find(|text| stdout.contains(*text) || stderr.contains(*text));
    other_stdout
        .map(|wanted| format!("does not print exactly {wanted:?}{}", instead(&stdout)))
        .or_else(|| lacking("stdout", &stdout, &expect.stdout_contains))
        .or_else(|| lacking("stderr", &stderr, &expect.stderr_contains))
        .or_else(|| forbidden.map(|text| format!("prints {text:?}, which it never should")))
        .or_else(|| expect.files.iter().find_map(file_fault))
        .map(|why| why + &limits::refusals(&sampler.first(sampler.plain()).refused))
}

pub(crate) fn examine(sampler: &Sampler, is_example: bool) -> Health {
    let unsteady = "is unstable: its exit status differs from run to run";
    if let Some(why) = unmet(sampler, is_example) {
        let first = sampler.first(sampler.plain());
        let wavers = first.end.is_ok() && sampler.runs(sampler.plain(), RUNS).iter().any(|run| run.end != first.end);
        let is_assumed = sampler.situation.listen.is_some() && sampler.situation.scenario.listen.is_none();
        let remark =
            if is_assumed { "\nit was taken for a server, as it has `{port}` and there are routes" } else { "" };
        return Health::Failed(if wavers { unsteady.to_owned() } else { why + remark });
    }
    let count = if sampler.situation.scenario.recorded.is_some() { RUNS_IF_RECORDED } else { RUNS };
    let runs = sampler.runs(sampler.plain(), count);
    let runs: Vec<&Observation> = runs.iter().map(|run| &**run).collect();
    if runs.iter().any(|run| run.end != runs[0].end) {
        return Health::Failed(unsteady.to_owned());
    }
    let wavers = |channel: &Channel| Difference::between(&runs, &runs, &[*channel], &Terms::default()).0.unsteady;
    match Channel::ALL.into_iter().find(wavers) {
        Some(channel) => {
            Health::Unsteady(format!("is unstable: too much of {} differs from run to run", channel.noun()))
        }
        None => Health::Sound,
    }
}

/// How a scenario that is declared reproducible varies.
pub(crate) fn variance(sampler: &Sampler) -> Option<String> {
    if !sampler.situation.scenario.reproducible {
        return None;
    }
    let deviation = || {
        let runs = sampler.runs(sampler.plain(), RUNS);
        let (channel, how) = runs.iter().find_map(|run| first_deviation(&runs[0], run))?;
        Some(format!("{} differs from run to run\n{how}", channel.noun()))
    };
    deviation().or_else(|| {
        // A clock of whole seconds may have stood still so far.
        std::thread::sleep(Duration::from_millis(1100));
        (0..RUNS).for_each(|_| drop(sampler.run(sampler.plain())));
        deviation()
    })
}

fn disparity(one: &Sampler, other: &Sampler, adjust: &dyn Fn(&Variation) -> Variation) -> Option<Case> {
    let (before, after) = (adjust(one.plain()), adjust(other.plain()));
    let channels = [Channel::Status, Channel::Stdout];
    let question =
        Question { before: (one, &before), after: (other, &after), channels: &channels, terms: &Terms::default() };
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
pub(crate) fn disparities(registry: &Registry, samplers: &[&Sampler]) -> Vec<Incident> {
    let mut found = Vec::new();
    for modes in samplers.chunk_by(|one, other| one.situation.scenario.name == other.situation.scenario.name) {
        let Some((first, others)) = modes.split_first().filter(|(first, _)| first.situation.scenario.modes_agree)
        else {
            continue;
        };
        let single_flags = |sampler: &Sampler| -> Vec<Vec<(usize, String)>> {
            let plain = sampler.first(sampler.plain());
            let changed =
                sampler.history(|seen| seen.succeeded() && seen.on(Channel::Stdout) != plain.on(Channel::Stdout));
            let only_flags = |variation: &Variation| {
                *variation == Variation { flags: variation.flags.clone(), ..sampler.plain().clone() }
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
            let [one, another] = [first, other].map(|sampler| sampler.situation.mode.clone().unwrap_or_default());
            found.extend([Vec::new()].into_iter().chain(shared).find_map(under).map(|case| Incident {
                id: scenario_id(registry, first),
                detail: format!("modes `{one}` and `{another}`"),
                case,
                certain: true,
            }));
        }
    }
    found
}
