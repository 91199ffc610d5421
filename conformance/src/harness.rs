//! What one start of a client, gateway or agent is given: mocks behind its placeholders, a configuration file, a HOME and
//! a browser.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use upheld_sandbox::ScratchDir;
use wiremock::MockServer;

use crate::auth::{Browser, ISSUER_URL, Issuer};
use crate::mock::gate::Gate;
use crate::mock::scenario::{Child, Scenario};
use crate::mock::{self, Listening, Mock};
use crate::revision::Protocol;
use crate::revision::Transport;
use crate::{Options, home, subject};

/// The name of the first server in `{config}`.
pub(crate) const FIRST_SERVER: &str = "upheld";
/// What `{config}` asks to be sent to an HTTP server.
pub(crate) const HEADERS: [(&str, &str); 4] =
    [("X-Upheld-Team", "blue"), ("X-Upheld-Area", "north"), ("X-Upheld-Zone", "7"), ("X-Upheld-Desk", "left")];

pub(crate) struct Harness {
    options: Options,
    /// The one that is being tried.
    mock: Arc<Mock>,
    pub port: u16,
    values: Vec<(&'static str, String)>,
    servers: RefCell<Map<String, Value>>,
    listening: RefCell<Vec<Listening>>,
    /// What `{issuer-url}` stands for, unless that is a protected mock's issuer.
    pub issuer: Option<Arc<Issuer>>,
    auth_servers: Vec<MockServer>,
    browser: Option<Browser>,
    scratch: ScratchDir,
}

/// The placeholders decide which mocks the subject is tried with.
pub(crate) fn transports(options: &Options) -> Vec<Transport> {
    let stdio = options.takes_common_config() || options.mentions("{upstream-command}");
    let http = options.takes_common_config() || options.mentions("{upstream-url}") || !stdio;
    [http.then_some(Transport::Streamable), stdio.then_some(Transport::Stdio)].into_iter().flatten().collect()
}

impl Harness {
    pub async fn around(options: &Options, mock: &Arc<Mock>) -> io::Result<Self> {
        Self::with_values(options, mock, Vec::new()).await
    }

