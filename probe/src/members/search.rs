//! Looks for an effect of one member: where a scenario gives it, and then alone. `steps` goes on from there.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use upheld_registry::typed;

use super::Baselines;
use super::combinations::Partner;
use super::member::Member;
use super::trial::{Attempts, Combination, Proof, Trial};
use crate::evidence::echo::words;
use crate::evidence::observation::Channel;
use crate::runner::Sampler;

/// In how many recorded scenarios a member is taken away, and is given before any combination is tried.
const RECORDED_USES: usize = 3;
const RECORDED_ALONE: usize = 1;
/// How many guessed values that the program takes are tried: in the first situation, and anywhere else.
pub(super) const FIRST_GUESSES: usize = 5;
pub(super) const LATER_GUESSES: usize = 2;
/// In how many situations combinations are tried, unless `budget` is given.
pub(super) const SITUATIONS: usize = 3;

/// A member's results in one situation.
pub(super) struct Visit<'a> {
    pub(super) sampler: &'a Sampler<'a>,
    pub(super) proof: Option<Proof<'a>>,
    pub(super) attempts: Attempts<'a>,
}

pub(super) struct Search<'a> {
    pub(super) member: &'a Member,
    pub(super) visits: Vec<Visit<'a>>,
    /// The situations that it applies in and has not been tried in, the most promising first.
    pub(super) unvisited: VecDeque<&'a Sampler<'a>>,
    /// The combinations to try next, each with its place in `visits`. `None` stands for one more situation.
    pub(super) steps: VecDeque<Option<(usize, Combination<'a>)>>,
    pub(super) tried: HashSet<(usize, String)>,
}

/// A server that is not told its port cannot be found.
pub(super) fn carries_port(sampler: &Sampler, member: &Member) -> bool {
    let situation = &sampler.situation;
    situation.listen.is_some() && member.given_in(situation).is_some_and(|value| typed(&value).contains("{port}"))
}

/// Whether the command line has a word of the member's name, as `-p xml a.xml` has of `--xml-root`.
fn is_relevant(sampler: &Sampler, member: &Member) -> bool {
    let typed = words(&sampler.situation.words(sampler.plain()).join(" "));
    words(&member.id.name).iter().any(|word| word.len() > 2 && typed.contains(word))
}

impl<'a> Search<'a> {
    pub(super) fn new(baselines: &Baselines<'a>, member: &'a Member, members: &[Member]) -> Self {
        let mut fitting: Vec<&Sampler> =
            baselines.samplers.iter().copied().filter(|it| member.applies_in(&it.situation)).collect();
        // Beside `--help`, nothing has an effect.
        let ends_early = |it: &Sampler| {
            members.iter().any(|other| {
                other.is_about_the_program() && !std::ptr::eq(other, member) && other.given_in(&it.situation).is_some()
            })
        };
        if !fitting.iter().all(|it| ends_early(it)) {
            fitting.retain(|it| !ends_early(it));
        }
        fitting.sort_by_cached_key(|it| (it.situation.scenario.slow, !is_relevant(it, member)));
        let unvisited = fitting.into();
        Self { member, visits: Vec::new(), unvisited, steps: VecDeque::new(), tried: HashSet::new() }
    }

