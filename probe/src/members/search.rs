//! Looks for an effect of one member: where a scenario gives it, then alone, then in combinations.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use upheld_registry::typed;
use upheld_report::Kind;

use super::combinations::{self, Partner};
use super::given::Given;
use super::member::Member;
use super::trial::{Attempts, Combination, Proof, Trial};
use super::{Baselines, values};
use crate::evidence::echo::words;
use crate::evidence::observation::Channel;
use crate::evidence::refusal::{Cause, Refusal};
use crate::runner::Sampler;

/// In how many recorded scenarios a member is taken away, and is given before any combination is tried.
const RECORDED_USES: usize = 3;
const RECORDED_ALONE: usize = 1;
/// How many guessed values that the program takes are tried: in the first situation, and anywhere else.
const FIRST_GUESSES: usize = 5;
const LATER_GUESSES: usize = 2;
/// How many declared values are tried in a combination.
const DECLARED_VALUES: usize = 4;
/// In how many situations combinations are tried, unless `budget` is given.
const SITUATIONS: usize = 3;

/// A member's results in one situation.
pub(super) struct Visit<'a> {
    pub(super) sampler: &'a Sampler<'a>,
    pub(super) proof: Option<Proof<'a>>,
    pub(super) attempts: Attempts<'a>,
}

/// What a search needs to know of the other members.
pub(super) struct Others<'a> {
    pub(super) members: &'a [Member],
    pub(super) partners: Vec<Partner<'a>>,
}

