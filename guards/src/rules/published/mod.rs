//! The rules on what is published.

pub(crate) mod breaking_change;
pub(crate) mod claim_unproven;
pub(crate) mod generated_stale;
pub(crate) mod parity_gap;
pub(crate) mod version_drift;

use upheld_report::{Finding, Place};

use super::Rule;

pub(crate) const RULES: &[&Rule] =
    &[&generated_stale::RULE, &version_drift::RULE, &claim_unproven::RULE, &parity_gap::RULE, &breaking_change::RULE];

/// Shows the places that are known, the first of them as the finding's own.
fn showing<'a>(finding: Finding, places: impl IntoIterator<Item = (Option<Place>, &'a str)>) -> Finding {
    let known = places.into_iter().filter_map(|(place, label)| Some((place?, label)));
    known.fold(finding, |finding, (place, label)| match finding.place {
        None => finding.at(place, label),
        Some(_) => finding.then(place, label),
    })
}
