//! Candidates from the example command lines of the docs and of `--help`.

mod files;
mod line;
mod run;
mod typed;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use upheld_registry::{Registry, Scenario, is_within};
use upheld_report::Secrets;

use super::project::Project;
use super::select::{Selection, select};
use super::{Candidate, Origin};
use crate::runner::Runner;

/// How many examples of one page are kept, and how many with the same commands and flags.
const MOST_ON_A_PAGE: usize = 300;
const MOST_ALIKE: usize = 2;
const MOST_SETUP_LINES: usize = 4;

/// The code blocks of a document or help text.
pub type Page = Vec<Block>;

#[derive(Default)]
pub struct Block {
    /// The sentence before it, which may say which file it shows.
    pub intro: String,
    pub text: String,
    /// Its text read as commands, each without its prompt.
    pub commands: Vec<String>,
}

/// The files that a page has shown so far, by name.
type Shown<'p> = HashMap<&'p str, &'p str>;

/// A line that has run.
struct Ran {
    /// With `{program}` where it starts the program.
    script: String,
    scenario: Scenario,
    /// The files that the whole line changes.
    written: Vec<String>,
    has_results: bool,
}

struct Reader<'a> {
    runner: &'a Runner<'a>,
    registry: &'a Registry,
    project: Project,
    secrets: Secrets,
    /// No further line is run after this.
    deadline: Instant,
    untried: AtomicUsize,
}

/// The scenarios to keep of the examples on `pages`, of `typed`, and of the commands that run without arguments.
/// Half of `time` is for running the examples, and half for finding those in which a member matters.
pub fn from_examples(
    runner: &Runner,
    registry: &Registry,
    pages: &[Page],
    typed: Option<&Scenario>,
    time: Duration,
) -> Result<Selection> {
    let project = Project::at(&runner.program.root);
    let (deadline, untried) = (Instant::now() + time / 2, AtomicUsize::new(0));
    let reader = Reader { runner, registry, secrets: project.secrets(), project, deadline, untried };
    let is_leaf = |words: &&str| !registry.commands.keys().any(|other| other != words && is_within(other, words));
    let listed = registry.commands.iter().filter(|(_, command)| !command.hidden).map(|(words, _)| words.as_str());
    let commands: Vec<&str> = listed.chain([""]).filter(is_leaf).collect();
    let lines = pages.iter().flatten().flat_map(|block| &block.commands);
    runner.options.progress.expect(3 * lines.filter_map(|it| line::script(it, &registry.program.name)).count());
    let candidates = runner.in_parallel(false, || {
        let documented = pages.par_iter().with_max_len(1).flat_map_iter(|page| reader.read(page));
        let all = documented.chain(commands.into_par_iter().filter_map(|command| reader.bare(command)));
        all.map(|scenario| Candidate { scenario, origin: Origin::Example }).collect()
    })?;
    let mut selection = select(runner, registry, candidates, &[], Some(deadline + time / 2))?;
    (selection.dropped, selection.untried) = (Vec::new(), reader.untried.load(Ordering::Relaxed));
    match typed.map(|typed| reader.typed(typed)) {
        Some(Ok(scenario)) => {
            let is_same = |it: &Scenario| {
                (&it.command, &it.before, &it.args) == (&scenario.command, &scenario.before, &scenario.args)
            };
            selection.scenarios.retain(|it| it.fixture.is_some() || !is_same(it));
            selection.scenarios.iter_mut().filter(|it| it.name == scenario.name).for_each(|it| it.name += "-command");
            selection.scenarios.insert(0, scenario);
        }
        Some(Err(dropped)) => selection.dropped.push(dropped),
        None => {}
    }
    Ok(selection)
}

impl Reader<'_> {
    /// The examples of one page that run. A line may need the files that those before it made or showed.
    fn read(&self, page: &Page) -> Vec<Scenario> {
        let (mut found, mut writers, mut shown) = (Vec::new(), Vec::<(usize, Ran)>::new(), Shown::new());
        let (name, mut alike) = (&self.registry.program.name, HashMap::<Vec<&str>, usize>::new());
        for (number, block) in page.iter().enumerate() {
            if block.commands.iter().all(|it| line::script(it, name).is_none()) {
                shown.extend(line::last_file(&block.intro).map(|file| (file, block.text.as_str())));
            }
            for text in block.commands.iter().filter(|it| self.secrets.mask(it) == **it) {
                let own = line::script(text, name);
                let count = alike.entry(line::outline(text, self.registry)).or_default();
                // A manual has many examples that differ only in their arguments.
                let is_wanted = if own.is_some() {
                    *count < MOST_ALIKE && found.len() < MOST_ON_A_PAGE
                } else {
                    line::makes_files(text)
                };
                let script = own.as_ref().unwrap_or(text);
                if !is_wanted || (self.runner.unconfined().is_some() && !line::stays_in_place(script)) {
                    continue;
                }
                if Instant::now() > self.deadline {
                    self.untried.fetch_add(usize::from(own.is_some()), Ordering::Relaxed);
                    continue;
                }
                let names = line::file_names(text);
                let is_named = |file: &String| names.contains(&file.as_str()) && !shown.contains_key(file.as_str());
                let needed = writers.iter().filter(|(block, ran)| *block == number || ran.written.iter().any(is_named));
                let needed: Vec<&Ran> = needed.map(|(_, ran)| ran).take(MOST_SETUP_LINES).collect();
                let mut starts = self.starts(&names, &needed, &shown);
                starts.extend(needed.first().map(|_| self.starts(&names, &[], &shown)).unwrap_or_default());
                let Some(ran) = self.first_that_runs(script, starts) else { continue };
                *count += usize::from(own.is_some());
                found.extend(own.is_some().then(|| ran.scenario.clone()));
                writers.extend((!ran.written.is_empty()).then_some((number, ran)));
            }
        }
        found
    }
}