    /// The same, with these placeholders too.
    pub async fn with_values(
        options: &Options,
        mock: &Arc<Mock>,
        values: Vec<(&'static str, String)>,
    ) -> io::Result<Self> {
        let (port, scratch) = (subject::free_port()?, ScratchDir::new()?);
        let (servers, listening, issuer, auth_servers, browser) = Default::default();
        let mut harness = Self {
            options: options.clone(),
            mock: mock.clone(),
            port,
            values,
            servers,
            listening,
            issuer,
            auth_servers,
            browser,
            scratch,
        };
        harness
            .values
            .extend([("{port}", port.to_string()), ("{config}", harness.config().to_string_lossy().into_owned())]);
        let tried = mock.scenario.protocol;
        let mut entry = Value::Null;
        for (transport, placeholder, key) in
            [(Transport::Streamable, "{upstream-url}", "url"), (Transport::Stdio, "{upstream-command}", "command")]
        {
            let served = if (transport == Transport::Stdio) == (tried.transport == Transport::Stdio) {
                entry = harness.serve(mock).await?;
                entry.clone()
            } else if options.mentions(placeholder) {
                // A subject with two upstreams needs the other one too, and that one behaves.
                harness.serve(&mock.companion(Scenario::plain(Protocol { transport, ..tried }).agreeable())).await?
            } else {
                continue;
            };
            harness.values.push((placeholder, served[key].as_str().unwrap_or_default().to_owned()));
        }
        harness.set_up_authorization().await?;
        harness.configure(|servers| _ = servers.insert(FIRST_SERVER.to_owned(), entry))?;
        home::set_up(&harness.home())?;
        Ok(harness)
    }

    async fn set_up_authorization(&mut self) -> io::Result<()> {
        let issued = &self.options.issued;
        let protected = self.listening.get_mut().iter().find_map(|listening| listening.wiremock.as_ref());
        if let Some(server) = protected.filter(|_| self.mock.scenario.protection.is_some()) {
            self.auth_servers = Gate::mount(&self.mock, server, issued).await?;
            self.browser = Some(Browser::install(&self.scratch.path().join("browser"))?);
        }
        let mut url =
            self.mock.record.borrow().login.issuers.first().filter(|_| self.options.names_upstream_issuer()).cloned();
        if url.is_none() && self.options.mentions(ISSUER_URL) {
            let (issuer, server) = Issuer::start(issued).await?;
            url = Some(self.issuer.insert(issuer).url.clone());
            self.auth_servers.push(server);
        }
        self.values.extend(Issuer::placeholders(url, issued));
        Ok(())
    }

    /// Plays the browser for a client that logs in, and never returns. `printed` gives the client's output so far.
    pub async fn browse(&self, printed: impl Fn() -> String) {
        match &self.browser {
            Some(browser) => browser.attend(&self.mock, printed).await,
            None => std::future::pending().await,
        }
    }

    /// Whether the mock has begun to do what a check is about.
    pub fn is_triggered(&self) -> bool {
        self.mock.record.borrow().triggered_at.is_some()
    }

    /// Starts a mock, and gives its entry for `mcpServers`. It has no `type`, which some take to forbid a fallback.
    pub async fn serve(&self, mock: &Arc<Mock>) -> io::Result<Value> {
        let listening = mock::listen(mock, None).await?;
        let entry = match mock.scenario.protocol.transport {
            Transport::Stdio => json!({ "command": self.write_launcher(mock.scenario.child, &listening)?, "args": [] }),
            _ => json!({ "url": listening.url(), "headers": Value::from_iter(HEADERS) }),
        };
        self.listening.borrow_mut().push(listening);
        Ok(entry)
    }

    /// The entry of the mock that is being tried.
    pub fn first_server(&self) -> Value {
        self.servers.borrow().get(FIRST_SERVER).cloned().unwrap_or_default()
    }

    /// A scratch directory of this name.
    pub fn directory(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.scratch.path().join("work").join(name);
        std::fs::create_dir_all(&path).map(|()| path)
    }

    /// Changes the servers of `{config}`, and writes it.
    pub fn configure(&self, change: impl FnOnce(&mut Map<String, Value>)) -> io::Result<()> {
        change(&mut self.servers.borrow_mut());
        self.write_config(&match &self.options.config_template {
            Some(template) => self.fill(template),
            None => json!({ "mcpServers": *self.servers.borrow() }).to_string(),
        })
    }

    /// In one step, for a subject that watches the file.
    pub fn write_config(&self, text: &str) -> io::Result<()> {
        let draft = self.scratch.path().join("draft");
        std::fs::write(&draft, text)?;
        std::fs::rename(draft, self.config())
    }

    pub fn fill(&self, text: &str) -> String {
        subject::fill(text, &self.values)
    }

    pub fn command(&self, words: &[String]) -> Command {
        let mut command = subject::command(&self.options, words, &self.values);
        home::prepare(&mut command, (!self.options.real_home).then(|| self.home()).as_deref());
        self.browser.iter().for_each(|browser| browser.prepare(&mut command));
        command
    }

    fn config(&self) -> PathBuf {
        self.scratch.path().join("config.json")
    }

    fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// An executable that needs no argument and no variable.
    fn write_launcher(&self, child: Child, Listening { address, .. }: &Listening) -> io::Result<String> {
        if self.options.relay.is_empty() || !cfg!(unix) {
            return Err(io::Error::other("a mock stdio server needs a relay command and a POSIX shell"));
        }
        let relay = shlex::try_join(self.options.relay.iter().map(String::as_str)).map_err(io::Error::other)?;
        let script = match child {
            Child::Wrapped => format!("#!/bin/sh\n{relay} {address}\nexit $?\n"),
            _ => format!("#!/bin/sh\nexec {relay} {address}\n"),
        };
        let path = self.scratch.path().join(format!("upstream-{}", self.listening.borrow().len()));
        home::write_script(&path, &script)?;
        Ok(path.to_string_lossy().into_owned())
    }
}
