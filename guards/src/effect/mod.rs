//! Behaviour diffs: what changes when a member is given.
//!
//! `members` walks the registry, has the `lab` run the program, and weighs the runs by the rules of `evidence`.
//! What comes out are `facts`, which the probe rules turn into findings.

mod evidence;
mod example;
pub(crate) mod facts;
mod help;
mod lab;
mod members;
mod promises;
mod scaffold;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use upheld_registry::Registry;
use upheld_report::{Report, Secrets, Selection};
use upheld_sandbox::Confinement;

use crate::rules::probe as rules;
use crate::{Subject, Undecided, Verdicts, published, settle};
use example::Example;
use facts::Facts;
use lab::program::Program;
use lab::situation::is_within;
use lab::{Inputs, Lab, limits, shell_line};
use members::Scope;
pub(crate) use scaffold::add_scenarios;

const DEFAULT_BUDGET: usize = 64;

/// Hears how far a probe has come.
pub trait Progress: Sync {
    /// There are this many more steps.
    fn plan(&self, _steps: usize) {}
    /// One step is done.
    fn advance(&self) {}
    /// The program is being run once more.
    fn ran(&self) {}
}

impl Progress for () {}

#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Probe only the members of these names.
    pub members: Vec<String>,
    /// Seconds for one run, in place of the registry's.
    pub timeout: Option<f64>,
    /// How many companies a silent member is tried in, in place of the registry's.
    pub budget: Option<usize>,
    /// Runs side by side; a few more than there are cores when left out.
    pub jobs: Option<usize>,
    /// Run the program even where this system cannot confine it.
    pub unconfined: bool,
    /// A cargo binary that is already built. Only the program of that name is probed.
    pub binary: Option<PathBuf>,
    /// The arguments that had `upheld probe` look at this subject, for the command that reproduces a finding.
    pub invocation: Vec<String>,
    pub progress: &'a dyn Progress,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            members: Vec::new(),
            timeout: None,
            budget: None,
            jobs: None,
            unconfined: false,
            binary: None,
            invocation: Vec::new(),
            progress: &(),
        }
    }
}

impl Options<'_> {
    fn check_confinement(&self, lab: &Lab) -> Result<()> {
        if self.unconfined { Ok(()) } else { limits::require_confinement(&lab.sandbox) }
    }
}

/// The ids that `upheld probe` can report.
pub fn rule_ids() -> Vec<&'static str> {
    [&rules::ids(), published::PROBED, &[crate::rules::waiver_stale::RULE.id]].concat()
}

