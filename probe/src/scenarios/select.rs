//! Replays candidates, and keeps a small set that shows the effect of the most members.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;
use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Fixture, Registry, Scenario, typed};

use super::{Candidate, Origin, share};
use crate::evidence::observation::Channel;
use crate::members::baseline::{self, Health};
use crate::members::member::{Member, members};
use crate::members::{is_never_run, usage};
use crate::runner::situation::Situation;
use crate::runner::{Runner, Sampler, UserFiles};

/// For one member: how many candidates are replayed, and in how many of those that run it is taken away.
const MOST_REPLAYED: usize = 40;
const MOST_TRIED: usize = 12;
/// How many candidates with one command line are kept apart by their input.
const MOST_ALIKE: usize = 4;
/// How many of those that give the most members, or the fewest, are replayed as well.
const EXTREMES: usize = 8;

/// What is kept of the candidates. Members are named as in "list --limit".
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    pub scenarios: Vec<Scenario>,
    pub fixtures: IndexMap<String, Fixture>,
    /// Members that a candidate uses, and no scenario that is kept.
    pub also_used: Vec<String>,
    /// Members that no candidate uses.
    pub unused: Vec<String>,
    /// How many members the candidates use.
    pub used: usize,
    /// The command lines that were replayed and did not run as they had, each with the reason.
    pub dropped: Vec<(String, String)>,
    /// How many examples there was no time to run.
    pub untried: usize,
}

struct Entry<'a> {
    candidate: Candidate,
    uses: BTreeSet<String>,
    /// The declared choices that it gives, as "list --sort=name".
    choices: BTreeSet<String>,
    flags: usize,
    replay: OnceLock<Result<Sampler<'a>, String>>,
}

struct Pool<'a> {
    runner: &'a Runner<'a>,
    registry: &'a Registry,
    members: Vec<Member>,
    /// Those that succeed first, and the shortest of them first.
    entries: Vec<Entry<'a>>,
    deadline: Option<Instant>,
}

/// The scenario without the work of copying its files. Only the configuration file gives members.
fn outline(runner: &Runner, registry: &Registry, scenario: &Scenario) -> Option<Situation> {
    let mut bare = scenario.clone();
    bare.files.retain(|name, _| registry.program.config_file.as_ref() == Some(name));
    (bare.stdin, bare.recorded) = (None, Some(String::new()));
    Situation::all(registry, &bare, &runner.program.root, &UserFiles::default()).ok()?.pop()
}

/// `unsaved` only tell which members are used. After `deadline`, any use of a member is taken to show its effect.
pub(super) fn select(
    runner: &Runner,
    registry: &Registry,
    mut candidates: Vec<Candidate>,
    unsaved: &[Scenario],
    deadline: Option<Instant>,
) -> Result<Selection> {
    let members = members(registry);
    let uses = |scenario: &Scenario| Some(usage::titles(registry, &members, &outline(runner, registry, scenario)?));
    let mut used: BTreeSet<String> = unsaved.iter().filter_map(uses).flatten().collect();
    // Tests run in any order, and the result must not depend on it.
    candidates.sort_by_cached_key(|Candidate { scenario, .. }| {
        let text = serde_json::to_string(scenario).unwrap_or_default();
        (scenario.expect.status.is_some(), text.len(), text)
    });
    candidates.dedup_by(|later, earlier| later.scenario == earlier.scenario);
    let (mut entries, mut alike) = (Vec::new(), HashMap::<String, usize>::new());
    for mut candidate in candidates {
        let Some(situation) = outline(runner, registry, &candidate.scenario) else { continue };
        let uses = usage::titles(registry, &members, &situation);
        used.extend(uses.iter().cloned());
        let given = || members.iter().filter_map(|member| Some((member, member.given_in(&situation)?)));
        let count = alike.entry(format!("{:?} {uses:?}", situation.words(&situation.plain))).or_default();
        *count += 1;
        // `--help` and `--version` show their effect in any scenario.
        if *count <= MOST_ALIKE
            && !is_never_run(registry, &situation.scenario.command)
            && !given().any(|(it, _)| it.is_never_run() || it.is_about_the_program())
        {
            let chosen = given().filter(|(member, value)| member.domain.choices.contains(value));
            let choices = chosen.map(|(member, value)| format!("{}={}", member.id.title(), typed(&value))).collect();
            candidate.scenario.recorded = Some(String::new());
            entries.push(Entry { candidate, uses, choices, flags: situation.flags_given(), replay: OnceLock::new() });
        }
    }
    let pool = Pool { runner, registry, members, entries, deadline };
    runner.options.progress.expect(12 * used.len());
    let kept = runner.in_parallel(false, || pool.choose(&used))?;

    let covered: BTreeSet<&String> = kept.keys().flat_map(|index| &pool.entries[*index].uses).collect();
    let all = registry.commands.keys().cloned().chain(pool.members.iter().map(|member| member.id.title()));
    let dropped = pool.entries.iter().filter_map(|entry| {
        let (why, scenario) = (entry.replay.get()?.as_ref().err()?, &entry.candidate.scenario);
        let situation = outline(runner, registry, scenario)?;
        Some((crate::shell_line(runner.program.shown.iter().chain(&situation.words(&situation.plain))), why.clone()))
    });
    let named = kept.into_iter().map(|(index, reason)| (pool.entries[index].candidate.scenario.clone(), reason));
    let (scenarios, fixtures) = share::arrange(registry, named.collect());
    Ok(Selection {
        scenarios,
        fixtures,
        also_used: used.iter().filter(|title| !covered.contains(title)).cloned().collect(),
        unused: all.filter(|title| !used.contains(title)).collect(),
        used: used.len(),
        dropped: dropped.collect(),
        untried: 0,
    })
}

