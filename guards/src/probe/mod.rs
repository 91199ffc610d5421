//! `upheld probe`: each subject is run by `upheld-probe`, and the probe rules turn the facts into findings.

mod example;
pub(crate) mod help;
mod record;
pub(crate) mod scenarios;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use upheld_probe::facts::Facts;
use upheld_probe::{Program, Runner, Scope, shell_line};
use upheld_report::{Report, Secrets, Selection, Severity, counted};

use crate::rules::probe as rules;
use crate::{Subject, Undecided, Verdicts, published, settle};
pub use example::probe_example;
pub use record::{Recorded, Recording, record};
pub use upheld_probe::{Options as RunOptions, Progress};

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    pub runs: RunOptions<'a>,
    /// Probe only the members of these names.
    pub members: Vec<String>,
    /// How many combinations a member without an effect is tried in, in place of the registry's.
    pub budget: Option<usize>,
    /// A cargo binary that is already built. Only the program of that name is probed.
    pub binary: Option<PathBuf>,
    /// The arguments that had `upheld probe` look at this subject, for the command that reproduces a finding.
    pub invocation: Vec<String>,
}

/// The ids that `upheld probe` can report.
pub fn rule_ids() -> Vec<&'static str> {
    [&rules::ids(), published::PROBED, &[crate::rules::waiver_stale::RULE.id]].concat()
}

/// The subjects that have a registry; of several, the one that `binary` is.
fn registered<'s>(subjects: &'s [Subject], binary: Option<&Path>) -> Result<Vec<&'s Subject>> {
    let mut registered: Vec<&Subject> = subjects.iter().filter(|subject| subject.registry.is_some()).collect();
    ensure!(
        !registered.is_empty(),
        "there is no upheld.toml with scenarios to run\nhelp: `upheld init` writes one, and `upheld probe -- CMD` needs none"
    );
    if let Some(binary) = binary.filter(|_| registered.len() > 1) {
        registered.retain(|subject| binary.file_stem().is_some_and(|stem| *stem == *subject.name));
        ensure!(!registered.is_empty(), "no registry here describes a program named as {} is", binary.display());
    }
    Ok(registered)
}

/// Probes each subject that has a registry. The report has an error if nothing could be examined.
pub fn probe(subjects: &[Subject], options: &Options, selection: &Selection) -> Result<Report> {
    let has_work = |subject: &Subject| !subject.surface.scenarios.is_empty() || published::has_work(subject);
    let registered = registered(subjects, options.binary.as_deref())?;
    let idle = |subject: &Subject| Program { argv: Vec::new(), shown: Vec::new(), root: subject.dir.clone() };
    let prepare = |it: &&Subject| if has_work(it) { program(it, options.binary.as_deref()) } else { Ok(idle(it)) };
    // Building does not count towards the time limit, which is for all programs together.
    let programs: Vec<Result<Program>> = registered.iter().map(prepare).collect();
    let (mut report, mut runs) = (Report::default(), options.runs);
    runs.started = Some(std::time::Instant::now());
    let mut stopped = None;
    for (subject, program) in registered.iter().zip(programs) {
        runs.unconfined = options.runs.unconfined || !has_work(subject);
        let judged = program.and_then(|program| {
            let runner = Runner::new(program, &subject.surface, runs)?;
            let judged = judge_registered(subject, &runner, options, selection);
            stopped = runner.stopped().filter(|_| has_work(subject)).or(stopped.take());
            judged
        });
        report.merge(judged.unwrap_or_else(|error| Report::not_judged(format!("{}: {error:#}", subject.name))));
    }
    if !registered.iter().any(|subject| has_work(subject)) {
        let help = "`upheld record -- TEST-COMMAND` saves some from the tests";
        report.error = Some(format!("nothing to examine: the registry has no [[scenario]]\nhelp: {help}"));
    }
    if let Some(how) = stopped.filter(|_| report.findings.iter().all(|finding| finding.severity != Severity::Error)) {
        report.error.get_or_insert(format!("the probe was stopped {how}, before every member was tried"));
    }
    report.mask(&secrets(subjects, &[]));
    refuse_unknown_members(report, options)
}

/// All that a run is given, or a build inherits, and no report may show.
fn secrets(subjects: &[Subject], example: &[String]) -> Secrets {
    let mut secrets = Secrets::of_environment();
    let passed = subjects.iter().flat_map(|subject| &subject.surface.probe.pass_env);
    passed.filter_map(|name| std::env::var(name).ok()).for_each(|value| secrets.add_private(&value));
    secrets.add_command(example);
    secrets
}

fn refuse_unknown_members(report: Report, options: &Options) -> Result<Report> {
    match options.members.iter().find(|name| !report.members.iter().any(|member| member.name == **name)) {
        Some(name) if report.error.is_none() => bail!("`--member {name}` names no member"),
        _ => Ok(report),
    }
}

