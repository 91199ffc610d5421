//! The requests for a code and a token, and the answer that comes back through the browser.

use futures_util::future::join_all;
use reqwest::Url;

use super::{attempt, logged_in, progress, protected, require_code_flow, require_login, shown, stuck};
use crate::auth::Variation::{self, *};
use crate::auth::{Issuer, Route, covers};
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::login::Party;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, fail, require, undecided};
use crate::wire::header;
use crate::wire::trace::clip;

pub(in super::super) const CHECKS: &[Check] = &[
    check!(
        "auth-pkce-s256",
        STREAMABLE,
        pkce_s256,
        "The authorization request must have a PKCE challenge with the method S256, and the token request must have the matching verifier."
    )
    .newest(),
    check!(
        "auth-resource-sent",
        STREAMABLE,
        resource_sent,
        "Each authorization request and token request must name the server in `resource`."
    )
    .newest(),
    check!(
        "auth-state-checked",
        STREAMABLE,
        state_checked,
        "The authorization request must have a `state`. Responds with a different `state`, and with none; the client must not redeem the code."
    )
    .newest()
    .waits(),
    check!(
        "auth-issuer-checked",
        STREAMABLE,
        issuer_checked,
        "Responds to the authorization request with a wrong `iss` (whether or not the metadata announces `iss`), with a slash added to `iss`, and with no `iss` although it is announced; the client must not redeem the code. If `iss` is not announced, the client must accept a response without it."
    )
    .newest()
    .waits(),
];

async fn pkce_s256(context: &Context<'_>) -> Verdict {
    let trial = attempt(context).await?;
    let login = &trial.record.login;
    require_code_flow(login)?;
    let mut challenges = Vec::new();
    for asked in login.on(Route::Authorization) {
        let Some(challenge) = asked.get("code_challenge") else {
            return fail("a `code_challenge`", "the authorization request has no `code_challenge`");
        };
        let method = asked.get("code_challenge_method").unwrap_or("plain".into());
        require(method == "S256", "the method S256", format!("the challenge has the method {}", clip(&method)))?;
        challenges.push(challenge);
    }
    let Some(redeemed) = login.requests.iter().find(|it| it.is_grant("authorization_code")) else {
        return stuck(&trial);
    };
    let verifier = redeemed.get("code_verifier").unwrap_or_default();
    let expected = "a `code_verifier` of 43 to 128 characters that matches the challenge";
    require(!verifier.is_empty(), expected, "the token request has no `code_verifier`")?;
    require(challenges.contains(&Issuer::s256(&verifier)), expected, "the verifier does not match the challenge")?;
    require((43..=128).contains(&verifier.len()), expected, format!("the verifier has {} characters", verifier.len()))?;
    Ok("sends an S256 challenge, and its verifier".into())
}

async fn resource_sent(context: &Context<'_>) -> Verdict {
    let trial = attempt(context).await?;
    let login = &trial.record.login;
    let host = login.to(Party::Endpoint).next().map(|first| (header(&first.request.headers, "host"), first.path()));
    let Some(url) = host.and_then(|(host, path)| Url::parse(&format!("http://{host}{path}")).ok()) else {
        return undecided("the client sent no request to the MCP endpoint");
    };
    let mut named = Vec::new();
    for (route, what) in [(Route::Authorization, "an authorization code"), (Route::Token, "a token")] {
        for asked in login.on(route) {
            let expected = "`resource` with the server's URL";
            let Some(resource) = asked.get("resource") else {
                return fail(expected, format!("the request for {what} has no `resource`"));
            };
            require(covers(&resource, &url), expected, format!("the request for {what} names {}", clip(&resource)))?;
            named.push(resource);
        }
    }
    require(
        named.iter().all(|one| *one == named[0]),
        "the same `resource` in every request",
        "the requests name the server in different ways",
    )?;
    if login.on(Route::Token).next().is_some() { Ok("names the server in each request".into()) } else { stuck(&trial) }
}

/// Requires that the client drops a code that comes with this variation.
async fn drops_code(context: &Context<'_>, (variation, given): (Variation, &str)) -> Step<()> {
    let trial = protected(context, vec![variation]).await?;
    let login = &trial.record.login;
    let is_redeemed = login.requests.iter().any(|logged| logged.is_grant("authorization_code"));
    if !is_redeemed && !login.was_called_back() {
        return undecided(format!("the client got no authorization code: {}", progress(&trial)));
    }
    let observed = format!("the client redeemed an authorization code that came with {given}");
    shown(
        &trial,
        require(!is_redeemed, format!("the client rejects an authorization code that comes with {given}"), observed),
    )
}

async fn state_checked(context: &Context<'_>) -> Verdict {
    let plain = logged_in(context).await?;
    require_code_flow(&plain.record.login)?;
    let has_state = plain.record.login.on(Route::Authorization).all(|asked| asked.get("state").is_some());
    require(has_state, "a `state`", "the authorization request has no `state`")?;
    let answers = [(WrongState, "a different `state`"), (MissingState, "no `state`")];
    join_all(answers.map(|answer| drops_code(context, answer))).await.into_iter().collect::<Step<()>>()?;
    Ok("rejects a code with a different `state`, or with none".into())
}

async fn issuer_checked(context: &Context<'_>) -> Step<Observations> {
    require_code_flow(&logged_in(context).await?.record.login)?;
    let answers = [
        ("client-compares-iss", (WrongIss, "a wrong `iss`")),
        ("client-compares-iss", (WrongIssUnannounced, "a wrong `iss`, from an issuer that does not announce `iss`")),
        ("client-compares-iss-exactly", (IssWithSlash, "a slash added to `iss`")),
        ("client-requires-announced-iss", (MissingIss, "no `iss`, though it was announced")),
    ];
    let dropped = join_all(answers.map(async |(requirement, answer)| (requirement, drops_code(context, answer).await)));
    let (dropped, without) = tokio::join!(dropped, require_login(context, NoIss, "an issuer that sends no `iss`"));
    let all = Observations::of("client-does-without-iss", without.map(drop)).summarized("compares `iss` exactly");
    Ok(dropped.into_iter().fold(all, |all, (requirement, step)| all.and(requirement, step)))
}
