//! `registry-drift`: the registry and the code disagree about a member.

use super::Case;
use super::case::typed;
use crate::{Rule, Undecided, Verdicts, coverage};
use upheld_registry::{Certainty, Change, Drift, MemberKind, drift};
use upheld_report::{Finding, Place};

pub(super) const RULE: Rule = Rule {
    id: "registry-drift",
    commands: &["check", "probe", "diff"],
    summary: "The registry (upheld.toml) no longer matches the program.",
    explanation: "A command, flag, argument, setting or route is in the code and not in the registry, or the \
        reverse, or the two describe it differently. Variables are covered by `env-undeclared` and `env-unread`, \
        and a route without a handler by `route-unserved`.\n\n\
        A registry that declares no members takes them from the source, so there is nothing to compare. Whatever \
        the source does not say, or says in a way that upheld does not understand, is not compared either. A flag \
        is reported as removed only if upheld could see all of the program's flags, and likewise for the other \
        kinds.\n\n\
        Where `run` starts a program that is not written in Rust, `upheld probe` compares the commands and flags with the program's \
        `--help`, except those with `hidden` or `cfg`. A flag that the help leaves out and the program still \
        accepts gets a warning.\n\n\
        `upheld sync` fixes these findings, and keeps what you wrote. If it cannot tell whether a member was \
        renamed or removed, it leaves the entry for you to decide.",
};

/// Every disagreement, whichever rule reports it.
pub(super) fn all(case: &Case) -> Vec<Drift> {
    let mut drifts =
        case.subject.declared().zip(case.found).map(|(declared, found)| drift(declared, found)).unwrap_or_default();
    drifts.retain(|drift| !is_built_in(case, drift));
    drifts
}

/// The parser's own flags, and the routes that a router adds by itself, may be declared or left out.
fn is_built_in(case: &Case, drift: &Drift) -> bool {
    let is_added_by_library = match drift.kind {
        MemberKind::Flag => matches!(drift.name.as_str(), "--help" | "--version"),
        MemberKind::Route => case.facts.routes.implied.contains(&drift.name),
        _ => false,
    };
    is_added_by_library && code_place(case, drift).is_none()
}

pub(crate) fn certainty(case: &Case, drift: &Drift) -> Certainty {
    match drift.change {
        _ if is_built_in(case, drift) => Certainty::Harmless,
        // The help has the values that the program computes, and `probe` compares those.
        Change::Differs { .. }
            if coverage::COMMAND_LINE.contains(&drift.kind) && coverage::help_outranks_source(case.subject) =>
        {
            Certainty::Harmless
        }
        Change::Removed => {
            coverage::doubt(case.subject, case.facts, drift).map_or(Certainty::Certain, Certainty::Doubtful)
        }
        _ => Certainty::Certain,
    }
}

fn is_reported(drift: &Drift) -> bool {
    !matches!(
        (drift.kind, &drift.change),
        (MemberKind::Env, Change::Added | Change::Removed) | (MemberKind::Route, Change::Removed)
    )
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
    // `probe` compares such a registry with the help, and may need the waivers.
    verdicts.undecided.extend(case.found.is_none().then_some(Undecided { rule: RULE.id, name: None, command: None }));
    for drift in case.drifts.iter().filter(|drift| is_reported(drift)) {
        if certainty(case, drift) != Certainty::Certain {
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
