//! upheld's own tokens, for a server that trusts the mock issuer.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use reqwest::Response;
use serde_json::json;
use tokio::sync::OnceCell;

use super::target::Endpoint;
use crate::auth::{CLIENT_ID, Challenge, Claims, Issuer, Signature, USER};
use crate::wire::JSON;
use crate::wire::message::{self, Message};
use crate::wire::trace::Trace;

pub(crate) struct Credentials {
    pub issuer: Arc<Issuer>,
    url: String,
    /// Set once the server has said what it wants.
    audience: OnceCell<String>,
    scopes: RefCell<IndexSet<String>>,
    /// By user.
    tokens: RefCell<HashMap<&'static str, String>>,
}

impl Credentials {
    pub fn new(issuer: Arc<Issuer>, endpoint: &Endpoint) -> Self {
        let url = format!("{}{}", endpoint.url.origin().ascii_serialization(), endpoint.url.path());
        let url = if endpoint.url.path() == "/" { url.trim_end_matches('/').to_owned() } else { url };
        Self { issuer, url, audience: OnceCell::new(), scopes: RefCell::default(), tokens: RefCell::default() }
    }

    /// Those of a valid token.
    pub fn claims(&self, user: &str) -> Claims {
        let scope = self.scopes.borrow().iter().map(String::as_str).collect::<Vec<_>>().join(" ");
        Claims::new(&self.issuer.url, user, CLIENT_ID, Some(self.audience.get().unwrap_or(&self.url).clone()), scope)
    }

    pub fn token(&self, user: &'static str) -> String {
        let new = || self.issuer.sign(&self.claims(user), Signature::Valid);
        self.tokens.borrow_mut().entry(user).or_insert_with(new).clone()
    }

    /// Asks the server for its audience and scopes, until it is ready to say.
    pub async fn discover(&self, endpoint: &Endpoint, timeout: Duration) {
        let ask = async || {
            let refusal = ping(endpoint, None, timeout).await.filter(|it| !it.status().is_server_error()).ok_or(())?;
            let challenge = Challenge::of(refusal.headers()).unwrap_or_default();
            let find = async |named| endpoint.resource_metadata(named, timeout, &Trace::default()).await;
            // The challenge may name the server's public address.
            let metadata = match find(challenge.resource_metadata.as_deref()).await {
                Err(_) if challenge.resource_metadata.is_some() => find(None).await,
                found => found,
            };
            let metadata = metadata.unwrap_or_default();
            let listed =
                metadata["scopes_supported"].items().iter().filter_map(|scope| Some(scope.as_str()?.to_owned()));
            self.widen(challenge.scopes.iter().cloned().chain(listed));
            let Some(resource) = metadata["resource"].as_str().filter(|it| *it != self.url) else {
                return Ok(self.url.clone());
            };
            // A client would ask for that name. If the metadata is wrong, the other checks must still get in.
            let token = self.issuer.sign(&Claims { aud: Some(resource.into()), ..self.claims(USER) }, Signature::Valid);
            let is_refused =
                ping(endpoint, Some(&token), timeout).await.is_none_or(|it| matches!(it.status().as_u16(), 401 | 403));
            self.tokens.take();
            Ok::<_, ()>(if is_refused { self.url.clone() } else { resource.to_owned() })
        };
        let _ = self.audience.get_or_try_init(ask).await;
    }

    /// Adds scopes to the tokens from now on.
    pub fn widen(&self, scopes: impl IntoIterator<Item = String>) {
        let known = self.scopes.borrow().len();
        self.scopes.borrow_mut().extend(scopes);
        if self.scopes.borrow().len() > known {
            self.tokens.take();
        }
    }
}

/// A request that opens no session.
async fn ping(endpoint: &Endpoint, token: Option<&str>, timeout: Duration) -> Option<Response> {
    let request = endpoint.client.post(endpoint.url.clone()).headers(endpoint.headers.clone()).timeout(timeout);
    let request = request.header("content-type", JSON).header("accept", "application/json, text/event-stream");
    let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
    request.body(message::request(0, "ping", json!({})).to_string()).send().await.ok()
}
