//! Takes one member away, or gives it its values, in one situation, until something changes.

use std::collections::VecDeque;

use serde_json::Value;
use upheld_registry::typed;

use super::controls::Pair;
use super::given::Given;
use super::member::{Arity, Member, Source};
use super::{case, values};
use crate::evidence::difference::Difference;
use crate::evidence::echo::Terms;
use crate::evidence::refusal::{Cause, Refusal};
use crate::facts::Case;
use crate::runner::situation::Variation;
use crate::runner::{Outcome, Sampler};

const MOST_OFFERS: usize = 6;

/// How both runs of a comparison depart from the scenario.
#[derive(Debug, Clone, Default)]
pub(super) struct Combination<'k> {
    pub(super) added: Vec<Given<'k>>,
    pub(super) removed: Vec<&'k Member>,
    pub(super) terminal: bool,
    /// The member's own command is run, without the scenario's subcommand and arguments.
    pub(super) own_command: bool,
    /// The member follows a `--`, as one does that acts on the next argument.
    pub(super) after_dashes: bool,
    /// It gives what the member is declared or was said to need.
    pub(super) is_remedy: bool,
    /// The program may refuse what is added. Only lifting that refusal counts then, as `--force` does.
    pub(super) may_be_refused: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Proof<'k> {
    pub(super) combination: Combination<'k>,
    pub(super) given: Given<'k>,
    pub(super) difference: Difference,
    pub(super) case: Case,
    /// The run with the member succeeds, or ends as the one without it does.
    pub(super) works: bool,
    /// It prints something else altogether, as a flag that lists plugins does.
    pub(super) replaces_output: bool,
}

/// What came of the attempts that proved nothing.
#[derive(Debug, Clone, Default)]
pub(super) struct Attempts<'k> {
    /// Taken without complaint and without effect.
    pub(super) silent: Vec<(Given<'k>, Case)>,
    pub(super) refused: Vec<(Given<'k>, Refusal, Case)>,
    /// Why silence cannot be trusted.
    pub(super) doubt: Option<String>,
    /// A run did not end, and the next would not either.
    pub(super) cut: bool,
}

impl<'k> Attempts<'k> {
    /// The values that the program named in refusing a guess.
    pub(super) fn offers(&self) -> Vec<Given<'k>> {
        let is_about_value = |refusal: &Refusal| matches!(refusal.cause, Cause::BadValue | Cause::Usage);
        let guesses = self.refused.iter().filter(|(given, refusal, _)| given.guessed && is_about_value(refusal));
        let mut offered = guesses.map(|(given, refusal, _)| (given, refusal.offers()));
        let Some((given, offers)) = offered.find(|(_, offers)| !offers.is_empty()) else { return Vec::new() };
        offers.into_iter().take(MOST_OFFERS).map(|offer| Given { value: offer.into(), ..given.clone() }).collect()
    }
}

/// One member in one situation and combination.
pub(super) struct Trial<'a> {
    pub(super) sampler: &'a Sampler<'a>,
    member: &'a Member,
    pub(super) combination: Combination<'a>,
    /// The run with the combination, before and after what the scenario gives to the member is taken out.
    whole: Variation,
    cleared: Variation,
    pub(super) own: Option<Given<'a>>,
    /// The program does not run without the member, so values are compared with the scenario's own.
    pub(super) required: bool,
}

impl<'a> Trial<'a> {
    /// `None` if the combination is refused.
    pub(super) fn new(sampler: &'a Sampler<'a>, member: &'a Member, combination: Combination<'a>) -> Option<Self> {
        let (situation, plain) = (&sampler.situation, sampler.plain());
        let mut whole = plain.clone();
        combination.removed.iter().for_each(|other| drop(other.clear(situation, &mut whole)));
        for given in &combination.added {
            given.member.clear(situation, &mut whole);
            given.add_to(situation, &mut whole).then_some(())?;
        }
        whole.flags.extend(combination.after_dashes.then(|| (member.depth(situation), "--".to_owned())));
        let is_changed = whole != *plain;
        whole.terminal = combination.terminal;
        if is_changed {
            let before = Variation { terminal: combination.terminal, ..plain.clone() };
            let pair = Pair { sampler, without: &before, with: &whole, given: None };
            let end = sampler.first(&whole).end.clone().ok()?;
            let is_taken = || Ok(end) == sampler.first(plain).end || sampler.first(&whole).has_results();
            let is_fine =
                || sampler.first(&whole).succeeded() || (is_taken() && pair.refusal(&Terms::default(), true).is_none());
            (combination.may_be_refused || is_fine()).then_some(())?;
        }
        if combination.own_command {
            (whole.command_words, whole.args) = (Some(member.depth(situation)), Vec::new());
        }
        let mut cleared = whole.clone();
        let own = member.clear(situation, &mut cleared).map(|(source, value)| Given::new(member, source, value, false));
        let mut trial = Self { sampler, member, combination, whole, cleared, own, required: false };
        if trial.own.is_some() {
            // A switch such as `--force` has no other value, and lifting a refusal is its effect.
            let lifts = member.domain.arity == Arity::Switch && !member.is_required_by_another;
            trial.required = trial.cleared == trial.whole
                || sampler.first(&trial.cleared).end.is_err()
                || (!lifts && trial.refusal_without().is_some());
        }
        Some(trial)
    }

