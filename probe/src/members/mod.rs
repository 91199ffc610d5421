//! Walks the registry, and gathers facts about each member by running the program.

pub(crate) mod baseline;
mod children;
mod combinations;
mod commands;
mod controls;
mod followup;
mod given;
pub(crate) mod member;
mod routes;
mod schedule;
mod search;
mod steps;
mod trial;
mod unchanged;
pub(crate) mod usage;
mod values;
mod verdict;
mod wire;

use std::cmp::Reverse;

use anyhow::Result;
use rayon::prelude::*;
use upheld_registry::{Registry, is_within};
use upheld_report::Kind;
use upheld_sandbox::Confinement;

use crate::evidence::difference::Difference;
use crate::facts::{Case, Facts, MemberId, MemberResult, Verdict};
use crate::runner::situation::{Situation, Variation};
use crate::runner::{Runner, Sampler, UserFiles};
use baseline::Health;
use member::{Member, Source};
pub use unchanged::{Printed, Unmet, accepts_flag, run_in, unmet};

/// What a probe may leave out, and how far it searches.
#[derive(Default)]
pub struct Scope<'a> {
    /// Only the members of these names, if there are any.
    pub members: &'a [String],
    /// How many combinations to try in each situation, whatever that costs.
    pub budget: Option<usize>,
    /// The scenarios are one example, which need not exercise a member.
    pub is_example: bool,
    /// What each run starts among.
    pub files: UserFiles,
}

impl Scope<'_> {
    fn includes(&self, id: &MemberId) -> bool {
        self.members.is_empty() || self.members.contains(&id.name)
    }
}

/// The situations whose unchanged run works, and why the others' does not.
struct Baselines<'a> {
    registry: &'a Registry,
    /// Written ones in their order, then recorded ones that show most, then slow ones.
    samplers: Vec<&'a Sampler<'a>>,
    failed: Vec<(&'a Sampler<'a>, String)>,
    scope: &'a Scope<'a>,
    runner: &'a Runner<'a>,
}

impl Baselines<'_> {
    /// Why there is no situation that `fits`.
    fn lack(&self, fits: impl Fn(&Situation) -> bool, otherwise: String) -> String {
        let failed = self.failed.iter().find(|(sampler, _)| fits(&sampler.situation));
        let otherwise = if self.runner.stopped().is_some() { self.why_stopped() } else { otherwise };
        failed.map_or(otherwise, |(sampler, why)| format!("{} {why}", sampler.situation.label()))
    }

    fn why_stopped(&self) -> String {
        format!("the probe was stopped {}", self.runner.stopped().unwrap_or_default())
    }
}

fn case(sampler: &Sampler, without: &Variation, with: &Variation, difference: Option<&Difference>) -> Case {
    Case {
        label: sampler.situation.label(),
        without: sampler.shown(without),
        with: sampler.shown(with),
        channels: difference.map(Difference::channels).unwrap_or_default(),
        diff: difference.map(Difference::short).unwrap_or_default(),
    }
}

/// A case of one run.
fn single_case(sampler: &Sampler, variation: &Variation) -> Case {
    Case { label: sampler.situation.label(), with: sampler.shown(variation), ..Case::default() }
}

/// Whether the command, or one above it, is marked `never-run`.
pub(crate) fn is_never_run(registry: &Registry, command: &str) -> bool {
    registry.commands.iter().any(|(words, declared)| declared.never_run.is_some() && is_within(command, words))
}

/// Runs the registry's scenarios with and without each member.
pub fn probe(runner: &Runner, registry: &Registry, scope: &Scope) -> Result<Facts> {
    let mut members = member::members(registry);
    let scenarios = registry.scenarios.par_iter().filter(|scenario| !is_never_run(registry, &scenario.command));
    let prepare = || scenarios.map(|it| runner.situations(registry, it, &scope.files)).collect::<Result<Vec<_>>>();
    let prepared = runner.in_parallel(false, || runner.unless_stopped(prepare))?;
    let mut situations = prepared.transpose()?.unwrap_or_default().concat();
    for member in &mut members {
        let given = situations.iter().filter_map(|situation| member.given_in(situation));
        let seen: indexmap::IndexSet<_> = given.filter(|value| !value.is_null()).collect();
        member.domain.seen = seen.into_iter().collect();
    }
    // A few named flags need only the scenarios that take them.
    if !scope.members.is_empty() && scope.members.iter().all(|name| name.starts_with('-')) {
        situations.retain(|it| members.iter().any(|member| scope.includes(&member.id) && member.applies_in(it)));
    }
    for situation in &mut situations {
        situation.plain.trace = children::trace(registry);
        situation.plain.calls = situation.listen.iter().flat_map(|_| routes::tour(registry)).collect();
    }
    // Outside namespaces, two servers cannot share a fixed port.
    let has_fixed_port = situations.iter().flat_map(|it| &it.listen).any(|listen| !listen.contains("{port}"));
    let one_by_one = has_fixed_port && runner.sandbox.confinement() != Confinement::Namespaces;
    let samplers: Vec<Sampler> = situations.into_iter().map(|situation| Sampler::new(runner, situation)).collect();
    runner.options.progress.expect(schedule::RUNS_FOR_A_MEMBER * members.len());
    runner.in_parallel(one_by_one, || gather(runner, registry, scope, &members, &samplers))
}

