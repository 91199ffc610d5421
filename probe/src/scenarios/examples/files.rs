//! The files that an example starts among.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use upheld_registry::{Scenario, ScenarioFile};

use super::{Ran, Reader, Shown, line};

impl Reader<'_> {
    /// What the page has shown under this name, or else what the project has.
    fn known_file(&self, name: &str, shown: &Shown) -> Option<ScenarioFile> {
        let project = &self.project;
        let is_program = |path: &Path| self.runner.program.argv.iter().any(|word| Path::new(word).starts_with(path));
        let is_input = |path: &PathBuf| project.files.contains(path) && !is_program(path) && project.is_small(path);
        let own = || [&project.root, &project.top].map(|base| base.join(name)).into_iter().find(is_input);
        let printed = shown.get(name).filter(|text| self.secrets.mask(text) == **text);
        let printed = printed.and_then(|text| project.content(text.as_bytes(), false));
        printed.or_else(|| own().filter(|_| !self.registry.commands.contains_key(name)).map(|path| project.file(&path)))
    }

    /// The files and setup to try a line with: first those that it names, then also samples for those that are missing.
    /// A missing one may be the line's output, so the first are added first.
    pub(super) fn starts(&self, names: &[&str], writers: &[&Ran], shown: &Shown) -> Vec<Scenario> {
        let (mut start, mut missing) = (Scenario::default(), Vec::new());
        let scripts: Vec<&str> = writers.iter().map(|writer| writer.script.as_str()).collect();
        start.setup = (!scripts.is_empty()).then(|| scripts.join("\n"));
        start.files.extend(writers.iter().flat_map(|writer| writer.scenario.files.clone()));
        let is_written = |name: &str| writers.iter().flat_map(|writer| &writer.written).any(|it| it == name);
        for name in names.iter().filter(|name| !is_written(name)) {
            match self.known_file(name, shown) {
                Some(file) => drop(start.files.insert(name.to_string(), file)),
                None => {
                    let sample = line::ending(name).and_then(|ending| self.project.sample(ending));
                    missing.extend(sample.map(|path| (name.replace('*', "sample"), self.project.file(path))));
                }
            }
        }
        let with = |count: usize| {
            let mut start = start.clone();
            start.files.extend(missing[..count].iter().cloned());
            start
        };
        BTreeSet::from([0, 1, 2, usize::MAX].map(|count| missing.len().min(count))).into_iter().map(with).collect()
    }
}
