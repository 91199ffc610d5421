//! The checks and the catalogue, for people.

use std::fmt::Write;

use crate::catalogue::{self, REQUIREMENTS, Requirement};
use crate::outcome::About;
use crate::revision::Transport;
use crate::{Revision, Role, ledger};

const LEFT_FOR_LATER: &str = "\nAn entry may stand for several sentences of the specification. The totals leave out practice, and these pages:\n\
    authorization, tasks, the client features (roots, sampling, elicitation), completion and logging. Of the pages of\n\
    2026-07-28 on caching, subscriptions and multi round-trip requests, only the entries below are counted.\n";

/// What a check or requirement asks for, as `upheld explain` prints it.
pub fn explain(id: &str) -> Option<String> {
    for role in Role::ALL {
        if let Some(about) = role.own_checks().into_iter().find(|about| about.id == id) {
            return Some(explain_check(role, about));
        }
    }
    if let Some((rule, meaning)) = ledger::RULES.iter().find(|(rule, _)| *rule == id) {
        return Some(format!("{rule}\n\n{meaning}\n"));
    }
    let requirement = catalogue::find(id)?;
    Some(format!("{}\n{}\n", describe(requirement), proof(requirement, &|check| check.to_owned())))
}

fn explain_check(role: Role, about: About) -> String {
    let About { id, on, how } = about;
    let requirements: Vec<String> = catalogue::proven_by(id).iter().map(|requirement| describe(requirement)).collect();
    format!(
        "{id}: a check of `upheld mcp {}`, in {}, over {}\n\n{how}\n\nIt is evidence for:\n\n{}",
        role.noun(),
        catalogue::revisions_of(id),
        Transport::names(on),
        requirements.join("\n"),
    )
}

fn describe(one: &Requirement) -> String {
    let (level, link) = (one.level.word(), one.link(Revision::MODERN));
    format!("{} ({level}; {}; {})\n  {}\n  {link}\n", one.id, roles(one), one.revisions(), one.summary)
}

fn roles(requirement: &Requirement) -> String {
    requirement.roles.iter().map(|role| role.noun()).collect::<Vec<_>>().join(", ")
}

fn proof(requirement: &Requirement, name: &dyn Fn(&str) -> String) -> String {
    match (&requirement.unobservable, &requirement.unchecked) {
        (Some(reason), _) => format!("Not observable. {reason}"),
        (_, Some(reason)) => format!("No check. {reason}"),
        _ => {
            format!("Checked by {}", requirement.checks.iter().map(|check| name(check)).collect::<Vec<_>>().join(", "))
        }
    }
}

/// Every check and every requirement with the totals, as Markdown sections.
pub fn reference() -> String {
    let mut page =
        String::from("## Totals\n\n| MUST and SHOULD | Listed | Observable | Checked |\n|---|--:|--:|--:|\n");
    let mut row = |name: &str, [listed, observable, checked]: [usize; 3]| {
        let _ =
            writeln!(page, "| {name} | {listed} | {observable} | {checked} ({}%) |", checked * 100 / observable.max(1));
    };
    row("All revisions", catalogue::totals(|_| true));
    for revision in [Revision::LAST_LEGACY, Revision::MODERN] {
        row(revision.date(), catalogue::totals(|requirement| requirement.holds_in(revision)));
    }
    page += LEFT_FOR_LATER;
    for role in Role::ALL {
        let _ = write!(
            page,
            "\n## Checks of a {}\n\n| Check | Revisions | Transports | What it does |\n|---|---|---|---|\n",
            role.noun()
        );
        for About { id, on, how } in role.own_checks() {
            let transports = if on == crate::revision::ANY { "all".to_owned() } else { Transport::names(on) };
            let _ = writeln!(page, "| `{id}` | {} | {transports} | {how} |", catalogue::revisions_of(id));
        }
    }
    for topic in REQUIREMENTS.chunk_by(|one, other| one.topic == other.topic) {
        let _ = write!(
            page,
            "\n## {}\n\n| Requirement | Level | Role | Revisions | Summary | Evidence |\n|---|---|---|---|---|---|\n",
            topic[0].topic
        );
        for one in topic {
            let (link, level, proof) =
                (one.link(Revision::MODERN), one.level.word(), proof(one, &|check| format!("`{check}`")));
            let _ = writeln!(
                page,
                "| [{}]({link}) | {level} | {} | {} | {} | {proof} |",
                one.id,
                roles(one),
                one.revisions(),
                one.summary
            );
        }
    }
    page
}
