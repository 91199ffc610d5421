//! What a protected server tells a client that has no token.

use serde_json::Value;

use super::access::{NO_TOKEN, first_request};
use crate::Revision;
use crate::auth::{Challenge, covers};
use crate::connection::{Answer, Client};
use crate::observations::Observations;
use crate::revision::HTTP;
use crate::server::script::{Script, script};
use crate::verdict::{Preparation, Step, Stop, fail, require, skip};
use crate::wire::header;
use crate::wire::message::Message;
use crate::wire::trace::{brief, clip};

/// They need no token.
pub(crate) const SCRIPTS: &[Script] = &[
    script!(
        "auth-challenge-names-metadata",
        HTTP,
        OwnServer,
        challenge_names_metadata,
        "A request without a token must get 401. The protected resource metadata must be at the URL in the `WWW-Authenticate` challenge, or from 2025-11-25 at a well-known URL, and must name this server and an authorization server."
    ),
    script!(
        "auth-challenge-names-scope",
        HTTP,
        OwnServer,
        challenge_names_scope,
        "A server whose metadata lists scopes must name one in its `WWW-Authenticate` challenge. Neither may include `offline_access`."
    ),
];

pub(super) fn bearer(refusal: &Answer) -> Step<Challenge> {
    Challenge::of(&refusal.headers).ok_or_else(|| {
        let status = refusal.status.unwrap_or_default();
        let observed = match header(&refusal.headers, "www-authenticate").as_str() {
            "" => format!("the {status} response has no `WWW-Authenticate` header"),
            other => format!("the {status} response has `{}` instead of a well-formed Bearer challenge", clip(other)),
        };
        Stop::mismatch("`WWW-Authenticate: Bearer`, with its parameters in quotes", observed)
    })
}

pub(crate) async fn metadata(client: &Client, challenge: Option<&Challenge>) -> Step<Value> {
    let Some(endpoint) = &client.connector.target.endpoint else { return skip("the server has no URL") };
    let named = challenge.and_then(|challenge| challenge.resource_metadata.as_deref());
    endpoint.resource_metadata(named, client.options().timeout, &client.trace).await
}

/// The answer to a request without a token, and the metadata, of a server that uses OAuth.
async fn refusal(client: &Client) -> Step<(Answer, Step<Value>)> {
    let (target, token) = (&client.connector.target, client.options().bearer_token());
    let is_locked_out = target.refused_on.get().is_some();
    if target.credentials.is_none() && token.is_none() && !is_locked_out {
        return skip("the server does not require a bearer token");
    }
    let mut answer = first_request(client, NO_TOKEN).await?;
    if !answer.is_refusal() {
        answer = super::tokens::guarded(client, NO_TOKEN).await?.swap_remove(0).1;
    }
    let challenge = Challenge::of(&answer.headers);
    let metadata = metadata(client, challenge.as_ref()).await;
    // OAuth is optional, and many servers take one fixed token.
    let shows_oauth = challenge.is_some_and(|it| it.resource_metadata.is_some()) || metadata.is_ok();
    if token.is_some_and(|token| jsonwebtoken::decode_header(token).is_err()) && !shows_oauth {
        return skip("the server uses its own kind of token, and shows no sign of OAuth");
    }
    Ok((answer, metadata))
}

async fn challenge_names_metadata(client: &Client) -> Step<Observations> {
    let (answer, metadata) = refusal(client).await?;
    let mut all = Observations::of("missing-token-gets-401", answer.require_status(401, "a request without a token"));
    if answer.status != Some(401) {
        return Ok(all);
    }
    let challenge = bearer(&answer);
    let is_named = challenge.as_ref().is_ok_and(|challenge| challenge.resource_metadata.is_some());
    let must_be_named = client.connector.protocol.revision == Revision::V2025_06_18;
    let found = require(
        is_named || !must_be_named,
        "`resource_metadata` in the challenge",
        "the challenge has no `resource_metadata`",
    );
    all.add("refusal-has-challenge", challenge.map(drop));
    all.add("resource-metadata-offered", found.and(metadata.clone().map(drop)));
    if let Ok(metadata) = metadata {
        all.add("resource-metadata-valid", valid(client, &metadata));
    }
    Ok(all.summarized("the 401 response points to valid metadata"))
}

fn valid(client: &Client, metadata: &Value) -> Step<()> {
    let Some(endpoint) = &client.connector.target.endpoint else { return skip("the server has no URL") };
    let (resource, issuers) = (&metadata["resource"], &metadata["authorization_servers"]);
    if !resource.as_str().is_some_and(|resource| covers(resource, &endpoint.url)) {
        return fail("`resource` is the server's URL", format!("the metadata has the `resource` {}", brief(resource)));
    }
    let is_url =
        |one: &Value| one.as_str().and_then(|url| reqwest::Url::parse(url).ok()).is_some_and(|url| url.has_host());
    let are_urls = !issuers.items().is_empty() && issuers.items().iter().all(is_url);
    require(are_urls, "a list of one or more issuer URLs", format!("`authorization_servers` is {}", brief(issuers)))?;
    let scopes = &metadata["scopes_supported"];
    let are_names = scopes.is_null() || scopes.as_array().is_some_and(|all| all.iter().all(Value::is_string));
    require(are_names, "a list of scopes", format!("`scopes_supported` is {}", brief(scopes)))
}

async fn challenge_names_scope(client: &Client) -> Step<Observations> {
    let (answer, metadata) = refusal(client).await?;
    let (named, metadata) = (
        bearer(&answer).or_undecided("the server sent no usable challenge")?.scopes,
        metadata.or_undecided("the server has no usable metadata")?,
    );
    let listed = metadata["scopes_supported"].items();
    if named.is_empty() && listed.is_empty() {
        return skip("the server names no scopes");
    }
    let offline = "offline_access";
    let has_offline = named.iter().any(|scope| scope == offline) || listed.iter().any(|scope| scope == offline);
    let observed = "the metadata lists scopes, and the challenge names none";
    Ok(Observations::of("challenge-has-scope", require(!named.is_empty(), "`scope` in the challenge", observed))
        .and(
            "server-omits-offline-access",
            require(!has_offline, "no `offline_access`", "the server names `offline_access`"),
        )
        .summarized(format!("the challenge names the scope `{}`", clip(&named.join(" ")))))
}
