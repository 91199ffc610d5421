//! Finds out which transport and revisions a server speaks.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

use super::checks;
use crate::auth::USER;
use crate::connection::Answer;
use crate::connection::Target;
use crate::connection::{Client, Connector};
use crate::revision::Protocol;
use crate::revision::Transport;
use crate::run::Run;
use crate::verdict::{Step, fail};
use crate::wire::message::{HEADER_MISMATCH, METHOD_NOT_FOUND, Message, SERVER_KEY, UNSUPPORTED_VERSION};
use crate::wire::trace::brief;
use crate::{Error, Revision};

/// How long after a later request's answer an earlier one may still come.
const OVERTAKING: Duration = Duration::from_millis(500);

/// What a server without `initialize` says to it, whichever revision is asked for.
const MODERN_REFUSALS: [i64; 3] = [METHOD_NOT_FOUND, HEADER_MISMATCH, UNSUPPORTED_VERSION];

/// What an attempt left to show when it came to nothing.
#[derive(Default)]
struct Refusal {
    cause: String,
    status: Option<u16>,
    /// The server answered with an error, so another revision is worth a try.
    is_error: bool,
    is_past_a_limit: bool,
    /// What upheld's own token said, if it sent one.
    token: Option<String>,
    flaws: Vec<String>,
    exchange: Vec<String>,
    stderr: Vec<String>,
}

struct Finder<'a> {
    run: &'a Run<'a>,
    target: &'a Rc<Target>,
    transport: Transport,
    /// A handshake of this round failed before the server had completed any, so it may only have been too early.
    was_refused_early: Cell<bool>,
}

pub(crate) async fn protocols<'a>(run: &'a Run<'a>, target: &'a Rc<Target>) -> Result<Vec<Protocol>, Error> {
    let (named, transport) =
        (&run.options.revisions, if target.endpoint.is_some() { Transport::Streamable } else { Transport::Stdio });
    let mut finder = Finder { run, target, transport, was_refused_early: Cell::new(false) };
    let (mut legacy, mut modern) = finder.both_eras().await;
    // An open port is not yet a ready server.
    while let (Err(refusal), Err(_)) = (&legacy, &modern)
        && !refusal.is_past_a_limit
        && target.may_be_starting(refusal.status).await
    {
        (legacy, modern) = finder.both_eras().await;
    }
    // It may have become ready between two handshakes. Only a ready server's refusal says what it does not speak.
    if target.endpoint.is_some() && target.is_ready.get() && finder.was_refused_early.get() {
        (legacy, modern) = finder.both_eras().await;
    }
    target.speaks_legacy.set(legacy.is_ok());

    let mut revisions = Vec::new();
    if named.is_empty() {
        revisions.extend(legacy.iter().chain(&modern));
    }
    for revision in Revision::ALL.into_iter().filter(|revision| named.contains(revision)) {
        let exact = match (&legacy, &modern) {
            (Err(_), Err(_)) => break,
            (_, Err(refusal)) if revision.is_modern() => return Err(refusal.to_error(&format!("speak {revision}"))),
            (Ok(newest), _) if *newest == revision => revision,
            _ if revision.is_modern() => revision,
            _ => finder.initialize(revision).await.map_err(|refusal| refusal.to_error(&format!("speak {revision}")))?,
        };
        if exact != revision {
            return Err(Error::new(format!(
                "the server does not speak {revision}: when asked for it, it offers {exact}"
            )));
        }
        revisions.push(revision);
    }
    match legacy {
        Err(refusal) if revisions.is_empty() => {
            target.refused_on.set(Some(finder.transport).filter(|_| refusal.status == Some(401)));
            Err(refusal.to_error("complete a handshake"))
        }
        _ => Ok(revisions.into_iter().map(|revision| Protocol { transport: finder.transport, revision }).collect()),
    }
}

