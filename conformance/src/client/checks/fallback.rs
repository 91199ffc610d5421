//! Falling back to the HTTP+SSE transport.

use futures_util::future::join_all;
use hyper::Method;

use super::{Check, check};
use crate::client::stage::Stage;
use crate::mock::http::FIRST_REFUSAL;
use crate::mock::plan::Opening;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, fail, require, skip};

pub(super) const CHECKS: &[Check] = &[
    check!("sse-fallback", STREAMABLE, sse_fallback,
        "Refuses each POST with 400, with 404 and with 405, and serves HTTP+SSE. Messages must reach the announced endpoint.").once(),
    check!("sse-fallback-only-on-refusal", STREAMABLE, only_on_refusal,
        "The same with 401, with 500 and with an error of 2026-07-28. No message may reach that endpoint.").once(),
    check!("fallback-keeps-first-error", STREAMABLE, keeps_first_error,
        "Refuses the POST with 405 and the fallback's GET with 502. The client's output must mention the first.").once(),
];

/// The cases, by name, in which the client's falling back was not as `wanted`.
async fn odd_cases(stage: &Stage<'_>, cases: &[(&'static str, Opening)], wanted: bool) -> Step<String> {
    let trials = join_all(cases.iter().map(|(_, opening)| stage.reaching(stage.older_plan(*opening)))).await;
    let mut odd = Vec::new();
    for ((name, _), trial) in cases.iter().zip(trials) {
        let trial = trial?;
        if trial.record.fell_back() != wanted {
            stage.look_at(&trial);
            odd.push(*name);
        }
    }
    Ok(odd.join(", "))
}

async fn sse_fallback(stage: &Stage<'_>) -> Verdict {
    let cases = [("400", Opening::Refuses(400)), ("404", Opening::Refuses(404)), ("405", Opening::Refuses(405))];
    let missed = odd_cases(stage, &cases, true).await?;
    require(missed.is_empty(), "HTTP+SSE is used after 400, 404 and 405", format!("no fallback after {missed}"))?;
    Ok("falls back after 400, 404 and 405".into())
}

async fn only_on_refusal(stage: &Stage<'_>) -> Verdict {
    let mut cases = vec![("401", Opening::Refuses(401)), ("500", Opening::Refuses(500))];
    let named = &stage.options().revisions;
    if named.is_empty() || named.iter().any(|revision| revision.is_modern()) {
        cases.push(("an error of 2026-07-28", Opening::TooNew));
    }
    let all = cases.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let taken = odd_cases(stage, &cases, false).await?;
    require(taken.is_empty(), format!("no fallback after {all}"), format!("it falls back after {taken}"))?;
    Ok(format!("no fallback after {all}"))
}

async fn keeps_first_error(stage: &Stage<'_>) -> Verdict {
    if !stage.reaching(stage.older_plan(Opening::Refuses(405))).await?.record.fell_back() {
        return skip("the client does not fall back");
    }
    let trial = stage.reaching(stage.older_plan(Opening::RefusesBoth)).await?;
    let output = format!("{} {}", trial.stdout, trial.stderr);
    // A port or a line number may hold the digits too.
    let says =
        |status: &str| output.split(|character: char| !character.is_ascii_digit()).any(|number| number == status);
    let has_tried = trial.record.after_point().any(|arrival| arrival.verb == Some(Method::GET));
    match says("405") || output.contains(FIRST_REFUSAL) || output.contains("Method Not Allowed") {
        true => Ok("mentions the first error".into()),
        false if has_tried && says("502") => fail("the error names the POST's 405", "it names only the fallback's 502"),
        false => skip("the client prints neither status"),
    }
}
