//! Single runs, for the rules on claims, versions and parity, and for `sync`.

use anyhow::Result;
use upheld_registry::{Registry, Scenario};
use upheld_sandbox::End;

use super::baseline;
use super::controls::Pair;
use super::given::Given;
use super::member::members;
use crate::evidence::refusal::{Cause, Controls};
use crate::runner::{Runner, Sampler, UserFiles, limits};

pub struct Printed {
    /// `None` after a signal or the deadline.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Unmet {
    pub why: String,
    pub reproduce: Option<String>,
}

/// Runs `argv` in a fresh directory with the files, setup, variables and timeout of `setting`.
pub fn run_in(runner: &Runner, registry: &Registry, argv: &[String], setting: &Scenario) -> Result<Printed> {
    let setting = setting.with_fixture(&registry.fixtures);
    let (mut bare, mut place) = (Registry::default(), Scenario::default());
    bare.probe = registry.probe.clone();
    (place.name, place.dir, place.timeout) = (setting.name, setting.dir, setting.timeout);
    (place.files, place.env, place.setup) = (setting.files, setting.env, setting.setup);
    let situation = runner.situations(&bare, &place, &UserFiles::default())?.swap_remove(0);
    let output = runner.execute(argv, &situation, &situation.plain, false)?.output;
    let [stdout, mut stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
    // The rules show the end of stderr as the cause of a failure.
    stderr.extend(limits::exceeded(output.end, runner.sandbox.quota()).map(|why| format!("\nit {why}")));
    stderr.extend((!output.succeeded()).then(|| limits::refusals(&output.refused)));
    Ok(Printed { status: if let End::Exited(code) = output.end { Some(code) } else { None }, stdout, stderr })
}

/// Runs the unchanged scenario in every mode, and says what it promises and does not do.
pub fn unmet(runner: &Runner, registry: &Registry, scenario: &Scenario) -> Result<Option<Unmet>> {
    let situations = runner.situations(registry, scenario, &UserFiles::default())?;
    let samplers: Vec<Sampler> = situations.into_iter().map(|situation| Sampler::new(runner, situation)).collect();
    let fault = |sampler: &Sampler| {
        let why = baseline::unmet(sampler, false).map(|why| format!("it {why}"));
        let why = why.or_else(|| baseline::variance(sampler))?;
        Some(Unmet { why, reproduce: Some(sampler.shown(sampler.plain())) })
    };
    Ok(samplers.iter().find_map(fault).or_else(|| {
        let disparity = baseline::disparities(registry, &Vec::from_iter(&samplers)).into_iter().next()?;
        let why = format!("{} differ:\n{}", disparity.detail, disparity.case.diff);
        Some(Unmet { why, reproduce: Some(disparity.case.with) })
    }))
}

/// Whether the program may know a declared flag: it must not be run, or is answered unlike a nonsense flag.
pub fn accepts_flag(runner: &Runner, registry: &Registry, command: &str, name: &str) -> bool {
    let all = members(registry);
    let Some(member) = all.iter().find(|it| it.id.name == name && it.id.command == command) else { return true };
    let mut bare = Scenario::default();
    bare.command = command.to_owned();
    let scenario = registry.scenarios.iter().find(|scenario| scenario.command == command).unwrap_or(&bare);
    let situation = runner.situations(registry, scenario, &UserFiles::default()).ok().and_then(|mut all| all.pop());
    let (Some(situation), Some(source), false) = (situation, member.sources.first(), member.is_never_run()) else {
        return true;
    };
    let sampler = Sampler::new(runner, situation);
    let mut without = sampler.plain().clone();
    let own = member.clear(&sampler.situation, &mut without).map(|(_, value)| value);
    let values = super::values::candidates(member, &sampler.situation, own.as_ref());
    let Some((value, guessed)) = values.into_iter().next() else { return true };
    let (given, mut with) = (Given::new(member, source, value, guessed), without.clone());
    given.add_to(&sampler.situation, &mut with);
    let pair = Pair { sampler: &sampler, without: &without, with: &with, given: Some((&given, &without)) };
    let refusal = pair.refusal(&member.terms(&sampler.situation, "", [&given.value]), guessed);
    let is_unknown = refusal.is_some_and(|refusal| refusal.cause == Cause::UnknownName);
    !is_unknown
        && ![pair.nonsense_name(), sampler.first(&without)].iter().all(|it| it.lines == sampler.first(&with).lines)
}
