//! Gives one knob its values in one situation, until something changes.

use serde_json::Value;
use upheld_registry::typed;
use upheld_report::Kind;

use super::knob::{Arity, Knob, Way, positionals};
use super::{case, values};
use crate::effect::evidence::difference::Difference;
use crate::effect::evidence::echo::Spoken;
use crate::effect::evidence::refusal::{Ground, Refusal};
use crate::effect::facts::Case;
use crate::effect::lab::situation::{Situation, Variation};
use crate::effect::lab::{Outcome, Stage};

const MOST_OFFERS: usize = 8;

/// A value, given to a knob in one way.
#[derive(Debug, Clone)]
pub(super) struct Given<'k> {
    pub(super) knob: &'k Knob,
    pub(super) way: &'k Way,
    pub(super) value: Value,
    /// The other form: `--flag=value` for `--flag value`, `1` for `true`.
    pub(super) alternate: bool,
    pub(super) guessed: bool,
}

impl Given<'_> {
    /// False if this way cannot say this value.
    pub(super) fn add_to(&self, situation: &Situation, variation: &mut Variation) -> bool {
        let (domain, text) = (&self.knob.domain, typed(&self.value));
        match self.way {
            Way::Flag(flag) => {
                let is_long = flag.len() > 2;
                let is_last_command =
                    self.knob.depth(situation) == situation.scenario.command.split_whitespace().count();
                let joined = || vec![format!("{flag}{}{text}", if is_long { "=" } else { "" })];
                let prefers_joined = text.starts_with('-') || (is_long && domain.repeatable);
                let words = match domain.arity {
                    Arity::Switch if self.alternate => vec![flag.clone(), text],
                    Arity::Switch if self.value == !self.knob.is_negated_by(flag) => vec![flag.clone()],
                    Arity::Switch => return false,
                    // Before an argument, some parsers would take that for the flag's value.
                    _ if self.value.is_null()
                        && !self.alternate
                        && is_last_command
                        && !variation.args.contains(&"--".into()) =>
                    {
                        variation.args.push(flag.clone());
                        Vec::new()
                    }
                    _ if self.value.is_null() => vec![flag.clone()],
                    _ if domain.value_name.contains(' ') && !self.alternate => {
                        let count = domain.value_name.split_whitespace().count();
                        [flag.clone()]
                            .into_iter()
                            .chain(text.split_whitespace().cycle().take(count).map(String::from))
                            .collect()
                    }
                    arity if (prefers_joined || arity == Arity::Optional) != self.alternate => joined(),
                    _ => vec![flag.clone(), text],
                };
                variation.flags.extend(words.into_iter().map(|word| (self.knob.depth(situation), word)));
            }
            _ if self.value.is_null() => return false,
            Way::Position(index) => {
                let places = positionals(situation, &variation.args);
                match places.get(*index) {
                    Some(at) => variation.args[*at] = text,
                    None if places.len() == *index => {
                        let separator = variation.args.iter().position(|word| situation.has_last && word == "--");
                        variation.args.insert(separator.unwrap_or(variation.args.len()), text);
                    }
                    None => return false,
                }
            }
            Way::Last => {
                variation.args.extend(["--".to_owned()].into_iter().chain(shlex::split(&text).unwrap_or(vec![text])))
            }
            Way::Env(name) => {
                let digit = self.value.as_bool().filter(|_| self.alternate).map(|value| u8::from(value).to_string());
                variation.env.insert(name.clone(), digit.unwrap_or(text));
            }
            Way::File(key) => variation.settings.push((key.clone(), Some(self.value.clone()))),
        }
        true
    }

    fn has_alternate(&self) -> bool {
        match self.way {
            Way::Flag(_) if self.knob.domain.arity == Arity::Switch => self.knob.topic.kind == Kind::Setting,
            // Set apart from its flag, an optional value would be taken for an argument.
            Way::Flag(_) => self.knob.domain.arity == Arity::Value || self.value.is_null(),
            Way::Env(_) => self.value.is_boolean(),
            _ => false,
        }
    }
}

/// What else is given in both runs.
#[derive(Debug, Clone, Default)]
pub(super) struct Context<'k> {
    pub(super) company: Vec<Given<'k>>,
    pub(super) terminal: bool,
    /// The program may refuse the company. Only lifting that refusal counts then, as `--force` does.
    pub(super) strained: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Witness<'k> {
    pub(super) context: Context<'k>,
    pub(super) given: Given<'k>,
    pub(super) difference: Difference,
    pub(super) case: Case,
}