impl Finder<'_> {
    /// The newest revision that is spoken on each side of 2026-07-28.
    async fn both_eras(&mut self) -> (Result<Revision, Refusal>, Result<Revision, Refusal>) {
        self.transport = if self.target.endpoint.is_some() { Transport::Streamable } else { Transport::Stdio };
        self.was_refused_early.set(false);
        let (named, started) = (&self.run.options.revisions, Instant::now());
        let mut legacy = self.newest_legacy().await;
        let modern = match named.is_empty() || named.contains(&Revision::MODERN) {
            true => self.modern(legacy.is_ok(), started.elapsed()).await,
            false => Err(Refusal::default()),
        };
        if let (Err(refusal), Err(_), Transport::Streamable) = (&legacy, &modern, self.transport)
            && refusal.status.is_some_and(|status| ![401, 403].contains(&status) && !refusal.is_past_a_limit)
        {
            self.transport = Transport::Sse;
            legacy = self.newest_legacy().await.map_err(|second| Refusal {
                cause: format!("{}; as HTTP+SSE: {}", refusal.cause, second.cause),
                // A server that has only POST answers the GET in the same way, whether it is ready or not.
                status: refusal.status.filter(|status| *status >= 500).or(second.status).or(refusal.status),
                ..second
            });
        }
        (legacy, modern)
    }

    async fn newest_legacy(&self) -> Result<Revision, Refusal> {
        let newest = self.initialize(Revision::LAST_LEGACY).await;
        if newest.as_ref().is_err_and(|refusal| refusal.is_error) {
            for older in Revision::ALL.into_iter().rev().filter(|older| *older < Revision::LAST_LEGACY) {
                if let Ok(spoken) = self.initialize(older).await {
                    return Ok(spoken);
                }
            }
        }
        newest
    }

    async fn initialize(&self, revision: Revision) -> Result<Revision, Refusal> {
        let ask = async |client: &Client| Ok(client.open_with(|session| session.opening_message()).await?.1);
        self.attempt(revision, ask, |result| {
            self.run.introduce(&result["serverInfo"]);
            match result.get("protocolVersion").filter(|version| version.is_string()) {
                Some(version) => Revision::legacy(version)
                    .map_or_else(|| fail("", format!("it answers with the unknown revision {}", brief(version))), Ok),
                // `message-shape` will report the missing version.
                None => Ok(revision),
            }
        })
        .await
    }

    /// `start` is how long the attempt with `initialize` took.
    async fn modern(&self, speaks_legacy: bool, start: Duration) -> Result<Revision, Refusal> {
        let ask = async |client: &Client| {
            let session = client.unattached();
            session.attach().await?;
            let mut call = session.send(session.opening_message());
            // A server that has used up its starting time once does not get it again.
            if start < self.target.options.start_deadline() {
                call.deadline += start;
            }
            // An older server may stay silent. Its answer to a later request proves that.
            if speaks_legacy
                && self.transport == Transport::Stdio
                && !call.reaches(start + OVERTAKING, |answer| answer.response.is_some()).await
            {
                let _ = session.send_first(session.initialize_message(Revision::LAST_LEGACY.date())).await;
                if !call.reaches(OVERTAKING, |answer| answer.response.is_some()).await {
                    return fail("", "server/discover is not answered");
                }
            }
            call.answer().await
        };
        self.attempt(Revision::MODERN, ask, |result| {
            self.run.introduce(&result["_meta"][SERVER_KEY]);
            let versions = &result["supportedVersions"];
            // A server that answers every method with `{}` is no modern one; one with a flawed list is.
            let is_listed = versions.items().iter().any(|version| version == Revision::MODERN.date());
            match is_listed || (!speaks_legacy && result.get("capabilities").is_some()) {
                true => Ok(Revision::MODERN),
                false => fail("", format!("server/discover lists the versions {}", brief(versions))),
            }
        })
        .await
    }

    async fn attempt(
        &self,
        revision: Revision,
        ask: impl AsyncFnOnce(&Client) -> Step<Answer>,
        read: impl FnOnce(&serde_json::Value) -> Step<Revision>,
    ) -> Result<Revision, Refusal> {
        self.target.revive().await;
        let connector = Connector::new(
            self.target.clone(),
            Protocol { transport: self.transport, revision },
            checks::messages::WATCHERS,
        );
        let client = Client::new(&connector, None);
        let answer = ask(&client).await;
        let status = client.last_status();
        let is_past_a_limit = matches!(answer, Err(crate::verdict::Stop::Undecided(_)));
        let is_error =
            answer.as_ref().is_ok_and(|answer| answer.code().is_some_and(|code| !MODERN_REFUSALS.contains(&code)))
                && !matches!(status, Some(401..));
        let method = if revision.is_modern() { "server/discover" } else { "initialize" };
        let spoken = answer.and_then(|answer| read(&answer.into_result(method)?)).map_err(|stop| Refusal {
            cause: stop.cause().to_owned(),
            status,
            is_error,
            is_past_a_limit,
            token: self.target.credentials.as_ref().map(|credentials| credentials.claims(USER)).map(|claims| {
                format!("the audience {} and the scope `{}`", claims.aud.unwrap_or_default(), claims.scope)
            }),
            flaws: connector
                .audit
                .results()
                .filter_map(|(_, it)| Some(it.violations().next()?.observed.clone()))
                .collect(),
            exchange: client.trace.lines(),
            stderr: client.stderr(),
        });
        if spoken.is_ok() {
            self.target.is_ready.set(true);
        } else if !self.target.is_ready.get() {
            self.was_refused_early.set(true);
        }
        client.close().await;
        spoken
    }
}

impl Refusal {
    fn to_error(&self, goal: &str) -> Error {
        let hint = match (self.status, &self.token) {
            (Some(401 | 403), Some(token)) => &format!("; upheld sent a token from `{{issuer-url}}` with {token}"),
            (Some(401 | 403), None) => {
                "; pass a token with `--header` or `--header-env`, or give the server `{issuer-url}` as its issuer"
            }
            (None, _) if self.cause.starts_with("no response within") => {
                "; `--timeout` sets how long upheld waits for a response, and `--start-timeout` how long it waits for startup"
            }
            _ => "",
        };
        Error::new(format!("the server does not {goal}: {}{hint}", self.cause))
            .with("protocol violations", &self.flaws)
            .with("exchange", &self.exchange)
            .with("stderr", &self.stderr)
    }
}
