//! The checks and the catalogue, for people.

use std::fmt::Write;

use crate::about::About;
use crate::catalogue::{self, REQUIREMENTS, Requirement};
use crate::revision::Transport;
use crate::{Revision, Role, ledger};

const LEFT_OUT: &str = "\nAn entry may cover several sentences of the specification. The totals leave out `practice` entries, entries that\nrepeat another, and those for agents.\n";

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

/// One sentence on a check or a rule of the ledger, and the whole explanation, for the reports that carry them.
pub fn describe_rule(id: &str) -> Option<(String, String)> {
    if let Some((_, meaning)) = ledger::RULES.iter().find(|(rule, _)| *rule == id) {
        return Some((meaning.split_inclusive(". ").next()?.trim_end().to_owned(), (*meaning).to_owned()));
    }
    let about = Role::ALL.into_iter().flat_map(Role::own_checks).find(|about| about.id == id)?;
    let requirements = catalogue::judged_by(id);
    let list: String =
        requirements.iter().map(|one| format!("\n- `{}` ({}): {}", one.id, one.levels(), one.summary)).collect();
    let summary = match requirements[..] {
        [only] => only.summary.clone(),
        _ => format!("The check `{id}` fails."),
    };
    Some((summary, format!("{}\n\nIt tests:\n{list}", about.how)))
}

fn explain_check(role: Role, about: About) -> String {
    let About { id, on, how, .. } = about;
    let requirements: Vec<String> = catalogue::judged_by(id).iter().map(|requirement| describe(requirement)).collect();
    format!(
        "{id}: a check of `upheld mcp {}`, in {}, over {}\n\n{how}\n\nIt tests:\n\n{}",
        role.noun(),
        catalogue::revisions_of(id),
        Transport::names(on),
        requirements.join("\n"),
    )
}

fn describe(one: &Requirement) -> String {
    let (level, link) = (one.levels(), one.link(Revision::MODERN, None));
    format!("{} ({level}; {}; {})\n  {}\n  {link}\n", one.id, roles(one), one.revisions(), one.summary)
}

fn roles(requirement: &Requirement) -> String {
    requirement.roles.iter().map(|role| role.noun()).collect::<Vec<_>>().join(", ")
}

fn proof(requirement: &Requirement, name: &dyn Fn(&str) -> String) -> String {
    match (&requirement.unobservable, &requirement.unchecked, &requirement.same_as) {
        (Some(reason), ..) => format!("Not observable. {reason}"),
        (_, Some(reason), _) => format!("No check. {reason}"),
        (.., Some(other)) => format!("Checked as {}", name(other)),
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
    page += LEFT_OUT;
    for role in Role::ALL {
        let _ = write!(
            page,
            "\n## Checks of `upheld mcp {}`\n\n| Check | Revisions | Transports | What it does |\n|---|---|---|---|\n",
            role.noun()
        );
        for About { id, on, how, .. } in role.own_checks() {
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
                (one.link(Revision::MODERN, None), one.levels(), proof(one, &|check| format!("`{check}`")));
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

/// Each requirement that has a check, with those checks.
pub fn checked_requirements() -> Vec<(&'static str, Vec<&'static str>)> {
    let checked = REQUIREMENTS.iter().filter(|one| !one.checks.is_empty());
    checked.map(|one| (one.id.as_str(), one.checks.iter().map(String::as_str).collect())).collect()
}
