//! One run of the client against one mock.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep};
use upheld_sandbox::ScratchDir;

use super::home;
use super::mock::{Listening, Mock, Record, http};
use super::plan::{Child, Plan, Twist};
use crate::outcome::Dialect;
use crate::revision::Transport;
use crate::subject::{self, Subject, Tail};
use crate::verdict::seconds;
use crate::{Error, Options};

/// Time for a request that the client sent as it exited to reach the mock.
const IN_FLIGHT: Duration = Duration::from_millis(100);
/// How long a client may finish its call after SIGTERM, or leave a dead child unreaped.
const A_MOMENT: Duration = Duration::from_secs(2);

pub(crate) struct Trial {
    pub record: Record,
    /// `None` if the client was still running at the deadline.
    pub status: Option<ExitStatus>,
    pub patience: Duration,
    pub stdout: String,
    pub stderr: String,
    pub last_stderr: Vec<String>,
    pub exchange: Vec<String>,
    /// Whether a child that had died was still unreaped a moment later.
    pub left_zombie: bool,
}

impl Trial {
    /// `slot` is given up once the client has started.
    pub async fn run(
        options: &Options,
        plan: Plan,
        arguments: Value,
        slot: Option<SemaphorePermit<'_>>,
    ) -> Result<Self, String> {
        let mock = Mock::new(plan, options.tool.as_deref().unwrap_or("echo"), arguments, options.timeout);
        let unprepared = |error: io::Error| Error::setup(error).to_string();
        let scratch = ScratchDir::new().map_err(unprepared)?;
        let (command, _listening) = prepare(options, &mock, scratch.path()).await.map_err(unprepared)?;
        let (subject, stdin, stdout) = Subject::spawn(command)?;
        drop(stdin);
        let stdout = Tail::of(stdout);
        let watch = Watch { options, mock: &mock, subject: &subject };
        let has_started = watch.until(options.start_deadline(), |record| record.last_heard.is_some()).await;
        drop(slot);
        let patience = if has_started { watch.patience() } else { options.start_deadline() };
        let left_zombie = has_started && watch.follow(patience).await;
        let status = subject.status();
        if status.is_some() {
            watch.settle().await;
        }
        let (record, mut exchange) = (mock.record.borrow().clone(), mock.trace.lines());
        // What a client prints as it is being ended is about that, and not about the check.
        let last_stderr = status.is_none().then(|| subject.stderr.last_lines());
        subject.end().await;
        tokio::join!(stdout.drained(), subject.stderr.drained());
        let last_stderr = last_stderr.unwrap_or_else(|| subject.stderr.last_lines());
        // Some clients print their errors to stdout.
        if last_stderr.is_empty() && status.is_some_and(|status| !status.success()) {
            exchange.extend(stdout.last_lines().iter().map(|line| format!("* stdout: {line}")));
        }
        Ok(Self {
            record,
            status,
            patience,
            stdout: stdout.text(),
            stderr: subject.stderr.text(),
            last_stderr,
            exchange,
            left_zombie,
        })
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Completes "the client …".
    pub fn ending(&self) -> String {
        match self.status {
            Some(status) => format!("ended ({status})"),
            None => format!("was still running after {}", seconds(self.patience)),
        }
    }

    pub fn to_error(&self, problem: &str) -> Error {
        let error = Error::new(format!("{problem}: it {}", self.ending()));
        error.with("exchange", &self.exchange).with("stderr", &self.last_stderr)
    }
}

struct Watch<'a> {
    options: &'a Options,
    mock: &'a Mock,
    subject: &'a Subject,
}

