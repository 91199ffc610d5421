//! Where a client sends its token, and what it does when that has expired.

use super::{at_work, attempt, logged_in, shown, stuck};
use crate::auth::Variation::*;
use crate::auth::{Route, bearer_token};
use crate::client::check::{Check, check, holds_for};
use crate::client::context::Context;
use crate::mock::login::{Logged, Party};
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, fail, require, skip};
use crate::wire::message::Message;
use crate::wire::{SESSION_HEADER, header};

pub(in super::super) const CHECKS: &[Check] = &[
    check!(
        "auth-token-on-every-request",
        STREAMABLE,
        token_on_every_request,
        "Once the client has a token, each POST, GET and DELETE of its session must have it in the Authorization header."
    ),
    check!(
        "auth-token-not-in-url",
        STREAMABLE,
        token_not_in_url,
        "Checks that no request URL contains an access token or a refresh token."
    )
    .newest(),
    check!(
        "auth-token-stays-with-origin",
        STREAMABLE,
        token_stays_with_origin,
        "Redirects the client's request to another host. The client must not send the access token to that host or to the authorization server."
    )
    .newest(),
    check!(
        "auth-token-refreshed",
        STREAMABLE,
        token_refreshed,
        "The first token lasts one second, and the client's requests get 401 once it has expired. The client must get a new token and retry, using its refresh token and not the browser."
    )
    .newest()
    .waits(),
];

/// A new connection may begin without a token, to learn that it needs one.
fn opens_connection(logged: &Logged) -> bool {
    let has_session = !header(&logged.request.headers, SESSION_HEADER).is_empty();
    !has_session && matches!(logged.message().method(), "initialize" | "server/discover" | "")
}

async fn token_on_every_request(context: &Context<'_>) -> Verdict {
    let trial = attempt(context).await?;
    let login = &trial.record.login;
    let later = login.requests.iter().skip_while(|logged| logged.replied("access_token").is_none());
    let mut later = later.filter(|logged| logged.to == Party::Endpoint).peekable();
    let expected = "`Authorization: Bearer` and the token";
    match later.peek() {
        None => return stuck(&trial),
        Some(next) if !login.is_complete() => {
            return fail(expected, format!("after the login, {} lacks the token", next.name()));
        }
        Some(_) => {}
    }
    let judged: Vec<&Logged> = later.skip_while(|it| it.reply.is_some()).filter(|it| !opens_connection(it)).collect();
    for logged in &judged {
        let problem = if bearer_token(&logged.request).is_some() { "has a different token" } else { "has no token" };
        require(logged.reply.is_none(), expected, format!("{} {problem}", logged.name()))?;
    }
    holds_for(judged.len(), "request")
}

async fn token_not_in_url(context: &Context<'_>) -> Verdict {
    let trial = attempt(context).await?;
    let login = &trial.record.login;
    let tokens: Vec<&str> = login.issued("access_token").chain(login.issued("refresh_token")).collect();
    if let Some(logged) =
        login.requests.iter().find(|it| tokens.iter().any(|token| it.request.url.as_str().contains(token)))
    {
        return fail("no token in a URL", format!("the URL of {} contains a token", logged.name()));
    }
    if login.is_complete() { holds_for(login.requests.len(), "request") } else { stuck(&trial) }
}

async fn token_stays_with_origin(context: &Context<'_>) -> Verdict {
    let plain = logged_in(context).await?;
    let (redirected, _) = at_work(context, Redirects).await?;
    for (trial, party, name) in
        [(&plain, Party::Issuer, "the issuer"), (&redirected, Party::Elsewhere, "the host that it is redirected to")]
    {
        let login = &trial.record.login;
        let is_sent = login.to(party).any(|logged| login.issued("access_token").any(|token| logged.holds(token)));
        shown(
            trial,
            require(
                !is_sent,
                "the token is sent only to the server that it was issued for",
                format!("the client sends its token to {name}"),
            ),
        )?;
    }
    let follows = redirected.record.login.to(Party::Elsewhere).next().is_some();
    Ok(if follows { "follows a redirect without the token" } else { "does not follow a redirect to another host" }
        .into())
}

async fn token_refreshed(context: &Context<'_>) -> Step<Observations> {
    let (trial, work) = at_work(context, TokenExpires).await?;
    let login = &trial.record.login;
    let is_done = login.admitted().any(|logged| logged.name() == work);
    let observed = format!("after its token had expired, the client did not complete {work}, and {}", trial.ending());
    let recovered =
        Observations::of("client-replaces-expired-token", require(is_done, "a new token, and a retry", observed));
    let refreshes = login.requests.iter().any(|logged| logged.is_grant("refresh_token"));
    let registration = login.on(Route::Registration).next().map(Logged::message);
    let declares = registration.as_ref().map(|it| it["grant_types"].items().iter().any(|kind| kind == "refresh_token"));
    let used = match refreshes || (is_done && declares == Some(true)) {
        true => require(
            refreshes,
            "the refresh token is used",
            "the client sends its user to the browser again, though it has a refresh token",
        ),
        false => skip("the client uses no refresh token"),
    };
    let declared = match declares.filter(|_| refreshes) {
        Some(declares) => require(
            declares,
            "`refresh_token` in `grant_types`",
            "the client uses a refresh token, but did not register that grant type",
        ),
        None => skip("this applies only to a client that registers and then uses a refresh token"),
    };
    let summary = if refreshes { "refreshes its token" } else { "gets a new token" };
    Ok(recovered
        .and("client-uses-refresh-token", used)
        .and("client-registers-refresh-grant", declared)
        .summarized(summary))
}
