//! What else must hold of a member that has an effect: in each channel, spelling and choice, and at its default.

use serde_json::Value;
use upheld_registry::typed;

use super::given::Given;
use super::member::{Arity, Member, Source};
use super::search::{Search, Visit};
use super::steps::Others;
use super::trial::{Attempts, Combination, Proof, Trial};
use super::{Baselines, case, combinations, values, verdict};
use crate::evidence::refusal::{Cause, Refusal};
use crate::facts::{Case, Gap, MemberResult, Pair, Refused};
use crate::runner::{Outcome, Sampler};

const MOST_CHOICES: usize = 24;
/// These stand for whichever other choice suits.
const DEFERRING_CHOICES: [&str; 4] = ["auto", "automatic", "default", "detect"];

/// In how many more situations, and in how many combinations, two choices that act alike are compared.
const FURTHER_TRIALS: usize = 8;

pub(super) fn examine<'a>(
    baselines: &Baselines<'a>,
    others: &Others<'a>,
    search: &Search<'a>,
    result: &mut MemberResult,
) {
    let (member, visits) = (search.member, &search.visits);
    let proven = |visit: &Visit<'a>| {
        let proof = visit.proof.clone()?;
        Some((Trial::new(visit.sampler, member, proof.combination.clone())?, proof))
    };
    let proofs: Vec<(Trial, Proof)> = visits.iter().filter_map(proven).collect();
    let Some((first_trial, first)) = proofs.first() else { return };
    for (trial, proof) in proofs.iter().filter(|(trial, _)| !trial.required && member.sources.len() > 1) {
        let working = channels(member, trial, proof, result);
        precedence(trial, &working, result);
    }
    if !member.is_about_the_program() {
        spellings(first_trial, &first.given, result);
    }
    let alone = |sampler: &'a Sampler<'a>| Trial::new(sampler, member, Combination::default());
    let elsewhere: Vec<Trial> = visits.iter().filter_map(|visit| alone(visit.sampler)).collect();
    let trials: Vec<&Trial> = proofs.iter().map(|(trial, _)| trial).chain(&elsewhere).collect();
    let fitting = || baselines.samplers.iter().copied().filter(|it| member.applies_in(&it.situation));
    result.false_default = trials.iter().find_map(|trial| {
        let found = false_default(trial, &first.given)?;
        (!is_default_of_another_flag(others, trial, &first.given)).then_some(found)
    });
    // A scenario that failed might have been the one to tell two choices apart.
    let has_failed = baselines.failed.iter().any(|(sampler, _)| member.applies_in(&sampler.situation));
    if !baselines.scope.is_example && !has_failed {
        let (using, unrelated): (Vec<_>, Vec<_>) = fitting().partition(|it| member.given_in(&it.situation).is_some());
        let (recorded, written): (Vec<_>, Vec<_>) =
            unrelated.into_iter().partition(|it| it.situation.scenario.recorded.is_some());
        let situations = using.into_iter().chain(written).chain(recorded.into_iter().take(FURTHER_TRIALS));
        let most = baselines.scope.budget.unwrap_or(FURTHER_TRIALS);
        let combined = visits.iter().take(2).flat_map(|visit| {
            let terminal = Combination { terminal: true, ..Combination::default() };
            let all = [terminal].into_iter().chain(others.combinations(visit.sampler, member).into_iter().take(most));
            all.filter_map(|combination| Trial::new(visit.sampler, member, combination))
        });
        choices(others, &first.given, &trials, situations.filter_map(alone).chain(combined), result);
    }
}

/// Returns a value that works for each channel that does.
fn channels<'a>(member: &'a Member, trial: &Trial<'a>, proof: &Proof<'a>, result: &mut MemberResult) -> Vec<Given<'a>> {
    let (mut working, mut silent) = (Vec::new(), Vec::new());
    for source in member.sources_in(&trial.sampler.situation) {
        let mut attempts = Attempts::default();
        let same_value = Given { source, alternate: false, ..proof.given.clone() };
        let given = if source == proof.given.source { &proof.given } else { &same_value };
        if let Some(found) = trial
            .attempt(given, &mut attempts)
            .or_else(|| trial.search(source, values::MOST_GUESSES, &[], &mut attempts))
        {
            working.push(found.given);
            continue;
        }
        silent.push((source.noun(), attempts));
    }
    let Some(works) = working.first().map(|given| given.source.noun()) else { return working };
    for (what, attempts) in silent {
        let same = attempts.silent.iter().find(|(given, _)| given.value == proof.given.value);
        if let Some((_, case)) = same.filter(|_| attempts.doubt.is_none()) {
            if result.silent_channels.iter().all(|gap| gap.silent != what) {
                let gap = Gap { silent: what, working: works.clone(), case: case.clone(), proof: proof.case.clone() };
                result.silent_channels.push(gap);
            }
        } else if let Some((_, refusal, case)) = attempts.refused.first()
            && result.refusals.iter().all(|known| known.what != what)
            // How a list is written in a flag or a variable is the program's own affair.
            && (refusal.cause == Cause::UnknownName || !proof.given.value.is_array())
        {
            result.refusals.push(Refused { what, reason: refusal.reason(), case: case.clone(), certain: true });
        }
    }
    working
}