    pub(super) fn proof(&self) -> Option<&Proof<'a>> {
        self.visits.iter().find_map(|visit| visit.proof.as_ref())
    }

    pub(super) fn steps_left(&self) -> usize {
        if self.proof().is_some() { 0 } else { self.steps.len() }
    }

    pub(super) fn take_unvisited(&mut self, wanted: impl Fn(&Sampler) -> bool) -> Option<&'a Sampler<'a>> {
        self.unvisited.remove(self.unvisited.iter().position(|sampler| wanted(sampler))?)
    }

    /// Takes the member away if the scenario gives it, and otherwise tries its values.
    pub(super) fn visit(&mut self, sampler: &'a Sampler<'a>) {
        let (member, mut attempts) = (self.member, Attempts::default());
        // Two runs that do not end are enough of that.
        let never_ends = self.visits.iter().filter(|visit| visit.attempts.cut).count() > 1;
        let was_taken = self.visits.iter().any(|visit| visit.proof.is_some() || visit.attempts.silent.len() > 1);
        let guesses = match was_taken {
            false => FIRST_GUESSES,
            true if self.visits.len() < SITUATIONS => LATER_GUESSES,
            true => 1,
        };
        let refused: Vec<&Value> =
            self.visits.iter().flat_map(|it| &it.attempts.refused).map(|it| &it.0.value).collect();
        let is_repeated =
            |value: &&&Value| refused.iter().filter(|other| other == value).count() > usize::from(!was_taken);
        let hopeless: Vec<Value> = refused.iter().filter(is_repeated).map(|value| (*value).clone()).collect();
        let mut find = || {
            (!never_ends && !carries_port(sampler, member)).then_some(())?;
            let trial = Trial::new(sampler, member, Combination::default())?;
            let known = self.proof().map(|proof| &proof.given);
            trial
                .take_away(&mut attempts)
                .or_else(|| {
                    trial.attempt(
                        known.filter(|it| member.sources_in(&sampler.situation).any(|own| own == it.source))?,
                        &mut attempts,
                    )
                })
                .or_else(|| {
                    member
                        .sources_in(&sampler.situation)
                        .find_map(|it| trial.search(it, guesses, &hopeless, &mut attempts))
                })
        };
        let proof = sampler.runner.unless_stopped(&mut find);
        self.visits.extend(proof.map(|proof| Visit { sampler, proof, attempts }));
    }

    /// Visits the scenarios that give the member.
    pub(super) fn where_it_is_used(&mut self) {
        let member = self.member;
        let uses = |it: &Sampler| !it.situation.scenario.slow && member.given_in(&it.situation).is_some();
        while self.proof().is_none()
            && self.visits.iter().filter(|visit| visit.sampler.situation.scenario.recorded.is_some()).count()
                < RECORDED_USES
            && let Some(sampler) = self.take_unvisited(uses)
        {
            self.visit(sampler);
        }
    }

    /// Visits every scenario that a person wrote until one shows an effect, since it may be there for this member.
    pub(super) fn alone(&mut self, baselines: &Baselines) {
        let mut recorded = 0;
        while self.proof().is_none()
            && let Some(sampler) =
                self.take_unvisited(|it| it.situation.scenario.recorded.is_none() || recorded < RECORDED_ALONE)
        {
            recorded += usize::from(sampler.situation.scenario.recorded.is_some());
            self.visit(sampler);
        }
        // Modes must agree, each source must work on each command, and a waiver for one command may be stale.
        let (id, has_sources) = (&self.member.id, self.member.sources.len() > 1);
        let proven_in = self.visits.iter().find(|visit| visit.proof.is_some()).map(|it| &it.sampler.situation.scenario);
        let mut commands: Vec<&String> = proven_in.iter().map(|scenario| &scenario.command).collect();
        while let Some(sampler) = self.take_unvisited(|sampler| {
            let (scenario, mut waivers) = (&sampler.situation.scenario, baselines.registry.waivers.iter());
            let is_waived = waivers.any(|it| it.name == id.name && it.command.as_ref() == Some(&scenario.command));
            let is_other_command = (is_waived || has_sources) && !commands.contains(&&scenario.command);
            (!scenario.slow || proven_in.is_some_and(|it| it.name == scenario.name))
                && (sampler.situation.mode.is_some() || (is_other_command && scenario.recorded.is_none()))
        }) {
            commands.push(&sampler.situation.scenario.command);
            self.visit(sampler);
        }
    }

    /// How it can be given beside another member.
    pub(super) fn as_partner(&self) -> Option<Partner<'a>> {
        if self.member.is_about_the_program() {
            return None;
        }
        let proven = self.proof().filter(|proof| proof.works).map(|proof| Partner {
            given: proof.given.clone(),
            growth: Some(if proof.replaces_output { 0 } else { proof.difference.growth() }),
            writes: proof.difference.is_on(Channel::Files),
        });
        let silent = || self.visits.iter().find_map(|visit| visit.attempts.silent.first());
        proven.or_else(|| Some(Partner { given: silent()?.0.clone(), growth: None, writes: false }))
    }
}
