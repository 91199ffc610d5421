//! How a program is run for probes.

use std::num::NonZeroU32;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::is_default;

/// Options that apply to every probe.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Probe {
    /// Seconds that one run may take; 10 when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// How many combinations with other members to try when a member has no effect alone. When left out, as many as
    /// fit into an average of 25 runs for each member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<usize>,
    /// MiB of memory that the processes of one run may use together; 4096 when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<NonZeroU32>,
    /// Processes and threads that one run may have at a time; when left out 1024, or 32 for each core if that is more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub processes: Option<NonZeroU32>,
    /// MiB that the files of one run may hold at a time; 256 when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disk: Option<NonZeroU32>,
    /// Variables that every run gets.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// Variables that every run inherits from the caller.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pass_env: Vec<String>,
    /// Paths that stay readable besides the project and the toolchains; relative to this file, or starting with `~/`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readable: Vec<String>,
    /// Programs that it starts by name. What they receive is recorded, and each flag passed to them is tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<String>,
    /// Cargo features to build the binary with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// Members that are used only by test runs that could not be saved. `upheld record` writes this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_tested: Vec<String>,
}

/// A situation to run in. It never lists the flags to try: every flag is tried in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Scenario {
    /// Names it in reports.
    pub name: String,
    /// The subcommand's words; left out for the top level.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: String,
    /// Top-level flags that the program cannot do without; they go before the command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// What follows the flag under test. `{root}`, `{work-dir}`, `{home-dir}`, `{port}` and `{upstream-url}` are filled in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its standard input; empty when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin: Option<ScenarioFile>,
    /// The name of the `[fixture]` whose files, setup and variables it starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixture: Option<String>,
    /// A directory, relative to this file, that is copied to be the working directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// Files of the working directory, or with `~/` of the home directory. A path that ends in `/` is a directory.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, ScenarioFile>,
    /// A shell script that is run once among the files, confined; runs start from what it leaves. `{program}` starts the program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// A shell script that each run goes through, such as one that starts a daemon first. `"$@"` is the run's command line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub around: Option<String>,
    /// Variables that it is run with.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// Different ways to do the same job, such as from a file and from stdin. Each member must work in all of them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub modes: IndexMap<String, Mode>,
    /// The modes must give the same exit status and standard output.
    #[serde(default, skip_serializing_if = "is_default")]
    pub modes_agree: bool,
    /// Every run must give the same output and files, byte for byte.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reproducible: bool,
    /// It is slow to run, so it is used only for members that show no effect in the other scenarios.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slow: bool,
    /// The program is meant to leave a process running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub daemon: bool,
    /// The program is a server: where it listens, as `{port}`, a number or a URL. Its routes are called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listen: Option<String>,
    /// Headers sent with each call of a route.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
    /// What the mock at `{upstream-url}` answers, by `"GET /path"`. Anything else gets 200 and `{}`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub upstream: IndexMap<String, Reply>,
    /// What the unchanged run must give, in every mode.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: Expect,
    /// Seconds that one run may take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// It comes from a test. This is a checksum, by which `upheld record` tells whether it has been edited since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<String>,
}

/// Files, setup and variables that scenarios share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Fixture {
    /// A directory, relative to this file, that is copied to be the working directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// Files, as a scenario has them. The scenario's own are added to these.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, ScenarioFile>,
    /// A shell script that is run before the scenario's own `setup`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// Variables. The scenario's own are added to these.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// It comes from a test. This is a checksum, by which `upheld record` tells whether it has been edited since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<String>,
}

/// One way to do a scenario's job. What it leaves out is the scenario's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Mode {
    /// Follow the scenario's `args`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    /// Added to the scenario's variables.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// Added to the scenario's files.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, ScenarioFile>,
}

/// A file of a scenario: its text, or a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a file's text, or a table with `text`, `base64`, `copy` or `link`, and perhaps `executable`"
)]
#[non_exhaustive]
pub enum ScenarioFile {
    Text(String),
    Detailed(FileDetails),
}

/// A file with more options than its text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct FileDetails {
    /// Its content.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    /// Its content in Base64, for a binary file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// It is a copy of this file or directory, relative to the registry. Ignored files in a directory are left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
    /// It may be run. A text that starts with `#!` always may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
    /// It is a symbolic link to this path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// An answer of the mock upstream.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Reply {
    /// The HTTP status; 200 when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// A string is sent as it is, and anything else as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// Headers of the answer.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
}

/// The result that a scenario must have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Expect {
    /// The exit status; 0 when left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    /// The whole of standard output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout: Option<String>,
    /// Texts that standard output must contain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stdout_contains: Vec<String>,
    /// Texts that standard error must contain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stderr_contains: Vec<String>,
    /// Texts that neither stream may contain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub never_prints: Vec<String>,
    /// Files that must exist afterwards, each with a text that it must contain.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, String>,
}

impl Scenario {
    /// The same scenario with its fixture written out.
    pub fn with_fixture(&self, fixtures: &IndexMap<String, Fixture>) -> Self {
        let Some(fixture) = self.fixture.as_ref().and_then(|name| fixtures.get(name)).cloned() else {
            return self.clone();
        };
        let own = self.clone();
        Self {
            fixture: None,
            dir: own.dir.or(fixture.dir),
            files: fixture.files.into_iter().chain(own.files).collect(),
            env: fixture.env.into_iter().chain(own.env).collect(),
            setup: fixture.setup.into_iter().chain(own.setup).reduce(|first, second| format!("{first}\n{second}")),
            ..own
        }
    }

    /// Whether it states a result, so that a claim can rest on it.
    pub fn states_a_result(&self) -> bool {
        !is_default(&self.expect) || self.reproducible || (self.modes_agree && self.modes.len() > 1)
    }
}
