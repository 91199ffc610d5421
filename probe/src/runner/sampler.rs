//! A situation, and every run that was made in it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;
use upheld_registry::typed;

use super::situation::{Situation, Variation};
use super::{Run, Runner, shell_line};
use crate::evidence::observation::{Channel, Observation};
use crate::evidence::refusal::NONSENSE;

/// The first and the latest runs of a variation are kept.
const FIRST_KEPT: usize = 5;
const MOST_KEPT: usize = 16;

#[derive(Clone)]
pub(super) struct Sample {
    pub(super) seen: Arc<Observation>,
    pub(super) started: Instant,
    pub(super) ended: Instant,
}

pub(crate) struct Sampler<'a> {
    pub(crate) runner: &'a Runner<'a>,
    pub(crate) situation: Situation,
    /// Its runs only choose among scenarios, so a difference from a steady run needs no repeat.
    pub(crate) is_preview: bool,
    samples: Mutex<HashMap<Variation, Vec<Sample>>>,
    /// The unchanged run leaves a process behind, so waiting for it to go is in vain.
    leaks: AtomicBool,
    /// The channels on which runs of one kind have differed in more than numbers.
    noisy: [AtomicBool; Channel::ALL.len()],
    /// The members of which it has been asked whether they make the runs steady.
    asked: Mutex<HashSet<Vec<String>>>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(runner: &'a Runner<'a>, situation: Situation) -> Self {
        Self {
            runner,
            situation,
            is_preview: false,
            samples: Mutex::default(),
            leaks: AtomicBool::new(false),
            noisy: Default::default(),
            asked: Mutex::default(),
        }
    }

    fn cache(&self) -> MutexGuard<'_, HashMap<Variation, Vec<Sample>>> {
        self.samples.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn plain(&self) -> &Variation {
        &self.situation.plain
    }

    pub(crate) fn execute(&self, variation: &Variation) -> Result<Run> {
        self.runner.execute(&self.runner.program.argv, &self.situation, variation, self.leaks.load(Ordering::Relaxed))
    }

    /// Makes one more run.
    pub(crate) fn run(&self, variation: &Variation) -> Arc<Observation> {
        let started = Instant::now();
        let seen = match self.execute(variation) {
            Ok(run) => run.observe(&self.situation, variation),
            Err(error) => Observation::new(Err(format!("could not be run: {error:#}"))),
        };
        if variation == self.plain() && !seen.survivors.is_empty() {
            self.leaks.store(true, Ordering::Relaxed);
        }
        let ended = Instant::now();
        let mut cache = self.cache();
        let samples = cache.entry(variation.clone()).or_default();
        if let Some(earlier) = samples.first().filter(|earlier| earlier.seen.end.is_ok() && seen.end.is_ok()) {
            self.runner.repeats.fetch_add(1, Ordering::Relaxed);
            for channel in Channel::ALL.into_iter().filter(|channel| seen.differs_in_words(&earlier.seen, *channel)) {
                // A difference in order alone is repeated more often in any case.
                let [ours, theirs] = [&seen, &*earlier.seen].map(|run| run.on(channel).len());
                let is_reordered =
                    ours == theirs && seen.on(channel).iter().take(200).all(|it| earlier.seen.on(channel).contains(it));
                self.runner.deviations.fetch_add(usize::from(!is_reordered), Ordering::Relaxed);
                self.noisy[channel as usize].store(true, Ordering::Relaxed);
            }
        }
        let seen = samples
            .iter()
            .find(|sample| *sample.seen == seen)
            .map_or_else(|| Arc::new(seen.clone()), |sample| sample.seen.clone());
        if samples.len() == MOST_KEPT {
            samples.remove(FIRST_KEPT);
        }
        samples.push(Sample { seen: seen.clone(), started, ended });
        seen
    }

    pub(super) fn is_noisy(&self, channel: Channel) -> bool {
        self.noisy[channel as usize].load(Ordering::Relaxed)
    }

    /// True the first time that it is called with the names of a member.
    pub(super) fn is_first_question(&self, names: &[String]) -> bool {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(names.to_vec())
    }

    /// How many different runs have been made. Unlike the number of runs, it does not depend on their timing.
    pub(crate) fn variations(&self) -> usize {
        self.cache().len()
    }

    /// The unchanged run has been repeated, and was the same each time.
    pub(super) fn is_steady(&self) -> bool {
        let runs = self.samples(self.plain());
        runs.len() > 1 && runs.iter().all(|run| run.seen == runs[0].seen)
    }

    pub(super) fn samples(&self, variation: &Variation) -> Vec<Sample> {
        self.cache().get(variation).cloned().unwrap_or_default()
    }

    /// The runs so far, which are at least `least`.
    pub(crate) fn runs(&self, variation: &Variation, least: usize) -> Vec<Arc<Observation>> {
        for _ in self.samples(variation).len()..least {
            self.run(variation);
        }
        self.samples(variation).into_iter().map(|sample| sample.seen).collect()
    }

    pub(crate) fn first(&self, variation: &Variation) -> Arc<Observation> {
        let known = self.cache().get(variation).and_then(|samples| samples.first().map(|sample| sample.seen.clone()));
        known.unwrap_or_else(|| self.run(variation))
    }

    /// What the program does with a flag that it cannot know, given after `depth` command words.
    pub(crate) fn control(&self, depth: usize) -> Arc<Observation> {
        self.first(&Variation { flags: vec![(depth, format!("--{NONSENSE}"))], ..self.plain().clone() })
    }

    /// The unchanged run and `changed` with their input emptied, if they have any.
    pub(crate) fn without_input(&self, plain: &Variation, changed: &Variation) -> Option<[Arc<Observation>; 2]> {
        self.situation
            .has_input()
            .then(|| [plain, changed].map(|it| self.first(&Variation { without_input: true, ..it.clone() })))
    }

    /// The first run of each variation that `wanted` picks, the simplest first.
    pub(crate) fn history(&self, wanted: impl Fn(&Observation) -> bool) -> Vec<(Variation, Arc<Observation>)> {
        let cache = self.cache();
        let firsts = cache.iter().filter_map(|(variation, samples)| Some((variation, &samples.first()?.seen)));
        let picked = firsts.filter(|(variation, seen)| {
            wanted(seen) && !variation.without_input && !format!("{variation:?}").contains(NONSENSE)
        });
        let mut history: Vec<_> = picked.map(|(variation, seen)| (variation.clone(), seen.clone())).collect();
        history.sort_by_cached_key(|(variation, _)| {
            (variation != self.plain(), variation.terminal, variation.flags.len(), format!("{variation:?}"))
        });
        history
    }

    /// The run as a person would type it.
    pub(crate) fn shown(&self, variation: &Variation) -> String {
        // What is passed on from the caller may be secret.
        let is_told = |name: &String, value: &String| {
            self.plain().env.get(name) != Some(value) || std::env::var(name).ok().as_ref() != Some(value)
        };
        let told = variation.env.iter().filter(|(name, value)| is_told(name, value));
        let mut line: String = told.map(|(name, value)| format!("{name}={} ", shell_line([value]))).collect();
        line += &shell_line(self.runner.program.shown.iter().chain(&self.situation.words(variation)));
        let settings = variation
            .settings
            .iter()
            .filter_map(|(key, value)| Some(format!("{key} = {} in the file", typed(value.as_ref()?))));
        let call = variation.tested_call.and_then(|index| variation.calls.get(index));
        let call = call.map(|call| {
            format!("then {} {} {}", call.method, call.target, call.body.as_deref().unwrap_or_default())
                .trim_end()
                .to_owned()
        });
        let remarks: Vec<String> = settings
            .chain(self.situation.scenario.around.iter().map(|_| "inside `around`".to_owned()))
            .chain(variation.terminal.then(|| "on a terminal".to_owned()))
            .chain(call)
            .collect();
        if remarks.is_empty() { line } else { format!("{line}  # {}", remarks.join(", ")) }
    }
}