fn compared(trial: &Trial, one: &[&Given], other: &[&Given]) -> Option<(Outcome, Case)> {
    let [mut before, mut after] = [trial.with(one)?, trial.with(other)?];
    // Both runs have a configuration file, or neither.
    if let Some((key, _)) = before.settings.iter().chain(&after.settings).next().cloned() {
        [&mut before, &mut after]
            .into_iter()
            .filter(|run| run.settings.is_empty())
            .for_each(|run| run.settings.push((key.clone(), None)));
    }
    let outcome =
        trial.sampler.compare(&before, &after, &trial.terms(one.iter().chain(other).map(|given| &given.value)));
    let difference = if let Outcome::Effect(difference) = &outcome { Some(difference) } else { None };
    let case = case(trial.sampler, &before, &after, difference);
    Some((outcome, case))
}

/// With two values in two channels, the run must not be that of the lower channel's value.
fn precedence<'a>(trial: &Trial<'a>, working: &[Given<'a>], result: &mut MemberResult) {
    for (index, high) in working.iter().enumerate() {
        for low in &working[index + 1..] {
            if result
                .inversions
                .iter()
                .any(|known| known.first == high.source.noun() && known.second == low.source.noun())
            {
                continue;
            }
            let domain = &high.member.domain;
            let others =
                trial.candidates(low.source).into_iter().map(|given| given.value).filter(|value| *value != high.value);
            let (defaults, others): (Vec<Value>, Vec<Value>) =
                others.partition(|value| values::is_default(domain, value));
            let opposite = high.value.as_bool().map(|value| Value::from(!value));
            let rivals = others.into_iter().take(3).chain(defaults).chain(opposite);
            let inversion = |(upper, lower): (Value, Value)| {
                let upper = trial.accepted(&Given { value: upper, ..high.clone() })?.ok()?.0;
                let lower = trial.accepted(&Given { value: lower, ..low.clone() })?.ok()?.0;
                let (outcome, case) = compared(trial, &[&upper], &[&upper, &lower])?;
                outcome.effect()?;
                compared(trial, &[&lower], &[&upper, &lower])?.0.is_same().then_some(case)
            };
            let mut orders =
                rivals.flat_map(|rival| [(high.value.clone(), rival.clone()), (rival, high.value.clone())]);
            result.inversions.extend(orders.find_map(inversion).map(|case| Pair {
                first: high.source.noun(),
                second: low.source.noun(),
                case,
            }));
        }
    }
}

fn spellings<'a>(trial: &Trial<'a>, working: &Given<'a>, result: &mut MemberResult) {
    let member = working.member;
    for alias in &member.aliases {
        let main = member.sources.iter().find(|source| source.is_of_kind(alias));
        let Some(Ok((main, _))) = main.and_then(|source| trial.accepted(&Given { source, ..working.clone() })) else {
            continue;
        };
        let (Source::Flag(spelt) | Source::File(spelt)) = alias else { continue };
        match trial.accepted(&Given { source: alias, alternate: false, ..main.clone() }) {
            // The short form of a flag whose value is optional may take none.
            _ if member.domain.arity == Arity::Optional && !main.value.is_null() => {}
            Some(Err((refusal, case))) => result.refusals.push(Refused {
                what: format!("`{spelt}`"),
                reason: refusal.reason(),
                case,
                certain: true,
            }),
            Some(Ok((other, _))) => {
                if let Some((Outcome::Effect(_), case)) = compared(trial, &[&main], &[&other]) {
                    result.unlike_spellings.push(Pair { first: spelt.clone(), second: member.id.name.clone(), case });
                }
            }
            None => {}
        }
    }
}

