//! The server under test: how to start it, and where to reach it.

use std::cell::{Cell, RefCell};
use std::io::PipeWriter;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Url, redirect};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use wiremock::MockServer;

use super::credentials::Credentials;
use crate::auth::{ISSUER_URL, Issuer};
use crate::harness::Harness;
use crate::revision::Transport;
use crate::subject::{self, Subject};
use crate::tail::Tail;
use crate::verdict::seconds;
use crate::{Error, Options, ToolCall};

/// A port gives no event when it opens.
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct Target {
    pub options: Options,
    pub endpoint: Option<Endpoint>,
    pub starting: Semaphore,
    /// Whether it also speaks a revision that opens with `initialize`.
    pub speaks_legacy: Cell<bool>,
    /// The HTTP server that we started, with its stdin held open.
    running: RefCell<Option<(Rc<Subject>, PipeWriter)>>,
    /// Whether it has completed a handshake since it was started. An open port does not tell.
    pub is_ready: Cell<bool>,
    started: Cell<Instant>,
    /// The tools that may be called: the user's, or a mock's under the name that a gateway gives it.
    pub tools: RefCell<Vec<ToolCall>>,
    /// A gateway's upstreams.
    pub harness: Option<Harness>,
    /// For an HTTP server that is given `{issuer-url}`.
    pub credentials: Option<Credentials>,
    /// That issuer, unless the harness runs it.
    issuer: Option<MockServer>,
    /// The transport on which the handshake got 401.
    pub refused_on: Cell<Option<Transport>>,
}

pub(crate) struct Endpoint {
    pub url: Url,
    pub client: Client,
    pub headers: HeaderMap,
    /// Small servers queue only five connections, and drop or reset the rest.
    pub connecting: Semaphore,
    port: u16,
}

impl Target {
    pub async fn new(options: &Options, harness: Option<Harness>) -> Result<Rc<Self>, Error> {
        let port =
            harness.as_ref().map_or_else(subject::free_port, |harness| Ok(harness.port)).map_err(Error::setup)?;
        let endpoint = options.url.as_deref().map(|url| Endpoint::new(url, port, options)).transpose()?;
        let (issuer, server) = match &harness {
            None if options.mentions(ISSUER_URL) => {
                Some(Issuer::start(&options.issued).await.map_err(Error::setup)?).unzip()
            }
            _ => (harness.as_ref().and_then(|harness| harness.issuer.clone()), None),
        };
        Ok(Rc::new(Self {
            credentials: issuer.zip(endpoint.as_ref()).map(|(issuer, endpoint)| Credentials::new(issuer, endpoint)),
            issuer: server,
            refused_on: Cell::new(None),
            endpoint,
            options: options.clone(),
            starting: subject::starting_slots(),
            speaks_legacy: Cell::new(false),
            is_ready: Cell::new(false),
            started: Cell::new(Instant::now()),
            tools: RefCell::new(options.tools.clone()),
            running: RefCell::default(),
            harness,
        }))
    }

    pub fn command(&self) -> std::process::Command {
        // Several processes that speak stdio run at once, and each needs a port of its own.
        let port = self.endpoint.as_ref().map(|endpoint| endpoint.port).or_else(|| subject::free_port().ok());
        let port = port.unwrap_or_default().to_string();
        let words: Vec<String> = self.options.command.iter().map(|word| word.replace("{port}", &port)).collect();
        let values = || Issuer::placeholders(self.issuer.as_ref().map(MockServer::uri), &self.options.issued);
        self.harness
            .as_ref()
            .map_or_else(|| subject::command(&self.options, &words, &values()), |harness| harness.command(&words))
    }

    pub fn process(&self) -> Option<Rc<Subject>> {
        self.running.borrow().as_ref().map(|(subject, _)| subject.clone())
    }

    pub async fn is_reachable(&self) -> bool {
        self.endpoint.is_none() || !self.options.command.is_empty() || self.accepts().await
    }

