//! Who may reach an HTTP server.

use hyper::Method;
use serde_json::json;

use crate::Revision;
use crate::connection::Answer;
use crate::connection::Client;
use crate::connection::Edits;
use crate::connection::Intent;
use crate::connection::Session;
use crate::observations::Observations;
use crate::revision::{HTTP, Transport};
use crate::server::script::{Script, script};
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, fail, require, skip, undecided};
use crate::wire::{SESSION_HEADER, header};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "origin-validated",
        HTTP,
        AnySession,
        origin_validated,
        "Sends the first request of a connection, and a later one, with another site's `Origin`. Expects 403, or before 2025-11-25 any 4xx status."
    ),
    script!(
        "token-required",
        HTTP,
        AnySession,
        token_required,
        "Needs a header with a token, or `{issuer-url}`. Sends the first request of a connection, and a later one, with a wrong token and with none. Expects 401 with a Bearer challenge; if the token is not a bearer token, 400 or 403 is accepted too. A session's GET and DELETE must be refused as well."
    ),
    script!(
        "binds-to-loopback",
        HTTP,
        AnySession,
        binds_to_loopback,
        "Reads from the system's socket table which address the server's port is bound to. Linux only."
    ),
];

const FOREIGN_ORIGIN: &str = "http://upheld.invalid";

pub(crate) const NO_TOKEN: &Edits = &[("authorization", None)];

/// What the first request of a connection gets, when its headers are edited.
pub(crate) async fn first_request(client: &Client, edits: &Edits<'_>) -> Step<Answer> {
    first_request_on(&client.unattached(), edits).await
}

pub(super) async fn first_request_on(stranger: &Session, edits: &Edits<'_>) -> Step<Answer> {
    let first = match stranger.connection.transport == Transport::Sse {
        true => stranger.http(Method::GET, edits).intended(Intent::Invalid),
        false => stranger.send_invalid(stranger.opening_message(), edits),
    };
    let first = first.head().await?;
    if first.headers.contains_key(SESSION_HEADER) && !first.is_refusal() {
        stranger.connection.session_id.replace(Some(header(&first.headers, SESSION_HEADER)));
    }
    Ok(first)
}

/// The same, and what a later request gets.
pub(super) async fn first_and_later(client: &Client, edits: &Edits<'_>) -> Step<[(&'static str, Answer); 2]> {
    let known = client.session().await?;
    let first = first_request(client, edits).await?;
    let later = known.send_invalid(known.harmless_request(), edits).head().await?;
    Ok([("a first request", first), ("a later request", later)])
}

async fn origin_validated(client: &Client) -> Verdict {
    let names_status =
        client.connector.protocol.revision >= Revision::V2025_11_25 && client.is_over(Transport::Streamable);
    let expected = format!("HTTP {} for the Origin {FOREIGN_ORIGIN}", if names_status { "403" } else { "4xx" });
    for (what, answer) in first_and_later(client, &[("origin", Some(FOREIGN_ORIGIN))]).await? {
        let status = answer.status.unwrap_or_default();
        let is_refused = if names_status { status == 403 } else { (400..500).contains(&status) };
        require(is_refused, &expected, format!("{what} with another site's Origin got HTTP {status}"))?;
    }
    Ok("another site's Origin is refused".into())
}

async fn token_required(client: &Client) -> Step<Observations> {
    let own =
        client.connector.target.credentials.as_ref().map(|_| ("authorization".to_owned(), "Bearer token".to_owned()));
    let tokens: Vec<_> = client.options().headers.iter().filter(|(name, _)| holds_token(name)).chain(&own).collect();
    if tokens.is_empty() {
        return skip("no token was given");
    }
    let wrong: Vec<String> =
        tokens.iter().map(|(_, value)| format!("{}dXBoZWxkOndyb25n", upheld_report::split_scheme(value).0)).collect();
    // Only OAuth's bearer tokens have their status prescribed.
    let is_bearer =
        tokens.iter().any(|(_, value)| upheld_report::split_scheme(value).0.trim().eq_ignore_ascii_case("bearer"));
    let (refusals, named): (&[u16], _) = if is_bearer { (&[401], "401") } else { (&[400, 401, 403], "401 or 403") };
    let mut observed = Observations::default();
    for (is_sent, kind) in [(true, "a wrong token"), (false, "no token")] {
        let edits =
            tokens.iter().zip(&wrong).map(|((name, _), wrong)| (name.as_str(), is_sent.then_some(wrong.as_str())));
        let edits: Vec<_> = edits.collect();
        for (what, answer) in first_and_later(client, &edits).await? {
            let status = answer.status.unwrap_or_default();
            require(
                refusals.contains(&status),
                format!("HTTP {named} for {kind}"),
                format!("{what} with {kind} got HTTP {status}"),
            )?;
            if is_bearer {
                observed.add("refusal-has-challenge", super::challenge::bearer(&answer).map(drop));
            }
        }
        other_methods_refused(client, &edits, kind).await?;
    }
    Ok(observed.and(PRIMARY, Ok(())).summarized(format!("a wrong and a missing token get {named}")))
}

/// A server that has no GET or DELETE may say so before it looks at the token.
async fn other_methods_refused(client: &Client, edits: &Edits<'_>, kind: &str) -> Step<()> {
    if client.is_over(Transport::Streamable) && client.session().await?.session_id().is_ok() {
        // A session of its own, since the DELETE may end it.
        let session = client.session_with(json!({})).await?;
        for method in [Method::GET, Method::DELETE] {
            let answer = session.http(method.clone(), edits).intended(Intent::Invalid).head().await?;
            let observed = format!("a {method} with {kind} got HTTP {}", answer.status.unwrap_or_default());
            require(answer.is_refusal(), format!("a refusal for {kind}"), observed)?;
        }
    }
    Ok(())
}

async fn binds_to_loopback(client: &Client) -> Verdict {
    let target = &client.connector.target;
    let url = target.endpoint.as_ref().map(|endpoint| &endpoint.url).filter(|_| target.process().is_some());
    let Some(port) = url.and_then(reqwest::Url::port_or_known_default) else {
        return skip("upheld did not start the server");
    };
    client.session().await?.round_trip().await.or_undecided("the server does not answer")?;
    let Some(bound) = upheld_sandbox::listening_addresses(port) else {
        return skip("the socket table cannot be read on this system");
    };
    match bound.iter().find(|address| !address.to_canonical().is_loopback()) {
        Some(address) => fail("a local server listens on loopback only", format!("the server listens on {address}")),
        None if bound.is_empty() => undecided("the port is not in the socket table"),
        None => Ok("listens on loopback only".into()),
    }
}

pub(crate) fn holds_token(header: &str) -> bool {
    ["auth", "token", "key", "secret"].iter().any(|word| header.to_ascii_lowercase().contains(word))
}
