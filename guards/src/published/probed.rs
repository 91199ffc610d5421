//! What has to be run to judge versions, claims, examples and parity. `upheld probe` does the running.

use std::fs;
use std::path::{Component, Path};

use anyhow::Result;
use upheld_probe::{Printed, Runner, run_in, unmet};
use upheld_registry::{ParitySet, Scenario, ScenarioFile, VersionPlace};
use upheld_report::{Finding, Selection};
use upheld_sandbox::ScratchDir;

use super::examples::{self, Example};
use super::sets::{self, Side};
use super::text::excerpt;
use super::versions::{self, Stated};
use crate::rules::published::{claim_unproven, parity_gap, version_drift};
use crate::{Subject, Undecided, Verdicts, docs, project_files};

/// The rules that [`probed`] applies.
pub(crate) const PROBED: &[&str] = &[version_drift::RULE.id, claim_unproven::RULE.id, parity_gap::RULE.id];

/// Ends the output of each line of an example, and is followed by its exit status.
const SEPARATOR: char = '\u{1e}';
/// The most files that are copied for one path that an example names.
const MOST_FILES: usize = 1000;

/// Whether there is anything to run besides the scenarios.
pub(crate) fn has_work(subject: &Subject) -> bool {
    let registry = &subject.surface;
    registry.versions.iter().any(|place| place.file.is_none())
        || registry.parities.iter().any(sets::is_printed)
        // An entry with a typo may hide examples.
        || docs::named::require_matches(subject).is_err()
        || examples::gather(subject).iter().any(|example| example.run.is_some())
}

pub(crate) fn probed(subject: &Subject, runner: &Runner, selection: &Selection) -> Result<Verdicts> {
    docs::named::require_matches(subject)?;
    let mut verdicts = Verdicts::default();
    let examples = examples::gather(subject);
    // What `check` reports is not reported again, and its waivers are still needed.
    for finding in super::unrun_findings(subject, &examples) {
        verdicts.undecided(finding.rule, &finding.name, None);
    }
    for claim in subject.surface.claims.iter().filter(|claim| claim.check.is_some()) {
        verdicts.undecided(claim_unproven::RULE.id, claim.title(), None);
    }
    for &rule in PROBED.iter().filter(|rule| !selection.includes(rule)) {
        verdicts.undecided.push(Undecided { rule, name: None, command: None });
    }
    if selection.includes(version_drift::RULE.id) {
        verdicts.findings.extend(printed_versions(subject, runner)?);
    }
    if selection.includes(claim_unproven::RULE.id) {
        verdicts.findings.extend(claims(subject, runner)?);
        for example in examples.iter().filter(|example| example.run.is_some()) {
            verdicts.findings.extend(run_example(subject, runner, example)?);
        }
    }
    if selection.includes(parity_gap::RULE.id) {
        for (index, parity) in subject.surface.parities.iter().enumerate().filter(|(_, it)| sets::is_printed(it)) {
            let sides = [side(subject, runner, &parity.left)?, side(subject, runner, &parity.right)?];
            verdicts.findings.extend(parity_gap::judge(subject, index, &sides));
        }
    }
    Ok(verdicts)
}

fn ending(status: Option<i32>) -> String {
    status.map_or("did not end by itself".into(), |status| format!("ended with status {status}"))
}

fn failure(shown: &str, printed: &Printed) -> Option<String> {
    let last_words = printed.stderr.lines().last().map(|line| format!(": {}", excerpt(line, 1))).unwrap_or_default();
    (printed.status != Some(0)).then(|| format!("`{shown}` {}{last_words}", ending(printed.status)))
}

fn printed_versions(subject: &Subject, runner: &Runner) -> Result<Vec<Finding>> {
    let in_files = versions::in_files(subject).into_iter().find(|stated| stated.version.is_ok());
    let mut stated = Vec::from_iter(in_files);
    for (index, place) in subject.surface.versions.iter().enumerate().filter(|(_, place)| place.file.is_none()) {
        let printed = run_in(
            runner,
            &subject.surface,
            &[runner.program.argv.clone(), place.args.clone()].concat(),
            &Scenario::default(),
        )?;
        let version = printed_version(&format!("{} {}", subject.name, versions::name(place)), &printed, place);
        stated.push(Stated {
            name: versions::name(place),
            version,
            place: subject.place(&["version", &index.to_string(), "args"]),
        });
    }
    Ok(version_drift::judge(&stated))
}

fn printed_version(shown: &str, printed: &Printed, place: &VersionPlace) -> Result<String, String> {
    failure(shown, printed).map_or(Ok(()), Err)?;
    let output = format!("{}\n{}", printed.stdout, printed.stderr);
    let version = versions::in_text(&output, place.pattern.as_deref())?.into_iter().next();
    version
        .map(|version| version.trim_start_matches('v').to_owned())
        .ok_or_else(|| format!("`{shown}` prints no version"))
}

