//! `route-unserved`: the running server does not know a declared route.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Study};

pub(super) const ID: &str = "route-unserved";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |study: &Study| {
        let (how, case) = study.unserved.as_ref()?;
        let help =
            "serve it or take it out of the registry; if its handler said 404, give its `path` a `try` that exists";
        Some(
            about(subject, ID, &study.topic, format!("{} is declared, and not served", study.topic.quoted()))
                .note(how)
                .note(runs(case))
                .help(help),
        )
    };
    facts.studies.iter().filter_map(finding).collect()
}
