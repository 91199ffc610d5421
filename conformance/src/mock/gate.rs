//! Makes a mock demand a token, and runs the authorization servers that it names.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use reqwest::Url;
use serde_json::json;
use tokio::time::Instant;
use wiremock::{MockServer, Request};

use super::login::{Logged, Party};
use super::matchers::{self, ENDPOINT, path_of};
use super::state::{Mock, lock};
use crate::Revision;
use crate::auth::Variation::*;
use crate::auth::{self, Issued, Issuer, Protection, RESOURCE_METADATA, Reply, Route, bearer_token};
use crate::wire::message::Message;

/// What the challenge asks for.
pub(crate) const SCOPE: &str = "upheld:read";
/// What the client's work needs on top, in a step-up.
pub(crate) const MORE_SCOPE: &str = "upheld:write";
/// What the metadata lists. On purpose, `SCOPE` is not among them.
pub(crate) const LISTED_SCOPES: [&str; 2] = ["upheld:list", "upheld:search"];
/// So many refusals of one request are more than "a few".
pub(crate) const TOO_MANY_TRIES: usize = 10;
const CUSTOM_METADATA: &str = "/about/resource.json";
/// After this the first token has expired by the client's clock too.
const EXPIRY: Duration = Duration::from_millis(1100);
const KEPT_REQUESTS: usize = 1000;

pub(crate) struct Gate {
    mock: Arc<Mock>,
    protection: Protection,
    origin: String,
    issuer: OnceLock<Issuer>,
    next_issuer: OnceLock<Issuer>,
    elsewhere: OnceLock<String>,
}

impl Gate {
    /// Puts a gate in front of the mock that `server` runs. Its other servers listen until they are dropped.
    pub async fn mount(mock: &Arc<Mock>, server: &MockServer, issued: &Issued) -> io::Result<Vec<MockServer>> {
        let Some((protection, origin)) = mock.scenario.protection.clone().zip(mock.origin.get().cloned()) else {
            return Ok(Vec::new());
        };
        auth::make_key().await;
        let (issuer, next_issuer, elsewhere) = Default::default();
        let gate = Arc::new(Self { mock: mock.clone(), protection, origin, issuer, next_issuer, elsewhere });
        let parties = [
            (Party::Issuer, !gate.is_own_issuer()),
            (Party::NextIssuer, gate.protection.has(IssuerChanges)),
            (Party::Elsewhere, gate.protection.has(Redirects)),
        ];
        let mut servers = Vec::new();
        if gate.is_own_issuer() {
            gate.settle(Party::Issuer, gate.origin.clone(), issued);
        }
        for (party, _) in parties.into_iter().filter(|(_, is_needed)| *is_needed) {
            let responder = |origin| {
                gate.settle(party, origin, issued);
                let gate = gate.clone();
                move |request: &Request| gate.answer(party, request).unwrap_or_default()
            };
            servers.push(auth::serve(responder).await?);
        }

        // wiremock asks whether a request matches, and then for the reply.
        let refusal = Arc::new(Mutex::new(None));
        let (matching, kept) = (gate.clone(), refusal.clone());
        let refuses = move |request: &Request| {
            let party = if path_of(request) == ENDPOINT { Party::Endpoint } else { Party::Server };
            *lock(&kept) = matching.answer(party, request);
            lock(&kept).is_some()
        };
        let respond = move |request: &Request| {
            let reply: Reply = lock(&refusal).take().unwrap_or_default();
            let has_expired = gate.protection.has(TokenExpires) && reply.status == 401 && gate.is_work(request);
            reply.to_template().set_delay(if has_expired { EXPIRY } else { Duration::ZERO })
        };
        server.register(wiremock::Mock::given(refuses).respond_with(respond).with_priority(2)).await;
        Ok(servers)
    }

    /// Up to 2025-03-26 a server is its own authorization server, and has no resource metadata.
    fn is_own_issuer(&self) -> bool {
        self.mock.scenario.protocol.revision <= Revision::V2025_03_26
    }

    fn settle(&self, party: Party, origin: String, issued: &Issued) {
        let mut protection = self.protection.clone();
        if self.is_own_issuer() {
            protection
                .variations
                .retain(|it| ![OpenIdAtRoot, TenantOAuth, TenantOpenIdInserted, TenantOpenIdAppended].contains(it));
        }
        match self.slot(party) {
            Some(slot) => {
                let url = slot.get_or_init(|| Issuer::new(origin, protection, issued.clone())).url.clone();
                self.mock.update(|record| record.login.issuers.push(url));
            }
            // Some HTTP libraries tell origins apart by the host alone.
            None => _ = self.elsewhere.set(origin.replace("127.0.0.1", "localhost")),
        }
    }

    fn slot(&self, party: Party) -> Option<&OnceLock<Issuer>> {
        match party {
            Party::Issuer => Some(&self.issuer),
            Party::Server if self.is_own_issuer() => Some(&self.issuer),
            Party::NextIssuer => Some(&self.next_issuer),
            _ => None,
        }
    }

