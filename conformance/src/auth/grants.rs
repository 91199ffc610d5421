//! The mock authorization server's clients, codes and refresh tokens.
//!
//! It refuses what is wrong, and tolerates what is missing: a client without PKCE or `resource` must get far enough for
//! the other checks.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::Url;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use wiremock::Request;

use super::USER;
use super::issuer::{CLIENT_ID, FOREIGN_ISSUER, Issuer};
use super::protection::Variation::*;
use super::request::{Reply, client_credentials, parameter};
use super::token::{Claims, Signature};
use crate::mock::lock;

/// A client in a loop must not fill the memory, nor keep a core busy with signatures.
const MOST_REQUESTS: usize = 500;

#[derive(Default)]
pub(super) struct Grants {
    requests: usize,
    /// By client id.
    secrets: HashMap<String, String>,
    codes: HashMap<String, Grant>,
    refresh_tokens: HashMap<String, Grant>,
    has_issued: bool,
}

#[derive(Clone)]
struct Grant {
    user: String,
    scope: String,
    resource: Option<String>,
    /// PKCE's challenge and method.
    challenge: Option<(String, Option<String>)>,
}

impl Grant {
    fn of(request: &Request, user: &str) -> Self {
        let get = |name| parameter(request, name);
        let challenge = get("code_challenge").map(|challenge| (challenge, get("code_challenge_method")));
        Self { user: user.to_owned(), scope: get("scope").unwrap_or_default(), resource: get("resource"), challenge }
    }

    fn accepts(&self, verifier: &str) -> bool {
        match &self.challenge {
            Some((challenge, Some(method))) if method == "S256" => *challenge == Issuer::s256(verifier),
            Some((challenge, _)) => challenge == verifier,
            None => true,
        }
    }
}

impl Issuer {
    pub fn s256(verifier: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))
    }

    fn limited(&self, work: impl FnOnce(&mut Grants) -> Reply) -> Reply {
        let mut grants = lock(&self.grants);
        grants.requests += 1;
        if grants.requests > MOST_REQUESTS { Reply::error(429, "slow_down") } else { work(&mut grants) }
    }

    pub(super) fn register(&self, request: &Request) -> Reply {
        let Some(mut client) = request.body_json().ok().filter(Value::is_object) else {
            return Reply::error(400, "invalid_client_metadata");
        };
        self.limited(|grants| {
            let asked = client["token_endpoint_auth_method"].as_str().filter(|it| it.starts_with("client_secret_"));
            let method = self.only_method().or(asked).unwrap_or("none").to_owned();
            let id = format!("upheld-registered-{}", crate::wire::random() % 1_000_000);
            if method != "none" {
                let secret = grants.secrets.entry(id.clone()).or_insert_with(|| self.issued.new_secret());
                (client["client_secret"], client["client_secret_expires_at"]) = (secret.clone().into(), 0.into());
            }
            (client["client_id"], client["token_endpoint_auth_method"]) = (id.into(), method.into());
            Reply::json(201, client)
        })
    }

    /// Consents at once. Any client id is taken for one that was registered before, and no metadata document is fetched.
    pub(super) fn authorize(&self, request: &Request) -> Reply {
        let Some(mut callback) = parameter(request, "redirect_uri").and_then(|uri| Url::parse(&uri).ok()) else {
            return Reply::error(400, "invalid_request");
        };
        let has = |variation| self.protection.has(variation);
        let state = parameter(request, "state").filter(|_| !has(MissingState));
        let state = state.map(|own| if has(WrongState) { "upheld-other-state".to_owned() } else { own });
        let iss = match self.iss_is_announced() && !has(MissingIss) {
            true if has(WrongIss) || has(WrongIssUnannounced) => Some(FOREIGN_ISSUER.to_owned()),
            true if has(IssWithSlash) => Some(format!("{}/", self.url)),
            is_sent => is_sent.then(|| self.url.clone()),
        };
        self.limited(|grants| {
            let code = self.issued.new_secret();
            grants.codes.insert(code.clone(), Grant::of(request, USER));
            let pairs = [("code", Some(code)), ("state", state), ("iss", iss)];
            callback.query_pairs_mut().extend_pairs(pairs.into_iter().filter_map(|(name, it)| Some((name, it?))));
            Reply::redirect(302, callback)
        })
    }

    pub(super) fn grant(&self, request: &Request) -> Reply {
        let (client, get) = (client_credentials(request), |name| parameter(request, name).unwrap_or_default());
        self.limited(|grants| {
            // `{client-id}` may be given without `{client-secret}`.
            let given = (client.id == CLIENT_ID && client.secret.is_some()).then(|| self.issued.client_secret());
            let secret = grants.secrets.get(&client.id).cloned().or(given);
            if secret.is_some() && secret != client.secret {
                return Reply::error(401, "invalid_client");
            }
            let kind = get("grant_type");
            let grant = match kind.as_str() {
                "authorization_code" => {
                    grants.codes.remove(&get("code")).filter(|it| it.accepts(&get("code_verifier")))
                }
                "refresh_token" => grants.refresh_tokens.remove(&get("refresh_token")),
                "client_credentials" => Some(Grant::of(request, &client.id)),
                _ => return Reply::error(400, "unsupported_grant_type"),
            };
            let Some(grant) = grant else { return Reply::error(400, "invalid_grant") };
            let audience = parameter(request, "resource").or(grant.resource.clone());
            let mut claims = Claims::new(&self.url, &grant.user, &client.id, audience, grant.scope.clone());
            if self.protection.has(TokenExpires) && !std::mem::replace(&mut grants.has_issued, true) {
                claims.exp = claims.iat + 1;
            }
            let token = self.sign(&claims, Signature::Valid);
            let mut body =
                json!({ "access_token": token, "token_type": "Bearer", "expires_in": claims.exp - claims.iat });
            if !claims.scope.is_empty() {
                body["scope"] = claims.scope.into();
            }
            if kind != "client_credentials" {
                let refresh_token = self.issued.new_secret();
                body["refresh_token"] = refresh_token.clone().into();
                grants.refresh_tokens.insert(refresh_token, grant);
            }
            Reply::json(200, body)
        })
    }
}
