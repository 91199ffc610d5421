//! What to judge, and how patiently.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};
use upheld_report::{Level, Secrets, split_scheme};

use crate::auth::{ISSUER_URL, Issued};
use crate::wire::trace::clip;
use crate::{Error, Revision, agent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    Server,
    Client,
    /// Anything with two faces: a bridge, a proxy, a gateway.
    Gateway,
    /// A server or gateway, for what it costs under load.
    Soak,
    /// A coding agent that speaks the Agent Client Protocol on stdio.
    Agent,
}

impl Role {
    pub(crate) const ALL: [Self; 5] = [Self::Server, Self::Client, Self::Gateway, Self::Soak, Self::Agent];

    /// As the command line names it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Client => "client",
            Self::Gateway => "gateway",
            Self::Soak => "soak",
            Self::Agent => "agent",
        }
    }
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    pub role: Role,
    /// Starts the subject; may hold placeholders. Empty for a server that is running already.
    pub command: Vec<String>,
    /// Where the subject starts; by default the current directory.
    pub directory: Option<PathBuf>,
    /// Where a server listens; without it the server speaks stdio.
    pub url: Option<String>,
    /// By default the newest that the subject speaks, on each side of 2026-07-28.
    pub revisions: Vec<Revision>,
    /// Sent to a server with every request. The values appear in no report.
    pub headers: Vec<(String, String)>,
    /// A server's tools that may be called, or the tools that a client calls.
    pub tools: Vec<ToolCall>,
    /// Results for a server's requests, each under `sampling`, `elicitation` or `roots`, in place of the defaults.
    pub answers: Vec<(String, Value)>,
    /// Lets a tool be one that the server marks as destructive.
    pub allow_destructive: bool,
    /// The text of a client's `{config}` file, with placeholders.
    pub config_template: Option<String>,
    /// Replaces a running gateway, or makes it reload; may hold placeholders, and `{pid}`.
    pub takeover: Vec<String>,
    /// The most sessions that one load of a soak uses.
    pub sessions: usize,
    /// The longest that one load of a soak goes on.
    pub load_time: Duration,
    /// The longest wait for an answer or an exit.
    pub timeout: Duration,
    /// The longest wait for the subject to start; by default three times `timeout`.
    pub start_timeout: Option<Duration>,
    /// After how long a client gives a request up. Without it, waiting on is no failure.
    pub client_timeout: Option<Duration>,
    /// The most checks that run at once.
    pub jobs: usize,
    /// Leaves a client the user's HOME.
    pub real_home: bool,
    /// The weakest level whose failures fail the run.
    pub fail_on: Level,
    /// The ledger to hold the subject to.
    pub requirements: Option<PathBuf>,
    /// Where to write a first ledger.
    pub write_requirements: Option<PathBuf>,
    /// Checks that must pass, each with the sentence that it proves.
    pub claims: Vec<(String, String)>,
    /// The words that run this subject again, up to `--only`, `--revision` and the subject's command.
    pub invocation: Vec<String>,
    /// A command that passes one more argument to [`relay`](crate::relay). `{upstream-command}` needs it.
    pub relay: Vec<String>,
    pub(crate) issued: Issued,
}

/// A tool, and the arguments that it is called with.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Map<String, Value>,
}

/// How far a run is.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub done: usize,
    /// Zero until it is known what the subject speaks.
    pub total: usize,
    /// The check that just ended, or what is being waited for.
    pub label: &'a str,
}

impl Options {
    pub fn new(role: Role) -> Self {
        Self {
            role,
            command: Vec::new(),
            directory: None,
            url: None,
            revisions: Vec::new(),
            headers: Vec::new(),
            tools: Vec::new(),
            answers: Vec::new(),
            allow_destructive: false,
            config_template: None,
            takeover: Vec::new(),
            sessions: 1_000_000,
            load_time: Duration::from_secs(300),
            timeout: Duration::from_secs(10),
            start_timeout: None,
            client_timeout: None,
            jobs: 64,
            real_home: false,
            fail_on: Level::Should,
            requirements: None,
            write_requirements: None,
            claims: Vec::new(),
            invocation: Vec::new(),
            relay: Vec::new(),
            issued: Issued::default(),
        }
    }

    pub(crate) fn start_deadline(&self) -> Duration {
        self.start_timeout.unwrap_or(self.timeout * 3)
    }

