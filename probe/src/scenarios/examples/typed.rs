//! The command line that was given to `upheld init`, as a scenario.

use std::path::{Component, Path};

use upheld_registry::Scenario;
use upheld_report::paths::{normalize, relative};
use upheld_sandbox::End;

use super::Reader;
use crate::members::baseline::{self, Health};
use crate::runner::{Sampler, UserFiles};
use crate::scenarios::project::{MOST_NAMED_ONE_BY_ONE, without_secrets};

impl Reader<'_> {
    /// With the files that it names. The error has the command line, and why it does not run.
    pub(super) fn typed(&self, typed: &Scenario) -> Result<Scenario, (String, String)> {
        let (mut scenario, mut secrets) = (typed.clone(), self.project.secrets());
        let here = std::env::current_dir().unwrap_or_default();
        scenario.name = "example".to_owned();
        let words = || typed.before.iter().chain(&typed.args);
        secrets.add_command(&Vec::from_iter(words().map(|word| if here.join(word).exists() { "-" } else { word })));
        scenario.before.iter_mut().chain(&mut scenario.args).for_each(|word| *word = without_secrets(&secrets, word));
        for name in words().filter_map(|word| word.rsplit('=').next()).filter(|name| !name.is_empty()) {
            let is_below =
                Path::new(name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            let path = normalize(&here.join(name));
            let inside: Vec<_> =
                self.project.below(&path).filter(|file| file.is_file()).take(MOST_NAMED_ONE_BY_ONE + 1).collect();
            if (1..=MOST_NAMED_ONE_BY_ONE).contains(&inside.len()) && is_below {
                scenario.files.extend(inside.into_iter().map(|file| (relative(&here, file), self.project.file(file))));
            } else if is_below && path.exists() {
                // An ignored file is named and not quoted, since the registry gets committed.
                scenario.files.insert(name.to_owned(), self.project.copy(&path));
            }
        }
        let situations = self.runner.situations(self.registry, &scenario, &UserFiles::default());
        let unprepared =
            |error: anyhow::Error| (self.runner.program.shown.join(" "), format!("cannot be prepared: {error:#}"));
        let sampler = Sampler::new(self.runner, situations.map_err(unprepared)?.swap_remove(0));
        if let Health::Failed(why) = baseline::examine(&sampler, true) {
            return Err((sampler.shown(sampler.plain()), why));
        }
        if let Ok(End::Exited(status @ 1..)) = sampler.first(sampler.plain()).end {
            scenario.expect.status = Some(status);
        }
        Ok(scenario)
    }
}
