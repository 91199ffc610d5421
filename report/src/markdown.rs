//! A report for a pull request.

use crate::Report;

impl Report {
    pub fn to_markdown(&self) -> String {
        self.findings.iter().map(|finding| format!("- {}\n", finding.message)).collect()
    }
}
