//! Walks the registry, and gathers facts about each member by running the program.

pub(crate) mod baseline;
mod children;
mod commands;
mod company;
mod followup;
mod knob;
mod routes;
mod search;
mod study;
mod values;
mod wire;

use rayon::prelude::*;
use upheld_registry::Registry;

use super::evidence::difference::Difference;
use super::facts::{Case, Facts, Standing, Topic};
use super::lab::situation::{Situation, Variation};
use super::lab::{Lab, Stage};
use baseline::Health;

/// What a walk may leave out, and how far it searches.
pub(crate) struct Scope<'a> {
    pub(crate) members: &'a [String],
    pub(crate) budget: usize,
    pub(crate) tentative: bool,
}

impl Scope<'_> {
    pub(crate) fn includes(&self, topic: &Topic) -> bool {
        self.members.is_empty() || self.members.contains(&topic.name)
    }
}

/// The stages that can be judged in, and why the others cannot.
struct Ground<'a> {
    registry: &'a Registry,
    stages: Vec<&'a Stage<'a>>,
    failed: Vec<(&'a Stage<'a>, String)>,
    scope: &'a Scope<'a>,
    progress: &'a dyn super::Progress,
}

impl Ground<'_> {
    /// Why there is no stage that `fits`.
    fn lack(&self, fits: impl Fn(&Situation) -> bool, otherwise: String) -> String {
        let failed = self.failed.iter().find(|(stage, _)| fits(&stage.situation));
        failed.map_or(otherwise, |(stage, why)| format!("{} {why}", stage.situation.label()))
    }
}

fn case(stage: &Stage, without: &Variation, with: &Variation, difference: Option<&Difference>) -> Case {
    Case {
        label: stage.situation.label(),
        without: stage.shown(without),
        with: stage.shown(with),
        channels: difference.map(Difference::channels).unwrap_or_default(),
        diff: difference.map(Difference::short).unwrap_or_default(),
    }
}

/// A case of one run.
fn lone_case(stage: &Stage, variation: &Variation) -> Case {
    Case { label: stage.situation.label(), with: stage.shown(variation), ..Case::default() }
}

/// Also says whether any situation could be run, if there was one.
pub(crate) fn walk(lab: &Lab, registry: &Registry, mut situations: Vec<Situation>, scope: &Scope) -> (Facts, bool) {
    let knobs = knob::knobs(registry);
    // A few named flags need only the scenarios that take them.
    if !scope.members.is_empty() && scope.members.iter().all(|name| name.starts_with('-')) {
        situations.retain(|it| knobs.iter().any(|knob| scope.includes(&knob.topic) && knob.applies_in(it)));
    }
    let has_none = situations.is_empty();
    for situation in &mut situations {
        situation.plain.trace = children::trace(registry);
        situation.plain.calls = situation.listen.iter().flat_map(|_| routes::tour(registry)).collect();
    }
    let stages: Vec<Stage> = situations.into_iter().map(|situation| Stage::new(lab, situation)).collect();
    lab.progress.plan(stages.len());
    let health: Vec<Health> = stages
        .par_iter()
        .map(|stage| baseline::examine(stage, scope.tentative))
        .inspect(|_| lab.progress.advance())
        .collect();
    let mut facts = Facts { tentative: scope.tentative, ..Facts::default() };
    let mut ground = Ground { registry, stages: Vec::new(), failed: Vec::new(), scope, progress: lab.progress };
    for (stage, health) in stages.iter().zip(health) {
        let fails = matches!(health, Health::Failed(_));
        match &health {
            Health::Failed(why) => ground.failed.push((stage, why.lines().next().unwrap_or_default().to_owned())),
            _ => ground.stages.push(stage),
        }
        // A claim reports its own scenario.
        let is_claimed =
            registry.claims.iter().any(|claim| claim.scenario.as_ref() == Some(&stage.situation.scenario.name));
        if let (Health::Failed(why) | Health::Unsteady(why), false) = (health, is_claimed && fails) {
            facts.failed_scenarios.push(baseline::sighting(registry, stage, why, fails));
        }
    }
    facts.irreproducible = ground
        .stages
        .par_iter()
        .filter_map(|stage| Some(baseline::sighting(registry, stage, baseline::variance(stage)?, true)))
        .collect();
    facts.studies = study::all(&ground, &knobs);
    facts.studies.extend(routes::studies(&ground));
    facts.studies.splice(..0, commands::studies(&ground, &facts.studies.clone()));
    // Noise that kept nothing from being judged is no fault.
    if !facts.studies.iter().any(|study| matches!(study.standing, Standing::Unknown(_))) {
        facts.failed_scenarios.retain(|sighting| sighting.certain);
    }
    facts.disparities = baseline::disparities(registry, &ground.stages);
    facts.stray_requests = wire::strays(&ground);
    children::gather(&ground, &mut facts);
    let claimed = ground.failed.len() > facts.failed_scenarios.iter().filter(|failure| failure.certain).count();
    (facts, has_none || claimed || !ground.stages.is_empty())
}
