//! Which tokens of the mock issuer a server accepts.

use hyper::Method;
use serde_json::json;

use super::access::{NO_TOKEN, first_and_later, first_request_on};
use super::challenge::bearer;
use crate::auth::{Challenge, Claims, OTHER_USER, Signature, USER};
use crate::connection::{Answer, Client, Credentials, Edits, Intent, Tool};
use crate::observations::Observations;
use crate::revision::{HTTP, Transport};
use crate::server::script::{Script, script};
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, fail, require, skip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "auth-audience-checked",
        HTTP,
        OwnServer,
        audience_checked,
        "Sends tokens whose audience is another host, a host whose name merely starts with the server's, or missing. Expects 401."
    ),
    script!(
        "auth-expired-refused",
        HTTP,
        OwnServer,
        expired_refused,
        "Sends a token that expired an hour ago. Expects 401."
    ),
    script!(
        "auth-signature-checked",
        HTTP,
        OwnServer,
        signature_checked,
        "Sends a token that is signed with another key, and one with the algorithm `none`. Expects 401."
    ),
    script!(
        "auth-token-issuer-checked",
        HTTP,
        OwnServer,
        token_issuer_checked,
        "Sends a token that is signed with the right key and names another issuer, as another tenant's would. Expects 401."
    ),
    script!(
        "auth-query-token-refused",
        HTTP,
        OwnServer,
        query_token_refused,
        "Sends a valid token as `access_token` in the query, and in no header. Expects a refusal."
    ),
    script!(
        "auth-scope-checked",
        HTTP,
        OwnServer,
        scope_checked,
        "Sends a token with none of the server's scopes. A server whose challenge names a scope must refuse at least one request, and each refusal must be a 403 with `insufficient_scope` and the scope."
    ),
    script!(
        "auth-session-bound-to-user",
        HTTP,
        OwnServer,
        session_bound_to_user,
        "Sends a POST, a GET and a DELETE for one user's session with another user's valid token. Expects a refusal of each."
    ),
];

