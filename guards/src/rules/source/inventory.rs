//! Every member of a program, with the state that the source and the findings give it.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Fate, Opt, Way};
use upheld_registry::{Change, MemberKind};
use upheld_report::{Finding, Kind, Member, Severity, State};

use super::{Case, env_unread, flag_unread, registry_drift, setting_unread};

/// The rules whose findings say that a member does not work.
const BREAKING: &[&str] =
    &["flag-unread", "flag-partly-read", "setting-unread", "setting-half-read", "env-unread", "route-unserved"];

fn member(kind: Kind, name: &str, command: &str, fate: &Fate, excuse: Option<&str>) -> Member {
    let (state, evidence) = match (fate, excuse) {
        (Fate::Used(evidence), _) => (State::Read, evidence.as_str()),
        (Fate::Unknown(reason), _) | (Fate::Dropped { doubt: Some(reason), .. }, None) => {
            (State::Unknown, reason.as_str())
        }
        (Fate::Dropped { .. }, Some(excuse)) => (State::Waived, excuse),
        (Fate::Dropped { .. }, None) => (State::Broken, "its value reaches no use"),
    };
    Member::new(kind, name, command, state, evidence)
}

pub(super) fn members(case: &Case, findings: &[Finding]) -> Vec<Member> {
    let facts = case.facts;
    let unseen = Fate::Unknown(match case.found {
        Some(_) => "it is not found in the source that could be read".into(),
        None => "its source is not read; `upheld probe` can prove it".into(),
    });
    let at = |what: &str, place: &upheld_report::Place| {
        if case.found.is_some() {
            Fate::Used(format!("{what} at {}:{}", place.file, place.line))
        } else {
            unseen.clone()
        }
    };
    let mut members: Vec<Member> = Vec::new();
    for command in &facts.cli.commands {
        members.extend(
            (!command.words.is_empty())
                .then(|| member(Kind::Command, &command.words, "", &at("declared", &command.place), None)),
        );
        // A setting's flag stands for its setting.
        let options = command.options.iter().filter(|option| case.found.is_some() || option.place.line > 0);
        members.extend(options.map(|option| {
            member(
                if option.positional { Kind::Argument } else { Kind::Flag },
                &option.name(),
                &command.words,
                &option.fate,
                flag_unread::excuse(option),
            )
        }));
    }
    let unplaced = facts.cli.unplaced.iter().filter(|option| case.options().all(|(_, own)| own.key != option.key));
    members.extend(
        unplaced.map(|option| member(Kind::Flag, &option.name(), "", &option.fate, flag_unread::excuse(option))),
    );
    let settings = facts.settings.iter().filter(|setting| setting.is_member());
    members.extend(
        settings.map(|setting| member(Kind::Setting, &setting.key, "", &setting.fate, setting_unread::excuse(setting))),
    );
    let accessed = facts
        .variables
        .accesses
        .iter()
        .filter(|access| access.way != Way::Elsewhere && !case.is_well_known(&access.name))
        .map(|access| &access.name);
    let reported = findings.iter().filter(|finding| finding.rule == "env-unread").map(|finding| &finding.name);
    let of_flags: FxHashMap<&String, &Opt> =
        case.options().filter_map(|(_, option)| Some((option.declared.env.as_ref()?, option))).collect();
    let mut seen = FxHashSet::default();
    for name in case.subject.surface.env.keys().chain(accessed).chain(reported).filter(|name| seen.insert(*name)) {
        let exported =
            || case.accesses(name).find(|access| access.way == Way::Exported).map(|access| access.fate.clone());
        let elsewhere = || {
            env_unread::may_be_read(case, name)
                .filter(|_| case.found.is_some())
                .map_or(unseen.clone(), |why| Fate::Unknown(why.into()))
        };
        members.push(member(
            Kind::Env,
            name,
            "",
            &case.fate_of_variable(name).or_else(exported).unwrap_or_else(elsewhere),
            of_flags.get(name).and_then(|option| flag_unread::excuse(option)),
        ));
    }
    members.extend(
        facts.routes.served.iter().map(|route| member(Kind::Route, &route.name, "", &at("served", &route.place), None)),
    );
    members.extend(
        case.subject
            .surface
            .routes
            .keys()
            .filter(|_| case.found.is_none())
            .map(|name| member(Kind::Route, name, "", &unseen, None)),
    );
    for drift in case.drifts.iter().filter(|drift| drift.change == Change::Removed) {
        let kind = match drift.kind {
            MemberKind::Command => Kind::Command,
            MemberKind::Flag => Kind::Flag,
            MemberKind::Argument => Kind::Argument,
            MemberKind::Setting => Kind::Setting,
            MemberKind::Route => Kind::Route,
            _ => continue,
        };
        let is_gone = findings.iter().any(|finding| {
            finding.rule == registry_drift::RULE.id
                && finding.name == drift.name
                && finding.command.as_deref().unwrap_or_default() == drift.command
        });
        members.push(if is_gone {
            Member::new(kind, &drift.name, &drift.command, State::Broken, "it is not in the code")
        } else {
            member(kind, &drift.name, &drift.command, &unseen, None)
        });
    }
    let mut by_name: FxHashMap<String, Vec<&mut Member>> = FxHashMap::default();
    members.iter_mut().for_each(|member| by_name.entry(member.name.clone()).or_default().push(member));
    for finding in findings.iter().filter(|it| BREAKING.contains(&it.rule) && it.severity == Severity::Error) {
        let namesakes = by_name.get_mut(&finding.name).into_iter().flatten();
        let concerned = namesakes.filter(|member| crate::verdict::is_within(&finding.command, &member.command));
        let nearest = concerned.max_by_key(|member| member.command.as_ref().map(String::len));
        if let Some(member) = nearest.filter(|member| member.state != State::Broken) {
            member.state = State::Broken;
            member.evidence.clone_from(&finding.message);
        }
    }
    members
}
