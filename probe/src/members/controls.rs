//! The runs that tell a refusal, or a swallowed argument, from an effect.

use std::sync::Arc;

use super::given::Given;
use super::member::{Arity, Source, positionals};
use crate::evidence::echo::{Terms, has_whole};
use crate::evidence::observation::{Channel, Observation};
use crate::evidence::refusal::{Controls, NONSENSE, Refusal};
use crate::runner::Sampler;
use crate::runner::situation::Variation;

/// Two runs that differ in what was given.
pub(super) struct Pair<'a> {
    pub(super) sampler: &'a Sampler<'a>,
    pub(super) without: &'a Variation,
    pub(super) with: &'a Variation,
    /// The one member that they differ in, and the run in which it is not given at all.
    pub(super) given: Option<(&'a Given<'a>, &'a Variation)>,
}

impl Controls for Pair<'_> {
    fn nonsense_name(&self) -> Arc<Observation> {
        let situation = &self.sampler.situation;
        let mut control = self.sampler.plain().clone();
        match self.given.map(|(given, _)| (given.source, given.member.depth(situation))) {
            Some((Source::File(key), _)) => {
                let table = key.rfind('.').map_or("", |dot| &key[..=dot]);
                control.settings.push((format!("{table}{NONSENSE}"), Some(1.into())));
            }
            Some((Source::Flag(_), depth)) => control.flags.push((depth, format!("--{NONSENSE}"))),
            _ => control.flags.push((situation.scenario.command.split_whitespace().count(), format!("--{NONSENSE}"))),
        }
        self.sampler.first(&control)
    }

    fn nonsense_value(&self) -> Option<Arc<Observation>> {
        let is_switch = |given: &Given| given.member.domain.arity == Arity::Switch || given.value.is_null();
        let (given, cleared) = self.given.filter(|(given, _)| !is_switch(given))?;
        let mut control = cleared.clone();
        let nonsense = Given { value: NONSENSE.into(), ..given.clone() };
        nonsense.add_to(&self.sampler.situation, &mut control).then(|| self.sampler.first(&control))
    }

    fn without_input(&self) -> Option<[Arc<Observation>; 2]> {
        self.sampler.without_input(self.without, self.with)
    }
}

impl Pair<'_> {
    /// With `guessed`, the value or the combination was a guess.
    pub(super) fn refusal(&self, terms: &Terms, guessed: bool) -> Option<Refusal> {
        let (run, plain) = (self.sampler.first(self.with), self.sampler.first(self.without));
        (run.lines != plain.lines).then(|| Refusal::of(&run, &plain, self, terms, guessed)).flatten()
    }

    /// Whether an added flag changes the run only by taking the words after it for its values.
    pub(super) fn swallows_arguments(&self, terms: &Terms) -> bool {
        let Some((given, _)) = self.given.filter(|(given, _)| matches!(given.source, Source::Flag(_))) else {
            return false;
        };
        let (sampler, situation) = (self.sampler, &self.sampler.situation);
        let depth = given.member.depth(situation);
        let below =
            situation.scenario.command.split_whitespace().nth(depth).filter(|_| self.with.command_words.is_none());
        let next = below.map(String::from).or(self.without.args.first().cloned());
        let added = self.with.flags.get(self.without.flags.len()..).unwrap_or_default();
        let Some(next) = next.filter(|_| !added.is_empty()) else { return false };
        // It acts as if the next word, or all arguments, had been left out.
        let mut shorter = self.without.clone();
        match below {
            Some(_) => shorter.command_words = Some(depth),
            None => drop(shorter.args.remove(0)),
        }
        let is_alike = |one: &Variation, other: &Variation| sampler.looks_alike(one, other, terms);
        if !is_alike(&shorter, self.with) && (below.is_some() || !is_alike(&self.without_arguments(0), self.with)) {
            return false;
        }
        // So may `--quiet`. But it still acts where there is a word to spare, or where no argument follows it.
        let (mut padded, mut moved) = (self.with.clone(), self.without.clone());
        padded.flags.push((depth, next));
        moved.args.extend(added.iter().map(|(_, word)| word.clone()));
        let may_take_many = given.member.domain.arity != Arity::Switch && below.is_none();
        is_alike(self.without, &padded) || (may_take_many && is_alike(self.without, &moved))
    }

    /// Whether taking a flag away changes the run only by leaving its further values behind as arguments.
    pub(super) fn leaves_values(&self, terms: &Terms) -> bool {
        let Some((given, _)) = self.given.filter(|(given, _)| matches!(given.source, Source::Flag(_))) else {
            return false;
        };
        let domain = &given.member.domain;
        let at = self.with.args.iter().zip(&self.without.args).take_while(|(with, without)| with == without).count();
        let is_followed = positionals(&self.sampler.situation, &self.without.args).contains(&at);
        let mut shorter = self.without.clone();
        if !(is_followed && (given.value.is_null() || (domain.repeatable && domain.arity != Arity::Switch))) {
            return false;
        }
        shorter.args.remove(at);
        [shorter, self.without_arguments(at)].iter().any(|run| self.sampler.looks_alike(self.with, run, terms))
    }

    /// Whether the word is no flag where it stands, as `-l` is not in `--exec wc -l`.
    /// A nonsense flag in its place is then not refused as it is elsewhere.
    pub(super) fn is_passed_on(&self) -> bool {
        let Some((given, _)) = self.given else { return false };
        let Source::Flag(typed) = given.source else { return false };
        let (mut replaced, nonsense) = (Variation { terminal: false, ..self.without.clone() }, format!("--{NONSENSE}"));
        let at = self.with.args.iter().zip(&self.without.args).take_while(|(with, without)| with == without).count();
        let (earlier, is_moved) = (&self.without.flags, self.with.args != self.without.args);
        match is_moved {
            true if at > 0 => replaced.args.insert(at, nonsense),
            false if !earlier.is_empty() => {
                replaced.flags.push((given.member.depth(&self.sampler.situation), nonsense))
            }
            _ => return false,
        }
        let control = self.nonsense_name();
        if control.succeeded() {
            return false;
        }
        let seen = self.sampler.first(&replaced);
        if earlier.last().is_some_and(|(_, word)| word == "--") {
            // Only a program that objects to other such words knows this one.
            let objects = |run: &Observation, word: &str| run.on(Channel::Stderr).iter().any(|it| has_whole(it, word));
            return !objects(&seen, &format!("--{NONSENSE}")) || objects(&self.sampler.first(self.with), typed);
        }
        // After a value, another program may be the one that refuses.
        let follows_a_value = is_moved || earlier.iter().any(|(_, word)| !word.starts_with('-'));
        let complaint = control.printed().find(|line| follows_a_value && line.contains(NONSENSE));
        complaint.map_or(seen.succeeded(), |complaint| !seen.printed().any(|line| line == complaint))
    }

    /// The run without the member, and without the arguments from this place on.
    fn without_arguments(&self, from: usize) -> Variation {
        let mut run = self.without.clone();
        let places = positionals(&self.sampler.situation, &run.args);
        places.into_iter().rev().filter(|at| *at >= from).for_each(|at| drop(run.args.remove(at)));
        run
    }
}