    pub(super) fn terms<'v>(&'v self, values: impl IntoIterator<Item = &'v Value>) -> Terms {
        let (program, own) = (self.sampler.runner.program.shown.join(" "), self.own.iter().map(|own| &own.value));
        self.member.terms(&self.sampler.situation, &program, values.into_iter().chain(own))
    }

    /// How the program objects if the scenario's own value is taken away.
    fn refusal_without(&self) -> Option<Refusal> {
        let pair = Pair { sampler: self.sampler, without: &self.whole, with: &self.cleared, given: None };
        pair.refusal(&Terms { values: Vec::new(), ..self.terms([]) }, true)
    }

    fn pair<'p>(&'p self, without: &'p Variation, with: &'p Variation, given: &'p Given<'a>) -> Pair<'p> {
        Pair { sampler: self.sampler, without, with, given: Some((given, &self.cleared)) }
    }

    /// A program that takes a nonsense flag may also take, and ignore, a form that it cannot parse.
    fn is_lenient(&self) -> bool {
        self.sampler.control(self.member.depth(&self.sampler.situation)).end
            == self.sampler.first(self.sampler.plain()).end
    }

    /// The run in which all of `givens` are given.
    pub(super) fn with(&self, givens: &[&Given]) -> Option<Variation> {
        let mut variation = self.cleared.clone();
        givens.iter().all(|given| given.add_to(&self.sampler.situation, &mut variation)).then_some(variation)
    }

    /// A program that lists its directory must find the configuration file in both runs.
    fn without(&self, source: &Source) -> Variation {
        let mut variation = if self.required { self.whole.clone() } else { self.cleared.clone() };
        if let (Source::File(key), false) = (source, self.required) {
            variation.settings.push((key.clone(), None));
        }
        variation
    }

    /// `given` in a form that the program takes, and its run; or the refusal.
    pub(super) fn accepted(&self, given: &Given<'a>) -> Option<Result<(Given<'a>, Variation), (Refusal, Case)>> {
        let (without, terms) = (self.without(given.source), self.terms([&given.value]));
        let guessed = given.guessed || given.value.is_null() || !self.combination.added.is_empty();
        let with = self.with(&[given])?;
        let Some(refusal) = self.pair(&without, &with, given).refusal(&terms, guessed) else {
            return Some(Ok((given.clone(), with)));
        };
        // A complaint that quotes a guess shows that the form was understood.
        let is_understood = given.guessed && refusal.quotes(&typed(&given.value)) && refusal.cause == Cause::BadValue;
        if given.has_alternate() && !is_understood {
            let other = Given { alternate: !given.alternate, ..given.clone() };
            let is_taken = |with: &Variation| {
                let (run, plain) = (self.sampler.first(with), self.sampler.first(&without));
                run.end == plain.end
                    && !(self.is_lenient() && run.lines == plain.lines)
                    && self.pair(&without, with, &other).refusal(&terms, guessed).is_none()
            };
            if let Some(with) = self.with(&[&other]).filter(is_taken) {
                return Some(Ok((other, with)));
            }
        }
        Some(Err((refusal, case(self.sampler, &without, &with, None))))
    }

    fn may_ignore_the_form(&self, given: &Given) -> bool {
        matches!(given.source, Source::Env(_)) || (self.member.domain.arity == Arity::Value && self.is_lenient())
    }

    /// Compares two runs of which neither was refused. `is_misread` may still take the proof away.
    fn compare(
        &self,
        pair: &Pair,
        given: &Given<'a>,
        is_misread: fn(&Pair, &Terms) -> bool,
        attempts: &mut Attempts<'a>,
    ) -> Option<Proof<'a>> {
        let (sampler, terms) = (self.sampler, self.terms([&given.value]));
        let case = |difference: Option<&Difference>| case(sampler, pair.without, pair.with, difference);
        let is_among_arguments = self.combination.after_dashes || pair.with.args != pair.without.args;
        match sampler.compare(pair.without, pair.with, &terms) {
            Outcome::Effect(_) if !self.required && pair.is_passed_on() => {}
            Outcome::Effect(_) if !self.required && is_misread(pair, &terms) => {
                let with = sampler.shown(pair.with);
                attempts.doubt = Some(format!("`{with}` differs only because it takes the next argument for a value"));
            }
            Outcome::Effect(_) if sampler.fails_at_times(pair.with) && !sampler.fails_at_times(pair.without) => {
                attempts.doubt = Some(format!("`{}` fails in some runs and not in others", sampler.shown(pair.with)));
            }
            Outcome::Effect(difference) => {
                let (with, without) = (sampler.first(pair.with), sampler.first(pair.without));
                let (combination, works) = (self.combination.clone(), with.succeeded() || with.end == without.end);
                let (before, after) = (without.vocabulary(), with.vocabulary());
                let (case, replaces_output) =
                    (case(Some(&difference)), before.intersection(&after).count() * 2 < before.len());
                return Some(Proof { combination, given: given.clone(), case, difference, works, replaces_output });
            }
            Outcome::Same if !self.required && is_among_arguments && pair.is_passed_on() => {}
            Outcome::Same => attempts.silent.push((given.clone(), case(None))),
            Outcome::Echo(echo) => attempts.silent.push((given.clone(), case(Some(&echo)))),
            Outcome::Unsteady => {
                let label = sampler.situation.label();
                attempts.doubt = Some(format!("{label} varies too much to show that nothing changed"));
            }
            Outcome::Cut(why) => {
                (attempts.doubt, attempts.cut) = (Some(format!("`{}` {why}", sampler.shown(pair.with))), true)
            }
        }
        None
    }

    pub(super) fn attempt(&self, given: &Given<'a>, attempts: &mut Attempts<'a>) -> Option<Proof<'a>> {
        if self.required && self.own.as_ref().is_some_and(|own| typed(&own.value) == typed(&given.value)) {
            return None;
        }
        let (given, with) = match self.accepted(given)? {
            Ok(accepted) => accepted,
            Err((refusal, case)) => {
                attempts.refused.push((given.clone(), refusal, case));
                return None;
            }
        };
        let end = |run: &Variation| self.sampler.first(run).end.clone();
        if self.combination.may_be_refused && end(&with) != end(self.sampler.plain()) {
            return None;
        }
        let (without, silent_before) = (self.without(given.source), attempts.silent.len());
        let proof = self.compare(
            &self.pair(&without, &with, &given),
            &given,
            |pair, terms| pair.swallows_arguments(terms),
            attempts,
        );
        let is_silent = attempts.silent.get(silent_before).is_some_and(|(_, case)| case.diff.is_empty());
        if is_silent && given.has_alternate() && !given.alternate && self.may_ignore_the_form(&given) {
            let other = Given { alternate: true, ..given };
            // A refusal of this form would only lead back to the first.
            self.accepted(&other)?.ok().filter(|(taken, _)| taken.alternate)?;
            return self.attempt(&other, &mut Attempts::default());
        }
        proof
    }

    /// Compares the scenario's very command with the same command without the member.
    pub(super) fn take_away(&self, attempts: &mut Attempts<'a>) -> Option<Proof<'a>> {
        let own = self.own.as_ref()?;
        let pair = self.pair(&self.cleared, &self.whole, own);
        if self.required {
            let proof = self.search(own.source, values::MOST_GUESSES, &[], attempts);
            // Where no other value is taken either, the run depends on this one, unless the parser insists on it.
            let is_needed = || {
                self.refusal_without().is_some_and(|it| it.cause == Cause::Unclear && !it.quotes(&self.member.id.name))
            };
            let is_open = proof.is_none() && attempts.silent.is_empty() && matches!(own.source, Source::Flag(_));
            let is_needed = is_open && self.sampler.first(&self.whole).succeeded() && is_needed();
            return proof.or_else(|| is_needed.then(|| self.compare(&pair, own, |_, _| false, attempts)).flatten());
        }
        // A scenario that is there to fail, as a test of an error message is, shows nothing about the member.
        if pair.refusal(&self.terms([]), false).is_some() {
            return None;
        }
        self.compare(&pair, own, |pair, terms| pair.leaves_values(terms), attempts)
    }

    pub(super) fn candidates(&self, source: &'a Source) -> Vec<Given<'a>> {
        let values = values::candidates(self.member, &self.sampler.situation, self.own.as_ref().map(|own| &own.value));
        values.into_iter().map(|(value, guessed)| Given::new(self.member, source, value, guessed)).collect()
    }

    /// Tries the declared values, then guesses until this many are taken, and those that a refusal offers.
    /// No guess is one of the `hopeless` values.
    pub(super) fn search(
        &self,
        source: &'a Source,
        guesses: usize,
        hopeless: &[Value],
        attempts: &mut Attempts<'a>,
    ) -> Option<Proof<'a>> {
        let mut queue = VecDeque::from(self.candidates(source));
        let (silent_before, mut has_offers) = (attempts.silent.len(), false);
        // Failing in another way is weaker proof than working, so it is kept for last.
        let mut by_failure = None;
        while let Some(given) = queue.pop_front().filter(|_| !attempts.cut) {
            let taken = attempts.silent[silent_before..].iter().filter(|(given, _)| given.guessed);
            if given.guessed && (taken.count() >= guesses || hopeless.contains(&given.value)) {
                continue;
            }
            let refused_before = attempts.refused.len();
            match self.attempt(&given, attempts) {
                Some(proof) if proof.works || !given.guessed => return Some(proof),
                Some(proof) => drop(by_failure.get_or_insert(proof)),
                None => {}
            }
            match attempts.refused.get(refused_before) {
                Some((_, refusal, _)) if refusal.cause == Cause::UnknownName => break,
                Some(_) if !has_offers => {
                    for offer in attempts.offers().into_iter().rev() {
                        queue.push_front(Given { source, ..offer });
                        has_offers = true;
                    }
                }
                _ => {}
            }
        }
        by_failure
    }
}
