//! What else must hold of a knob that has an effect: in each channel, spelling and choice, and at its default.

use serde_json::Value;
use upheld_registry::typed;

use super::knob::{Knob, Way};
use super::search::{Context, Given, Tally, Trial, Witness};
use super::study::{Search, Visit};
use super::{case, values};
use crate::effect::evidence::refusal::Ground;
use crate::effect::facts::{Case, Gap, Pair, Refused, Study};
use crate::effect::lab::Outcome;

const MOST_CHOICES: usize = 24;
/// These stand for whichever other choice suits.
const DEFERRING_CHOICES: [&str; 4] = ["auto", "automatic", "default", "detect"];

type Proof<'a> = (Trial<'a, 'a>, &'a Witness<'a>);

pub(super) fn examine<'a>(search: &'a Search<'a>, knob: &'a Knob, visits: &'a [Visit<'a>], study: &mut Study) {
    let proof = |visit: &'a Visit<'a>| {
        let witness = visit.witness.as_ref()?;
        Some((Trial::new(visit.stage, knob, witness.context.clone())?, witness))
    };
    let proofs: Vec<Proof> = visits.iter().filter_map(proof).collect();
    let Some(first) = proofs.first() else { return };
    for (trial, witness) in proofs.iter().filter(|(trial, _)| !trial.required) {
        let working = channels(knob, trial, witness, study);
        precedence(trial, &working, study);
    }
    if !knob.is_about_the_program() {
        spellings(knob, first, study);
    }
    let plain = || visits.iter().filter_map(|visit| Trial::new(visit.stage, knob, Context::default()));
    let elsewhere: Vec<Trial> = plain().collect();
    let trials = || proofs.iter().map(|(trial, _)| trial).chain(&elsewhere);
    study.false_default = trials().find_map(|trial| false_default(trial, &first.1.given));
    // A scenario that failed might have been the one to tell two choices apart.
    let has_failed = search.ground.failed.iter().any(|(stage, _)| knob.applies_in(&stage.situation));
    if !search.ground.scope.tentative && !has_failed {
        let terminal = Context { terminal: true, ..Context::default() };
        let on_terminal = visits.iter().map(|visit| (visit.stage, terminal.clone()));
        let in_company = visits
            .iter()
            .take(2)
            .flat_map(|visit| search.contexts(visit.stage, knob, "").into_iter().map(|context| (visit.stage, context)));
        let further = on_terminal.chain(in_company).filter_map(|(stage, context)| Trial::new(stage, knob, context));
        choices(&first.1.given, &trials().collect::<Vec<_>>(), further, study);
    }
}

/// Returns a value that works for each channel that does.
fn channels<'a>(knob: &'a Knob, trial: &Trial<'a, 'a>, witness: &Witness<'a>, study: &mut Study) -> Vec<Given<'a>> {
    let mut working = Vec::new();
    for way in knob.ways_in(&trial.stage.situation) {
        let mut tally = Tally::default();
        let same_value = Given { way, alternate: false, ..witness.given.clone() };
        let own = (way == witness.given.way).then(|| witness.clone());
        if let Some(found) =
            own.or_else(|| trial.attempt(&same_value, &mut tally)).or_else(|| trial.search(way, &mut tally))
        {
            working.push(found.given);
            continue;
        }
        let (what, is_same) = (way.noun(), |given: &Given| given.value == witness.given.value);
        if let Some((_, case)) = tally.silent.iter().find(|(given, _)| is_same(given)).filter(|_| tally.doubt.is_none())
        {
            if !study.silent_channels.iter().any(|gap| gap.silent == what) {
                let working = witness.given.way.noun();
                study.silent_channels.push(Gap {
                    silent: what,
                    working,
                    case: case.clone(),
                    proof: witness.case.clone(),
                });
            }
        } else if let Some((_, refusal, case)) =
            tally.refused.first().filter(|_| !study.refusals.iter().any(|known| known.what == what))
        {
            // How a list is written in a flag or a variable is the program's own affair.
            if refusal.ground == Ground::Unknown || !witness.given.value.is_array() {
                study.refusals.push(Refused { what, reason: refusal.reason(), case: case.clone(), certain: true });
            }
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
        trial.stage.compare(&before, &after, &trial.spoken(one.iter().chain(other).map(|given| &given.value)));
    let difference = if let Outcome::Effect(difference) = &outcome { Some(difference) } else { None };
    let case = case(trial.stage, &before, &after, difference);
    Some((outcome, case))
}

/// With two values in two channels, the run must not be that of the lower channel's value.
fn precedence<'a>(trial: &Trial<'a, 'a>, working: &[Given<'a>], study: &mut Study) {
    for (index, high) in working.iter().enumerate() {
        for low in &working[index + 1..] {
            if study.inversions.iter().any(|known| known.first == high.way.noun() && known.second == low.way.noun()) {
                continue;
            }
            let domain = &high.knob.domain;
            let others =
                trial.candidates(low.way).into_iter().map(|given| given.value).filter(|value| *value != high.value);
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
            study.inversions.extend(orders.find_map(inversion).map(|case| Pair {
                first: high.way.noun(),
                second: low.way.noun(),
                case,
            }));
        }
    }
}