    async fn accepts(&self) -> bool {
        let Some(url) = self.endpoint.as_ref().map(|endpoint| &endpoint.url) else { return false };
        let address = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(80));
        matches!(timeout(self.options.timeout, TcpStream::connect(address)).await, Ok(Ok(_)))
    }

    /// Starts an HTTP server that has a command, and waits for its port.
    pub async fn ensure_listening(&self) -> Result<(), Error> {
        let Some(Endpoint { url, .. }) = self.endpoint.as_ref().filter(|_| !self.options.command.is_empty()) else {
            return Ok(());
        };
        if is_loopback(url) && self.accepts().await {
            return Err(Error::new(format!(
                "another process is already listening at {url}, and would be tested instead of your command; stop it, or use `{{port}}`"
            )));
        }
        let (subject, stdin, stdout) = Subject::spawn(self.command()).map_err(Error::new)?;
        let (subject, stdout) = (Rc::new(subject), Tail::of(stdout));
        self.running.replace(Some((subject.clone(), stdin)));
        self.is_ready.set(false);
        self.started.set(Instant::now());
        let limit = self.options.start_deadline();
        while !self.accepts().await {
            // A launcher may exit and leave the server behind.
            let problem = match subject.status() {
                Some(status) if subject.tree_ends_within(Duration::ZERO).await => {
                    subject.stderr.drained().await;
                    format!("the server exited ({status}) before it listened at {url}")
                }
                _ if self.started.get().elapsed() > limit => {
                    format!(
                        "nothing is listening at {url} after {}; raise `--start-timeout` to wait longer",
                        seconds(limit)
                    )
                }
                _ => {
                    sleep(POLL).await;
                    continue;
                }
            };
            let error = Error::new(problem).with("stdout", &stdout.last_lines());
            return Err(error.with("stderr", &subject.stderr.last_lines()));
        }
        Ok(())
    }

    /// After a handshake that failed with this HTTP status, or with none: waits a little if the server may still be
    /// starting, and says whether it did.
    pub async fn may_be_starting(&self, status: Option<u16>) -> bool {
        let is_starting = match (self.process(), status) {
            (_, Some(..300 | 401 | 403 | 429)) => false,
            // A gateway may rightly turn its clients away once its upstream has misbehaved.
            (Some(process), _) => {
                !process.tree_ends_within(Duration::ZERO).await
                    && !self.harness.as_ref().is_some_and(Harness::is_triggered)
            }
            (None, status) => status == Some(503),
        };
        let waits = is_starting && !self.is_ready.get() && self.started.get().elapsed() < self.options.start_deadline();
        if waits {
            sleep((self.started.get().elapsed() / 8).clamp(POLL, Duration::from_secs(1))).await;
        }
        waits
    }

    /// Starts our HTTP server anew if a check has brought it down. If that fails, the next check says so.
    pub async fn revive(&self) {
        if self.process().is_some() && !self.accepts().await {
            self.restart().await;
        }
    }

    pub async fn restart(&self) {
        if self.process().is_some() {
            self.stop().await;
            let _ = self.ensure_listening().await;
        }
    }

    pub async fn stop(&self) {
        if let Some((subject, _)) = self.running.take() {
            subject.end().await;
        }
    }
}

impl Endpoint {
    fn new(template: &str, port: u16, options: &Options) -> Result<Self, Error> {
        let url = Url::parse(&template.replace("{port}", &port.to_string()))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Error::new(format!("`{template}` is not an http:// or https:// URL")))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &options.headers {
            let key = HeaderName::try_from(name).map_err(|_| Error::new("a header name is invalid"))?;
            let value = HeaderValue::try_from(value)
                .map_err(|_| Error::new(format!("the value of the header `{name}` has a control character")))?;
            headers.append(key, value);
        }
        Ok(Self { client: client(&url).map_err(Error::setup)?, url, headers, connecting: Semaphore::new(4), port })
    }
}

pub(crate) fn client_builder() -> ClientBuilder {
    #[allow(
        deprecated,
        reason = "the other provider takes minutes to build, for key exchanges that a test has no need of"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A connection that the server closed between two checks would fail the second, so none is used twice.
    Client::builder().pool_max_idle_per_host(0)
}

fn client(url: &Url) -> reqwest::Result<Client> {
    let origin = url.origin();
    // Frameworks redirect `/mcp` to `/mcp/`. Another origin must not get the user's headers.
    let redirects = redirect::Policy::custom(move |attempt| {
        let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
        let is_safe = keeps_method && attempt.url().origin() == origin && attempt.previous().len() < 4;
        if is_safe { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = client_builder().user_agent(concat!("upheld/", env!("CARGO_PKG_VERSION"))).redirect(redirects);
    if url.scheme() == "http" {
        // Reading the system's certificates would cost more than the run.
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) { builder.no_proxy() } else { builder }.build()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback() || address.is_unspecified())
}