fn false_default<'a>(trial: &Trial<'a>, working: &Given<'a>) -> Option<(String, Case)> {
    let value =
        working.member.domain.default.clone().filter(|default| values::is_literal(default) && !trial.required)?;
    // Giving a list may add to it.
    if working.member.domain.repeatable || value.is_array() {
        return None;
    }
    let given = |source| Given {
        source,
        value: value.clone(),
        guessed: true,
        alternate: working.alternate && source == working.source,
        ..working.clone()
    };
    // Some variables mean yes by being set at all.
    let sources = working
        .member
        .sources_in(&trial.sampler.situation)
        .filter(|source| !(value.is_boolean() && matches!(source, Source::Env(_))));
    let proof = sources.into_iter().find_map(|source| trial.attempt(&given(source), &mut Attempts::default()))?;
    Some((typed(&value), proof.case))
}

/// Whether another flag of the trial may be what changes the default, as a preset does.
fn is_default_of_another_flag<'a>(others: &Others<'a>, trial: &Trial<'a>, working: &Given<'a>) -> bool {
    let (member, situation) = (working.member, &trial.sampler.situation);
    let removed = combinations::other_flags(situation, member, others.members);
    if removed.is_empty() && trial.combination.added.is_empty() {
        return false;
    }
    let bare = Trial::new(trial.sampler, member, Combination { removed, ..Combination::default() });
    match bare.filter(|bare| bare.attempt(working, &mut Attempts::default()).is_some()) {
        Some(bare) => false_default(&bare, working).is_none(),
        None => situation.scenario.recorded.is_some(),
    }
}

fn choices<'a>(
    others: &Others,
    working: &Given<'a>,
    trials: &[&Trial<'a>],
    further: impl Iterator<Item = Trial<'a>>,
    result: &mut MemberResult,
) {
    let domain = &working.member.domain;
    let is_about_the_choice = |refusal: &Refusal| match refusal.cause {
        Cause::Unclear => false,
        Cause::Usage => !verdict::blames_another(refusal, working.member, others),
        _ => true,
    };
    let mut taken: Vec<Given> = Vec::new();
    for choice in domain.choices.iter().take(MOST_CHOICES) {
        let given = Given { value: choice.clone(), guessed: false, ..working.clone() };
        let mut answers = trials.iter().filter_map(|trial| trial.accepted(&given));
        match answers.next() {
            Some(Err((refusal, case))) if answers.all(|answer| answer.is_err()) => {
                if !is_about_the_choice(&refusal) {
                    continue;
                }
                let (what, certain) = (format!("the choice `{}`", typed(choice)), refusal.cause != Cause::Crash);
                result.refusals.push(Refused { what, reason: refusal.reason(), case, certain });
            }
            _ => taken.push(given),
        }
    }
    // Of two that act alike, the default is not the one at fault.
    taken.sort_by_key(|given| !values::is_default(domain, &given.value));
    taken.retain(|given| !DEFERRING_CHOICES.contains(&typed(&given.value).as_str()));
    let meaning =
        |given: &Given| domain.choice_aliases.get(&typed(&given.value)).cloned().unwrap_or_else(|| typed(&given.value));
    let all_pairs = taken
        .iter()
        .enumerate()
        .flat_map(|(index, later)| taken[..index].iter().map(move |earlier| (earlier, later, None)));
    let mut alike: Vec<(&Given, &Given, Option<_>)> =
        all_pairs.filter(|(earlier, later, _)| meaning(earlier) != meaning(later)).collect();
    let mut tell_apart = |trial: &Trial| {
        alike.retain_mut(|(earlier, later, seen)| {
            let Some((one, other)) = trial.with(&[earlier]).zip(trial.with(&[later])) else { return false };
            let (sampler, terms) = (trial.sampler, trial.terms([&earlier.value, &later.value]));
            if seen.as_ref().is_none_or(|(_, has_results)| !has_results) {
                *seen = Some((case(sampler, &one, &other, None), sampler.first(&one).has_results()));
            }
            // Two choices that are both refused here say nothing about each other.
            sampler.acts_alike(&one, &other, &terms)
                || [earlier, later].iter().all(|it| matches!(trial.accepted(it), Some(Err(_))))
        });
        alike.is_empty()
    };
    if !trials.iter().any(|trial| tell_apart(trial)) {
        further.into_iter().any(|trial| tell_apart(&trial));
    }
    alike.dedup_by_key(|(_, later, _)| later.value.clone());
    let pair = |(earlier, later, seen): (&Given, &Given, Option<(Case, bool)>)| {
        let (case, has_results) = seen?;
        Some((Pair { first: typed(&later.value), second: typed(&earlier.value), case }, has_results))
    };
    result.equal_choices = alike.into_iter().filter_map(pair).collect();
}
