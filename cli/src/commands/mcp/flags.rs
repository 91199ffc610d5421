//! The flags of `upheld mcp`, and the options that they stand for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use upheld_conformance::{Options, Revision, Role};
use upheld_report::Level;

use super::tools::{self, Tools, repeat};
use crate::output::Judging;

const A_DAY: f64 = 86_400.0;

#[derive(Args)]
pub struct Server {
    #[command(flatten)]
    front: Front,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    pub tools: Tools,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Client {
    #[command(flatten)]
    upstreams: Upstreams,
    /// The client's own request timeout. Without it, a check in which the client keeps waiting is undecided.
    #[arg(long, value_name = "SECONDS")]
    client_timeout: Option<f64>,
    #[command(flatten)]
    pub tools: Tools,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Gateway {
    #[command(flatten)]
    front: Front,
    /// The command that replaces the running gateway or makes it reload. It may use `{pid}` and other placeholders.
    #[arg(long, value_name = "CMD")]
    takeover: Option<String>,
    #[command(flatten)]
    pub back: Client,
}

#[derive(Args)]
pub struct Agent {
    /// A file to give as `{config}`, with `{model-url}` filled in.
    #[arg(long, value_name = "FILE")]
    config_template: Option<PathBuf>,
    /// The agent's own timeout for a server. Without it, a check in which the agent keeps waiting is undecided.
    #[arg(long, value_name = "SECONDS")]
    client_timeout: Option<f64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Soak {
    #[command(flatten)]
    front: Front,
    /// The most sessions that each load test may open; a million by default.
    #[arg(long, value_name = "N")]
    sessions: Option<u32>,
    /// How long each load test may run; 300 by default.
    #[arg(long, value_name = "SECONDS")]
    load_time: Option<f64>,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    upstreams: Upstreams,
    #[command(flatten)]
    pub tools: Tools,
    #[command(flatten)]
    pub common: Common,
}

/// How a subject that serves is reached.
#[derive(Args)]
struct Front {
    /// Where the program under test listens; without it, upheld uses stdio. `{port}` is a free port, here and in CMD.
    #[arg(long)]
    url: Option<String>,
    /// Send this header with every request, as `Name: value`. The value appears in no report.
    #[arg(long, value_name = "HEADER")]
    header: Vec<String>,
    /// Send a header whose value is in an environment variable, as `Name=VARIABLE`.
    #[arg(long, value_name = "NAME=VARIABLE")]
    header_env: Vec<String>,
}

/// How the tools of a real server are called.
#[derive(Args)]
struct Calls {
    /// Call the tool of `--tool` even if the server marks it as destructive.
    #[arg(long)]
    allow_destructive: bool,
    /// Answer the server's requests for `sampling`, `elicitation` or `roots` with this result. Repeat it for a sequence.
    #[arg(long, value_name = "FEATURE=JSON")]
    answer: Vec<String>,
}

/// What a subject that connects to the mocks is given.
#[derive(Args)]
struct Upstreams {
    /// A file to give as `{config}`, with its placeholders filled, in place of the common `mcpServers` form.
    #[arg(long, value_name = "FILE")]
    config_template: Option<PathBuf>,
    /// Keep your real HOME. By default, a program that connects to mock servers gets a temporary one.
    #[arg(long)]
    real_home: bool,
}

#[derive(Args)]
pub struct Common {
    /// The protocol revisions to check. By default 2026-07-28 and the newest earlier one, if they are supported.
    #[arg(long, value_name = "DATE", value_delimiter = ',')]
    revision: Vec<String>,
    /// Compare the results with this ledger (a file of expected results). Known failures are allowed until they pass.
    #[arg(long, value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// Save this run's results as a ledger for `--requirements`. An existing file is never replaced.
    #[arg(long, value_name = "FILE")]
    write_requirements: Option<PathBuf>,
    /// Fail the run on violations of this level or a stricter one; `should` by default.
    #[arg(long, value_enum, value_name = "LEVEL")]
    fail_on: Option<FailOn>,
    /// How long to wait for a response or an exit; 10 by default.
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// How long to wait for the program to start; three times the timeout by default.
    #[arg(long, value_name = "SECONDS")]
    start_timeout: Option<f64>,
    /// How many checks run in parallel. Use 1 if two copies of the program cannot run at once.
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Take the command and the options from `[mcp.NAME]` in upheld.toml.
    #[arg(long, value_name = "NAME")]
    saved: Option<String>,
    /// The upheld.toml that `--saved` reads, or its directory; the current directory by default.
    #[arg(long, value_name = "PATH", requires = "saved")]
    registry: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
    /// The command that starts the program under test (the "subject" in reports).
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Must,
    Should,
    Practice,
}

impl From<FailOn> for Level {
    fn from(level: FailOn) -> Self {
        match level {
            FailOn::Must => Self::Must,
            FailOn::Should => Self::Should,
            FailOn::Practice => Self::Practice,
        }
    }
}

impl Common {
    /// The files that may stand for the subject: its script, the registry that saves it, and its ledger.
    pub fn subject_files(&self) -> Vec<PathBuf> {
        let registry = self.saved.as_ref().map(|_| self.registry.clone().unwrap_or_default());
        let registry = registry.map(|path| if path.is_file() { path } else { path.join("upheld.toml") });
        self.command.iter().map(PathBuf::from).chain(registry).chain(self.requirements.clone()).collect()
    }

    pub fn apply(&self, options: &mut Options) -> Result<()> {
        if let Some(name) = &self.saved {
            super::saved::apply(self.registry.as_deref().unwrap_or(Path::new(".")), name, options)?;
            repeat(options, "--saved", name);
            self.registry.iter().for_each(|path| repeat(options, "--registry", path.display()));
        }
        if !self.command.is_empty() {
            (options.command, options.directory) = (self.command.clone(), None);
        }
        if !self.revision.is_empty() {
            options.revisions = revisions(&self.revision)?;
        }
        if let Some(seconds) = self.timeout {
            options.timeout = duration("--timeout", seconds)?;
            repeat(options, "--timeout", seconds);
        }
        if let Some(seconds) = self.start_timeout {
            options.start_timeout = Some(duration("--start-timeout", seconds)?);
            repeat(options, "--start-timeout", seconds);
        }
        if let Some(jobs) = self.jobs {
            options.jobs = jobs;
            repeat(options, "--jobs", jobs);
        }
        options.fail_on = self.fail_on.map_or(options.fail_on, Level::from);
        options.requirements = self.requirements.clone().or(options.requirements.take());
        options.write_requirements.clone_from(&self.write_requirements);
        Ok(())
    }
}

impl Server {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        self.calls.apply(options)?;
        self.front.apply(options)
    }
}

impl Client {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        set_client_timeout(options, self.client_timeout)?;
        self.upstreams.apply(options)
    }
}

impl Agent {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        set_client_timeout(options, self.client_timeout)?;
        Upstreams { config_template: self.config_template.clone(), real_home: false }.apply(options)
    }
}

