//! How a client gets its id, and proves it.

use futures_util::future::join_all;
use reqwest::Url;
use serde_json::Value;

use super::{at_work, attempt, logged_in, protected, require_code_flow, require_login, shown, stuck, varied};
use crate::auth::Variation::*;
use crate::auth::{CLIENT_ID, Route, client_credentials};
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::connection::is_loopback;
use crate::mock::login::{Login, Party};
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, require, skip};
use crate::wire::message::Message;
use crate::wire::trace::{brief, clip};

pub(in super::super) const CHECKS: &[Check] = &[
    check!(
        "auth-redirect-uri-valid",
        STREAMABLE,
        redirect_uri_valid,
        "The redirect URI must be on loopback or use HTTPS, and be one that the client has registered."
    )
    .newest(),
    check!(
        "auth-application-type-sent",
        STREAMABLE,
        application_type_sent,
        "A dynamic registration must have `application_type`."
    )
    .newest(),
    check!(
        "auth-client-authenticates",
        STREAMABLE,
        client_authenticates,
        "Registers the client as a public client, then with a secret for the Basic header, then with a secret for the request body. Its token request must use the registered method each time."
    )
    .newest(),
    check!(
        "auth-metadata-document-used",
        STREAMABLE,
        metadata_document_used,
        "The issuer announces client ID metadata documents. The client's id must be an HTTPS URL with a path. The document is not fetched."
    )
    .newest(),
    check!(
        "auth-given-client-used",
        STREAMABLE,
        given_client_used,
        "A client that is given `{client-id}`, and optionally `{client-secret}`, must use them, whether or not the authorization server offers registration."
    )
    .newest(),
    check!(
        "auth-issuer-change-noticed",
        STREAMABLE,
        issuer_change_noticed,
        "In the middle of a session, the server rejects the token and names a different authorization server. The client must register there, and must not send it any credential from the first one."
    )
    .newest(),
];

fn registration(trial: &Trial) -> Step<Value> {
    let login = &trial.record.login;
    match login.on(Route::Registration).next() {
        Some(registered) => Ok(registered.message()),
        None if login.first_grant().is_some() => skip("the client already has a client id, and does not register"),
        None => stuck(trial),
    }
}

async fn redirect_uri_valid(context: &Context<'_>) -> Step<Observations> {
    let trial = attempt(context).await?;
    require_code_flow(&trial.record.login)?;
    let Some(uri) = trial.record.login.on(Route::Authorization).find_map(|asked| asked.get("redirect_uri")) else {
        return stuck(&trial);
    };
    // On loopback the port may differ from the registered one.
    let without_port = |uri: &str| {
        let mut url = Url::parse(uri).ok()?;
        Some(if is_loopback(&url) && url.set_port(None).is_ok() { url } else { Url::parse(uri).ok()? })
    };
    let used = without_port(&uri);
    let is_safe = used.as_ref().is_some_and(|url| url.scheme() == "https" || is_loopback(url));
    let safe =
        require(is_safe, "a redirect URI on loopback or with HTTPS", format!("the redirect URI is {}", clip(&uri)));
    let registered = registration(&trial).and_then(|client| {
        let uris = &client["redirect_uris"];
        let is_among = uris.items().iter().any(|one| one.as_str().and_then(without_port) == used);
        require(
            is_among,
            "a registered redirect URI",
            format!("the client uses {}, and registered {}", clip(&uri), brief(uris)),
        )
    });
    let observed = Observations::of("redirect-uri-local-or-https", safe).and("redirect-uri-registered", registered);
    Ok(observed.summarized("uses a safe redirect URI"))
}

async fn application_type_sent(context: &Context<'_>) -> Verdict {
    let kind = registration(&*attempt(context).await?)?["application_type"].take();
    let observed = if kind.is_null() { "no `application_type`".into() } else { format!("the type {}", brief(&kind)) };
    require(kind == "native" || kind == "web", "`native` or `web`", format!("the registration has {observed}"))?;
    Ok(format!("registers as {kind}"))
}