fn gather(runner: &Runner, registry: &Registry, scope: &Scope, members: &[Member], samplers: &[Sampler]) -> Facts {
    let examine = |sampler: &Sampler| runner.unless_stopped(|| baseline::examine(sampler, scope.is_example));
    let health: Vec<Option<Health>> = samplers.par_iter().map(examine).collect();
    let mut facts = Facts { is_example: scope.is_example, ..Facts::default() };
    let mut baselines = Baselines { registry, samplers: Vec::new(), failed: Vec::new(), scope, runner };
    for (sampler, health) in samplers.iter().zip(health).filter_map(|(sampler, health)| Some((sampler, health?))) {
        let fails = matches!(health, Health::Failed(_));
        match &health {
            Health::Failed(why) => baselines.failed.push((sampler, why.lines().next().unwrap_or_default().to_owned())),
            _ => baselines.samplers.push(sampler),
        }
        // A claim reports its own scenario.
        let is_claimed =
            registry.claims.iter().any(|it| it.scenario.as_ref() == Some(&sampler.situation.scenario.name));
        if let (Health::Failed(why) | Health::Unsteady(why), false) = (health, is_claimed && fails) {
            facts.failed_scenarios.push(baseline::incident(registry, sampler, why, fails));
        }
    }
    let reported = facts.failed_scenarios.iter().filter(|failure| failure.certain).count();
    facts.has_no_baseline = !samplers.is_empty() && reported == samplers.len();
    let rank = |sampler: &&Sampler| {
        let (scenario, seen) = (&sampler.situation.scenario, sampler.first(sampler.plain()));
        let situation = &sampler.situation;
        let order =
            (!seen.succeeded(), !situation.has_input(), situation.flags_given(), Reverse(seen.vocabulary().len()));
        (scenario.slow, scenario.recorded.as_ref().map(|_| order))
    };
    let mut ranked = baselines.samplers.clone();
    ranked.sort_by_cached_key(rank);
    baselines.samplers = ranked;

    let variance = |sampler: &&Sampler| Some(baseline::incident(registry, sampler, baseline::variance(sampler)?, true));
    let irreproducible = || baselines.samplers.par_iter().filter_map(variance).collect();
    facts.irreproducible = runner.unless_stopped(irreproducible).unwrap_or_default();
    facts.results = schedule::results(&baselines, members);
    facts.results.extend(routes::results(&baselines));
    facts.results.splice(..0, commands::results(&baselines, &facts.results.clone()));
    facts.unread_config = unread_config(members, &mut facts.results);
    usage::mark_tested(registry, members, samplers, &mut facts.results);
    // Noise that kept nothing from being judged is no fault.
    if !facts.results.iter().any(|result| matches!(result.verdict, Verdict::Unknown(_))) {
        facts.failed_scenarios.retain(|incident| incident.certain);
    }
    facts.stray_requests = wire::strays(&baselines);
    facts.disparities =
        runner.unless_stopped(|| baseline::disparities(registry, &baselines.samplers)).unwrap_or_default();
    children::gather(&baselines, &mut facts);
    facts.stopped = runner.stopped();
    facts
}

/// Several settings that all do nothing in the file have one cause. Each of them is then unknown.
fn unread_config(members: &[Member], results: &mut [MemberResult]) -> Option<(usize, Case)> {
    let in_file = |result: &&mut MemberResult| {
        let member = members.iter().find(|member| member.id.path == result.id.path);
        result.id.kind == Kind::Setting && member.is_some_and(|it| matches!(it.sources.last(), Some(Source::File(_))))
    };
    let (mut silent, others): (Vec<_>, Vec<_>) =
        results.iter_mut().filter(in_file).partition(|result| matches!(result.verdict, Verdict::Silent { .. }));
    let shows_reading = |result: &&mut MemberResult| {
        let is_ignored =
            result.silent_channels.iter().any(|gap| gap.silent == Source::File(result.id.name.clone()).noun());
        !(is_ignored || matches!(result.verdict, Verdict::Unknown(_)))
    };
    let (Some(Verdict::Silent { case, .. }), 2.., false) =
        (silent.first().map(|first| first.verdict.clone()), silent.len(), others.iter().any(shows_reading))
    else {
        return None;
    };
    let why = "the configuration file seems never to be read";
    silent.iter_mut().for_each(|result| result.verdict = Verdict::Unknown(why.to_owned()));
    Some((silent.len(), case))
}
