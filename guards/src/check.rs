//! `upheld check`: files to facts, facts through the rules, verdicts to a report.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;
use upheld_facts::{Facts, Layout, Program, Request};
use upheld_registry::Registry;
use upheld_report::{Finding, Place, Report, Selection};

use crate::docs::{self, Library};
use crate::languages::Extracted;
use crate::mentions::{self, Mentions};
use crate::rules::source::{self as rules, Case};
use crate::subject::discover;
use crate::{Subject, Verdicts, coverage, keyed, published, settle, surface};

/// Everything that is known about the programs at one path.
pub(crate) struct Project {
    layout: Layout,
    pub subjects: Vec<Subject>,
    /// How many of `subjects` were discovered. The rest are source beside a program of the same name.
    pub programs: usize,
    /// From the source, or else from the registry.
    facts: Vec<Facts>,
    /// Of the source that is part of no subject.
    rest: Vec<Facts>,
    /// What the source says, where it was read.
    pub found: Vec<Option<Registry>>,
    library: Library,
}

impl Project {
    pub fn open(path: &Path) -> Result<Self> {
        let (languages, mut subjects) = discover(path)?;
        let layout = languages.layout.clone();
        let program_of = |subject: &Subject| layout.programs.iter().find(|it| Some(it.target) == subject.target);
        let read: Vec<Program> = subjects.iter().filter_map(program_of).cloned().collect();
        let keys: Vec<&str> = subjects.iter().flat_map(|it| it.surface.settings.keys()).map(String::as_str).collect();
        let request = Request { root: &subjects[0].root, keys: &keys };
        let (extracted, mut library) =
            rayon::join(|| languages.extract(&read, request), || Library::load(&layout, &subjects));
        let Extracted { programs: extracted, rest } = extracted?;
        let (programs, mut extracted) = (subjects.len(), extracted.into_iter());
        let mut extracted: Vec<Option<Facts>> =
            subjects.iter().map(|subject| subject.target.and_then(|_| extracted.next()?)).collect();
        for number in 0..programs {
            let subject = &subjects[number];
            let is_other = |facts: &mut Facts| coverage::is_another_program(subject, facts);
            if let Some(facts) = extracted[number].take_if(is_other) {
                subjects.push(subject.source_alone());
                extracted.push(Some(facts));
                library.add_undocumented_subject();
            }
        }
        let (mut facts, mut found) = (Vec::new(), Vec::new());
        for (subject, mut own) in subjects.iter_mut().zip(extracted) {
            subject
                .declared()
                .zip(own.as_mut())
                .into_iter()
                .for_each(|(declared, own)| keyed::add_settings(subject, declared, own));
            found.push(own.as_ref().map(|facts| surface::found(subject, facts)));
            found.last().into_iter().flatten().for_each(|found| surface::fill(subject, found));
            facts.push(own.unwrap_or_else(|| surface::declared(subject)));
        }
        Ok(Self { layout, subjects, programs, facts, rest, found, library })
    }

    pub fn case(&self, number: usize) -> Case<'_> {
        let program =
            mentions::Program::new(&self.layout, self.subjects.iter().zip(&self.facts).collect(), &self.rest, number);
        let mentions = Mentions::read(&program, self.library.pages(number, program.subject), &self.library);
        Case::new(program, self.found[number].as_ref(), mentions)
    }

    pub fn judge(&self, selection: &Selection) -> Result<Report> {
        self.subjects.iter().try_for_each(docs::named::require_matches)?;
        let ran: Vec<&str> =
            rules::RULES.iter().map(|(rule, _)| rule.id).chain(published::CHECKED.iter().copied()).collect();
        let mut groups: Vec<(&Subject, Verdicts)> = Vec::new();
        let mut reported: FxHashSet<(&str, String, Option<Place>)> = FxHashSet::default();
        let key = |finding: &Finding| (finding.rule, finding.name.clone(), finding.place.clone());
        // What several programs share is reported once: with one that has a registry, or else with the largest.
        let mut order: Vec<usize> = (0..self.subjects.len()).collect();
        order.sort_by_key(|number| {
            (
                self.subjects[*number].registry.is_none(),
                std::cmp::Reverse(
                    self.facts[*number].cli.commands.iter().map(|command| command.options.len() + 1).sum::<usize>(),
                ),
            )
        });
        for number in order {
            let subject = &self.subjects[number];
            let mut verdicts = rules::judge(&self.case(number));
            verdicts.extend(published::verdicts(subject)?);
            verdicts.attribute(&subject.name);
            // A flag that does nothing breaks the promise of each registry that has it.
            let is_own = |finding: &Finding| finding.rule.starts_with("flag-") && subject.registry.is_some();
            let is_repeated = |finding: &Finding| !is_own(finding) && reported.contains(&key(finding));
            let repeated: Vec<Finding> = verdicts.findings.extract_if(.., |finding| is_repeated(finding)).collect();
            repeated.iter().for_each(|finding| verdicts.undecided(finding.rule, &finding.name, None));
            reported.extend(verdicts.findings.iter().map(key));
            // Programs that share a file of waivers are settled together, or each would find the others' stale.
            let file = |subject: &Subject| subject.registry.as_ref().map(|loaded| loaded.path.clone());
            match groups.iter_mut().find(|(first, _)| subject.registry.is_some() && file(first) == file(subject)) {
                Some((_, shared)) => shared.extend(verdicts),
                None => groups.push((subject, verdicts)),
            }
        }
        let mut report = Report::default();
        groups.into_iter().for_each(|(subject, verdicts)| report.merge(settle(subject, verdicts, &ran, selection)));
        report.suppressed.sort();
        report.suppressed.dedup();
        let was_examined = |(subject, facts): (&Subject, &Facts)| {
            facts.examined || (subject.target.is_none() && subject.surface != Registry::new(&subject.name))
        };
        if !self.subjects.iter().zip(&self.facts).any(was_examined) {
            report.error =
                Some("nothing to check: looked for source that parses, and for members in upheld.toml".into());
        }
        Ok(report)
    }
}

/// Holds the source, the docs and the registry at `path` against each other. Builds and runs nothing.
pub fn check(path: &Path, selection: &Selection) -> Result<Report> {
    Project::open(path)?.judge(selection)
}

/// Applies the corrections that have exactly one candidate, and checks again. The notes say what was changed.
pub fn fix(path: &Path, selection: &Selection) -> Result<Report> {
    let mut changes = Vec::new();
    loop {
        let project = Project::open(path)?;
        let mut report = project.judge(selection)?;
        // A command line is judged up to its first fault, so a correction may bring the next to light.
        let applied = crate::fix::apply(&project.subjects[0].root, &report)?;
        if applied.is_empty() {
            report.notes.extend(changes);
            return Ok(report);
        }
        changes.extend(applied);
    }
}

/// The programs at `path`, which is a directory or a registry file.
pub fn subjects(path: &Path) -> Result<Vec<Subject>> {
    let (.., subjects) = discover(path)?;
    let needs_source = subjects.iter().any(|subject| subject.declared().is_none() && subject.target.is_some());
    if !needs_source {
        return Ok(subjects);
    }
    let project = Project::open(path)?;
    Ok(project.subjects.into_iter().take(project.programs).collect())
}