pub(super) struct Search<'a> {
    pub(super) member: &'a Member,
    pub(super) visits: Vec<Visit<'a>>,
    /// The situations that it applies in and has not been tried in, the most promising first.
    unvisited: VecDeque<&'a Sampler<'a>>,
    /// The combinations to try next, each with its place in `visits`. `None` stands for one more situation.
    steps: VecDeque<Option<(usize, Combination<'a>)>>,
    tried: HashSet<(usize, String)>,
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

impl<'a> Others<'a> {
    pub(super) fn combinations(&self, sampler: &'a Sampler<'a>, member: &'a Member) -> Vec<Combination<'a>> {
        let is_named = |other: &&Member| other.spellings().any(|typed| member.requires.contains(typed));
        let required: Vec<Given> =
            self.members.iter().filter(is_named).filter_map(|it| self.given(sampler, it)).collect();
        combinations::of(sampler, member, self.members, &self.partners, &required)
    }

    /// A value for a member that the scenario does not give.
    fn given(&self, sampler: &'a Sampler<'a>, other: &'a Member) -> Option<Given<'a>> {
        (other.applies_in(&sampler.situation) && other.given_in(&sampler.situation).is_none()).then_some(())?;
        let known = self.partners.iter().find(|partner| std::ptr::eq(partner.given.member, other));
        let guess = || {
            Trial::new(sampler, other, Combination::default())?.candidates(other.sources.first()?).into_iter().next()
        };
        known.map(|partner| partner.given.clone()).or_else(guess)
    }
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

    fn take_unvisited(&mut self, wanted: impl Fn(&Sampler) -> bool) -> Option<&'a Sampler<'a>> {
        self.unvisited.remove(self.unvisited.iter().position(|sampler| wanted(sampler))?)
    }

    /// Takes the member away if the scenario gives it, and otherwise tries its values.
    fn visit(&mut self, sampler: &'a Sampler<'a>) {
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

    /// Lists the combinations to try: all of one rank before the next. `budget` limits those of each situation.
    pub(super) fn plan(&mut self, others: &Others<'a>, budget: Option<usize>) {
        let mut open: Vec<usize> = (0..self.visits.len()).filter(|index| !self.values(*index).is_empty()).collect();
        open.sort_by_key(|index| self.visits[*index].attempts.silent.is_empty());
        open.truncate(if budget.is_some() { usize::MAX } else { SITUATIONS });
        let list = |index: &usize| {
            let visit = &self.visits[*index];
            let mut all = self.remedies(others, visit.sampler, &Combination::default(), &visit.attempts);
            all.extend(others.combinations(visit.sampler, self.member));
            let mut left = budget.unwrap_or(usize::MAX);
            // The terminal and the flags that it requires cost no budget.
            all.retain(|it| {
                it.added.len() <= self.member.requires.len() || left.checked_sub(1).map(|less| left = less).is_some()
            });
            all.into_iter()
        };
        let mut lists: Vec<_> = open.iter().map(list).collect();
        let mut further = self.unvisited.len();
        for rank in 0.. {
            let before = self.steps.len();
            // A situation that is further down gets fewer turns.
            for (place, (index, list)) in open.iter().zip(&mut lists).enumerate() {
                let is_due = budget.is_some() || rank % (place + 1) == 0;
                self.steps.extend(is_due.then(|| list.next()).flatten().map(|combination| Some((*index, combination))));
            }
            self.steps.extend(further.checked_sub(1).map(|less| further = less).map(|()| None));
            if self.steps.len() == before && lists.iter().all(|list| list.len() == 0) {
                break;
            }
        }
    }

    /// What the program's refusals point to: a flag that is missing or in the way, or the member's own command.
    fn remedies(
        &self,
        others: &Others<'a>,
        sampler: &'a Sampler<'a>,
        tried: &Combination<'a>,
        attempts: &Attempts,
    ) -> Vec<Combination<'a>> {
        let (member, situation) = (self.member, &sampler.situation);
        let Some((_, refusal, _)) = attempts.refused.first().filter(|_| attempts.silent.is_empty()) else {
            return Vec::new();
        };
        if refusal.cause == Cause::UnknownName {
            let is_inherited = member.is_global && member.id.command != situation.scenario.command;
            return Vec::from_iter(
                (member.id.kind == Kind::Flag && !is_inherited)
                    .then(|| Combination { own_command: true, ..Combination::default() }),
            );
        }
        let is_blamed = |other: &&'a Member| {
            !std::ptr::eq(*other, member)
                && !other.is_about_the_program()
                && other.applies_in(situation)
                && other.spellings().any(|typed| refusal.quotes(typed))
        };
        let remedy = |other: &'a Member| {
            let mut next = Combination { is_remedy: true, ..tried.clone() };
            next.added.retain(|given| !std::ptr::eq(given.member, other));
            match other.given_in(situation) {
                _ if next.added.len() < tried.added.len() => {}
                Some(_) if tried.removed.iter().any(|gone| std::ptr::eq(*gone, other)) => return None,
                Some(_) => {
                    // The scenario may need one of the two.
                    next.may_be_refused = true;
                    next.removed.push(other);
                }
                None => next.added.push(others.given(sampler, other)?),
            }
            Some(next)
        };
        others.members.iter().filter(is_blamed).take(3).filter_map(remedy).collect()
    }

    /// The values to try in a combination: those that the program took, or else those that it may take then.
    fn values(&self, index: usize) -> Vec<Given<'a>> {
        let attempts = &self.visits[index].attempts;
        let mut givens: Vec<&Given> = attempts.silent.iter().map(|(given, _)| given).collect();
        if givens.is_empty() {
            givens.extend(attempts.refused.iter().map(|(given, ..)| given));
        }
        givens.sort_by_key(|given| (values::is_default(&self.member.domain, &given.value), given.guessed));
        let mut seen = HashSet::new();
        givens.retain(|given| !attempts.cut && seen.insert(typed(&given.value)));
        givens.into_iter().cloned().collect()
    }

    /// Tries the next combination, and says how many values it took.
    pub(super) fn step(&mut self, others: &Others<'a>) -> usize {
        let Some((index, combination)) = self.steps.pop_front().flatten() else {
            self.take_unvisited(|_| true).into_iter().for_each(|sampler| self.visit(sampler));
            return 1;
        };
        let is_lost = |(_, refusal, _): &(_, Refusal, _)| refusal.cause == Cause::UnknownName;
        let attempts = &self.visits[index].attempts;
        let is_unknown = attempts.silent.is_empty() && attempts.refused.iter().any(is_lost);
        if (is_unknown && !combination.own_command) || !self.tried.insert((index, combination.key())) {
            return 0;
        }
        let values = self.values(index);
        let declared = values.iter().filter(|given| !given.guessed).count().min(DECLARED_VALUES);
        let count = declared.max(if self.tried.len() <= 3 { FIRST_GUESSES } else { LATER_GUESSES });
        let (sampler, mut attempts) = (self.visits[index].sampler, Attempts::default());
        let mut find = || {
            let trial = Trial::new(sampler, self.member, combination.clone())?;
            let attempt = |given: &Given<'a>| (!attempts.cut).then(|| trial.attempt(given, &mut attempts)).flatten();
            // A value may be looked at only in this combination.
            values
                .iter()
                .take(count)
                .find_map(attempt)
                .or_else(|| attempts.offers().iter().find_map(|offer| trial.attempt(offer, &mut attempts)))
        };
        let Some(proof) = sampler.runner.unless_stopped(&mut find) else { return 1 };
        if !combination.own_command && self.tried.len() <= 8 {
            let remedies = self.remedies(others, sampler, &combination, &attempts);
            remedies.into_iter().take(1).for_each(|remedy| self.steps.push_front(Some((index, remedy))));
        }
        let (visit, cost) = (&mut self.visits[index], attempts.silent.len() + attempts.refused.len());
        if combination.own_command && !attempts.silent.is_empty() {
            visit.attempts.doubt =
                Some("the subcommands do not take it, and no scenario runs its own command".to_owned());
        } else if visit.attempts.silent.is_empty() && combination.is_remedy {
            visit.attempts.silent = attempts.silent;
        }
        visit.proof = proof;
        cost.max(1)
    }

    /// Goes on in one situation, whatever the others have shown.
    pub(super) fn search_in(&mut self, index: usize, others: &Others<'a>, most: usize) {
        let combinations = others.combinations(self.visits[index].sampler, self.member);
        self.steps = combinations.into_iter().take(most).map(|combination| Some((index, combination))).collect();
        while self.visits[index].proof.is_none() && !self.steps.is_empty() {
            self.step(others);
        }
    }
}