fn claims(subject: &Subject, runner: &Runner) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for scenario in &subject.surface.scenarios {
        let claims = subject.surface.claims.iter().enumerate();
        let resting: Vec<_> = claims.filter(|(_, claim)| claim.scenario.as_ref() == Some(&scenario.name)).collect();
        let Some(unmet) =
            (!resting.is_empty()).then(|| unmet(runner, &subject.surface, scenario)).transpose()?.flatten()
        else {
            continue;
        };
        for (index, claim) in resting {
            let sentence = super::sentences::find(subject, &claim.file, &claim.says).ok();
            let mut finding = claim_unproven::scenario_failed(subject, index, sentence, &unmet.why);
            finding.reproduce.clone_from(&unmet.reproduce);
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn side(subject: &Subject, runner: &Runner, set: &ParitySet) -> Result<Side> {
    if !set.is_printed() {
        return Ok(sets::unrun(subject, set));
    }
    let argv =
        if set.run.is_empty() { [runner.program.argv.clone(), set.args.clone()].concat() } else { set.run.clone() };
    let printed = run_in(runner, &subject.surface, &argv, &Scenario::default())?;
    let failed = failure(&parity_gap::command_line(&subject.name, set), &printed);
    Ok(failed.map_or_else(|| sets::lines(&printed.stdout, set, |_| None), Err))
}

/// Runs the lines of a block in one shell, in which the program goes by its name.
fn run_example(subject: &Subject, runner: &Runner, example: &Example) -> Result<Option<Finding>> {
    let scratch = ScratchDir::new()?;
    let wanted = example.run.as_deref().unwrap_or_default();
    let mut setting = match subject.surface.scenarios.iter().find(|scenario| scenario.name == wanted) {
        Some(scenario) => scenario.clone(),
        None if wanted.is_empty() => with_named_files(subject, example, scratch.path())?,
        None => {
            let why = format!("it needs the scenario `{wanted}`, which is not declared");
            return Ok(example.lines.first().map(|line| claim_unproven::example_failed(line, &why, "")));
        }
    };
    let program = shlex::try_join(runner.program.argv.iter().map(String::as_str))?;
    let launcher = format!("#!/bin/sh\nexec {program} \"$@\"\n");
    setting.files.insert(format!("~/.bin/{}", subject.surface.program.name), ScenarioFile::Text(launcher));
    let mut script = "PATH=\"$HOME/.bin:$PATH\"\n".to_owned();
    script.extend(example.lines.iter().map(|line| format!("{{ {}\n}} 2>&1\nprintf '\\036%s\\036' $?\n", line.text)));
    let shell = if example.language == "bash" { "bash" } else { "sh" };
    let printed = run_in(runner, &subject.surface, &[shell.to_owned(), "-c".to_owned(), script], &setting)?;
    let mut parts = printed.stdout.split(SEPARATOR);
    for line in &example.lines {
        let (output, status) = (parts.next().unwrap_or_default(), parts.next().and_then(|it| it.parse().ok()));
        let is_failure_shown = status.is_some() && !line.shown.is_empty() && line.shows_a_failure();
        let why = if status != Some(0) && !is_failure_shown {
            format!("it {}", ending(status.or(printed.status)))
        } else if let Some(missing) = first_missing(&line.shown, output) {
            format!("it does not print `{missing}`")
        } else {
            continue;
        };
        return Ok(Some(claim_unproven::example_failed(line, &why, &format!("{output}{}", printed.stderr))));
    }
    Ok(None)
}

/// The lines that the docs show must be printed in that order; `...` stands for any text.
fn first_missing<'a>(shown: &'a [String], output: &str) -> Option<&'a str> {
    let mut printed = output.lines();
    let mut wanted =
        shown.iter().map(|line| line.trim()).filter(|line| !["", "...", "…"].contains(line) && !line.starts_with("# "));
    wanted.find(|wanted| {
        let pattern = wanted.replace("...", "…").split('…').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
        let pattern = regex_lite::Regex::new(&format!("^{pattern}$"));
        !printed.any(|line| line.trim() == *wanted || pattern.as_ref().is_ok_and(|it| it.is_match(line.trim())))
    })
}

/// A directory with a copy of each file or directory of the project that the example names.
fn with_named_files(subject: &Subject, example: &Example, scratch: &Path) -> Result<Scenario> {
    let is_separator = |character: char| character.is_whitespace() || "=<>|;&'\"".contains(character);
    let words = example
        .lines
        .iter()
        .flat_map(|line| line.text.split(is_separator))
        .map(|word| Path::new(word.trim_start_matches("./")));
    let is_inside = |path: &&Path| {
        path.components().next().is_some() && path.components().all(|it| matches!(it, Component::Normal(_)))
    };
    for named in words.filter(is_inside) {
        let named = subject.dir.join(named);
        let files = project_files::below(&named, usize::MAX, |dir| !dir.is_symlink());
        for file in files.iter().filter(|file| **file == named || !file.is_symlink()).take(MOST_FILES) {
            let copy = scratch.join(file.strip_prefix(&subject.dir)?);
            fs::create_dir_all(copy.parent().unwrap_or(scratch))?;
            if !copy.exists() {
                fs::copy(file, copy)?;
            }
        }
    }
    let mut setting = Scenario::default();
    setting.dir = Some(scratch.to_string_lossy().into_owned());
    Ok(setting)
}