pub(crate) fn program(subject: &Subject, built: Option<&Path>) -> Result<Program> {
    let registry = &subject.surface;
    match (built, &subject.cargo) {
        (Some(file), _) => Program::built(file, &subject.name, &subject.dir),
        _ if !registry.program.run.is_empty() => Program::from_words(&registry.program.run, &subject.dir),
        (_, Some(binary)) => Program::build(&binary.manifest, &binary.name, &registry.probe.features, &subject.dir),
        _ => bail!("[program] has no `run`, and there is no cargo binary of that name"),
    }
}

fn judge_registered(subject: &Subject, runner: &Runner, options: &Options, selection: &Selection) -> Result<Report> {
    let registry = &subject.surface;
    let budget = options.budget.or(registry.probe.budget);
    let facts =
        upheld_probe::probe(runner, registry, &Scope { members: &options.members, budget, ..Scope::default() })?;
    let (mut verdicts, mut applied) = (rules::judge(subject, &facts), rule_ids());
    let is_run = !registry.scenarios.is_empty() && !facts.has_no_baseline;
    let drift = || help::drift_findings(subject, runner, &options.members);
    match (is_run && selection.includes(help::RULE)).then(|| runner.unless_stopped(drift)).flatten().flatten() {
        Some(findings) => verdicts.findings.extend(findings),
        None => applied.retain(|id| *id != help::RULE),
    }
    add_reproduce(&mut verdicts, &facts, options);
    if options.members.is_empty() && published::has_work(subject) {
        verdicts.extend(
            runner.unless_stopped(|| published::probed(subject, runner, selection)).transpose()?.unwrap_or_default(),
        );
    } else {
        applied.retain(|id| !published::PROBED.contains(id));
    }
    // No waiver is stale for want of a member that was left out, and `check` may need one that nothing here does.
    let is_partial = !options.members.is_empty() || runner.stopped().is_some();
    let open = applied.iter().filter(|rule| is_partial || (subject.is_executable && rules::SHARED.contains(rule)));
    verdicts.undecided.extend(open.map(|rule| Undecided { rule, name: None, command: None }));
    verdicts.notes.extend(runner.unconfined().filter(|_| !runner.program.argv.is_empty()));
    let mut report = finish(subject, verdicts, &facts, &applied, selection);
    let program = &registry.program;
    if let Some(file) =
        program.config_file.as_ref().filter(|_| program.format_of_config().is_none() && !registry.settings.is_empty())
    {
        let help = "give `config-format = \"toml\"`, `\"yaml\"` or `\"json\"` under [program]";
        report.error.get_or_insert(format!(
            "no setting was tried in `{file}`, since its name does not tell its format\nhelp: {help}"
        ));
    }
    Ok(report)
}

fn add_reproduce(verdicts: &mut Verdicts, facts: &Facts, options: &Options) {
    let split = options.invocation.iter().position(|word| word == "--").unwrap_or(options.invocation.len());
    for finding in &mut verdicts.findings {
        let is_member = facts.results.iter().any(|result| result.id.name == finding.name)
            && rules::is_about_one_member(finding.rule);
        let narrowed = [format!("--only={}", finding.rule)]
            .into_iter()
            .chain(is_member.then(|| format!("--member={}", finding.name)));
        let (before, after) = options.invocation.split_at(split);
        let words: Vec<String> = before.iter().cloned().chain(narrowed).chain(after.iter().cloned()).collect();
        finding.reproduce = Some(format!("upheld probe {}", shell_line(&words)));
    }
}

fn finish(subject: &Subject, verdicts: Verdicts, facts: &Facts, applied: &[&str], selection: &Selection) -> Report {
    let mut report = settle(subject, verdicts, applied, selection);
    let untested: Vec<String> =
        report.members.iter().filter(|it| it.tested == Some(false)).map(|it| format!("`{}`", it.title())).collect();
    if !untested.is_empty() {
        report.notes.push(format!(
            "no test uses {}: {} (only tests that start the program count)",
            counted(untested.len(), "member"),
            untested.join(", ")
        ));
    }
    let advice = if upheld_sandbox::was_interrupted() { "" } else { ", and `--time-limit` gives them longer" };
    let note = |how: &String| format!("stopped {how}; members that were not decided by then are unknown{advice}");
    report.notes.extend(facts.stopped.as_ref().map(note));
    if let Some(failure) = facts.failed_scenarios.first().filter(|_| facts.has_no_baseline) {
        let is_lost = ["no such file", "not found", "permission denied", "read-only file system"]
            .iter()
            .any(|sign| failure.detail.to_lowercase().contains(sign));
        let help = if is_lost {
            "\nhelp: a run can write only to its scratch directory and /tmp. It sees copies of its files, and neither your \
            home directory nor ignored files that the command does not name; see `--dir`, or `readable` under [probe]"
        } else {
            ""
        };
        report.error = Some(format!("no scenario works as written: `{}` {}{help}", failure.case.with, failure.detail));
    }
    report
}
