//! `default-mismatch`: giving the declared default must equal giving nothing.

use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;
use crate::effect::facts::{Facts, Study};

pub(super) const ID: &str = "default-mismatch";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |study: &Study| {
        let (default, case) = study.false_default.as_ref()?;
        let message = format!(
            "{} declares the default `{default}`, and giving that changes {}",
            study.topic.quoted(),
            case.channels
        );
        Some(
            about(subject, ID, &study.topic, message)
                .note(runs(case))
                .help("state the default that the program really has"),
        )
    };
    facts.studies.iter().filter_map(finding).collect()
}
