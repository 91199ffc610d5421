//! `upheld record`: scenarios from the starts that a test suite makes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use upheld_probe::scenarios::{Selection, Watcher, from_tests};
use upheld_probe::{Runner, shell_line};
use upheld_registry::{Loaded, Scenario, add_recorded, without_recorded};
use upheld_report::Secrets;
use upheld_sandbox::{End, Start};

use super::{Options, program, registered};
use crate::Subject;

/// What [`record`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recording {
    /// How the test command ended, if it failed.
    pub failure: Option<String>,
    pub programs: Vec<Recorded>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Recorded {
    pub name: String,
    pub registry: PathBuf,
    /// How often the tests started it. Its registry is unchanged if they never did.
    pub starts: usize,
    pub selection: Selection,
}

/// Runs `tests`, and saves scenarios in each registry at `path` whose program they start.
pub fn record(path: &Path, tests: &[String], options: &Options) -> Result<Recording> {
    let all = crate::subjects(path)?;
    if all.iter().all(|subject| subject.registry.is_none()) {
        bail!(
            "no upheld.toml in {}\nhelp: `upheld init` writes one, which says which program to watch for",
            path.display()
        );
    }
    let subjects = registered(&all, options.binary.as_deref())?;
    let mut watcher = Watcher::default();
    for subject in &subjects {
        // A refusal to run the program should come before the tests, which may take long.
        let idle = upheld_probe::Program { argv: Vec::new(), shown: Vec::new(), root: subject.dir.clone() };
        Runner::new(idle, &subject.surface, options.runs)?;
        watcher.add(&subject.surface, &subject.dir);
    }
    let (name, args) = tests.split_first().context("no test command follows `--`")?;
    let mut command = Command::new(name);
    command.args(args).stdin(Stdio::null());
    let (end, starts) =
        upheld_sandbox::record(command, watcher).with_context(|| format!("cannot run and trace `{name}`"))?;
    let failure = (end != End::Exited(0)).then(|| end.to_string());
    if starts.is_empty() {
        let names: Vec<String> = subjects.iter().map(|subject| format!("`{}`", subject.name)).collect();
        let mut secrets = Secrets::of_environment();
        secrets.add_command(tests);
        bail!(
            "the tests never started {}{}, so nothing was saved\n\
             help: upheld sees only tests that start the program as a process, not those that call its code; check that `{}` runs such tests, and that `name` and `run` under [program] are right",
            names.join(" or "),
            failure.map(|end| format!(" and ended with {end}")).unwrap_or_default(),
            secrets.mask(&shell_line(tests))
        );
    }
    let save = |(number, subject): (usize, &&Subject)| {
        let own: Vec<&Start> = starts.iter().filter(|start| start.program == number).collect();
        let registry = subject.registry.as_ref().map(|loaded| loaded.path.clone()).unwrap_or_default();
        let selection = if own.is_empty() {
            Selection::default()
        } else {
            save(subject, &registry, &own, failure.is_some(), options)?
        };
        Ok(Recorded { name: subject.name.clone(), registry, starts: own.len(), selection })
    };
    let programs = subjects.iter().enumerate().map(save).collect::<Result<_>>()?;
    Ok(Recording { failure, programs })
}

/// Tests that failed may have stopped early, so what was recorded before is then a candidate too.
fn save(
    subject: &Subject,
    file: &Path,
    starts: &[&Start],
    keeps_earlier: bool,
    options: &Options,
) -> Result<Selection> {
    let loaded = Loaded::open(file)?;
    let (text, rest) = without_recorded(&loaded.text)?;
    let (before, mut registry) = (&loaded.registry, subject.surface.clone());
    let is_replaced = |old: &&Scenario| keeps_earlier && !rest.scenarios.contains(old);
    let mut earlier: Vec<Scenario> =
        before.scenarios.iter().filter(is_replaced).map(|it| it.with_fixture(&before.fixtures)).collect();
    earlier.iter_mut().for_each(|scenario| (scenario.name, scenario.recorded) = Default::default());
    (registry.scenarios, registry.fixtures) = (rest.scenarios, rest.fixtures);
    let runner = Runner::new(program(subject, options.binary.as_deref())?, &registry, options.runs)?;
    let mut selection = from_tests(&runner, &registry, starts, &earlier)?;
    if selection.scenarios.is_empty() {
        let first = selection.dropped.first().map(|(line, why)| format!("\nfor example, `{line}` {why}"));
        let mut secrets = super::secrets(std::slice::from_ref(subject), &[]);
        secrets.add_command(&Vec::from_iter(&first));
        bail!(
            "no recorded run of `{}` could be replayed in the sandbox, so nothing was saved{}",
            subject.name,
            secrets.mask(&first.unwrap_or_default())
        );
    }
    // A recorded scenario that a person has edited stands for its test.
    let is_edited = |new: &Scenario| {
        let mut edited = registry.scenarios.iter().filter(|old| old.recorded.is_some());
        edited.any(|old| (&old.command, &old.before, &old.args) == (&new.command, &new.before, &new.args))
    };
    selection.scenarios.retain(|scenario| !is_edited(scenario));
    selection.fixtures.retain(|name, _| selection.scenarios.iter().any(|it| it.fixture.as_ref() == Some(name)));
    let text = add_recorded(&text, &selection.scenarios, &selection.fixtures, &selection.also_used)?;
    ensure!(
        Loaded::open(file)?.text == loaded.text,
        "{} was edited while the tests ran; run this again",
        file.display()
    );
    upheld_registry::replace(file, &text)?;
    let secrets = super::secrets(std::slice::from_ref(subject), &[]);
    selection.dropped.iter_mut().for_each(|(_, why)| *why = secrets.mask(why));
    Ok(selection)
}
