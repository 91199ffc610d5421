//! Repeats two runs until their difference is sure, or gone.

use super::Stage;
use super::situation::Variation;
use super::stage::Sample;
use crate::effect::evidence::difference::Difference;
use crate::effect::evidence::echo::Spoken;
use crate::effect::evidence::observation::{Channel, Observation};

/// One side must deviate this often, while the other never does, for steadiness itself to be the effect.
const DEVIATIONS: usize = 8;
const MOST_ROUNDS: usize = 20;
/// How many runs of each kind must agree where whole words come and go by themselves, and beside other members.
const AMID_CHANCE: usize = 9;
const IN_COMPANY: usize = 4;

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
    pub(crate) before: (&'a Stage<'a>, &'a Variation),
    pub(crate) after: (&'a Stage<'a>, &'a Variation),
    pub(crate) channels: &'a [Channel],
    pub(crate) spoken: &'a Spoken,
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
        let mut wanted = 1;
        for (stage, variation) in sides {
            stage.first(variation);
        }
        loop {
            let [before, after] = sides.map(|(stage, variation)| stage.samples(variation));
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
            wanted = wanted.max(2);
            let enclosed = encloses(&before, &after) || encloses(&after, &before);
            if enclosed && old.len().min(new.len()) >= wanted {
                let (real, echoed) = Difference::between(&old, &new, self.channels, self.spoken);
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
            if !enclosed || old.len() < wanted || wanted > 4 {
                self.before.0.run(self.before.1);
            }
            if !enclosed || new.len() < wanted {
                self.after.0.run(self.after.1);
            }
        }
    }

    fn samples_needed(&self, difference: &Difference) -> usize {
        let (stage, before) = self.before;
        let is_steady_proof = |channel: Channel| difference.is_on(channel) && !stage.is_fickle(channel);
        let least = match Channel::ALL.into_iter().any(is_steady_proof) {
            false => AMID_CHANCE,
            // Among the many companies that are tried, one would sooner or later differ by chance.
            true if before.terminal || !before.flags.is_empty() => IN_COMPANY,
            true => 0,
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

impl Stage<'_> {
    pub(crate) fn compare(&self, before: &Variation, after: &Variation, spoken: &Spoken) -> Outcome {
        Question { before: (self, before), after: (self, after), channels: &Channel::ALL, spoken }.answer()
    }
}
