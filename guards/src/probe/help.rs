//! A registry beside the `--help` of its program.

use anyhow::{Result, ensure};
use upheld_probe::help::{self, Help};
use upheld_probe::{Options as RunOptions, Runner};
use upheld_registry::{Certainty, Change, Drift, MemberKind, Reconciled, drift, reconcile};
use upheld_report::Finding;

use crate::{Subject, coverage};

pub(super) const RULE: &str = "registry-drift";

/// As [`help::certainty`], but a flag that the program still takes is only left out of its help.
fn certainty(subject: &Subject, runner: &Runner, help: &Help, drift: &Drift) -> Certainty {
    let certainty = help::certainty(help, &subject.surface, drift);
    let is_gone = certainty == Certainty::Certain && drift.change == Change::Removed && drift.kind == MemberKind::Flag;
    let is_listed = || drift.command.is_empty() || help.surface.commands.contains_key(&drift.command);
    match is_gone && is_listed() && upheld_probe::accepts_flag(runner, &subject.surface, &drift.command, &drift.name) {
        true => Certainty::Doubtful(UNLISTED.to_owned()),
        false => certainty,
    }
}

const UNLISTED: &str = "its help does not list it, but the program may still take it";

/// `None` if the registry is not compared with the help. With `members`, only those of these names are.
pub(super) fn drift_findings(subject: &Subject, runner: &Runner, members: &[String]) -> Option<Vec<Finding>> {
    let declared = subject.declared().filter(|_| coverage::is_known_by_help(subject))?;
    coverage::has_command_line(declared).then_some(())?;
    let help = help::read(runner, declared, &|_, _| true).ok().filter(|help| !help.is_foreign(declared))?;
    let is_reported = |drift: &&Drift| {
        let is_fact = |field: &str| ["name", "short", "value", "default", "choices"].contains(&field);
        drift.kind != MemberKind::Argument
            && (members.is_empty() || members.contains(&drift.name))
            && !matches!(drift.change, Change::Differs { field, .. } if !is_fact(field))
    };
    let finding = |drift: &Drift| {
        let member =
            format!("the {} `{}`", drift.kind.noun(), format!("{} {}", drift.command, drift.name).trim_start());
        let certainty = certainty(subject, runner, &help, drift);
        let is_unlisted = certainty == Certainty::Doubtful(UNLISTED.to_owned());
        (certainty == Certainty::Certain || is_unlisted).then_some(())?;
        let message = match &drift.change {
            Change::Added => format!("{member} is in the help, and not in the registry"),
            Change::Differs { field, declared, found } => {
                format!("`{field}` of {member} is {declared} in the registry, and {found} in the help")
            }
            _ => format!("{member} is in the registry, and not in the help"),
        };
        let advice = if is_unlisted {
            "list it in the help, or give it `hidden = true`"
        } else {
            "run `upheld sync`, or change the program"
        };
        let finding = Finding::new(RULE, &drift.name, message).on(&drift.command).help(advice).certain(!is_unlisted);
        let path: Vec<&str> = drift.path.iter().map(String::as_str).collect();
        Some(match subject.place(&path).filter(|_| drift.change != Change::Added) {
            Some(place) => finding.at(place, "declared here"),
            None => subject.place(&["program"]).into_iter().fold(finding, |finding, place| finding.at(place, "")),
        })
    };
    let drifts = drift(declared, &help.surface);
    // A command that came or went takes its members along.
    let whole: Vec<&String> = drifts
        .iter()
        .filter(|it| it.kind == MemberKind::Command && matches!(it.change, Change::Added | Change::Removed))
        .map(|it| &it.name)
        .collect();
    let is_own = |drift: &&Drift| !whole.contains(&&drift.command);
    Some(drifts.iter().filter(is_reported).filter(is_own).filter_map(finding).collect())
}

/// The registry's text, brought in step with the help.
pub(crate) fn sync(subject: &Subject, text: &str, options: RunOptions) -> Result<Reconciled> {
    let runner = Runner::new(super::program(subject, None)?, &subject.surface, options)?;
    let help = help::read(&runner, &subject.surface, &|_, _| true)?;
    ensure!(!help.is_foreign(&subject.surface), "its `--help` prints the help of another program");
    Ok(reconcile(text, &help.surface, &|drift| certainty(subject, &runner, &help, drift))?)
}