/// Probes each subject that has a registry. The report has an error if nothing could be examined.
pub fn probe(subjects: &[Subject], options: &Options, selection: &Selection) -> Result<Report> {
    let mut registered: Vec<&Subject> = subjects.iter().filter(|subject| subject.registry.is_some()).collect();
    ensure!(
        !registered.is_empty(),
        "there is no upheld.toml with scenarios to run\nhelp: `upheld init` writes one, and `upheld probe -- CMD` needs none"
    );
    if let Some(binary) = options.binary.as_ref().filter(|_| registered.len() > 1) {
        registered.retain(|subject| binary.file_stem().is_some_and(|stem| *stem == *subject.name));
        ensure!(!registered.is_empty(), "no registry here describes a program named as {} is", binary.display());
    }
    let (mut report, mut examined) = (Report::default(), false);
    for subject in registered {
        let has_work = !subject.surface.scenarios.is_empty() || published::has_work(subject);
        examined |= has_work;
        let judged = program(subject, has_work, options.binary.as_deref()).and_then(|program| {
            let lab = Lab::new(program, &subject.surface, options.progress);
            if has_work {
                options.check_confinement(&lab)?;
            }
            judge(subject, &lab, &Inputs::default(), options, selection)
        });
        report.merge(judged.unwrap_or_else(|error| Report::not_judged(format!("{}: {error:#}", subject.name))));
    }
    if !examined {
        report.error = Some("nothing to examine: the registry has no [[scenario]]".to_owned());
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

fn program(subject: &Subject, is_run: bool, built: Option<&Path>) -> Result<Program> {
    let registry = &subject.surface;
    if let Some(file) = built {
        return Program::built(file, &subject.name, &subject.dir);
    }
    match &subject.cargo {
        _ if !is_run => Ok(Program { argv: Vec::new(), shown: Vec::new(), root: subject.dir.clone() }),
        _ if !registry.program.run.is_empty() => Program::from_words(&registry.program.run, &subject.dir),
        Some(binary) => Program::build(&binary.manifest, &binary.name, &registry.probe.features, &subject.dir),
        None => bail!("[program] has no `run`, and there is no cargo binary of that name"),
    }
}

/// Probes the flags that the help of one example command lists. Its files are copied from `dir`.
pub fn probe_example(words: &[String], dir: Option<&Path>, options: &Options, selection: &Selection) -> Result<Report> {
    let secrets = secrets(&[], words);
    // Quoting could split a secret.
    let invocation = options.invocation.iter().map(|word| secrets.mask(word)).collect();
    let judged = judge_example(words, dir, &Options { invocation, ..options.clone() }, selection);
    let mut report = judged.map_err(|error| anyhow!(secrets.mask(&format!("{error:#}"))))?;
    report.mask(&secrets);
    Ok(report)
}

fn judge_example(words: &[String], dir: Option<&Path>, options: &Options, selection: &Selection) -> Result<Report> {
    let example = Example::read(words, dir, false, options)?;
    let mut notes = Vec::new();
    let inputs = Inputs::of_example(dir, &example.operands(), &mut notes)?;
    let mut surface = example.registry.clone();
    surface.scenarios = example.scenarios();
    surface.arguments.clear();
    surface.commands.values_mut().for_each(|command| command.arguments.clear());
    let root = example.lab.program.root.clone();
    let name = surface.program.name.clone();
    let subject = Subject { root: root.clone(), dir: root, name, registry: None, cargo: None, surface, target: None };
    let mut report = judge(&subject, &example.lab, &inputs, options, selection)?;
    report.notes.extend(notes);
    refuse_unknown_members(report, options)
}

/// A registry for `dir`, read from the help of the program in `words`, with the example as its first scenario.
pub(crate) fn describe(words: &[String], dir: &Path, options: &Options) -> Result<Registry> {
    let Example { lab, mut registry, run, mut scenario } = Example::read(words, None, true, options)?;
    let dir = dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?;
    let portable = |(index, word): (usize, &String)| {
        let path = upheld_facts::paths::normalize(&lab.program.root.join(word));
        if !path.is_file() || (index == 0 && !word.contains('/')) {
            return word.clone();
        }
        let is_outside = Path::new(word).is_absolute() && !path.starts_with(&dir);
        if is_outside { word.clone() } else { format!("{{root}}/{}", upheld_facts::paths::relative(&dir, &path)) }
    };
    registry.program.run = run.iter().enumerate().map(portable).collect();
    registry.probe.timeout = None;
    if !scenario.args.is_empty() {
        scenario.name = "example".to_owned();
        scaffold::furnish(&mut scenario, &lab.program.root, true);
        registry.scenarios.push(scenario);
    }
    add_scenarios(&mut registry, &dir);
    Ok(registry)
}

fn gather(subject: &Subject, lab: &Lab, inputs: &Inputs, options: &Options) -> Result<(Facts, Verdicts, bool)> {
    let mut registry = subject.surface.clone();
    if options.timeout.is_some() {
        registry.probe.timeout = options.timeout;
        registry.scenarios.iter_mut().for_each(|scenario| scenario.timeout = None);
    }
    let is_barred = |command: &str| {
        registry.commands.iter().any(|(words, declared)| declared.never_run.is_some() && is_within(command, words))
    };
    let mut situations = Vec::new();
    for scenario in registry.scenarios.iter().filter(|scenario| !is_barred(&scenario.command)) {
        situations.extend(lab.situations(&registry, scenario, inputs)?);
    }
    // Outside namespaces, two servers cannot share a fixed port.
    let has_fixed_port =
        situations.iter().any(|situation| situation.listen.as_ref().is_some_and(|listen| !listen.contains("{port}")));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = if has_fixed_port && lab.sandbox.confinement() != Confinement::Namespaces {
        1
    } else {
        options.jobs.unwrap_or(cores + 2)
    };
    let budget = options.budget.or(registry.probe.budget).unwrap_or(DEFAULT_BUDGET);
    let scope = Scope { members: &options.members, budget, tentative: subject.registry.is_none() };
    let is_run = !situations.is_empty() || published::has_work(subject);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
    let (facts, ran) = pool.install(|| members::walk(lab, &registry, situations, &scope));
    let mut verdicts = rules::judge(subject, &facts);
    verdicts.notes.extend(limits::unconfined(&lab.sandbox).filter(|_| is_run));
    Ok((facts, verdicts, ran))
}

fn judge(subject: &Subject, lab: &Lab, inputs: &Inputs, options: &Options, selection: &Selection) -> Result<Report> {
    let (facts, mut verdicts, ran) = gather(subject, lab, inputs, options)?;
    let split = options.invocation.iter().position(|word| word == "--").unwrap_or(options.invocation.len());
    for finding in &mut verdicts.findings {
        let is_member = facts.studies.iter().any(|study| study.topic.name == finding.name)
            && rules::is_about_one_member(finding.rule);
        let narrowed = [format!("--only={}", finding.rule)]
            .into_iter()
            .chain(is_member.then(|| format!("--member={}", finding.name)));
        let (before, after) = options.invocation.split_at(split);
        let words: Vec<String> = before.iter().cloned().chain(narrowed).chain(after.iter().cloned()).collect();
        finding.reproduce = Some(format!("upheld probe {}", shell_line(&words)));
    }
    let mut applied = rule_ids();
    if !options.members.is_empty() {
        // No waiver is stale for want of a member that was left out.
        verdicts.undecided.extend(applied.iter().map(|rule| Undecided { rule, name: None, command: None }));
    } else if published::has_work(subject) {
        verdicts.extend(published::probed(
            subject,
            &promises::Promises { lab, registry: &subject.surface },
            selection,
        )?);
    } else {
        applied.retain(|id| !published::PROBED.contains(id));
    }
    // What `check` finds in the source may need the waiver that nothing here does.
    let shared = rules::SHARED.iter().filter(|_| subject.cargo.is_some());
    verdicts.undecided.extend(shared.map(|rule| Undecided { rule, name: None, command: None }));
    let mut report = settle(subject, verdicts, &applied, selection);
    if let Some(failure) = facts.failed_scenarios.first().filter(|_| !ran) {
        let is_lost = ["no such file", "not found", "permission denied", "read-only file system"]
            .iter()
            .any(|sign| failure.detail.to_lowercase().contains(sign));
        let help = if is_lost {
            "\nhelp: a run can write only to its scratch directory and /tmp. It sees copies of its files, and neither your \
            home directory nor ignored files that the command does not name; see `--dir`, or `readable` under [probe]"
        } else {
            ""
        };
        report.error = Some(format!("no baseline works: `{}` {}{help}", failure.case.with, failure.detail));
    }
    Ok(report)
}
