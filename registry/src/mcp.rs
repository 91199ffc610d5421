//! Saved subjects for MCP conformance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A subject and its options.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct McpSubject {}
