//! `registry-drift`: the registry and the code disagree about a member.

use super::Case;
use super::case::typed;
use crate::facts::SettingShape;
use crate::{Rule, Verdicts};
use upheld_registry::{Change, Drift, MemberKind, drift};
use upheld_report::{Finding, Place};

pub(super) const RULE: Rule = Rule {
    id: "registry-drift",
    commands: &["check"],
    summary: "The registry and the code disagree about a member.",
    explanation: "A command, flag, argument, setting or route is in the code and not in the registry, or the reverse, \
        or the two describe it differently. Variables have `env-undeclared` and `env-unread`, and a route \
        without a handler has `route-unserved`.\n\n\
        A registry that declares no member takes them from the source and cannot drift. What the source does \
        not say, or says in a way that is not understood, does not drift either.\n\n\
        `upheld sync` mends every such finding, and keeps comments and order.",
};

/// Every disagreement, whichever rule reports it.
pub(super) fn all(case: &Case) -> Vec<Drift> {
    let mut drifts =
        case.subject.declared().zip(case.found).map(|(declared, found)| drift(declared, found)).unwrap_or_default();
    // The parser's own flags may be declared or left out, on any command.
    let is_built_in = |drift: &Drift| {
        drift.kind == MemberKind::Flag
            && matches!(drift.name.as_str(), "--help" | "--version")
            && code_place(case, drift).is_none()
    };
    drifts.retain(|drift| !is_built_in(drift));
    drifts
}

/// Whether the source may have the member in a part that could not be read.
fn is_unseen(case: &Case, drift: &Drift) -> bool {
    let cli = &case.facts.cli;
    let words = if drift.kind == MemberKind::Command { &drift.name } else { &drift.command };
    let nearest = cli
        .commands
        .iter()
        .filter(|command| typed(words, "").starts_with(&typed(&command.words, "")))
        .max_by_key(|command| command.words.len());
    let is_flag = matches!(drift.kind, MemberKind::Flag | MemberKind::Argument);
    match (drift.kind, nearest) {
        _ if drift.change != Change::Removed => false,
        _ if !case.facts.skipped.is_empty() => true,
        (MemberKind::Setting, _) => {
            let is_open = |key: &str| key.is_empty() || drift.name.starts_with(&format!("{key}."));
            case.facts.settings.is_empty()
                || case
                    .facts
                    .settings
                    .iter()
                    .any(|setting| setting.shape == SettingShape::OpenTable && is_open(&setting.key))
        }
        (_, None) => cli.not_understood.is_some(),
        (_, Some(command)) if command.words != *words || !is_flag => command.open_commands,
        (_, Some(command)) => {
            command.open_flags
                || cli.other_flags.contains(&drift.name)
                || (drift.kind == MemberKind::Argument && command.open_commands)
        }
    }
}

fn is_reported(drift: &Drift) -> bool {
    !matches!(
        (drift.kind, &drift.change),
        (MemberKind::Env, Change::Added | Change::Removed) | (MemberKind::Route, Change::Removed)
    )
}

/// What `upheld sync` mends. A variable or route that the code has lost is a broken promise, for a person to judge.
pub(crate) fn mendable(case: &Case) -> Vec<Drift> {
    all(case)
        .into_iter()
        .filter(|drift| drift.change == Change::Added || (is_reported(drift) && !is_unseen(case, drift)))
        .collect()
}

fn code_place(case: &Case, drift: &Drift) -> Option<Place> {
    let facts = case.facts;
    match drift.kind {
        MemberKind::Command => {
            facts.cli.commands.iter().find(|command| command.words == drift.name).map(|command| &command.place)
        }
        MemberKind::Setting => {
            facts.settings.iter().find(|setting| setting.key == drift.name).map(|setting| &setting.place)
        }
        MemberKind::Env => case.accesses(&drift.name).next().map(|access| &access.place),
        MemberKind::Route => {
            facts.routes.served.iter().find(|route| route.name == drift.name).map(|route| &route.place)
        }
        _ => case
            .options()
            .find(|(command, option)| command.words == drift.command && option.name() == drift.name)
            .map(|(_, option)| &option.place),
    }
    .cloned()
}

/// Where the registry has the member, or its field.
pub(super) fn registry_place(case: &Case, drift: &Drift) -> Option<Place> {
    let path: Vec<&str> = drift.path.iter().map(String::as_str).collect();
    let field = if let Change::Differs { field, .. } = drift.change {
        case.subject.place(&[&path[..], &[field]].concat())
    } else {
        None
    };
    field.or_else(|| case.subject.place(&path))
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for drift in all(case).iter().filter(|drift| is_reported(drift)) {
        if is_unseen(case, drift) {
            verdicts.undecided(RULE.id, &drift.name, Some(&drift.command));
            continue;
        }
        let member = format!("the {} `{}`", drift.kind.noun(), typed(&drift.command, &drift.name));
        let (in_code, in_registry) = (code_place(case, drift), registry_place(case, drift).unwrap_or_default());
        let finding = |message: String| {
            Finding::new(RULE.id, &drift.name, message).on(&drift.command).help("run `upheld sync`, or change the code")
        };
        verdicts.findings.push(match &drift.change {
            Change::Added => finding(format!("{member} is in the code, and not in the registry"))
                .at(in_code.unwrap_or_default(), "declared here"),
            Change::Differs { field, declared, found } => {
                let finding = finding(format!("the registry and the code disagree on `{field}` of {member}"))
                    .at(in_registry, format!("the registry has {declared}"));
                in_code.into_iter().fold(finding, |finding, place| finding.then(place, format!("the code has {found}")))
            }
            _ => finding(format!("{member} is in the registry, and not in the code")).at(in_registry, "declared here"),
        });
    }
}