/// What came of the attempts that proved nothing.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally<'k> {
    /// Taken without complaint and without effect.
    pub(super) silent: Vec<(Given<'k>, Case)>,
    pub(super) refused: Vec<(Given<'k>, Refusal, Case)>,
    /// Why silence cannot be trusted.
    pub(super) doubt: Option<String>,
    /// A run did not end, and the next would not either.
    pub(super) cut: bool,
}

/// One knob in one situation and context.
pub(super) struct Trial<'a, 'k> {
    pub(super) stage: &'a Stage<'a>,
    knob: &'k Knob,
    pub(super) context: Context<'k>,
    /// The run with the company, before and after what the scenario gives to the knob is taken out.
    whole: Variation,
    pub(super) cleared: Variation,
    pub(super) own: Option<Value>,
    /// The program does not run without the knob, so values are compared with the scenario's own.
    pub(super) required: bool,
}

impl<'k> Tally<'k> {
    /// The values that the program named in refusing a guess.
    pub(super) fn offers(&self) -> Vec<Given<'k>> {
        let offered = self
            .refused
            .iter()
            .filter(|(given, ..)| given.guessed)
            .map(|(given, refusal, _)| (given, refusal.offers()));
        let Some((given, offers)) = offered.into_iter().find(|(_, offers)| !offers.is_empty()) else {
            return Vec::new();
        };
        offers.into_iter().take(MOST_OFFERS).map(|offer| Given { value: offer.into(), ..given.clone() }).collect()
    }
}

impl<'a, 'k> Trial<'a, 'k> {
    /// `None` if the company is refused.
    pub(super) fn new(stage: &'a Stage<'a>, knob: &'k Knob, context: Context<'k>) -> Option<Self> {
        let situation = &stage.situation;
        let mut whole = Variation { terminal: context.terminal, ..stage.plain().clone() };
        for given in &context.company {
            given.knob.clear(situation, &mut whole);
            given.add_to(situation, &mut whole).then_some(())?;
        }
        let mut cleared = whole.clone();
        let own = knob.clear(situation, &mut cleared);
        let mut trial = Self { stage, knob, context, whole, cleared, own, required: false };
        if !trial.context.company.is_empty() {
            let fine = stage.first(&trial.whole).end.is_ok()
                && (trial.context.strained
                    || trial.refusal(&trial.whole, stage.plain(), &Spoken::default(), true).is_none());
            fine.then_some(())?;
        }
        if trial.own.is_some() {
            let never_ends = || stage.first(&trial.cleared).end.is_err();
            let is_refused = || trial.refusal(&trial.cleared, &trial.whole, &trial.spoken([]), true).is_some();
            // A switch such as `--force` has no other value, and lifting a refusal is its effect.
            trial.required =
                trial.cleared == trial.whole || never_ends() || (knob.domain.arity != Arity::Switch && is_refused());
        }
        Some(trial)
    }

