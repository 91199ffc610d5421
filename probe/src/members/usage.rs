//! Which members a scenario uses, and whether it shows their effect.

use std::collections::BTreeSet;

use upheld_registry::{Registry, is_within};
use upheld_report::Kind;

use super::member::Member;
use super::trial::{Attempts, Combination, Trial};
use crate::facts::MemberResult;
use crate::runner::Sampler;
use crate::runner::situation::Situation;

/// The titles of the members and commands that `situation` gives.
pub(crate) fn titles(registry: &Registry, members: &[Member], situation: &Situation) -> BTreeSet<String> {
    let commands = registry.commands.keys().filter(|words| is_within(&situation.scenario.command, words));
    let given = members.iter().filter(|member| member.given_in(situation).is_some());
    commands.cloned().chain(given.map(|member| member.id.title())).collect()
}

/// Whether taking the member away from the scenario changes anything.
pub(crate) fn shows_effect<'a>(sampler: &'a Sampler<'a>, member: &'a Member) -> bool {
    let trial = Trial::new(sampler, member, Combination::default());
    trial.and_then(|trial| trial.take_away(&mut Attempts::default())).is_some()
}

/// Says of each member whether a test uses it, if the tests have been recorded.
pub(super) fn mark_tested(registry: &Registry, members: &[Member], samplers: &[Sampler], results: &mut [MemberResult]) {
    if registry.scenarios.iter().all(|scenario| scenario.recorded.is_none()) {
        return;
    }
    let recorded = samplers.iter().map(|sampler| &sampler.situation).filter(|it| it.scenario.recorded.is_some());
    let mut used: BTreeSet<String> = recorded.flat_map(|situation| titles(registry, members, situation)).collect();
    used.extend(registry.probe.also_tested.iter().cloned());
    for result in results.iter_mut().filter(|result| result.id.kind != Kind::Route) {
        result.tested = Some(used.contains(&result.id.title()));
    }
}
