//! Saved subjects for MCP conformance.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A subject and its options, for `upheld mcp ROLE --saved NAME`. A flag on the command line wins over its key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct McpSubject {
    /// The command that starts the subject, in this file's directory, which `{root}` also names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Where a server listens; without it the server speaks stdio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The command that replaces a running gateway, or makes it reload.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub takeover: Vec<String>,
    /// The most sessions that each load of a soak may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<u32>,
    /// Seconds that each load of a soak may go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_time: Option<f64>,
    /// The revisions to judge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<String>,
    /// Header names, each with the variable that holds its value.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub header_env: IndexMap<String, String>,
    /// A server's tool that may be called, or the tool that a client calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The tool's arguments, as JSON text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    /// More tools, each with its own arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<McpTool>,
    /// Under `sampling`, `elicitation` or `roots`, the results for a server's requests in one call, each as JSON text.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub answers: IndexMap<String, Vec<String>>,
    /// Whether a tool may be one that the server marks as destructive.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_destructive: bool,
    /// The ledger, relative to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirements: Option<String>,
    /// A configuration file with placeholders, relative to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_template: Option<String>,
    /// The weakest level whose failures fail a run: `must`, `should` or `practice`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<String>,
    /// Seconds to wait for an answer or an exit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// Seconds to wait for the subject to start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_timeout: Option<f64>,
    /// Seconds after which a client gives a request up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_timeout: Option<f64>,
}

/// A tool that may be called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct McpTool {
    /// Its name.
    pub name: String,
    /// Its arguments, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
}
