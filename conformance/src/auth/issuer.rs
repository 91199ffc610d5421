//! The mock authorization server: its addresses, its metadata and its tokens.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use hyper::Method;
use serde_json::{Value, json};
use wiremock::{MockServer, Request};

use super::grants::Grants;
use super::protection::{Protection, Variation::*};
use super::request::{Reply, parameter, serve};
use super::token::{Claims, Issued, Signature, public_key};
use crate::mock::lock;

/// The value of `{client-id}`.
pub(crate) const CLIENT_ID: &str = "upheld-client";
/// A name that is reserved, and so no host's.
pub(super) const FOREIGN_ISSUER: &str = "https://issuer.invalid";
const TENANT: &str = "/tenant";
const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";

pub(crate) struct Issuer {
    /// Its identifier.
    pub url: String,
    origin: String,
    pub(super) protection: Protection,
    pub(super) issued: Issued,
    pub(super) grants: Mutex<Grants>,
    /// Those with its own name and signature.
    tokens: Mutex<HashMap<String, Claims>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Route {
    Metadata,
    Keys,
    Registration,
    Authorization,
    Token,
    Introspection,
}

impl Issuer {
    pub fn new(origin: String, protection: Protection, issued: Issued) -> Self {
        let has_tenant = protection.has_any(&[TenantOAuth, TenantOpenIdInserted, TenantOpenIdAppended]);
        let url = format!("{origin}{}", if has_tenant { TENANT } else { "" });
        Self { url, origin, protection, issued, grants: Mutex::default(), tokens: Mutex::default() }
    }

    /// A correct one on a port of its own. It listens until the server is dropped.
    pub async fn start(issued: &Issued) -> io::Result<(Arc<Self>, MockServer)> {
        let mut started = None;
        let server = serve(|origin| {
            let issuer = started.insert(Arc::new(Self::new(origin, Protection::default(), issued.clone()))).clone();
            move |request: &Request| issuer.respond(request)
        });
        let server = server.await?;
        Ok((started.expect("`serve` calls its argument"), server))
    }

    /// The values of the placeholders of authorization.
    pub fn placeholders(url: Option<String>, issued: &Issued) -> Vec<(&'static str, String)> {
        let client = [("{client-id}", CLIENT_ID.to_owned()), ("{client-secret}", issued.client_secret())];
        url.map(|url| (super::ISSUER_URL, url)).into_iter().chain(client).collect()
    }

    /// Where a client looks for the metadata of an issuer like this one, in the order that it must keep.
    pub fn metadata_paths(has_tenant: bool) -> Vec<String> {
        match has_tenant {
            true => vec![format!("{OAUTH}{TENANT}"), format!("{OPENID}{TENANT}"), format!("{TENANT}{OPENID}")],
            false => vec![OAUTH.into(), OPENID.into()],
        }
    }

    pub fn route(&self, request: &Request) -> Option<Route> {
        let (path, paths) = (request.url.path(), Self::metadata_paths(self.url != self.origin));
        let position = [(OpenIdAtRoot, 1), (TenantOAuth, 0), (TenantOpenIdInserted, 1), (TenantOpenIdAppended, 2)];
        let is_metadata = match position.into_iter().find(|(variation, _)| self.protection.has(*variation)) {
            Some((_, position)) => paths[position] == path,
            None => !self.protection.has(NoMetadata) && paths.iter().any(|one| one == path),
        };
        match (&request.method, path.strip_prefix(&self.url[self.origin.len()..])) {
            (&Method::GET, _) if is_metadata => Some(Route::Metadata),
            (&Method::GET, Some("/.well-known/jwks.json")) => Some(Route::Keys),
            (&Method::GET, Some("/authorize")) => Some(Route::Authorization),
            (&Method::POST, Some("/register")) if !self.protection.has(NoRegistration) => Some(Route::Registration),
            (&Method::POST, Some("/token")) => Some(Route::Token),
            (&Method::POST, Some("/introspect")) => Some(Route::Introspection),
            _ => None,
        }
    }

    pub fn respond(&self, request: &Request) -> Reply {
        match self.route(request) {
            Some(Route::Metadata) => Reply::json(200, self.metadata()),
            Some(Route::Keys) => Reply::json(200, json!({ "keys": [public_key()] })),
            Some(Route::Registration) => self.register(request),
            Some(Route::Authorization) => self.authorize(request),
            Some(Route::Token) => self.grant(request),
            Some(Route::Introspection) => self.introspect(request),
            None => Reply::error(404, "not_found"),
        }
    }

    /// The one way in which a registered client authenticates here, if there is only one.
    pub(super) fn only_method(&self) -> Option<&'static str> {
        let methods = [(SecretInHeader, "client_secret_basic"), (SecretInBody, "client_secret_post")];
        methods.into_iter().find(|(variation, _)| self.protection.has(*variation)).map(|(_, method)| method)
    }

    fn metadata(&self) -> Value {
        let (url, has) = (&self.url, |variation| self.protection.has(variation));
        let methods =
            self.only_method().map_or(vec!["none", "client_secret_basic", "client_secret_post"], |it| vec![it]);
        let mut metadata = json!({
            "issuer": if has(WrongIssuerInMetadata) { FOREIGN_ISSUER } else { url },
            "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"),
            "introspection_endpoint": format!("{url}/introspect"),
            "jwks_uri": format!("{url}/.well-known/jwks.json"),
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
            "token_endpoint_auth_methods_supported": methods,
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        });
        let optional = [
            (!has(NoRegistration), "registration_endpoint", json!(format!("{url}/register"))),
            (!has(NoPkce), "code_challenge_methods_supported", json!(["S256"])),
            (has(MetadataDocuments), "client_id_metadata_document_supported", json!(true)),
            (has(TokenExpires), "scopes_supported", json!(["offline_access"])),
            (
                !has(WrongIssUnannounced) && self.iss_is_announced(),
                "authorization_response_iss_parameter_supported",
                json!(true),
            ),
        ];
        optional.into_iter().filter(|(is_there, ..)| *is_there).for_each(|(_, key, value)| metadata[key] = value);
        metadata
    }

    /// With a wrong name in its metadata, an `iss` would give a client a second reason to refuse.
    pub(super) fn iss_is_announced(&self) -> bool {
        !self.protection.has_any(&[NoIss, WrongIssuerInMetadata])
    }

    pub fn sign(&self, claims: &Claims, signature: Signature) -> String {
        let token = self.issued.keep(claims.encode(signature));
        if signature == Signature::Valid && claims.iss == self.url {
            lock(&self.tokens).insert(token.clone(), claims.clone());
        }
        token
    }

    pub fn tokens(&self) -> Vec<String> {
        lock(&self.tokens).keys().cloned().collect()
    }

    /// The claims of one of its tokens, expired or not.
    pub fn claims_of(&self, token: &str) -> Option<Claims> {
        lock(&self.tokens).get(token).cloned()
    }

    fn introspect(&self, request: &Request) -> Reply {
        let claims = parameter(request, "token").and_then(|token| self.claims_of(&token)).filter(|it| !it.is_expired());
        let mut body = claims.as_ref().map_or(json!({}), |claims| json!(claims));
        body["active"] = claims.is_some().into();
        Reply::json(200, body)
    }
}
