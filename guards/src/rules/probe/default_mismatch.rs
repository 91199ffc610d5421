//! `default-mismatch`: giving the declared default must equal giving nothing.

use upheld_probe::facts::{Facts, MemberResult};
use upheld_report::Finding;

use super::{about, runs};
use crate::Subject;

pub(super) const ID: &str = "default-mismatch";

pub(super) fn judge(subject: &Subject, facts: &Facts) -> Vec<Finding> {
    let finding = |result: &MemberResult| {
        let (default, case) = result.false_default.as_ref()?;
        let message = format!(
            "{} declares the default `{default}`, and giving that changes {}",
            result.id.quoted(),
            case.channels
        );
        Some(
            about(subject, ID, &result.id, message)
                .note(runs(case))
                .help("state the default that the program really has"),
        )
    };
    facts.results.iter().filter_map(finding).collect()
}
