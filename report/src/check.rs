//! The result of one protocol check.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub id: String,
    /// Whether this result gives exit status 1.
    #[serde(skip)]
    pub fails_run: bool,
}

/// The checks of a report, for a terminal.
pub(crate) fn render_checks(checks: &[Check]) -> String {
    checks.iter().map(|check| format!("{}\n", check.id)).collect()
}
