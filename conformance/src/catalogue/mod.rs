//! The specification's requirements, in this project's words, each with its checks or the reason that it has none.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use upheld_report::Level;

use crate::revision::{Protocol, Transport};
use crate::{Revision, Role};

const SITE: &str = "https://modelcontextprotocol.io/specification";
const ACP_SITE: &str = "https://agentclientprotocol.com/";
const FILES: [(&str, &str); 12] = [
    ("Base messages", include_str!("messages.toml")),
    ("Lifecycle and versions", include_str!("lifecycle.toml")),
    ("Transports", include_str!("transports.toml")),
    ("Pages, cancellation, progress and patterns", include_str!("utilities.toml")),
    ("Tools, resources and prompts", include_str!("features.toml")),
    ("Sampling, elicitation and roots", include_str!("client_features.toml")),
    ("Completion and logging", include_str!("server_utilities.toml")),
    ("Authorization", include_str!("authorization.toml")),
    ("Tasks", include_str!("tasks.toml")),
    ("Practice", include_str!("practice.toml")),
    ("Gateways, and cost under load", include_str!("gateways.toml")),
    ("Agents", include_str!("agents.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Requirement {
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub topic: &'static str,
    pub level: Level,
    /// The last revision in which a MUST is still a SHOULD.
    should_until: Option<Revision>,
    pub roles: Vec<Role>,
    /// All, if empty.
    #[serde(default)]
    pub transports: Vec<Transport>,
    /// Page and anchor, each from the revision in which the text stands there. The first is where it begins.
    source: BTreeMap<Revision, String>,
    /// Where the passage for one transport is another.
    #[serde(default)]
    http_source: BTreeMap<Revision, String>,
    #[serde(default)]
    stdio_source: BTreeMap<Revision, String>,
    /// The last revision that has it, if a later one does not.
    until: Option<Revision>,
    pub summary: String,
    #[serde(default)]
    pub checks: Vec<String>,
    /// Why nothing outside the program can tell.
    pub unobservable: Option<String>,
    /// Why there is no check, though there could be.
    pub unchecked: Option<String>,
    /// The entry that is judged in its place, where the specification says one thing twice.
    pub same_as: Option<String>,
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

    pub fn holds(&self, protocol: Protocol) -> bool {
        self.holds_in(protocol.revision)
            && (self.transports.is_empty() || self.transports.contains(&protocol.transport))
    }

    pub fn level_in(&self, revision: Revision) -> Level {
        if self.should_until.is_some_and(|last| revision <= last) { Level::Should } else { self.level }
    }

    /// Such as `must`, `must (should to 2025-03-26)`, or for an agent, which has two specifications, `must (ACP)`.
    pub fn levels(&self) -> String {
        if self.roles == [Role::Agent] {
            return format!("{} ({})", self.level.word(), self.specification());
        }
        let earlier = self.should_until.map(|last| format!(" (should to {last})")).unwrap_or_default();
        format!("{}{earlier}", self.level.word())
    }

    fn specification(&self) -> &'static str {
        if self.source.values().any(|page| page.starts_with(ACP_SITE)) { "ACP" } else { "MCP" }
    }

    pub fn revisions(&self) -> String {
        span(|revision| self.holds_in(revision))
    }

    /// Its address in `revision`, or else in the last revision that has it.
    pub fn link(&self, revision: Revision, transport: Option<Transport>) -> String {
        let revision = if self.holds_in(revision) { revision } else { self.until.unwrap_or(Revision::MODERN) };
        let own = transport.map(|one| if one == Transport::Stdio { &self.stdio_source } else { &self.http_source });
        let page = own.into_iter().chain([&self.source]).find_map(|pages| pages.range(..=revision).next_back());
        match page.map_or("", |(_, page)| page) {
            // An extension has an address of its own.
            page if page.starts_with("https://") => page.to_owned(),
            page => format!("{SITE}/{revision}/{page}"),
        }
    }
}

pub(crate) fn find(id: &str) -> Option<&'static Requirement> {
    static BY_ID: LazyLock<HashMap<&str, &Requirement>> =
        LazyLock::new(|| REQUIREMENTS.iter().map(|requirement| (requirement.id.as_str(), requirement)).collect());
    BY_ID.get(id).copied()
}

pub(crate) fn judged_by(check: &str) -> &'static [&'static Requirement] {
    BY_CHECK.get(check).map_or(&[], Vec::as_slice)
}

pub(crate) fn revisions_of(check: &str) -> String {
    span(|revision| judged_by(check).iter().any(|requirement| requirement.holds_in(revision)))
}

fn span(holds: impl Fn(Revision) -> bool) -> String {
    match Revision::ALL.into_iter().filter(|revision| holds(*revision)).collect::<Vec<_>>().as_slice() {
        [first, .., last] => format!("{first} to {last}"),
        one => one.iter().map(ToString::to_string).collect(),
    }
}

/// Of the MUSTs and SHOULDs: how many are listed, can be observed from outside, and have a check.
pub(crate) fn totals(of: impl Fn(&Requirement) -> bool) -> [usize; 3] {
    let counts = |one: &&Requirement| {
        one.level != Level::Practice && one.same_as.is_none() && one.roles != [Role::Agent] && of(one)
    };
    let listed: Vec<_> = REQUIREMENTS.iter().filter(counts).collect();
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
            let accounts =
                [!one.checks.is_empty(), one.unobservable.is_some(), one.unchecked.is_some(), one.same_as.is_some()];
            assert!(one.same_as.as_ref().is_none_or(|id| !find(id).unwrap().checks.is_empty()), "{}", one.id);
            assert_eq!(accounts.iter().filter(|given| **given).count(), 1, "{}", one.id);
            assert!(!one.revisions().is_empty(), "{}", one.id);
            for check in &one.checks {
                let is_of = |role: Role| role.check_ids().contains(&check.as_str());
                assert!(is_of(one.roles[0]) || is_of(Role::Soak), "{}: {check}", one.id);
            }
        }
    }

    #[test]
    fn a_check_cites_no_passage_on_another_transport() {
        for about in Role::ALL.into_iter().flat_map(Role::own_checks) {
            assert!(!judged_by(about.id).is_empty(), "{} judges no requirement", about.id);
            for (transport, revision) in about.on.iter().flat_map(|on| Revision::ALL.map(|revision| (*on, revision))) {
                for requirement in about.requirements(Protocol { transport, revision }) {
                    let link = requirement.link(revision, Some(transport));
                    let is_on_stdio = link.contains("stdio");
                    let is_on_http = !is_on_stdio
                        && link.contains("transports")
                        && !link.ends_with("#messages")
                        && !link.ends_with("transports");
                    assert!(
                        if transport == Transport::Stdio { !is_on_http } else { !is_on_stdio },
                        "{}: {link}",
                        requirement.id
                    );
                }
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
        assert_eq!(
            origin.link(Revision::V2025_06_18, None),
            format!("{SITE}/2025-06-18/basic/transports#security-warning")
        );
        assert!(origin.link(Revision::MODERN, None).contains("/2026-07-28/basic/transports/streamable-http#"));
    }
}
