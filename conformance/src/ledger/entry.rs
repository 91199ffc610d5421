//! One entry of a ledger, and which results it is about.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::about::About;
use crate::result::{CheckResult, Judged};
use crate::revision::{ANY, Protocol, Transport};
use crate::{Revision, Role, catalogue, pattern};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub id: String,
    pub status: Standing,
    pub reason: Option<String>,
    /// Patterns of the failures that an excuse covers.
    #[serde(default, deserialize_with = "one_or_more")]
    pub observed: Vec<String>,
    pub transport: Option<Transport>,
    pub revision: Option<Revision>,
    // These are there for the reader, and are not believed.
    #[serde(default, rename = "level")]
    _level: IgnoredAny,
    #[serde(default, rename = "summary")]
    _summary: IgnoredAny,
    #[serde(default, rename = "source")]
    _source: IgnoredAny,
    #[serde(default, rename = "checks")]
    _checks: IgnoredAny,
    /// Line and column of the id.
    #[serde(skip)]
    pub position: (u32, u32),
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`observed` must be a string or a list of strings")]
    enum Texts {
        One(String),
        More(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::More(texts) => texts,
    })
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Standing {
    Implemented,
    KnownFailure,
    NotImplementedByChoice,
}

impl Standing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Implemented => "implemented",
            Self::KnownFailure => "a known failure",
            Self::NotImplementedByChoice => "not implemented by choice",
        }
    }
}

impl Entry {
    pub fn is_excuse(&self) -> bool {
        self.status != Standing::Implemented
    }

    pub fn covers(&self, protocol: Protocol) -> bool {
        self.transport.is_none_or(|transport| transport == protocol.transport)
            && self.revision.is_none_or(|revision| revision == protocol.revision)
    }

    /// Whether one of its checks, if it has any, could judge it within its `transport` and `revision`.
    pub fn can_apply(&self) -> bool {
        let (checks, id) = (self.checks(), self.judged_id());
        let all = Role::ALL.into_iter().flat_map(Role::own_checks);
        let abouts: Vec<About> = all.filter(|about| checks.contains(&about.id)).collect();
        let protocols =
            ANY.iter().flat_map(|&transport| Revision::ALL.map(|revision| Protocol { transport, revision }));
        let judges =
            |about: &About, protocol: Protocol| about.requirements(protocol).any(|one| about.id == id || one.id == id);
        abouts.is_empty()
            || protocols
                .filter(|protocol| self.covers(*protocol))
                .any(|protocol| abouts.iter().any(|about| judges(about, protocol)))
    }

    pub fn names(&self, result: &CheckResult, judged: &Judged) -> bool {
        self.covers(result.protocol) && [result.about.id, &judged.requirement.id].contains(&self.judged_id())
    }

    fn judged_id(&self) -> &str {
        catalogue::find(&self.id).and_then(|requirement| requirement.same_as.as_deref()).unwrap_or(&self.id)
    }

    pub fn checks(&self) -> Vec<&str> {
        let requirement = catalogue::find(self.judged_id());
        requirement.map_or(vec![&self.id], |requirement| requirement.checks.iter().map(String::as_str).collect())
    }

    /// Of the entries that are about one result, the narrowest decides.
    pub fn narrowness(&self, result: &CheckResult) -> (bool, bool, bool) {
        (self.transport.is_some(), self.revision.is_some(), self.id == result.about.id)
    }

    /// Without `observed`, a reason of the form `CHECK: what was observed` says which failure is meant.
    pub fn failure_in_reason(&self) -> Option<(&str, &str)> {
        let parts = self.reason.as_deref().filter(|_| self.is_excuse() && self.observed.is_empty())?.split_once(": ");
        parts.filter(|(check, _)| crate::check_ids().contains(check))
    }

    /// Whether the reason describes this very failure of this check, whichever requirement it violates.
    pub fn quotes(&self, result: &CheckResult, observed: &str) -> bool {
        self.failure_in_reason().is_some_and(|(check, text)| {
            let text = result.face.map_or(text.to_owned(), |face| face.reword(text, Role::Gateway));
            let pattern = format!("*{}*", pattern::of(&text));
            check == result.about.id && self.covers(result.protocol) && pattern::covers(&pattern, observed)
        })
    }

    pub fn excuses(&self, result: &CheckResult, observed: &str) -> bool {
        match self.failure_in_reason() {
            // It quoted only the first of its requirement's checks to fail.
            Some((check, _)) if check != result.about.id => true,
            // Another release of upheld may have written it, in other words.
            Some((_, text)) => self.quotes(result, observed) || pattern::has_same_facts(text, observed),
            None if self.observed.is_empty() => self.is_excuse(),
            None => self.observed.iter().any(|recorded| pattern::covers(recorded, observed)),
        }
    }
}
