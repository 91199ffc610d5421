//! A scenario's own scripts.

use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use upheld_registry::{Registry, Scenario};
use upheld_sandbox::Files;

use super::situation::{Situation, Variation};
use super::{Inputs, Lab, limits, shell_line};

impl Lab<'_> {
    /// Each mode of `scenario`, with the files that its `setup` leaves.
    pub(crate) fn situations(
        &self,
        registry: &Registry,
        scenario: &Scenario,
        start: &Inputs,
    ) -> Result<Vec<Situation>> {
        let mut situations = Situation::all(registry, scenario, &self.program, start)?;
        for (situation, script) in situations.iter_mut().zip(scenario.setup.iter().cycle()) {
            situation.files =
                self.prepared(situation, script).with_context(|| format!("the `setup` of {}", situation.label()))?;
        }
        Ok(situations)
    }

    /// The words that run a scenario's script. Any that follow them are its arguments.
    pub(super) fn shell(&self, options: &str, script: &str) -> [String; 4] {
        ["sh", options, &script.replace("{program}", &shell_line(&self.program.argv)), "sh"].map(String::from)
    }

    fn prepared(&self, situation: &Situation, script: &str) -> Result<Files> {
        let mut bare = situation.clone();
        (bare.scenario.command, bare.scenario.around, bare.stdin, bare.listen) = Default::default();
        let run = Variation { env: situation.plain.env.clone(), ..Variation::default() };
        let done = self.perform(&self.shell("-ec", script), &bare, &run, &AtomicBool::new(false))?;
        let complaint = String::from_utf8_lossy(&done.output.stderr);
        let (ending, refused) =
            (limits::ending(&done.output, self.sandbox.quota()), limits::refusals(&done.output.refused));
        ensure!(done.output.succeeded(), "{ending}\n{}{refused}", complaint.trim_end());
        let mut files = done.files?;
        // A placeholder is filled anew for each run.
        for (path, entry) in situation.files.iter() {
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
