//! `upheld init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use upheld_guards::effect::{self, Options};
use upheld_guards::{Subject, existing_waivers, subjects};
use upheld_registry::Registry;
use upheld_report::{Finding, Outcome, Selection, printable};

use super::probe::Bar;
use crate::output::print;

const FILE_NAME: &str = "upheld.toml";

/// Write upheld.toml from the source, or from a program's --help.
#[derive(Args)]
pub struct Init {
    /// The project's directory.
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Waive all that `check` and `probe` find today, so that only new findings fail.
    #[arg(long)]
    waive_existing: bool,
    /// Run the program even where namespaces are denied.
    #[arg(long)]
    unconfined: bool,
    /// A command line of a program in any language, whose flags are read from its --help.
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Init {
    pub fn run(self) -> Result<Outcome> {
        let bar = Bar::new();
        let mut options = Options::default();
        (options.unconfined, options.adopting, options.progress) = (self.unconfined, true, &bar);
        let planned = if self.command.is_empty() { self.plan_from_source()? } else { self.plan_from_help(&options)? };
        let mut told = String::new();
        for (file, registry) in &planned {
            upheld_registry::create(file, registry)?;
            told += &format!("wrote {}: {}\n", shown(file), inventory(registry));
        }
        if self.waive_existing {
            told += &self.waive(&options)?;
        }
        drop(bar);
        print(&printable(&told))?;
        Ok(Outcome::Upheld)
    }

    fn plan_from_help(&self, options: &Options) -> Result<Vec<(PathBuf, Registry)>> {
        let names_file = self.path.extension().is_some_and(|extension| extension == "toml");
        let file = std::path::absolute(if names_file { self.path.clone() } else { self.path.join(FILE_NAME) })?;
        if file.exists() {
            return self.already_there(&file);
        }
        let registry = effect::describe(&self.command, file.parent().unwrap_or(&self.path), options)?;
        Ok(vec![(file, registry)])
    }

    fn plan_from_source(&self) -> Result<Vec<(PathBuf, Registry)>> {
        let all = subjects(&self.path)?;
        let plan = |subject: &Subject| {
            let has_siblings = all.iter().filter(|other| other.dir == subject.dir).count() > 1;
            let name = if has_siblings { format!("{}.{FILE_NAME}", subject.name) } else { FILE_NAME.to_owned() };
            let mut registry = subject.surface.clone();
            if subject.cargo.is_some() {
                effect::add_scenarios(&mut registry, &subject.dir);
            }
            (subject.dir.join(name), registry)
        };
        let planned: Vec<_> = all.iter().filter(|subject| subject.registry.is_none()).map(plan).collect();
        match all.iter().find_map(|subject| subject.registry.as_ref()) {
            Some(loaded) if planned.is_empty() => self.already_there(&loaded.path),
            _ => Ok(planned),
        }
    }

    /// Waivers may be added to a registry that exists; nothing else is.
    fn already_there(&self, file: &Path) -> Result<Vec<(PathBuf, Registry)>> {
        if !self.waive_existing {
            bail!(
                "{} already exists, and is never overwritten\nhelp: `upheld sync` brings it in step with the source",
                shown(file)
            );
        }
        Ok(Vec::new())
    }

    fn findings(&self, subjects: &[Subject], options: &Options) -> Result<Vec<Finding>> {
        let everything = Selection::default();
        let mut findings = Vec::new();
        let probed = effect::probe(subjects, options, &everything)?;
        if let Some(error) = probed.error {
            let _ = writeln!(std::io::stderr(), "warning: not all could be probed: {}", printable(&error));
        }
        findings.extend(probed.findings);
        Ok(findings)
    }

    fn waive(&self, options: &Options) -> Result<String> {
        let subjects = subjects(&self.path)?;
        let findings = self.findings(&subjects, options)?;
        let mut told = String::new();
        for (subject, loaded) in subjects.iter().filter_map(|subject| Some((subject, subject.registry.as_ref()?))) {
            let waivers = existing_waivers(subject, &findings);
            if !waivers.is_empty() {
                // Several programs may share one file, so it is read anew.
                let text = upheld_registry::Loaded::open(&loaded.path)?.text;
                upheld_registry::replace(&loaded.path, &upheld_registry::add_waivers(&text, &waivers)?)?;
            }
            told += &format!("waived {} in {}\n", counted(waivers.len(), "existing finding"), shown(&loaded.path));
        }
        Ok(told)
    }
}

fn shown(file: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    file.strip_prefix(here).unwrap_or(file).display().to_string()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
