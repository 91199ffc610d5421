//! `flag-partly-read`: a flag is offered on a subcommand or a path whose code never reads it.

use rustc_hash::FxHashMap;
use upheld_facts::words::says;
use upheld_facts::{Fate, Gap, Opt, Sharing};
use upheld_report::{Finding, Place};

use super::Case;
use super::case::typed;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "flag-partly-read",
    commands: &["check"],
    summary: "A flag is offered on a subcommand or a path whose code never reads it.",
    explanation: "These faults have this shape: a subcommand that ignores a flag which it inherits or flattens, a \
        repeatable flag whose values are only counted, a \
        hand-written merge that leaves out the field which a flag filled, and a builder id that the code \
        asks for and no argument has.\n\n\
        Left alone: flags of presentation such as `--color` and `--verbose`, subcommands that only describe \
        the program, an inherited flag that names another subcommand, and a flag that fewer than three in four of the \
        other subcommands read. A merge gets a warning. A flattened flag is an error where every other command \
        that has it reads it. An inherited flag is an error only where the subcommand has one of the same \
        spelling, so that its place on the line decides whether it works.\n\n\
        Read the value on that path, or stop offering the flag there.",
};

const PRESENTATION: &[&str] = &[
    "color",
    "colour",
    "verbose",
    "verbosity",
    "quiet",
    "silent",
    "debug",
    "log",
    "logging",
    "logfile",
    "loglevel",
    "trace",
    "progress",
    "pager",
    "json",
    "format",
    "plain",
    "ansi",
    "theme",
    "style",
    "emoji",
];
const ABOUT_THE_PROGRAM: &[&str] = &[
    "complete",
    "completion",
    "version",
    "help",
    "man",
    "manpage",
    "manual",
    "schema",
    "license",
    "self",
    "markdown",
    "about",
];

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let mut losers: FxHashMap<(&Place, &str), usize> = FxHashMap::default();
    let is_flattened = |gap: &Gap| matches!(gap, Gap::Command { shared: Sharing::Flattened, .. });
    for (_, option) in case.options().filter(|(_, option)| option.gaps.iter().any(is_flattened)) {
        *losers.entry((&option.place, &option.key)).or_default() += 1;
    }
    for (command, option) in case.options() {
        if matches!(option.fate, Fate::Unknown(_)) {
            verdicts.undecided(RULE.id, &option.name(), None);
        }
        for gap in &option.gaps {
            let mut gap = gap.clone();
            if let Gap::Command { shared: Sharing::Flattened, siblings_reading, siblings, .. } = &mut gap {
                *siblings_reading = (*siblings + 1).saturating_sub(losers[&(&option.place, option.key.as_str())]);
            }
            let gap = &gap;
            let Some(finding) = of_gap(&command.words, option, gap) else { continue };
            match excuse(case, option, gap) {
                Some(reason) => verdicts.suppress(
                    RULE.id,
                    &typed(finding.command.as_deref().unwrap_or_default(), &finding.name),
                    option.place.clone(),
                    reason,
                ),
                None => verdicts.findings.push(finding),
            }
        }
        verdicts.findings.extend(shadowed(&command.words, option));
    }
    for (id, place) in &case.facts.cli.undeclared_ids {
        let finding = Finding::new(RULE.id, id, format!("the code asks for the argument `{id}`, and none has that id"));
        verdicts
            .findings
            .push(finding.at(place.clone(), "asked for here").help("declare the argument, or correct the id"));
    }
}

/// One finding for all the subcommands that have a flag of the same spelling.
fn shadowed(owner: &str, option: &Opt) -> Option<Finding> {
    let name = option.name();
    let commands: Vec<_> = option
        .gaps
        .iter()
        .filter_map(|gap| {
            if let Gap::Command { command, place, shared: Sharing::Shadowed, .. } = gap {
                Some((command, place))
            } else {
                None
            }
        })
        .collect();
    let message =
        format!("`{name}` before `{}` is accepted and does nothing; it only works after it", commands.first()?.0);
    let finding = Finding::new(RULE.id, &name, message)
        .on(owner)
        .at(option.place.clone(), "declared here")
        .help("make it global, or refuse it beside a subcommand");
    Some(
        commands
            .into_iter()
            .fold(finding, |finding, (_, place)| finding.then(place.clone(), "this command reads only its own")),
    )
}

/// Why nobody would expect the command to read the flag.
fn excuse(case: &Case, option: &Opt, gap: &Gap) -> Option<&'static str> {
    let Gap::Command { command, shared, siblings_reading, siblings, .. } = gap else { return None };
    let spaced = |name: &str| name.replace('-', " ");
    let names = |words: &str| {
        says(&format!("{} {}", spaced(&option.key), option.help), &[words.rsplit(' ').next().unwrap_or(words)])
    };
    let names_another = || case.commands.keys().any(|words| !words.is_empty() && names(words)) && !names(command);
    if says(&spaced(&option.key), PRESENTATION) {
        Some("it only changes how output looks")
    } else if *siblings_reading == 0 || siblings_reading * 4 < siblings * 3 {
        Some("other commands do not read it either")
    } else if *shared != Sharing::Inherited {
        None
    } else if says(&spaced(command), ABOUT_THE_PROGRAM) {
        Some("the command only describes the program")
    } else {
        names_another().then_some("its name or its help ties it to another command")
    }
}

fn of_gap(owner: &str, option: &Opt, gap: &Gap) -> Option<Finding> {
    let name = option.name();
    let finding = match gap {
        Gap::Command { shared: Sharing::Shadowed, .. } => return None,
        Gap::Command { command, place, shared, siblings_reading, siblings } => {
            let is_before = *shared == Sharing::Inherited && !option.declared.global;
            let written = if is_before { format!("{name} {command}") } else { typed(command, &name) };
            Finding::new(RULE.id, &name, format!("`{written}` is accepted and does nothing"))
                .on(command)
                .certain(*shared == Sharing::Flattened && siblings_reading == siblings)
                .then(place.clone(), "this command never reads it")
        }
        Gap::Counted => {
            Finding::new(RULE.id, &name, format!("the values of `{}` are counted, and never read", typed(owner, &name)))
                .on(owner)
        }
        Gap::Merge { function, place, field, merged, .. } => {
            Finding::new(RULE.id, &name, format!("`{}` is lost wherever `{function}` is called", typed(owner, &name)))
                .on(owner)
                .certain(false)
                .then(place.clone(), format!("this takes over {merged} fields, and not `{field}`"))
        }
    };
    Some(finding.at(option.place.clone(), "declared here").help("read it on that path too, or stop offering it there"))
}
