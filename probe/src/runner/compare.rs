//! Repeats two runs until their difference is sure, or gone.

use std::sync::atomic::Ordering;

use super::Sampler;
use super::sampler::Sample;
use super::situation::Variation;
use crate::evidence::difference::Difference;
use crate::evidence::echo::Terms;
use crate::evidence::observation::{Channel, Observation};

/// One side must deviate this often, while the other never does, for steadiness itself to be the effect.
const DEVIATIONS: usize = 14;
const MOST_ROUNDS: usize = 40;
/// How many runs of each kind must agree: where whole words come and go by themselves; in a program that is not yet
/// known to be steady; beside other members, or where another situation is noisy; and otherwise.
const AMID_CHANCE: usize = 9;
const UNTIL_KNOWN: usize = 5;
const IN_DOUBT: usize = 3;
const LEAST: usize = 2;
/// After this many repeats without a deviation, a line that comes in a fifth of the runs would have shown.
const REPEATS_TO_KNOW: usize = 32;

pub(crate) enum Outcome {
    Effect(Difference),
    Echo(Difference),
    Same,
    /// No difference was seen, in runs that vary too much to say that there is none.
    Unsteady,
    /// A run came to no end that can be compared.
    Cut(String),
}

impl Outcome {
    pub(crate) fn effect(self) -> Option<Difference> {
        if let Self::Effect(difference) = self { Some(difference) } else { None }
    }

    pub(crate) fn is_same(&self) -> bool {
        matches!(self, Self::Same | Self::Echo(_))
    }
}

/// Whether two kinds of run differ.
pub(crate) struct Question<'a> {
    pub(crate) before: (&'a Sampler<'a>, &'a Variation),
    pub(crate) after: (&'a Sampler<'a>, &'a Variation),
    pub(crate) channels: &'a [Channel],
    pub(crate) terms: &'a Terms,
}

/// A run of one kind between two of the other shows that no clock made the difference.
fn encloses(outer: &[Sample], inner: &[Sample]) -> bool {
    let lies_between = |middle: &Sample| {
        outer.iter().any(|one| one.ended <= middle.started) && outer.iter().any(|one| one.started >= middle.ended)
    };
    inner.iter().any(lies_between)
}

impl Question<'_> {
    pub(crate) fn answer(&self) -> Outcome {
        let sides = [self.before, self.after];
        let (mut wanted, is_first) = (1, !self.is_combination() && self.before.0.is_first_question(&self.terms.names));
        for (sampler, variation) in sides {
            sampler.first(variation);
        }
        loop {
            let [before, after] = sides.map(|(sampler, variation)| sampler.samples(variation));
            let [old, new] = [&before, &after].map(|side| side.iter().map(|sample| &*sample.seen).collect::<Vec<_>>());
            // A run that was cut once in a while, by load, is left out.
            let [old, new] =
                [old, new].map(|side| match side.iter().filter(|seen| seen.end.is_ok()).count() * 2 > side.len() {
                    true => Ok(side.into_iter().filter(|seen| seen.end.is_ok()).collect::<Vec<_>>()),
                    false => Err(side.iter().find_map(|seen| seen.end.clone().err()).unwrap_or_default()),
                });
            let (old, new) = match (old, new) {
                (Ok(old), Ok(new)) => (old, new),
                (Err(why), _) | (_, Err(why)) => return Outcome::Cut(why),
            };
            let alike =
                |seen: &&Observation| self.channels.iter().all(|channel| seen.on(*channel) == old[0].on(*channel));
            if old.iter().chain(&new).all(alike) {
                return Outcome::Same;
            }
            if let Some(how) = self.before.0.runner.stopped() {
                return Outcome::Cut(format!("was stopped {how}"));
            }
            if self.before.0.is_preview && self.before.0.is_steady() {
                let (real, echoed) = Difference::between(&old, &new, self.channels, self.terms);
                return if real.is_empty() { self.without_difference(real, echoed) } else { Outcome::Effect(real) };
            }
            // What the unchanged runs have shown to vary needs no repeat. Steadiness is asked about once, alone.
            if wanted == 1 && old.len() > 1 && !is_first {
                let (real, echoed) = Difference::between(&old, &new, self.channels, self.terms);
                if real.is_empty() && echoed.is_empty() && !real.unsteady {
                    return Outcome::Same;
                }
            }
            wanted = wanted.max(LEAST);
            let enclosed = encloses(&before, &after) || encloses(&after, &before);
            if enclosed && old.len().min(new.len()) >= wanted {
                let (real, echoed) = Difference::between(&old, &new, self.channels, self.terms);
                if real.is_empty() {
                    return self.without_difference(real, echoed);
                }
                let needed = self.samples_needed(&real);
                if needed <= wanted {
                    return Outcome::Effect(real);
                }
                wanted = needed;
                continue;
            }
            if !enclosed || old.len() < wanted || wanted > UNTIL_KNOWN {
                self.before.0.run(self.before.1);
            }
            if !enclosed || new.len() < wanted {
                self.after.0.run(self.after.1);
            }
        }
    }

    fn is_combination(&self) -> bool {
        self.before.1.terminal || !self.before.1.flags.is_empty()
    }

    fn samples_needed(&self, difference: &Difference) -> usize {
        let sampler = self.before.0;
        let is_steady_proof = |channel: Channel| difference.is_on(channel) && !sampler.is_noisy(channel);
        let least = match Channel::ALL.into_iter().any(is_steady_proof) {
            false => AMID_CHANCE,
            true if !sampler.is_well_known() => UNTIL_KNOWN,
            true if sampler.runner.deviations.load(Ordering::Relaxed) > 0 => IN_DOUBT,
            // Among the many combinations that are tried, one would sooner or later differ by chance.
            true if self.is_combination() => IN_DOUBT,
            true => LEAST,
        };
        difference.samples_needed().max(least)
    }

    fn without_difference(&self, real: Difference, echoed: Difference) -> Outcome {
        match real.lopsided {
            Some((channel, first_varies)) if echoed.is_empty() && self.only_one_varies(channel, first_varies) => {
                Outcome::Effect(Difference::of_steadiness(channel, first_varies))
            }
            _ if real.unsteady => Outcome::Unsteady,
            _ if echoed.is_empty() => Outcome::Same,
            _ => Outcome::Echo(echoed),
        }
    }

    /// As with `--sort` or `--shuffle`, whose effect is all in what varies.
    fn only_one_varies(&self, channel: Channel, first_varies: bool) -> bool {
        let (varied, steady) = if first_varies { (self.before, self.after) } else { (self.after, self.before) };
        let fixed = steady.0.first(steady.1);
        let mut deviations = 0;
        for round in 1..=MOST_ROUNDS {
            deviations += usize::from(varied.0.run(varied.1).on(channel) != fixed.on(channel));
            if steady.0.run(steady.1).on(channel) != fixed.on(channel) || round > 3 + 3 * deviations {
                return false;
            }
            if deviations == DEVIATIONS {
                return true;
            }
        }
        false
    }
}

