//! `upheld probe -- CMD`: one example, and the flags that its help lists.

use std::path::Path;

use anyhow::{Result, anyhow};
use upheld_probe::facts::{Facts, Verdict};
use upheld_probe::{Example, Scope, UserFiles};
use upheld_report::{Finding, Kind, Report, Selection, Severity, State};

use super::{Options, add_reproduce, finish, refuse_unknown_members, rule_ids, secrets};
use crate::rules::probe as rules;
use crate::{Subject, Verdicts};

/// Probes the flags that the help of one example command lists. Its files are copied from `dir`.
pub fn probe_example(words: &[String], dir: Option<&Path>, options: &Options, selection: &Selection) -> Result<Report> {
    let secrets = secrets(&[], words);
    // Quoting could split a secret.
    let invocation = options.invocation.iter().map(|word| secrets.mask(word)).collect();
    let judged = judge(words, dir, &Options { invocation, ..options.clone() }, selection);
    let mut report = judged.map_err(|error| anyhow!(secrets.mask(&format!("{error:#}"))))?;
    report.mask(&secrets);
    Ok(report)
}

fn judge(words: &[String], dir: Option<&Path>, options: &Options, selection: &Selection) -> Result<Report> {
    let example = Example::read(words, dir, false, options.runs)?;
    let mut notes = Vec::new();
    let files = UserFiles::of_example(dir, &example.operands(), &mut notes)?;
    let subject = Subject::without_source(&example.runner.program.root, example.surface());
    let scope = Scope { members: &options.members, budget: options.budget, is_example: true, files };
    let mut facts = upheld_probe::probe(&example.runner, &subject.surface, &scope)?;
    // The example's own arguments are no promise of the program's.
    let is_given = |path: &[String]| example.gives_argument(path.last().map_or("", String::as_str));
    facts.results.retain(|result| result.id.kind != Kind::Argument || !is_given(&result.id.path));
    let mut verdicts = rules::judge(&subject, &facts);
    add_dead_flags(&subject, &facts, &mut verdicts);
    add_reproduce(&mut verdicts, &facts, options);
    verdicts.notes.extend(notes.into_iter().chain(example.runner.unconfined()));
    refuse_unknown_members(finish(&subject, verdicts, &facts, &rule_ids(), selection), options)
}

/// A flag that shows nothing gets a finding if the program's source is at hand, and shows that it is never read.
fn add_dead_flags(subject: &Subject, facts: &Facts, verdicts: &mut Verdicts) {
    let silent: Vec<_> = facts.results.iter().filter(|it| matches!(it.verdict, Verdict::Silent { .. })).collect();
    let has_source = !silent.is_empty() && subject.root.join("Cargo.toml").is_file();
    let Some(source) = has_source.then(|| crate::check(&subject.root, &Selection::default()).ok()).flatten() else {
        return;
    };
    let is_proof =
        |it: &&Finding| it.rule == "flag-unread" && it.severity == Severity::Error && it.program == subject.name;
    for unread in source.findings.iter().filter(is_proof) {
        let command = unread.command.as_deref().unwrap_or_default();
        let Some(result) = silent.iter().find(|it| it.id.name == unread.name && it.id.command == command) else {
            continue;
        };
        let message = format!("{} shows no effect, and the source never reads it", result.id.quoted());
        for member in verdicts.members.iter_mut().filter(|it| it.name == unread.name && it.command == unread.command) {
            (member.state, member.evidence) = (State::Broken, message.clone());
        }
        let mut finding = Finding::new("inert", &unread.name, message).on(command).help("use it, or remove it");
        (finding.place, finding.label) = (unread.place.clone(), unread.label.clone());
        verdicts.findings.push(finding.certain(false));
    }
}
