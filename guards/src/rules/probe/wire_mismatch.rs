//! `wire-mismatch`: a request that the program sent does not fit its declared route.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Sighting};

pub(super) const ID: &str = "wire-mismatch";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |Sighting { topic, detail, case, certain }: &Sighting| {
        about(subject, ID, topic, format!("a request to {} {detail}", topic.quoted()))
            .note(runs(case))
            .help("make the client and the route agree")
            .certain(*certain)
    };
    facts.stray_requests.iter().map(finding).collect()
}