    pub(super) fn spoken<'v>(&'v self, values: impl IntoIterator<Item = &'v Value>) -> Spoken {
        let speaker = self.stage.lab.program.shown.join(" ");
        self.knob.spoken(&self.stage.situation, &speaker, values.into_iter().chain(&self.own))
    }

    fn refusal(&self, run: &Variation, plain: &Variation, spoken: &Spoken, wary: bool) -> Option<Refusal> {
        let (run, plain) = (self.stage.first(run), self.stage.first(plain));
        if run.lines == plain.lines {
            return None;
        }
        Refusal::of(&run, &plain, Some(&self.stage.control(self.knob.depth(&self.stage.situation))), spoken, wary)
    }

    /// A program that takes a nonsense flag may also take, and ignore, a form that it cannot parse.
    fn is_lenient(&self) -> bool {
        self.stage.control(self.knob.depth(&self.stage.situation)).end == self.stage.first(self.stage.plain()).end
    }

    /// The run in which all of `givens` are given.
    pub(super) fn with(&self, givens: &[&Given]) -> Option<Variation> {
        let mut variation = self.cleared.clone();
        givens.iter().all(|given| given.add_to(&self.stage.situation, &mut variation)).then_some(variation)
    }

    /// A program that lists its directory must find the configuration file in both runs.
    pub(super) fn without(&self, way: &Way) -> Variation {
        let mut variation = if self.required { self.whole.clone() } else { self.cleared.clone() };
        if let (Way::File(key), false) = (way, self.required) {
            variation.settings.push((key.clone(), None));
        }
        variation
    }

    /// `given` in a form that the program takes, and its run; or the refusal.
    pub(super) fn accepted(&self, given: &Given<'k>) -> Option<Result<(Given<'k>, Variation), (Refusal, Case)>> {
        let (without, spoken) = (self.without(given.way), self.spoken([&given.value]));
        let wary = given.guessed || !self.context.company.is_empty();
        let with = self.with(&[given])?;
        let Some(refusal) = self.refusal(&with, &without, &spoken, wary) else {
            return Some(Ok((given.clone(), with)));
        };
        if given.has_alternate() {
            let other = Given { alternate: !given.alternate, ..given.clone() };
            let is_taken = |with: &Variation| {
                let (run, plain) = (self.stage.first(with), self.stage.first(&without));
                run.end == plain.end && !(self.is_lenient() && run.lines == plain.lines)
            };
            let with = self.with(&[&other]).filter(is_taken);
            if let Some(with) = with.filter(|with| self.refusal(with, &without, &spoken, wary).is_none()) {
                return Some(Ok((other, with)));
            }
        }
        Some(Err((refusal, case(self.stage, &without, &with, None))))
    }

    fn may_ignore_the_form(&self, given: &Given) -> bool {
        matches!(given.way, Way::Env(_)) || (self.knob.domain.arity == Arity::Value && self.is_lenient())
    }

    pub(super) fn attempt(&self, given: &Given<'k>, tally: &mut Tally<'k>) -> Option<Witness<'k>> {
        if self.required && self.own.as_ref().is_some_and(|own| typed(own) == typed(&given.value)) {
            return None;
        }
        let (given, with) = match self.accepted(given)? {
            Ok(accepted) => accepted,
            Err((refusal, case)) => {
                tally.refused.push((given.clone(), refusal, case));
                return None;
            }
        };
        if self.context.strained && self.stage.first(&with).end != self.stage.first(self.stage.plain()).end {
            return None;
        }
        let without = self.without(given.way);
        let outcome = self.stage.compare(&without, &with, &self.spoken([&given.value]));
        let case = |difference| case(self.stage, &without, &with, difference);
        match &outcome {
            Outcome::Effect(difference) => {
                return Some(Witness {
                    context: self.context.clone(),
                    given,
                    case: case(Some(difference)),
                    difference: difference.clone(),
                });
            }
            Outcome::Same if given.has_alternate() && !given.alternate && self.may_ignore_the_form(&given) => {
                tally.silent.push((given.clone(), case(None)));
                let other = Given { alternate: true, ..given };
                // A refusal of this form would only lead back to the first.
                self.accepted(&other)?.ok().filter(|(taken, _)| taken.alternate)?;
                return self.attempt(&other, &mut Tally::default());
            }
            Outcome::Same => tally.silent.push((given, case(None))),
            Outcome::Echo(echo) => tally.silent.push((given, case(Some(echo)))),
            Outcome::Unsteady => {
                tally.doubt =
                    Some(format!("{} varies too much to show that nothing changed", self.stage.situation.label()))
            }
            Outcome::Cut(why) => {
                (tally.doubt, tally.cut) = (Some(format!("`{}` {why}", self.stage.shown(&with))), true)
            }
        }
        None
    }

    pub(super) fn candidates(&self, way: &'k Way) -> Vec<Given<'k>> {
        let values = values::candidates(self.knob, &self.stage.situation, self.own.as_ref());
        values
            .into_iter()
            .map(|(value, guessed)| Given { knob: self.knob, way, value, alternate: false, guessed })
            .collect()
    }

    /// Tries every value in one way, and then those that the program's refusals offer.
    pub(super) fn search(&self, way: &'k Way, tally: &mut Tally<'k>) -> Option<Witness<'k>> {
        let mut queue = std::collections::VecDeque::from(self.candidates(way));
        let mut has_offers = false;
        // Failing in another way is weaker proof than working, so it is kept for last.
        let mut by_failure = None;
        while let Some(given) = queue.pop_front().filter(|_| !tally.cut) {
            let refused_before = tally.refused.len();
            if let Some(witness) = self.attempt(&given, tally) {
                let fails = self.with(&[&witness.given]).is_some_and(|with| !self.stage.first(&with).succeeded());
                if !(fails && given.guessed) {
                    return Some(witness);
                }
                by_failure.get_or_insert(witness);
            }
            match tally.refused.get(refused_before) {
                Some((_, refusal, _)) if refusal.ground == Ground::Unknown => break,
                Some(_) if !has_offers => {
                    for offer in tally.offers().into_iter().rev() {
                        queue.push_front(Given { way, ..offer });
                        has_offers = true;
                    }
                }
                _ => {}
            }
        }
        by_failure
    }
}
