//! The specification's requirements, in this project's words, each with its checks or the reason that it has none.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use upheld_report::Level;

use crate::{Revision, Role};

const SITE: &str = "https://modelcontextprotocol.io/specification";
const FILES: [(&str, &str); 7] = [
    ("Base messages", include_str!("messages.toml")),
    ("Lifecycle and versions", include_str!("lifecycle.toml")),
    ("Transports", include_str!("transports.toml")),
    ("Pages, cancellation, progress and patterns", include_str!("utilities.toml")),
    ("Tools, resources and prompts", include_str!("features.toml")),
    ("Practice", include_str!("practice.toml")),
    ("Gateways, and cost under load", include_str!("gateways.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Requirement {
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub topic: &'static str,
    pub level: Level,
    pub roles: Vec<Role>,
    /// Page and anchor, each from the revision in which the text stands there. The first is where it begins.
    source: BTreeMap<Revision, String>,
    /// The last revision that has it, if a later one does not.
    until: Option<Revision>,
    pub summary: String,
    #[serde(default)]
    pub checks: Vec<String>,
    /// Why nothing outside the program can tell.
    pub unobservable: Option<String>,
    /// Why there is no check, though there could be.
    pub unchecked: Option<String>,
}

pub(crate) static REQUIREMENTS: LazyLock<Vec<Requirement>> = LazyLock::new(|| {
    let read = |(topic, text): (&'static str, &str)| {
        let file: IndexMap<String, Requirement> = toml::from_str(text).expect("the tests load the catalogue");
        file.into_iter().map(move |(id, requirement)| Requirement { id, topic, ..requirement })
    };
    FILES.into_iter().flat_map(read).collect()
});

static BY_CHECK: LazyLock<HashMap<&str, Vec<&Requirement>>> = LazyLock::new(|| {
    let mut by_check: HashMap<&str, Vec<&Requirement>> = HashMap::new();
    for requirement in REQUIREMENTS.iter() {
        requirement.checks.iter().for_each(|check| by_check.entry(check).or_default().push(requirement));
    }
    by_check
});

impl Requirement {
    pub fn holds_in(&self, revision: Revision) -> bool {
        self.source.keys().next().is_some_and(|first| *first <= revision)
            && self.until.is_none_or(|last| revision <= last)
    }

    pub fn revisions(&self) -> String {
        span(|revision| self.holds_in(revision))
    }

    /// Its address in `revision`, or else in the last revision that has it.
    pub fn link(&self, revision: Revision) -> String {
        let revision = if self.holds_in(revision) { revision } else { self.until.unwrap_or(Revision::MODERN) };
        let page = self.source.range(..=revision).next_back().map_or("", |(_, page)| page);
        format!("{SITE}/{revision}/{page}")
    }
}

pub(crate) fn find(id: &str) -> Option<&'static Requirement> {
    REQUIREMENTS.iter().find(|requirement| requirement.id == id)
}

pub(crate) fn proven_by(check: &str) -> &'static [&'static Requirement] {
    BY_CHECK.get(check).map_or(&[], Vec::as_slice)
}

/// The requirement that gives a check its level and source in `revision`; none if the check does not apply there.
pub(crate) fn basis(check: &str, revision: Revision) -> Option<&'static Requirement> {
    proven_by(check).iter().copied().filter(|requirement| requirement.holds_in(revision)).min_by_key(|one| one.level)
}

pub(crate) fn nearest_basis(check: &str, revision: Revision) -> Option<&'static Requirement> {
    basis(check, revision).or(proven_by(check).first().copied())
}

pub(crate) fn revisions_of(check: &str) -> String {
    span(|revision| basis(check, revision).is_some())
}

fn span(holds: impl Fn(Revision) -> bool) -> String {
    match Revision::ALL.into_iter().filter(|revision| holds(*revision)).collect::<Vec<_>>().as_slice() {
        [first, .., last] => format!("{first} to {last}"),
        one => one.iter().map(ToString::to_string).collect(),
    }
}

/// Of the MUSTs and SHOULDs: how many are listed, can be observed from outside, and have a check.
pub(crate) fn totals(of: impl Fn(&Requirement) -> bool) -> [usize; 3] {
    let listed: Vec<_> = REQUIREMENTS.iter().filter(|one| one.level != Level::Practice && of(one)).collect();
    let observable = listed.iter().filter(|one| one.unobservable.is_none()).count();
    [listed.len(), observable, listed.iter().filter(|one| !one.checks.is_empty()).count()]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_requirement_has_checks_of_its_role_or_one_reason() {
        for one in REQUIREMENTS.iter() {
            let accounts = [!one.checks.is_empty(), one.unobservable.is_some(), one.unchecked.is_some()];
            assert_eq!(accounts.iter().filter(|given| **given).count(), 1, "{}", one.id);
            assert!(!one.revisions().is_empty(), "{}", one.id);
            for check in &one.checks {
                let is_of = |role: Role| role.check_ids().contains(&check.as_str());
                assert!(is_of(one.roles[0]) || is_of(Role::Soak), "{}: {check}", one.id);
            }
        }
    }

    #[test]
    fn a_check_has_one_level_in_each_revision() {
        for check in crate::check_ids() {
            assert!(!proven_by(check).is_empty(), "{check} proves no requirement");
            for revision in Revision::ALL {
                let mut held = proven_by(check).iter().filter(|one| one.holds_in(revision));
                let level = held.next().map(|one| one.level);
                assert!(held.all(|one| Some(one.level) == level), "{check} in {revision}");
            }
        }
    }

    #[test]
    fn an_id_names_one_thing() {
        let mut seen = HashSet::new();
        for id in REQUIREMENTS.iter().map(|one| one.id.as_str()).chain(crate::check_ids()) {
            assert!(seen.insert(id), "{id}");
        }
    }

    #[test]
    fn nine_in_ten_observable_requirements_have_a_check() {
        let [_, observable, checked] = totals(|_| true);
        assert!(checked * 10 >= observable * 9, "{checked} of {observable}");
    }

    #[test]
    fn a_link_follows_the_text_from_page_to_page() {
        let origin = find("origin-checked").unwrap();
        assert_eq!(origin.link(Revision::V2025_06_18), format!("{SITE}/2025-06-18/basic/transports#security-warning"));
        assert!(origin.link(Revision::MODERN).contains("/2026-07-28/basic/transports/streamable-http#"));
    }
}