fn set_client_timeout(options: &mut Options, seconds: Option<f64>) -> Result<()> {
    if let Some(seconds) = seconds {
        options.client_timeout = Some(duration("--client-timeout", seconds)?);
        repeat(options, "--client-timeout", seconds);
    }
    Ok(())
}

impl Gateway {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        if let Some(line) = &self.takeover {
            let words = shlex::split(line).filter(|words| !words.is_empty());
            options.takeover = words.context("`--takeover` is empty or has an unclosed quote")?;
            repeat(options, "--takeover", line);
        }
        self.front.apply(options)?;
        self.back.apply(options)
    }
}

impl Soak {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        if let Some(sessions) = self.sessions {
            options.sessions = sessions as usize;
            repeat(options, "--sessions", sessions);
        }
        if let Some(seconds) = self.load_time {
            options.load_time = duration("--load-time", seconds)?;
            repeat(options, "--load-time", seconds);
        }
        self.calls.apply(options)?;
        self.front.apply(options)?;
        self.upstreams.apply(options)
    }
}

impl Front {
    fn apply(&self, options: &mut Options) -> Result<()> {
        if let Some(url) = &self.url {
            options.url = Some(url.clone());
            repeat(options, "--url", url);
        }
        for header in &self.header {
            // The text may be a bare token, so no error repeats it.
            let (name, value) = header.split_once(':').context("`--header` takes `Name: value`")?;
            set_header(options, name.trim(), value.trim());
            repeat(options, "--header", format!("{name}: [hidden]"));
        }
        for pair in &self.header_env {
            let (name, variable) = pair.split_once('=').context("`--header-env` takes `Name=VARIABLE`")?;
            set_header(options, name, &header_value(name, variable)?);
            repeat(options, "--header-env", pair);
        }
        Ok(())
    }
}

impl Calls {
    fn apply(&self, options: &mut Options) -> Result<()> {
        if !self.answer.is_empty() {
            options.answers.clear();
        }
        for pair in &self.answer {
            let (feature, json) = pair.split_once('=').context("`--answer` takes `FEATURE=JSON`")?;
            options.answers.push(tools::answer(feature, json)?);
            repeat(options, "--answer", pair);
        }
        options.allow_destructive |= self.allow_destructive;
        options.invocation.extend(self.allow_destructive.then(|| "--allow-destructive".to_owned()));
        Ok(())
    }
}

impl Upstreams {
    fn apply(&self, options: &mut Options) -> Result<()> {
        if let Some(path) = &self.config_template {
            options.config_template = Some(template(path, options.role)?);
            repeat(options, "--config-template", path.display());
        }
        options.real_home = self.real_home;
        options.invocation.extend(self.real_home.then(|| "--real-home".to_owned()));
        let own_path = std::env::current_exe().context("cannot find upheld's own executable")?;
        options.relay = vec![own_path.to_string_lossy().into_owned(), "mcp".into(), "relay".into()];
        Ok(())
    }
}

fn set_header(options: &mut Options, name: &str, value: &str) {
    options.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
    options.headers.push((name.to_owned(), value.to_owned()));
}

pub fn header_value(name: &str, variable: &str) -> Result<String> {
    match std::env::var(variable) {
        Ok(value) if !value.trim().is_empty() => Ok(value.trim().to_owned()),
        // A shell may have put the secret where its name belongs.
        _ if variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) => {
            bail!("the variable {variable}, for the header `{name}`, is not set")
        }
        _ => bail!("the variable for the header `{name}` is not set; give its name, not its value"),
    }
}

pub fn revisions(dates: &[String]) -> Result<Vec<Revision>> {
    Ok(dates.iter().map(|date| date.parse()).collect::<Result<_, _>>()?)
}

pub fn duration(name: &str, seconds: f64) -> Result<Duration> {
    ensure!(seconds > 0.0 && seconds <= A_DAY, "`{name}` takes seconds, above 0 and up to {A_DAY}");
    Ok(Duration::from_secs_f64(seconds))
}

pub fn template(path: &Path, role: Role) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let has_upstream = text.contains("{upstream-url}") || text.contains("{upstream-command}");
    ensure!(
        has_upstream || role == Role::Agent,
        "{} has neither `{{upstream-url}}` nor `{{upstream-command}}`",
        path.display()
    );
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
