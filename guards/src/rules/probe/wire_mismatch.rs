//! `wire-mismatch`: a request that the program sent does not fit its declared route.

use upheld_probe::facts::{Facts, Incident};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;

pub(super) const ID: &str = "wire-mismatch";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Incident { id, detail, case, certain }: &Incident| {
        about(subject, ID, id, format!("a request to {} {detail}", id.quoted()))
            .note(runs(case))
            .help("make the client and the route agree")
            .certain(*certain)
    };
    facts.stray_requests.iter().map(finding).collect()
}