impl Sampler<'_> {
    /// Whether its runs end in more than one way. Such a failure may be all the difference that there is.
    pub(crate) fn fails_at_times(&self, variation: &Variation) -> bool {
        let samples = self.samples(variation);
        let mut ends = samples.iter().filter_map(|sample| sample.seen.end.as_ref().ok());
        ends.next().is_some_and(|first| ends.any(|end| end != first))
    }

    /// The program has been repeated so often, in any situation, that its noise would have shown.
    fn is_well_known(&self) -> bool {
        self.runner.repeats.load(Ordering::Relaxed) >= REPEATS_TO_KNOW
    }

    pub(crate) fn compare(&self, before: &Variation, after: &Variation, terms: &Terms) -> Outcome {
        Question { before: (self, before), after: (self, after), channels: &Channel::ALL, terms }.answer()
    }

    /// As [`Sampler::compare`], with one run of each where the unchanged runs were all the same. For a control.
    pub(crate) fn looks_alike(&self, one: &Variation, other: &Variation, terms: &Terms) -> bool {
        let (runs, ours, theirs) = (self.samples(self.plain()), self.first(one), self.first(other));
        if ours.end != theirs.end || ours.end.is_err() {
            return false;
        }
        if self.is_steady() {
            return Difference::between(&[&ours], &[&theirs], &Channel::ALL, terms).0.is_empty();
        }
        // A channel that holds still by itself settles it without a repeat.
        let is_steady = |channel: &Channel| runs.iter().all(|run| run.seen.on(*channel) == runs[0].seen.on(*channel));
        let steady: Vec<Channel> = Channel::ALL.into_iter().filter(is_steady).collect();
        Difference::between(&[&ours], &[&theirs], &steady, terms).0.is_empty()
            && self.compare(one, other, terms).is_same()
    }

    /// As [`Sampler::looks_alike`], where a difference by chance would change a verdict.
    pub(crate) fn acts_alike(&self, one: &Variation, other: &Variation, terms: &Terms) -> bool {
        if self.is_well_known() && !Channel::ALL.into_iter().any(|channel| self.is_noisy(channel)) {
            self.looks_alike(one, other, terms)
        } else {
            self.compare(one, other, terms).is_same()
        }
    }
}
