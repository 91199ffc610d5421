//! Falling back to the HTTP+SSE transport.

use futures_util::future::join_all;
use hyper::Method;

use crate::Revision;
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::FIRST_REFUSAL;
use crate::mock::scenario::Behaviour;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, fail, require, skip};

pub(super) const CHECKS: &[Check] = &[
    check!("sse-fallback", STREAMABLE, sse_fallback,
        "Rejects each POST with 400, with 404 and with 405, and serves HTTP+SSE. The client must fall back, and send its messages to the announced endpoint.").once(),
    check!("sse-fallback-only-on-refusal", STREAMABLE, only_on_refusal,
        "Rejects each POST with 500; from 2025-11-25 also with 401; and, for a 2026-07-28 client, with an error that this revision defines. The client must not fall back to HTTP+SSE.").once(),
    check!("fallback-keeps-first-error", STREAMABLE, keeps_first_error,
        "Rejects the POST with 405, and the GET of the HTTP+SSE fallback with 502. The client's output must mention the 405.").once(),
];

/// The cases, by name, in which the client's falling back was not as `wanted`.
async fn odd_cases(context: &Context<'_>, cases: &[(&'static str, Behaviour)], wanted: bool) -> Step<String> {
    let trials =
        join_all(cases.iter().map(|(_, refusal)| context.reaching(context.older_scenario(refusal.clone())))).await;
    let mut odd = Vec::new();
    for ((name, _), trial) in cases.iter().zip(trials) {
        let trial = trial?;
        if trial.record.fell_back() != wanted {
            context.show_with(&trial);
            odd.push(*name);
        }
    }
    Ok(odd.join(", "))
}

async fn sse_fallback(context: &Context<'_>) -> Verdict {
    let cases = [
        ("400", Behaviour::RefusePosts(400)),
        ("404", Behaviour::RefusePosts(404)),
        ("405", Behaviour::RefusePosts(405)),
    ];
    let missed = odd_cases(context, &cases, true).await?;
    require(
        missed.is_empty(),
        "HTTP+SSE is used after 400, 404 and 405",
        format!("no fallback to HTTP+SSE after {missed}"),
    )?;
    Ok("falls back to HTTP+SSE after 400, 404 and 405".into())
}

async fn only_on_refusal(context: &Context<'_>) -> Verdict {
    // Up to 2025-06-18, any 4xx status may start the fallback.
    let mut cases = Vec::from_iter(
        (context.protocol.revision >= Revision::V2025_11_25).then_some(("401", Behaviour::RefusePosts(401))),
    );
    cases.push(("500", Behaviour::RefusePosts(500)));
    let named = &context.options().revisions;
    let speaks_modern = context.baseline().await?.record.messages().any(|arrival| arrival.is_modern());
    if speaks_modern && (named.is_empty() || named.iter().any(|revision| revision.is_modern())) {
        cases.push(("a 2026-07-28 error", Behaviour::TooNew));
    }
    let all = cases.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let taken = odd_cases(context, &cases, false).await?;
    require(
        taken.is_empty(),
        format!("no fallback to HTTP+SSE after {all}"),
        format!("the client falls back to HTTP+SSE after {taken}"),
    )?;
    Ok(format!("no fallback to HTTP+SSE after {all}"))
}

async fn keeps_first_error(context: &Context<'_>) -> Verdict {
    if !context.reaching(context.older_scenario(Behaviour::RefusePosts(405))).await?.record.fell_back() {
        return skip("the client does not fall back to HTTP+SSE");
    }
    let trial =
        context.reaching(context.older_scenario(Behaviour::RefusePosts(405)).with(Behaviour::RefuseGets(502))).await?;
    let output = format!("{} {}", trial.stdout, trial.stderr);
    // A port or a line number may hold the digits too.
    let says =
        |status: &str| output.split(|character: char| !character.is_ascii_digit()).any(|number| number == status);
    let has_tried = trial.record.after_trigger().any(|arrival| arrival.verb() == Some(&Method::GET));
    match says("405") || output.contains(FIRST_REFUSAL) || output.contains("Method Not Allowed") {
        true => Ok("mentions the first error".into()),
        false if has_tried && says("502") => {
            fail("the error names the POST's 405", "the error names only the 502 of the fallback's GET")
        }
        false => skip("the client prints neither status"),
    }
}
