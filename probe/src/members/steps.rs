//! Tries a member that shows nothing alone in one combination after another.

use std::collections::HashSet;

use upheld_registry::typed;
use upheld_report::Kind;

use super::combinations::{self, Partner};
use super::given::Given;
use super::member::{Member, positionals};
use super::search::{FIRST_GUESSES, LATER_GUESSES, SITUATIONS, Search};
use super::trial::{Attempts, Combination, Trial};
use super::values;
use crate::evidence::refusal::{Cause, Refusal};
use crate::runner::Sampler;

/// How many declared values are tried in a combination.
const DECLARED_VALUES: usize = 4;
/// How many further situations are visited after each rank of combinations.
const NEW_SITUATIONS: usize = 3;

/// What a search needs to know of the other members.
pub(super) struct Others<'a> {
    pub(super) members: &'a [Member],
    pub(super) partners: Vec<Partner<'a>>,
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
                it.is_remedy
                    || (it.terminal && it.added.len() <= self.member.requires.len())
                    || left.checked_sub(1).map(|less| left = less).is_some()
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
            let more = further.min(NEW_SITUATIONS);
            further -= more;
            self.steps.extend(std::iter::repeat_n(None, more));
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
        let is_inherited = member.is_global && member.id.command != situation.scenario.command;
        let alone = (member.id.kind == Kind::Flag && !is_inherited)
            .then(|| Combination { own_command: true, ..Combination::default() });
        if refusal.cause == Cause::UnknownName {
            let takes_words = member.id.kind == Kind::Flag && !positionals(situation, &situation.plain.args).is_empty();
            // After the dashes, the scenario's own flags would be arguments.
            let is_given = |other: &&'a Member| other.id.kind == Kind::Flag && other.given_in(situation).is_some();
            let removed = others.members.iter().filter(is_given).collect();
            let after_dashes = Combination { after_dashes: true, removed, is_remedy: true, ..Combination::default() };
            return alone.into_iter().chain(takes_words.then_some(after_dashes)).collect();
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
        // A flag that must stand alone is refused without a word of what is in its way.
        let alone = alone.filter(|_| refusal.cause == Cause::Usage && !situation.scenario.args.is_empty());
        others.members.iter().filter(is_blamed).take(3).filter_map(remedy).chain(alone).collect()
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
        if (is_unknown && !combination.own_command && !combination.after_dashes)
            || !self.tried.insert((index, combination.key()))
        {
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
        if !is_unknown && !combination.own_command && self.tried.len() <= 8 {
            let remedies = self.remedies(others, sampler, &combination, &attempts);
            remedies.into_iter().take(1).for_each(|remedy| self.steps.push_front(Some((index, remedy))));
        }
        let (visit, cost) = (&mut self.visits[index], attempts.silent.len() + attempts.refused.len());
        if combination.own_command && is_unknown && !attempts.silent.is_empty() {
            let why = match self.member.id.command == sampler.situation.scenario.command {
                true => "it is rejected together with the scenario's arguments, and has no effect without them",
                false => "the subcommands do not take it, and no scenario runs its own command",
            };
            visit.attempts.doubt = Some(why.to_owned());
        } else if visit.attempts.silent.is_empty() && combination.is_remedy {
            visit.attempts.silent = attempts.silent;
        }
        // Without its arguments the command may fail either way.
        visit.proof = proof.filter(|it| it.works || !combination.own_command);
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