impl Watch<'_> {
    /// Whether `reached` holds before the client exits or `deadline` passes.
    async fn until(&self, deadline: Duration, reached: impl Fn(&Record) -> bool) -> bool {
        tokio::select! {
            _ = self.mock.reaches(deadline, &reached) => {}
            _ = self.subject.exited() => sleep(IN_FLIGHT).await,
        }
        reached(&self.mock.record.borrow())
    }

    fn patience(&self) -> Duration {
        let Options { timeout, client_timeout, .. } = *self.options;
        match self.mock.plan.keeps_silent() {
            // Half as much again, so that a client whose timeout equals ours is not a matter of chance.
            true => client_timeout.unwrap_or(timeout) + timeout / 2,
            false => timeout,
        }
    }

    /// Stays with the client until it exits or its time is up. Says whether it left a zombie.
    async fn follow(&self, patience: Duration) -> bool {
        let (plan, started) = (self.mock.plan, Instant::now());
        let mut left_zombie = false;
        if plan.sends_sigterm() && self.until(patience * 2, |record| record.point.is_some()).await {
            self.mock.trace.remark("the client's own process gets SIGTERM");
            self.subject.terminate();
            self.subject.exits_within(A_MOMENT.min(patience / 2)).await;
            self.mock.record.send_modify(|record| record.released = true);
        }
        let is_dead = |record: &Record| record.died && record.children.iter().any(|child| child.gone);
        if plan.twist == Twist::Die && plan.dialect.transport == Transport::Stdio && self.until(patience, is_dead).await
        {
            left_zombie = self.subject.exits_within(A_MOMENT.min(patience / 2)).await.is_none()
                && self.mock.record.borrow().children.iter().any(|child| is_zombie(child.pid));
        }
        let deadline = || {
            let record = self.mock.record.borrow();
            // A client that keeps talking after a death or a stall has still not given the call up.
            let is_pinned =
                matches!(plan.twist, Twist::Die | Twist::Stall) || plan.offer == super::plan::Offer::Endless;
            let since = record.point.filter(|_| is_pinned).or(record.last_heard).unwrap_or(started);
            (since + patience).min(started + patience * 4)
        };
        while self.subject.status().is_none() && Instant::now() < deadline() {
            self.subject.exits_within(deadline() - Instant::now()).await;
        }
        left_zombie
    }

    /// A launcher may exit before the client does, and a child takes time to die.
    async fn settle(&self) {
        let (plan, deadline) = (self.mock.plan, self.options.timeout / 2);
        if plan.dialect.transport == Transport::Stdio {
            self.mock.reaches(deadline, |record| record.children.iter().all(|child| child.gone)).await;
        } else {
            self.subject.tree_ends_within(if plan.sends_sigterm() { deadline } else { IN_FLIGHT }).await;
            sleep(IN_FLIGHT).await;
        }
    }
}

fn is_zombie(pid: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    status.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'))
}

/// Starts the mocks that the placeholders ask for, and makes the client's command.
async fn prepare(options: &Options, mock: &Arc<Mock>, scratch: &Path) -> io::Result<(Command, Vec<Listening>)> {
    let tried = mock.plan.dialect;
    let mut values = vec![("{port}", subject::free_port()?.to_string())];
    let (mut listening, mut entry) = (Vec::new(), Value::Null);
    for (transport, placeholder) in
        [(Transport::Streamable, "{upstream-url}"), (Transport::Stdio, "{upstream-command}")]
    {
        let upstream = match transport == tried.transport {
            true => mock.clone(),
            // A client with two upstreams needs the other one too, and that one behaves.
            false if options.mentions(placeholder) => {
                Mock::new(Plan::plain(Dialect { transport, ..tried }), &mock.tool, mock.arguments.clone(), mock.timeout)
            }
            false => continue,
        };
        let port = upstream.listen().await?;
        let value = match transport {
            Transport::Stdio => write_launcher(options, upstream.plan.child, &port, scratch)?,
            _ => format!("http://{}{}", port.address, http::ENDPOINT),
        };
        if transport == tried.transport {
            entry = if transport == Transport::Stdio {
                json!({ "command": value, "args": [] })
            } else {
                json!({ "type": "http", "url": value })
            };
        }
        values.push((placeholder, value));
        listening.push(port);
    }
    let config = scratch.join("config.json");
    let usual = || json!({ "mcpServers": { "upheld": entry } }).to_string();
    std::fs::write(
        &config,
        options.config_template.as_ref().map_or_else(usual, |template| subject::fill(template, &values)),
    )?;
    values.push(("{config}", config.to_string_lossy().into_owned()));

    let mut command = subject::command(options, &values);
    if !["{upstream-url}", "{upstream-command}", "{config}"].iter().any(|placeholder| options.mentions(placeholder)) {
        command.arg(subject::fill("{upstream-url}", &values));
    }
    home::prepare(&mut command, (!options.real_home).then(|| scratch.join("home")).as_deref())?;
    Ok((command, listening))
}

/// An executable that needs no argument and no variable.
fn write_launcher(options: &Options, child: Child, port: &Listening, scratch: &Path) -> io::Result<String> {
    if options.relay.is_empty() || !cfg!(unix) {
        return Err(io::Error::other("a mock stdio server needs a relay command and a POSIX shell"));
    }
    let relay = shlex::try_join(options.relay.iter().map(String::as_str)).map_err(io::Error::other)?;
    let script = match child {
        Child::Wrapped => format!("#!/bin/sh\n{relay} {}\nexit $?\n", port.address),
        _ => format!("#!/bin/sh\nexec {relay} {}\n", port.address),
    };
    let path = scratch.join("upstream");
    std::fs::write(&path, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(path.to_string_lossy().into_owned())
}
