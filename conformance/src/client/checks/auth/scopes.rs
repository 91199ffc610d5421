//! Which scopes a client asks for, at first and when they are not enough.

use super::{at_work, logged_in, require_code_flow, shown, stuck, varied_login};
use crate::auth::Route;
use crate::auth::Variation::*;
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::gate::{LISTED_SCOPES, MORE_SCOPE, SCOPE, TOO_MANY_TRIES};
use crate::mock::login::Party;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, count, require, skip};
use crate::wire::trace::clip;

const OFFLINE: &str = "offline_access";

pub(in super::super) const CHECKS: &[Check] = &[
    check!(
        "auth-scopes-chosen",
        STREAMABLE,
        scopes_chosen,
        "The client must request the scope in the `WWW-Authenticate` challenge; if there is none, all of `scopes_supported`; if that is missing too, no scope."
    )
    .newest(),
    check!(
        "auth-offline-access-offered",
        STREAMABLE,
        offline_access_offered,
        "The issuer does not list `offline_access`, and the client must not ask for it."
    )
    .newest(),
    check!(
        "auth-step-up",
        STREAMABLE,
        step_up,
        "Rejects the client's request with 403 and names another scope. The client must get a token with that scope and retry; from 2026-07-28 it must also keep the scopes that it had."
    )
    .newest(),
    check!(
        "auth-retries-bounded",
        STREAMABLE,
        retries_bounded,
        "Rejects the client's request with `insufficient_scope`, whatever scopes its token has. The client must stop within ten attempts."
    )
    .newest(),
];

fn first_scopes(trial: &Trial) -> Step<Vec<String>> {
    trial.record.login.first_grant().map_or_else(|| stuck(trial), |asked| Ok(asked.scopes()))
}

fn listed(scopes: &[String]) -> String {
    if scopes.is_empty() { "no scope".into() } else { format!("`{}`", clip(&scopes.join(" "))) }
}

fn asks_for(trial: &Trial, wanted: &[&str], given: &str) -> Step<()> {
    let mut before = trial.record.login.requests.iter().take_while(|logged| logged.route != Some(Route::Token));
    if !before.any(|logged| matches!(logged.to, Party::Endpoint | Party::Server)) {
        return skip("the client gets its token before it contacts the server");
    }
    let mut asked = first_scopes(trial)?;
    asked.retain(|scope| scope != OFFLINE);
    // A user may have configured more.
    let holds =
        wanted.iter().all(|scope| asked.iter().any(|one| one == scope)) && asked.is_empty() == wanted.is_empty();
    let expected = listed(&wanted.iter().map(ToString::to_string).collect::<Vec<_>>());
    shown(trial, require(holds, expected, format!("given {given}, the client asks for {}", listed(&asked))))
}

async fn scopes_chosen(context: &Context<'_>) -> Step<Observations> {
    let named = asks_for(&*logged_in(context).await?, &[SCOPE], "a scope in the challenge");
    let (supported, none) = tokio::join!(varied_login(context, ScopesOnlyInMetadata), varied_login(context, NoScopes));
    let fallback = "client-asks-for-supported-scopes";
    Ok(Observations::of("client-asks-for-challenged-scope", named)
        .and(fallback, supported.and_then(|trial| asks_for(&trial, &LISTED_SCOPES, "only `scopes_supported`")))
        .and(fallback, none.and_then(|trial| asks_for(&trial, &[], "no scopes anywhere")))
        .summarized("requests the scopes that the server names"))
}

async fn offline_access_offered(context: &Context<'_>) -> Verdict {
    let is_asked = first_scopes(&*logged_in(context).await?)?.iter().any(|scope| scope == OFFLINE);
    require(!is_asked, "no `offline_access`", "the client asks for `offline_access`, which the issuer does not list")?;
    Ok("does not request `offline_access` unless the issuer lists it".into())
}

async fn step_up(context: &Context<'_>) -> Step<Observations> {
    // A client that acts for itself may give up.
    require_code_flow(&logged_in(context).await?.record.login)?;
    let (trial, work) = at_work(context, NeedsMoreScope).await?;
    let login = &trial.record.login;
    let mut wider = login.on(Route::Authorization).map(|asked| asked.scopes());
    let wider = wider.find(|scopes| scopes.iter().any(|scope| scope == MORE_SCOPE));
    let instead = match (&wider, login.requests.iter().any(|logged| logged.is_grant("refresh_token"))) {
        (Some(_), _) => "requests the scope, but does not retry with it",
        (None, true) => "refreshes its token, which adds no scope",
        (None, false) => "does not ask for the scope",
    };
    let is_done = login.admitted().any(|logged| logged.name() == work);
    let observed = format!("after a 403 for {work}, the client {instead}; it {}", trial.ending());
    let mut all =
        Observations::of("client-steps-up", require(is_done, "a new login with that scope, and a retry", observed));
    if let Some(wider) = wider {
        let lost: Vec<String> =
            first_scopes(&trial)?.into_iter().filter(|it| !wider.contains(it) && it != OFFLINE).collect();
        let observed = format!("when it requests more scope, the client drops {}", listed(&lost));
        all.add("client-keeps-scopes", require(lost.is_empty(), "the earlier scopes and the new one", observed));
    }
    Ok(all.summarized("gets a token with the scope, and retries"))
}

async fn retries_bounded(context: &Context<'_>) -> Verdict {
    let (trial, work) = at_work(context, NoScopeIsEnough).await?;
    let tries = trial.record.login.to(Party::Endpoint).filter(|logged| logged.status() == Some(403)).count();
    let observed = format!("the client sent {work} more than {TOO_MANY_TRIES} times");
    require(tries <= TOO_MANY_TRIES, "the client gives up after a few attempts", observed)?;
    Ok(format!("stops after {}", count(tries, "attempt")))
}