type Answers = Vec<(&'static str, Answer)>;

/// Once a session has been opened with them, they know the server's audience and scopes.
async fn credentials(client: &Client) -> Step<&Credentials> {
    let Some(credentials) = &client.connector.target.credentials else {
        return skip("this check needs `{issuer-url}` in the command");
    };
    client.session().await?;
    Ok(credentials)
}

/// What a list of the tools and a call of each `--tool` get.
async fn work(client: &Client, edits: &Edits<'_>) -> Step<Answers> {
    let (session, mut answers) = (client.session().await?, Vec::new());
    if session.require_capability("tools").is_ok() {
        answers
            .push(("tools/list", session.send_invalid(session.message("tools/list", json!({})), edits).head().await?));
    }
    for tool in Tool::all_in(&session).await?.into_iter().flatten() {
        answers.push(("tools/call", tool.call_with(&tool.arguments, edits).intended(Intent::Invalid).head().await?));
    }
    Ok(answers)
}

/// What the requests that need a token get with these edits; never empty. A server may let anyone connect, and protect
/// only its work.
pub(super) async fn guarded(client: &Client, edits: &Edits<'_>) -> Step<Answers> {
    let mut open: Answers = first_and_later(client, NO_TOKEN).await?.into();
    let mut given: Answers = first_and_later(client, edits).await?.into();
    if !open.iter().any(|(_, answer)| answer.is_refusal()) {
        open.extend(work(client, NO_TOKEN).await?);
        given.extend(work(client, edits).await?);
    }
    let protects_nothing = !open.iter().any(|(_, answer)| answer.is_refusal());
    let needs_token = open.iter().map(|(_, answer)| protects_nothing || answer.is_refusal());
    Ok(given.into_iter().zip(needs_token).filter(|(_, needs_token)| *needs_token).map(|(given, _)| given).collect())
}

/// Requires a 401 for each of these tokens, which `make` derives from valid claims.
async fn refuses<const N: usize>(
    client: &Client,
    make: impl Fn(Claims) -> [(&'static str, Claims, Signature); N],
) -> Step<Observations> {
    let (credentials, mut all) = (credentials(client).await?, Observations::default());
    for (kind, claims, signature) in make(credentials.claims(USER)) {
        let value = format!("Bearer {}", credentials.issuer.sign(&claims, signature));
        client.trace.remark(&format!("with {kind}:"));
        for (what, answer) in guarded(client, &[("authorization", Some(&value))]).await? {
            let (status, expected) = (answer.status.unwrap_or_default(), format!("HTTP 401 for {kind}"));
            let observed = format!("{what} with {kind} got HTTP {status}");
            require(answer.is_refusal(), &expected, &observed)?;
            all.add("invalid-token-gets-401", require(status == 401, expected, observed));
        }
    }
    Ok(all.and(PRIMARY, Ok(())).summarized("refuses such a token with 401"))
}

async fn audience_checked(client: &Client) -> Step<Observations> {
    let tokens = |valid: Claims| {
        let origin = valid
            .aud
            .as_deref()
            .and_then(|url| reqwest::Url::parse(url).ok())
            .map(|url| url.origin().ascii_serialization());
        let for_audience = |aud: Option<String>| Claims { aud, ..valid.clone() };
        [
            (
                "a token for another resource",
                for_audience(Some("https://resource.invalid/mcp".into())),
                Signature::Valid,
            ),
            (
                "a token for a resource whose name starts with the server's",
                for_audience(origin.map(|it| format!("{it}@resource.invalid/mcp"))),
                Signature::Valid,
            ),
            ("a token with no audience", for_audience(None), Signature::Valid),
        ]
    };
    refuses(client, tokens).await
}

async fn expired_refused(client: &Client) -> Step<Observations> {
    refuses(client, |valid| [("an expired token", valid.expired(), Signature::Valid)]).await
}

async fn signature_checked(client: &Client) -> Step<Observations> {
    let tokens = |valid: Claims| {
        [
            ("a token signed with another key", valid.clone(), Signature::Foreign),
            ("an unsigned token", valid, Signature::Absent),
        ]
    };
    refuses(client, tokens).await
}

async fn token_issuer_checked(client: &Client) -> Step<Observations> {
    let tokens = |valid: Claims| {
        [("a token from another issuer", Claims { iss: format!("{}/other", valid.iss), ..valid }, Signature::Valid)]
    };
    refuses(client, tokens).await
}

async fn query_token_refused(client: &Client) -> Verdict {
    let token = credentials(client).await?.token(USER);
    if !first_request_on(&client.unattached(), NO_TOKEN).await?.is_refusal() {
        return skip("the server lets a client connect without a token");
    }
    let stranger = client.unattached();
    stranger.connection.query.replace(Some(("access_token", token)));
    client.trace.remark("with a valid token in the query:");
    let answer = first_request_on(&stranger, NO_TOKEN).await?;
    require(answer.is_refusal(), "a refusal", format!("a request with its token in the query got {answer}"))?;
    Ok("a token in the query is refused".into())
}

async fn scope_checked(client: &Client) -> Step<Observations> {
    let credentials = credentials(client).await?;
    let claims = Claims { scope: "upheld:unrelated".into(), ..credentials.claims(USER) };
    let value = format!("Bearer {}", credentials.issuer.sign(&claims, Signature::Valid));
    let edits = [("authorization", Some(value.as_str()))];
    let named = Challenge::of(&guarded(client, NO_TOKEN).await?[0].1.headers).unwrap_or_default().scopes;
    client.trace.remark("with a token that has none of the server's scopes:");
    let mut answers: Answers = first_and_later(client, &edits).await?.into();
    if !answers.iter().any(|(_, answer)| answer.is_refusal()) {
        answers.extend(work(client, &edits).await?);
    }
    let Some((what, refusal)) = answers.iter().find(|(_, answer)| answer.is_refusal()) else {
        let is_called = answers.iter().any(|(what, _)| *what == "tools/call");
        return match named.is_empty() || !is_called {
            true => skip("no request was refused for lack of scope; use `--tool` to name a tool that needs one"),
            false => Ok(Observations::of(
                "named-scope-enforced",
                fail(
                    "HTTP 403",
                    format!(
                        "the challenge asks for the scope `{}`, but a token without it is accepted",
                        named.join(" ")
                    ),
                ),
            )),
        };
    };
    let mut all = Observations::of("named-scope-enforced", Ok(()))
        .summarized("refuses insufficient scope with 403, and names the scope");
    let observed = format!("{what} with insufficient scope got HTTP {}", refusal.status.unwrap_or_default());
    all.add("scope-refusal-is-403", require(refusal.status == Some(403), "HTTP 403", observed));
    if refusal.status == Some(403) {
        let explains = bearer(refusal).and_then(|challenge| {
            let expected = "a challenge with `error=\"insufficient_scope\"` and `scope`";
            require(
                challenge.error.as_deref() == Some("insufficient_scope"),
                expected,
                "the 403 does not say `insufficient_scope`",
            )?;
            require(!challenge.scopes.is_empty(), expected, "the 403 names no `scope`")
        });
        all.add("scope-refusal-names-scope", explains);
    }
    Ok(all)
}

async fn session_bound_to_user(client: &Client) -> Verdict {
    let credentials = credentials(client).await?;
    let own = client.session().await?;
    let is_streamable = client.is_over(Transport::Streamable);
    if is_streamable {
        own.session_id()?;
    }
    client.session_of(OTHER_USER, json!({})).await.or_undecided("setup failed for the second user")?;
    let value = format!("Bearer {}", credentials.token(OTHER_USER));
    let edits = [("authorization", Some(value.as_str()))];
    client.trace.remark("with the first user's session, and the second user's token:");
    let refused = |what: &str, answer: Answer| {
        let observed = format!("{what} with another user's token got HTTP {}", answer.status.unwrap_or_default());
        require(answer.is_refusal() || answer.error().is_some(), "a session serves only its own user", observed)
    };
    refused("a request", own.send_invalid(own.harmless_request(), &edits).answer().await?)?;
    for method in [Method::GET, Method::DELETE].into_iter().filter(|_| is_streamable) {
        refused(&format!("a {method}"), own.http(method.clone(), &edits).intended(Intent::Invalid).head().await?)?;
    }
    Ok("another user's token cannot use the session".into())
}