fn spellings<'a>(knob: &'a Knob, (trial, witness): &Proof<'a>, study: &mut Study) {
    for alias in &knob.aliases {
        let main = knob.ways.iter().find(|way| std::mem::discriminant(*way) == std::mem::discriminant(alias));
        let Some(Ok((main, _))) = main.and_then(|way| trial.accepted(&Given { way, ..witness.given.clone() })) else {
            continue;
        };
        let (Way::Flag(spelt) | Way::File(spelt)) = alias else { continue };
        match trial.accepted(&Given { way: alias, alternate: false, ..main.clone() }) {
            // The short form of a flag whose value is optional may take none.
            _ if knob.domain.arity == super::knob::Arity::Optional && !main.value.is_null() => {}
            Some(Err((refusal, case))) => study.refusals.push(Refused {
                what: format!("`{spelt}`"),
                reason: refusal.reason(),
                case,
                certain: true,
            }),
            Some(Ok((other, _))) => {
                if let Some((Outcome::Effect(_), case)) = compared(trial, &[&main], &[&other]) {
                    study.unlike_spellings.push(Pair { first: spelt.clone(), second: knob.topic.name.clone(), case });
                }
            }
            None => {}
        }
    }
}

fn false_default<'a>(trial: &Trial<'a, 'a>, working: &Given<'a>) -> Option<(String, Case)> {
    let value = working.knob.domain.default.clone().filter(|default| values::is_literal(default) && !trial.required)?;
    // Giving a list may add to it.
    if working.knob.domain.repeatable || value.is_array() {
        return None;
    }
    let given = |way| Given {
        way,
        value: value.clone(),
        guessed: true,
        alternate: working.alternate && way == working.way,
        ..working.clone()
    };
    // Some variables mean yes by being set at all.
    let ways =
        working.knob.ways_in(&trial.stage.situation).filter(|way| !(value.is_boolean() && matches!(way, Way::Env(_))));
    let witness = ways.into_iter().find_map(|way| trial.attempt(&given(way), &mut Tally::default()))?;
    Some((typed(&value), witness.case))
}

fn choices<'a>(
    working: &Given<'a>,
    trials: &[&Trial<'a, 'a>],
    further: impl Iterator<Item = Trial<'a, 'a>>,
    study: &mut Study,
) {
    let domain = &working.knob.domain;
    let mut taken: Vec<Given> = Vec::new();
    for choice in domain.choices.iter().take(MOST_CHOICES) {
        let given = Given { value: choice.clone(), guessed: false, ..working.clone() };
        let mut answers = trials.iter().filter_map(|trial| trial.accepted(&given));
        match answers.next() {
            Some(Err((refusal, case))) if answers.all(|answer| answer.is_err()) => {
                let (what, certain) = (format!("the choice `{}`", typed(choice)), refusal.ground != Ground::Crash);
                study.refusals.push(Refused { what, reason: refusal.reason(), case, certain });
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
    let mut alike: Vec<(&Given, &Given, Option<Case>)> =
        all_pairs.filter(|(earlier, later, _)| meaning(earlier) != meaning(later)).collect();
    let mut tell_apart = |trial: &Trial| {
        alike.retain_mut(|(earlier, later, seen)| match compared(trial, &[earlier], &[later]) {
            Some((outcome, case)) => {
                seen.get_or_insert(case);
                outcome.is_same()
            }
            None => false,
        });
        alike.is_empty()
    };
    if !trials.iter().any(|trial| tell_apart(trial)) {
        further.into_iter().any(|trial| tell_apart(&trial));
    }
    alike.dedup_by_key(|(_, later, _)| later.value.clone());
    let pair = |(earlier, later, case): (&Given, &Given, Option<Case>)| {
        Some(Pair { first: typed(&later.value), second: typed(&earlier.value), case: case? })
    };
    study.twins = alike.into_iter().filter_map(pair).collect();
}