    /// All that the subject has been given so far and no report may show.
    pub(crate) fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::of_environment();
        self.headers.iter().for_each(|(_, value)| secrets.add(split_scheme(value).1));
        self.issued.all().iter().for_each(|secret| secrets.add(secret));
        secrets.add_command(&self.command);
        secrets.add_command(&self.takeover);
        let arguments = self.tools.iter().map(|tool| Value::from(tool.arguments.clone()));
        let json: Vec<String> =
            arguments.chain(self.answers.iter().map(|(_, it)| it.clone())).map(|it| it.to_string()).collect();
        self.url.iter().chain(&self.config_template).chain(&json).for_each(|text| secrets.add_command(&[text]));
        // A URL's user and password reach the server as a header.
        let authority = self.url.as_deref().and_then(|url| url.split('/').nth(2));
        if let Some((user, _)) = authority.and_then(|authority| authority.rsplit_once('@')) {
            secrets.add(&BASE64_STANDARD.encode(user));
        }
        secrets
    }

    pub(crate) fn mentions(&self, placeholder: &str) -> bool {
        self.command.iter().chain(&self.url).chain(&self.config_template).any(|text| text.contains(placeholder))
    }

    /// Whether `{issuer-url}` is the upstream's issuer. A gateway that listens is given the one for its front.
    pub(crate) fn names_upstream_issuer(&self) -> bool {
        self.url.is_none() && self.mentions(ISSUER_URL)
    }

    /// The bearer token of `--header`.
    pub(crate) fn bearer_token(&self) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("authorization"))?;
        let (scheme, token) = split_scheme(value);
        scheme.trim().eq_ignore_ascii_case("bearer").then_some(token)
    }

    pub(crate) fn has_upstream(&self) -> bool {
        ["{upstream-url}", "{upstream-command}", "{config}"].iter().any(|name| self.mentions(name))
    }

    /// Whether it takes a file in the `mcpServers` form, which can hold any number of upstreams.
    pub(crate) fn takes_common_config(&self) -> bool {
        self.mentions("{config}") && self.config_template.is_none()
    }

    pub(crate) fn mock_tool(&self) -> &str {
        self.tools.first().map_or(if self.role == Role::Agent { agent::TOOL } else { "echo" }, |tool| &tool.name)
    }

    pub(crate) fn mock_arguments(&self) -> Value {
        self.tools.first().map(|tool| tool.arguments.clone()).unwrap_or_default().into()
    }

    /// The subject's command or URL, for a report on one that gives no name.
    pub fn subject(&self) -> String {
        let given = if self.command.is_empty() { self.url.as_slice() } else { &self.command };
        let secrets = self.secrets();
        clip(&given.iter().map(|word| secrets.mask(word)).collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let [server, client, gateway, soak, agent] = Role::ALL.map(|role| role == self.role);
        let in_command = |placeholder| self.command.iter().any(|word| word.contains(placeholder));
        let in_template = |placeholder| self.config_template.iter().any(|text| text.contains(placeholder));
        let is_given_port = in_command("{port}") || (!server && in_template("{port}"));
        let problems = [
            (server && self.command.is_empty() && self.url.is_none(), "name the server: `--url URL`, `-- CMD` or both"),
            (client && self.command.is_empty(), "name the client: `-- CMD`"),
            (gateway && self.command.is_empty(), "name the gateway: `-- CMD`"),
            (soak && self.command.is_empty(), "a soak test must start the program itself to measure it; give `-- CMD`"),
            (agent && self.command.is_empty(), "name the agent: `-- CMD`"),
            (
                agent && (self.url.is_some() || !self.tools.is_empty()),
                "an agent takes no `--url` and no `--tool`: the mock model calls only the mock servers' tools",
            ),
            (agent && self.real_home, "an agent can run commands, so it always gets a scratch HOME"),
            (
                agent && self.mentions("{upstream-"),
                "an agent gets its servers in `session/new`; remove the upstream placeholder from its command",
            ),
            (
                agent && in_command("{config}") && self.config_template.is_none(),
                "an agent's `{config}` needs `--config-template`",
            ),
            (!agent && self.mentions(agent::MODEL_URL), "`{model-url}` is for `upheld mcp agent`"),
            (client && self.url.is_some(), "a client has no URL of its own; put `{upstream-url}` in its command"),
            (
                server && self.has_upstream(),
                "a server's command cannot have an upstream placeholder; to test a program with upstream servers, use `upheld mcp gateway`",
            ),
            (
                self.mentions(ISSUER_URL)
                    && self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")),
                "with `{issuer-url}` upheld gets a token of its own; leave out the `Authorization` header",
            ),
            (
                gateway && !self.has_upstream(),
                "a gateway needs `{upstream-url}`, `{upstream-command}` or `{config}` in its command",
            ),
            (
                self.mentions("{port}") && !is_given_port,
                "`{port}` must be in the command too, so that the subject knows which port to use",
            ),
            (self.url.is_none() && !self.headers.is_empty(), "headers need `--url`: stdio has none"),
            (
                self.config_template.is_some() && !in_command("{config}"),
                "`--config-template` needs `{config}` in the command",
            ),
            (
                !self.takeover.is_empty() && !in_command("{config}"),
                "`--takeover` needs `{config}` in the gateway's command",
            ),
            (self.jobs == 0, "`--jobs` must be at least 1"),
            (self.sessions < 20, "`--sessions` must be at least 20"),
        ];
        if let Some((_, problem)) = problems.iter().find(|(found, _)| *found) {
            return Err(Error::new(*problem));
        }
        match self.claims.iter().find(|(id, _)| !crate::check_ids().contains(&id.as_str())) {
            Some((id, text)) => Err(Error::new(format!("the claim \"{text}\" names `{id}`, which is not a check"))),
            None => Ok(()),
        }
    }
}
