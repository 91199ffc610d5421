//! What is published about a program.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::MemberKind;
use crate::model::is_default;

/// Files that `upheld docs` writes. Paths are relative to this file and stay inside the project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Generate {
    /// A Markdown reference: the whole file, or what lies between `<!-- upheld:begin -->` and `<!-- upheld:end -->`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// A directory for one man page for each command, or a file such as `shelf.1` for one page with all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub man: Option<String>,
    /// The date on the man pages, as `YYYY-MM-DD`. When left out, each page has the day on which it last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) man_date: Option<String>,
    /// A directory for the completion scripts of bash, zsh, fish, PowerShell and Elvish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completions: Option<String>,
    /// A JSON Schema of the program's configuration file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config_schema: Option<String>,
    /// An OpenAPI 3.1 description of the routes. It is JSON, which YAML readers take too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub openapi: Option<String>,
    /// An example env file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) env_example: Option<String>,
}

/// A place that states the version: a `file`, or what the program prints for `args`. The first one is the reference.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct VersionPlace {
    /// Relative to this file. Common manifests, package recipes and man pages need nothing more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The dotted key in a TOML or JSON file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The name of a constant in a source file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constant: Option<String>,
    /// The text around it on a line, as in `"shelf-{version}.tar.gz"`; `*` is any text. Every match counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// Arguments for which the program prints it, such as `["--version"]`; judged by `upheld probe`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
}

/// A sentence and its proof: a `scenario`, a `test` or a `check`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Claim {
    /// Names it in reports and waivers; the sentence when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The doc or source file that makes the claim, relative to this file.
    pub file: String,
    /// The sentence. Line breaks, emphasis and comment signs do not matter.
    pub says: String,
    /// The name of a scenario that states a result; run by `upheld probe`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The name of a test, with as much of its module path as tells it from others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The file that holds the test, relative to this file; the whole project is searched when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_file: Option<String>,
    /// The id of an MCP check; run by `upheld mcp`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// The saved subject that `check` is run on; may be left out when there is only one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<String>,
}

impl Claim {
    /// Its name in reports and waivers.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.says)
    }
}

/// Two sets that mirror each other. Names match whatever their case and punctuation: `list_books` is `list-books`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Parity {
    /// What is promised, such as "every route has a command".
    pub name: String,
    pub left: ParitySet,
    pub right: ParitySet,
    /// Counterparts whose names differ: a name on the left, and the one on the right.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pairs: IndexMap<String, String>,
    /// The right may hold more than the left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub one_way: bool,
}

/// One side of a parity: a `kind` of member, or the lines of a `file`, of the program's `args` or of a `run`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ParitySet {
    /// The members of this kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<MemberKind>,
    /// Only the flags or arguments of this command, or the commands below it; `""` is the top level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Only the routes that stream, or only those that do not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub streaming: Option<bool>,
    /// The lines of this file, relative to the registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The lines that the program prints for these arguments; judged by `upheld probe`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The lines that this command prints; `{root}` is this file's directory. Judged by `upheld probe`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<String>,
    /// Keeps only what matches, and compares the part that `{name}` stands for, as in `"def {name}("`; `*` is any text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

impl ParitySet {
    /// Whether something has to be run to learn it.
    pub fn is_printed(&self) -> bool {
        !self.args.is_empty() || !self.run.is_empty()
    }
}