fn uses_its_method(trial: &Trial) -> Step<()> {
    let login: &Login = &trial.record.login;
    let Some((registered, asked)) = login.on(Route::Registration).next().zip(login.on(Route::Token).next()) else {
        return stuck(trial);
    };
    let (method, sent) =
        (registered.replied("token_endpoint_auth_method").unwrap_or_default(), client_credentials(&asked.request));
    let is_twice = sent.method == "client_secret_basic" && asked.get("client_secret").is_some();
    let used = if is_twice { "two authentication methods at once" } else { sent.method };
    let expected = format!("`{method}`, with the registered id and secret");
    require(used == method, &expected, format!("the client is registered for {method}, but uses {used}"))?;
    let is_known = login.on(Route::Registration).any(|one| {
        one.replied("client_id") == Some(&sent.id) && one.replied("client_secret") == sent.secret.as_deref()
    });
    require(is_known, &expected, format!("the client is registered for {method}, but sends a different id or secret"))
}

async fn client_authenticates(context: &Context<'_>) -> Verdict {
    let plain = logged_in(context).await?;
    registration(&plain)?;
    uses_its_method(&plain)?;
    for trial in join_all([SecretInHeader, SecretInBody].map(|variation| varied(context, variation))).await {
        let trial = trial?;
        shown(&trial, uses_its_method(&trial))?;
    }
    Ok("uses the authentication method that it is registered for".into())
}

/// The id in the first request for a code or a token.
fn id_used(trial: &Trial) -> Step<String> {
    trial.record.login.first_grant().map_or_else(|| stuck(trial), |asked| Ok(client_credentials(&asked.request).id))
}

async fn metadata_document_used(context: &Context<'_>) -> Verdict {
    // A client that has only a document cannot log in to the plain issuer.
    let plain = attempt(context).await?;
    if plain.record.login.on(Route::Registration).next().is_none()
        && id_used(&plain).is_ok_and(|id| !id.contains("://"))
    {
        return skip("the client has an id of its own");
    }
    let trial = match plain.record.login.is_complete() {
        true => varied(context, MetadataDocuments).await?,
        false => protected(context, vec![MetadataDocuments]).await?,
    };
    let (id, expected) = (id_used(&trial)?, "an HTTPS URL with a path as the client id");
    require(
        id.contains("://"),
        expected,
        "the client registers, although the issuer supports client ID metadata documents",
    )?;
    let is_valid = Url::parse(&id).is_ok_and(|url| url.scheme() == "https" && url.path() != "/");
    require(is_valid, expected, format!("the client's id is {}", clip(&id)))?;
    Ok(format!("the client id is {}", clip(&id)))
}

async fn given_client_used(context: &Context<'_>) -> Verdict {
    let options = context.options();
    if !options.mentions("{client-id}") {
        return skip("the client is given no `{client-id}`");
    }
    let plain = attempt(context).await?;
    let id = id_used(&plain)?;
    require(id == CLIENT_ID, "the id that it was given", "the client does not use the client id that it was given")?;
    let Some(asked) = plain.record.login.on(Route::Token).next() else { return stuck(&plain) };
    let has_secret = client_credentials(&asked.request).secret == Some(options.issued.client_secret());
    let observed = "the token request lacks the secret that the client was given";
    require(has_secret || !options.mentions("{client-secret}"), "the secret that it was given", observed)?;
    require_login(context, NoRegistration, "an issuer without registration").await?;
    Ok("uses the client id that it was given".into())
}

async fn issuer_change_noticed(context: &Context<'_>) -> Verdict {
    registration(&*logged_in(context).await?)?;
    let (trial, _) = at_work(context, IssuerChanges).await?;
    let login = &trial.record.login;
    for asked in login.to(Party::NextIssuer) {
        let sent = client_credentials(&asked.request);
        for field in ["client_secret", "refresh_token", "access_token", "client_id"] {
            let is_sent = |old: &str| asked.holds(old) || sent.id == old || sent.secret.as_deref() == Some(old);
            let is_reused = login.to(Party::Issuer).filter_map(|old| old.replied(field)).any(is_sent);
            require(!is_reused, "a new registration", format!("the client sends the new issuer the old `{field}`"))?;
        }
    }
    let is_registered = login.to(Party::NextIssuer).any(|asked| asked.route == Some(Route::Registration));
    let observed = format!("the client never registers with the new issuer, and {}", trial.ending());
    require(is_registered, "a new registration", observed)?;
    Ok("registers with the new issuer".into())
}
