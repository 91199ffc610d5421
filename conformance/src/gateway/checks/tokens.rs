//! The tokens that come in on the front.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use crate::auth::{OTHER_USER, USER};
use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, arrival, pass_through, require_echo, say, tool_anew};
use crate::mock::Arrival;
use crate::revision::ANY;
use crate::verdict::{Preparation, Verdict, count, fail, require, skip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "auth-token-not-forwarded",
        ANY,
        token_not_forwarded,
        "Calls the upstream server from two sessions, with the token from `{issuer-url}` or `--header`. That token must not appear in any URL, header or message that reaches the upstream server."
    ),
    check!(
        "auth-users-kept-apart",
        ANY,
        users_kept_apart,
        "Two users call the upstream server in turn. Each must get their own response, and no call may arrive with the other user's name or token."
    ),
];

async fn token_not_forwarded(context: &Context<'_>) -> Verdict {
    if context.options.url.is_none()
        || !(context.options.mentions(crate::auth::ISSUER_URL) || context.options.bearer_token().is_some())
    {
        return skip("upheld has no bearer token to send to the gateway");
    }
    let mocks = [context.mock(0, context.with_triggers())];
    let ((instance, tools), mock) = (context.open(&mocks).await?, &mocks[0]);
    pass_through(&tools[0], mock, "first").await.or_undecided("a setup call failed")?;
    pass_through(&tool_anew(&instance, mock).await?, mock, "second").await.or_undecided("a setup call failed")?;
    tools[0].session.close().await;
    // A step-up may have replaced the first token.
    let tokens = context.options.bearer_token().map_or_else(
        || instance.target().credentials.iter().flat_map(|it| it.issuer.tokens()).collect(),
        |token| vec![token.to_owned()],
    );
    let record = mock.record.borrow();
    match record.arrivals.iter().find(|arrival| tokens.iter().any(|token| arrival.holds(token))) {
        Some(leak) => fail(
            "the gateway does not pass its client's token upstream",
            format!("{} reached the upstream server with the client's token", leak.name()),
        ),
        None => Ok(format!("the token is in none of {}", count(record.arrivals.len(), "upstream message"))),
    }
}

/// Whether it has the user's name, in plain text or among the claims of a JWT in a header.
fn names(arrival: &Arrival, user: &str) -> bool {
    let values = arrival.headers().values().filter_map(|value| value.to_str().ok());
    let mut claims = values.filter_map(|value| BASE64_URL_SAFE_NO_PAD.decode(value.split('.').nth(1)?).ok());
    arrival.holds(user) || claims.any(|claims| String::from_utf8_lossy(&claims).contains(user))
}

async fn users_kept_apart(context: &Context<'_>) -> Verdict {
    if context.options.url.is_none() || !context.options.mentions(crate::auth::ISSUER_URL) {
        return skip("testing with two users needs `--url` and `{issuer-url}`");
    }
    let mocks = [context.mock(0, context.with_triggers())];
    let ((instance, mut tools), mock) = (context.open(&mocks).await?, &mocks[0]);
    let second = instance.client.session_of(OTHER_USER, json!({})).await?;
    tools.push(instance.tool(&second, mock).await.or_undecided("setup failed for the second user")?);
    for (turn, (position, other)) in [(0, OTHER_USER), (1, USER), (0, OTHER_USER)].into_iter().enumerate() {
        let message = format!("turn {turn}");
        require_echo(&say(&tools[position], &message), &message).await?;
        let is_mixed = names(&arrival(mock, &message).await?, other);
        require(
            !is_mixed,
            "a call carries no other user's name or token",
            "one user's call reached the upstream with the other's name or token",
        )?;
    }
    Ok("no call carries the other user's name or token".into())
}
