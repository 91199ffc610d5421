//! What a run did not examine, and what it saw and chose not to report.

use serde::Serialize;

use crate::{Kind, Place};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Complete,
    Partial,
    None,
}

/// How far one kind of a program's members was examined.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    pub program: String,
    pub kind: Kind,
    pub extent: Extent,
    /// Why it is not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The reason of the waiver that accepts the gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

impl Coverage {
    /// `doubt` says why the program may have more members of the kind.
    pub fn new(program: &str, kind: Kind, found_any: bool, doubt: Option<String>) -> Self {
        let extent = match (&doubt, found_any) {
            (None, _) => Extent::Complete,
            (Some(_), true) => Extent::Partial,
            (Some(_), false) => Extent::None,
        };
        Self { program: program.to_owned(), kind, extent, reason: doubt, waived: None }
    }

    /// Whether `--deny unknown` fails on it.
    pub(crate) fn is_open(&self) -> bool {
        self.extent != Extent::Complete && self.waived.is_none()
    }
}

/// A sentence for each gap. Kinds that have one reason share one.
pub(crate) fn gaps<'a>(all: impl IntoIterator<Item = &'a Coverage>) -> Vec<String> {
    let gaps: Vec<&Coverage> = all.into_iter().filter(|it| it.extent != Extent::Complete).collect();
    let sentence = |same: &[&Coverage]| {
        let kinds: Vec<String> = same.iter().map(|it| format!("{}s", it.kind.noun())).collect();
        let extent = if same.iter().all(|it| it.extent == Extent::None) { "not examined" } else { "examined in part" };
        let Coverage { program, reason, waived, .. } = same[0];
        let waived = if waived.is_some() { " (waived)" } else { "" };
        format!("{program}: {} {extent}, because {}{waived}", kinds.join(", "), reason.as_deref().unwrap_or_default())
    };
    gaps.chunk_by(|a, b| (&a.program, &a.reason, a.is_open()) == (&b.program, &b.reason, b.is_open()))
        .map(sentence)
        .collect()
}

/// What would be a finding, but for `reason`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Suppression {
    #[serde(flatten)]
    pub place: Place,
    pub rule: &'static str,
    pub name: String,
    pub reason: String,
}

impl Suppression {
    pub fn new(rule: &'static str, name: &str, place: Place, reason: String) -> Self {
        Self { place, rule, name: name.to_owned(), reason }
    }
}
