//! MCP conformance checks for any server or client.

/// Every check's id.
pub fn check_ids() -> Vec<&'static str> {
    Vec::new()
}

/// What a check or requirement asks for, as `upheld explain` prints it.
pub fn explain(_id: &str) -> Option<String> {
    None
}
