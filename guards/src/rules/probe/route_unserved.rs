//! `route-unserved`: the running server does not know a declared route.

use upheld_probe::facts::{Facts, MemberResult};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;

pub(super) const ID: &str = "route-unserved";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |result: &MemberResult| {
        let (how, case) = result.unserved.as_ref()?;
        let help = "serve it or take it out of the registry; if the 404 came from its handler, list a value that exists under `try` in its `path`";
        Some(
            about(subject, ID, &result.id, format!("{} is declared, and not served", result.id.quoted()))
                .note(how)
                .note(runs(case))
                .help(help),
        )
    };
    facts.results.iter().filter_map(finding).collect()
}
