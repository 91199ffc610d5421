//! A scenario's own scripts.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use upheld_registry::{Registry, Scenario};
use upheld_sandbox::Files;

use super::situation::{Situation, Variation, timeout};
use super::{Run, Runner, UserFiles, limits, shell_line};

/// A script with the variables and files that it starts from.
type Setup = (String, BTreeMap<String, String>, Files);
type Prepared = Arc<OnceLock<Result<Files, String>>>;

/// What each `setup` left, since many scenarios share one.
#[derive(Default)]
pub(super) struct Setups(Mutex<Vec<(Setup, Prepared)>>);

impl Setups {
    fn slot(&self, setup: Setup) -> Prepared {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().find(|(other, _)| *other == setup).map(|(_, slot)| slot.clone());
        known.unwrap_or_else(|| all.push_mut((setup, Prepared::default())).1.clone())
    }
}

impl Runner<'_> {
    /// Each mode of `scenario`, with the files that its `setup` leaves.
    pub(crate) fn situations(
        &self,
        registry: &Registry,
        scenario: &Scenario,
        start: &UserFiles,
    ) -> Result<Vec<Situation>> {
        let mut situations = Situation::all(registry, scenario, &self.program.root, start)?;
        for situation in &mut situations {
            situation.timeout = self.options.timeout.map_or(Ok(situation.timeout), timeout)?;
            if let Some(script) = &situation.scenario.setup {
                let slot = self.setups.slot((script.clone(), situation.plain.env.clone(), situation.files().clone()));
                let files = slot.get_or_init(|| self.prepared(situation, script).map_err(|error| format!("{error:#}")));
                let files = files.clone().map_err(|why| anyhow!(why));
                situation.start.files = files.with_context(|| format!("the `setup` of {}", situation.label()))?;
                situation.find_templates();
            }
        }
        Ok(situations)
    }

    /// The words that run a scenario's script. Any that follow them are its arguments.
    pub(super) fn shell(&self, options: &str, script: &str) -> [String; 4] {
        ["sh", options, &script.replace("{program}", &shell_line(&self.program.argv)), "sh"].map(String::from)
    }

    /// Runs a shell script among the situation's files, up to the first command that fails.
    pub(crate) fn run_script(&self, situation: &Situation, script: &str) -> Result<Run> {
        let mut bare = situation.clone();
        (bare.scenario.command, bare.scenario.around, bare.stdin, bare.listen) = Default::default();
        let run = Variation { env: situation.plain.env.clone(), ..Variation::default() };
        self.execute(&self.shell("-ec", script), &bare, &run, false)
    }

    fn prepared(&self, situation: &Situation, script: &str) -> Result<Files> {
        let done = self.run_script(situation, script)?;
        let complaint = String::from_utf8_lossy(&done.output.stderr);
        let (ending, refused) =
            (limits::ending(&done.output, self.sandbox.quota()), limits::refusals(&done.output.refused));
        ensure!(done.output.succeeded(), "{ending}\n{}{refused}", complaint.trim_end());
        let mut files = done.files?;
        // A placeholder is filled anew for each run.
        for (path, entry) in situation.files().iter() {
            let filled = done.own_files.as_ref().and_then(|own| own.get(path)).map(|entry| &entry.content);
            if filled
                .is_some_and(|filled| *filled != entry.content && Some(filled) == files.get(path).map(|it| &it.content))
            {
                files.insert(path, entry.content.clone(), entry.mode)?;
            }
        }
        Ok(files)
    }
}