    /// Logs the request. `None` lets it through to the server.
    fn answer(&self, to: Party, request: &Request) -> Option<Reply> {
        let issuer = self.slot(to).and_then(OnceLock::get);
        let reply = match (issuer, to) {
            (Some(issuer), _) => Some(issuer.respond(request)),
            (None, Party::Endpoint) => self.refusal(request),
            (None, Party::Server) => Some(self.metadata(path_of(request))),
            (None, _) => Some(Reply::error(410, "gone")),
        };
        let route = issuer.and_then(|issuer| issuer.route(request));
        let logged = Logged { to, route, request: Arc::new(request.clone()), reply: reply.clone() };
        // Reading the socket table is slow, and the plain run tells.
        let is_telling = route == Some(Route::Authorization) && self.protection.variations.is_empty();
        let port = logged.redirect_port().filter(|_| is_telling);
        let listens =
            port.is_some_and(|port| upheld_sandbox::listening_addresses(port).is_none_or(|it| !it.is_empty()));
        self.mock.update(|record| {
            record.last_heard = Some(Instant::now());
            record.login.callback_listened |= listens;
            if record.login.requests.len() < KEPT_REQUESTS && request.body.len() < 1 << 16 {
                record.login.requests.push(logged);
            }
        });
        reply
    }

    fn is_work(&self, request: &Request) -> bool {
        !self.protection.work.is_empty() && matchers::message(request).method() == self.protection.work
    }

    fn current_issuer(&self) -> Option<&Issuer> {
        self.next_issuer.get().filter(|_| self.mock.record.borrow().triggered_at.is_some()).or(self.issuer.get())
    }

    fn refusal(&self, request: &Request) -> Option<Reply> {
        let (token, has) = (bearer_token(request), |variation| self.protection.has(variation));
        let Some(claims) = token.as_ref().and_then(|token| self.current_issuer()?.claims_of(token)) else {
            return Some(self.unauthorized(token.is_some()));
        };
        if !self.is_work(request) {
            return None;
        }
        let is_first = self.mock.record.borrow().triggered_at.is_none();
        self.mock.mark_trigger();
        let tries = self.mock.record.borrow().login.to(Party::Endpoint).filter(|it| it.status() == Some(403)).count();
        // From 2026-07-28 it is the client that keeps the scopes that it had.
        let kept = if self.mock.is_modern() {
            String::new()
        } else {
            format!("{} ", claims.scope.replace(MORE_SCOPE, "").trim())
        };
        let needs_more = has(NeedsMoreScope) && !claims.scope.split(' ').any(|scope| scope == MORE_SCOPE);
        if tries > TOO_MANY_TRIES {
            Some(Reply::error(410, "gone"))
        } else if needs_more || has(NoScopeIsEnough) {
            Some(self.challenge(403, Some("insufficient_scope"), Some(format!("{kept}{MORE_SCOPE}").trim())))
        } else if (has(IssuerChanges) && is_first) || claims.exp - claims.iat == 1 {
            Some(self.unauthorized(true))
        } else {
            self.elsewhere.get().map(|origin| Reply::redirect(307, format!("{origin}{ENDPOINT}")))
        }
    }

    fn unauthorized(&self, had_token: bool) -> Reply {
        let names_scope = !self.protection.has_any(&[ScopesOnlyInMetadata, NoScopes]);
        self.challenge(401, had_token.then_some("invalid_token"), names_scope.then_some(SCOPE))
    }

    fn challenge(&self, status: u16, error: Option<&str>, scope: Option<&str>) -> Reply {
        let is_named = !self.is_own_issuer() && !self.protection.has_any(&[ResourceAtPath, ResourceAtRoot]);
        let metadata = is_named.then(|| format!("{}{}", self.origin, self.metadata_paths()[0]));
        // The scopes are the client's own text.
        let scope =
            scope.map(|scope| scope.replace(|it: char| it.is_control() || !it.is_ascii() || "\"\\".contains(it), ""));
        let pairs = [
            ("realm", Some("upheld")),
            ("error", error),
            ("scope", scope.as_deref()),
            ("resource_metadata", metadata.as_deref()),
        ];
        let pairs: Vec<String> =
            pairs.into_iter().filter_map(|(name, value)| Some(format!("{name}=\"{}\"", value?))).collect();
        let header = Some(("www-authenticate", format!("Bearer {}", pairs.join(", "))));
        Reply { header, ..Reply::error(status, error.unwrap_or("unauthorized")) }
    }

    fn metadata_paths(&self) -> Vec<String> {
        let (below, root) = (format!("{RESOURCE_METADATA}{ENDPOINT}"), RESOURCE_METADATA.to_owned());
        match &self.protection {
            it if it.has(ResourceAtPath) => vec![below],
            it if it.has(ResourceAtRoot) => vec![root],
            it if it.has(ResourceOnlyInChallenge) => vec![CUSTOM_METADATA.to_owned()],
            _ => vec![below, root],
        }
    }

    fn metadata(&self, path: &str) -> Reply {
        if !self.metadata_paths().iter().any(|known| known == path) {
            return Reply::error(404, "not_found");
        }
        let resource = match self.protection.has(WrongResource) {
            true => format!("https://resource.invalid{ENDPOINT}"),
            // RFC 9728: it is the identifier from which the address was made.
            false if path == RESOURCE_METADATA => self.origin.clone(),
            false => format!("{}{ENDPOINT}", self.origin),
        };
        let issuers: Vec<&str> = self.current_issuer().map(|issuer| issuer.url.as_str()).into_iter().collect();
        let mut document = json!({ "resource": resource, "authorization_servers": issuers });
        if !self.protection.has(NoScopes) {
            document["scopes_supported"] = json!(LISTED_SCOPES);
        }
        Reply::json(200, document)
    }
}

impl Mock {
    pub fn note_visit(&self, url: &Url, outcome: Result<(), &'static str>) {
        if outcome.is_err() || url.query_pairs().any(|(name, _)| name == "code") {
            self.update(|record| record.login.visits.push((url.clone(), outcome)));
        }
    }
}
