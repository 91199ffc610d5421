//! `upheld init`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use upheld_guards::probe::Options;
use upheld_guards::{Adoption, Steps};
use upheld_registry::{Registry, is_within};
use upheld_report::{Outcome, counted};

use super::seconds;
use crate::output::{print, shown, tell};
use crate::progress::Bar;

/// Create the registry, upheld.toml, from the program's source or --help, and save its working examples for `probe`.
#[derive(Args)]
pub struct Init {
    /// The project's directory.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Write a waiver for everything that `check` and `probe` find today, so that only new findings fail.
    #[arg(long)]
    waive_existing: bool,
    /// Do not build the program or run its examples. No scenarios (saved runs for `probe`) are written.
    #[arg(long)]
    no_scenarios: bool,
    /// About how long to spend on running the examples and choosing among them.
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds, conflicts_with = "no_scenarios")]
    example_time: Duration,
    /// Run the program even if this system cannot sandbox it.
    #[arg(long)]
    unconfined: bool,
    /// A command line of a program in any language, whose flags are read from its --help.
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Init {
    pub fn run(self) -> Result<Outcome> {
        let steps =
            Steps { scenarios: (!self.no_scenarios).then_some(self.example_time), waivers: self.waive_existing };
        let adoption = self.step(|options| upheld_guards::init(&self.path, &self.command, steps, options))?;
        for (file, registry) in &adoption.written {
            print(&format!("wrote {}: {}\n", shown(file), inventory(registry)))?;
            if let Some(lack) = lack(registry).filter(|_| !self.no_scenarios) {
                let advice = "; `upheld record -- TEST-COMMAND` takes scenarios from the tests";
                tell("note", &format!("{lack}{}", if cfg!(target_os = "linux") { advice } else { "" }));
            }
        }
        if self.waive_existing {
            tell("note", "looking for findings to waive; if you stop this, none is waived until you run it again");
            for (file, count) in self.step(|options| upheld_guards::waive(&self.path, options))?.waived {
                print(&format!("waived {} in {}\n", counted(count, "existing finding"), shown(&file)))?;
            }
        }
        Ok(Outcome::Upheld)
    }

    /// Runs `work` under a progress bar, and then shows its warnings.
    fn step(&self, work: impl FnOnce(&Options) -> Result<Adoption>) -> Result<Adoption> {
        let bar = Bar::new(None);
        let mut options = Options::default();
        (options.runs.unconfined, options.runs.progress) = (self.unconfined, &bar);
        let adoption = work(&options)?;
        drop(bar);
        adoption.warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(adoption)
    }
}

/// What the examples left without a scenario.
fn lack(registry: &Registry) -> Option<String> {
    let is_run = |words: &&String| registry.scenarios.iter().any(|scenario| is_within(&scenario.command, words));
    match registry.commands.keys().filter(|words| !is_run(words)).count() {
        _ if registry.scenarios.is_empty() => Some("no example ran".to_owned()),
        0 => None,
        idle => Some(format!("no example ran for {idle} of {}", counted(registry.commands.len(), "command"))),
    }
}

fn inventory(registry: &Registry) -> String {
    let flags = registry.flags.len() + registry.commands.values().map(|command| command.flags.len()).sum::<usize>();
    let counts = [
        (registry.commands.len(), "command"),
        (flags, "flag"),
        (registry.settings.len(), "setting"),
        (registry.env.len(), "variable"),
        (registry.routes.len(), "route"),
        (registry.scenarios.len(), "scenario"),
    ];
    let present = counts.into_iter().filter(|(count, noun)| *count > 0 || *noun == "flag");
    present.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(", ")
}