impl<'a> Pool<'a> {
    /// The entry's runs, if it ends as it did, and does so again.
    fn replay(&self, index: usize) -> Option<&Sampler<'a>> {
        let Entry { candidate, replay, .. } = &self.entries[index];
        let run = || {
            let situations = self.runner.situations(self.registry, &candidate.scenario, &UserFiles::default());
            let mut sampler =
                Sampler::new(self.runner, situations.map_err(|error| format!("{error:#}"))?.swap_remove(0));
            sampler.is_preview = true;
            match baseline::examine(&sampler, false) {
                Health::Failed(why) | Health::Unsteady(why) => Err(why),
                _ if candidate.origin == (Origin::Test { prints: true })
                    && sampler.first(sampler.plain()).on(Channel::Stdout).is_empty() =>
                {
                    Err("prints nothing, unlike in the test".to_owned())
                }
                Health::Sound => Ok(sampler),
            }
        };
        replay.get_or_init(run).as_ref().ok()
    }

    /// Those that `fits` and that run, as far as they are asked for.
    fn running(&self, fits: impl Fn(&Entry) -> bool) -> impl Iterator<Item = usize> {
        let fitting = (0..self.entries.len()).filter(move |index| fits(&self.entries[*index]));
        fitting.take(MOST_REPLAYED).filter(|index| self.replay(*index).is_some())
    }

    /// It does work, and does not only show an error.
    fn works(&self, index: usize) -> bool {
        self.replay(index).is_some_and(|it| it.first(it.plain()).succeeded() || baseline::is_verdict(it))
    }

    fn proves(&self, index: usize, member: &Member) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.entries[index].uses.contains(&member.id.title())
            && self.replay(index).is_some_and(|sampler| is_late || usage::shows_effect(sampler, member))
    }

    /// The entry of `command` that shows the most with the fewest flags. Members that no test uses are tried in it.
    fn general(&self, command: &str, breadth: usize) -> Option<usize> {
        let own = |index: &usize| self.entries[*index].candidate.scenario.command == command;
        let mut plainest: Vec<usize> = (0..self.entries.len()).filter(own).collect();
        plainest.sort_by_key(|index| {
            let entry = &self.entries[*index];
            (entry.candidate.scenario.expect.status.is_some(), entry.flags, Reverse(*index))
        });
        let working = plainest.into_iter().take(MOST_REPLAYED).filter(|index| self.works(*index)).take(breadth);
        let size = |index: &usize| {
            let sampler = self.replay(*index)?;
            let words = sampler.first(sampler.plain()).vocabulary().len();
            Some((words > 0 && sampler.situation.has_input(), words / (1 + self.entries[*index].flags)))
        };
        working.max_by_key(size)
    }

    /// The entries to keep, each with the member or command that it is kept for.
    fn choose(&self, used: &BTreeSet<String>) -> BTreeMap<usize, String> {
        let wanted: Vec<&Member> = self.members.iter().filter(|member| used.contains(&member.id.title())).collect();
        let proving = |member: &&Member| {
            let title = member.id.title();
            self.running(|entry| entry.uses.contains(&title)).take(MOST_TRIED).find(|index| self.proves(*index, member))
        };
        let mut fullest: Vec<usize> = (0..self.entries.len()).collect();
        fullest.sort_by_key(|index| Reverse(self.entries[*index].uses.len()));
        let commands: BTreeSet<&String> = self.entries.iter().map(|entry| &entry.candidate.scenario.command).collect();
        let breadth = (2 * EXTREMES / commands.len().max(2)).max(2);
        let general: Vec<usize> =
            Vec::from_iter(commands).par_iter().with_max_len(1).filter_map(|it| self.general(it, breadth)).collect();
        let mut found: BTreeSet<usize> = wanted.par_iter().with_max_len(1).filter_map(proving).collect();
        found.extend(fullest.into_iter().take(EXTREMES).chain(general.iter().copied()));
        let proven_by =
            |index: usize| (index, wanted.iter().copied().filter(|member| self.proves(index, member)).collect());
        let mut proofs: Vec<(usize, Vec<&Member>)> =
            Vec::from_iter(found).into_par_iter().with_max_len(1).map(proven_by).collect();

        let mut kept: BTreeMap<usize, String> = general.iter().map(|index| (*index, String::new())).collect();
        let gain =
            |(index, members): &&(usize, Vec<&Member>)| (general.contains(index), members.len(), Reverse(*index));
        while let Some((index, members)) =
            proofs.iter().filter(|(_, members)| !members.is_empty()).max_by_key(gain).cloned()
        {
            kept.entry(index).or_insert_with(|| members[0].id.name.clone());
            proofs
                .iter_mut()
                .for_each(|(_, open)| open.retain(|it| !members.iter().any(|done| std::ptr::eq(*it, *done))));
        }
        // A test's use that shows nothing is kept too, since that is what a probe has to report. So is each choice.
        let is_worth_it = |index: &usize| {
            let has_results = || self.replay(*index).is_some_and(|it| it.first(it.plain()).has_results());
            self.works(*index) && (self.entries[*index].candidate.origin != Origin::Example || has_results())
        };
        let choices: BTreeSet<&String> = self.entries.iter().flat_map(|entry| &entry.choices).collect();
        for title in used.iter().chain(choices) {
            let has_it = |entry: &Entry| entry.uses.contains(title) || entry.choices.contains(title);
            if !kept.keys().any(|index| has_it(&self.entries[*index])) {
                let name = title.rsplit(' ').next().unwrap_or(title).to_owned();
                kept.extend(self.running(has_it).take(MOST_TRIED).find(is_worth_it).map(|index| (index, name)));
            }
        }
        kept
    }
}
