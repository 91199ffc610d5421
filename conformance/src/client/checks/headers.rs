//! HTTP headers.

use hyper::Method;

use crate::Revision;
use crate::client::check::{Check, check, holds_for};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::mock::expect;
use crate::mock::scenario::Behaviour;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::Step;
use crate::verdict::{Verdict, require, skip};
use crate::wire::message::{Message, VERSION_KEY};
use crate::wire::trace::clip;
use crate::wire::{EVENT_STREAM, JSON, VERSION_HEADER};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "accept-header-sent",
        STREAMABLE,
        accept_header_sent,
        "The `Accept` header of a POST must list JSON and event streams, and that of a GET must list event streams."
    ),
    check!(
        "version-header-sent",
        STREAMABLE,
        version_header_sent,
        "Checks the `MCP-Protocol-Version` header of each POST, GET and DELETE after `initialize`. In 2026-07-28 it checks every request, and the header must match the body."
    ),
    check!(
        "negotiated-version-used",
        STREAMABLE,
        negotiated_version_used,
        "Answers `initialize` with an older revision than the client asked for. A client that continues must send that revision in `MCP-Protocol-Version`."
    ),
    check!(
        "headers-deterministic",
        STREAMABLE,
        headers_deterministic,
        "Compares the client's custom headers (not those of MCP, HTTP or tracing) across all requests of two runs, and their order on identical requests."
    ),
];

/// Whether it comes after the handshake of an older revision, and so must say what that settled.
pub(super) fn follows_handshake(trial: &Trial, arrival: &Arrival) -> bool {
    // A GET that overlaps `initialize` cannot know its outcome.
    let is_blind = arrival.verb() == Some(&Method::GET)
        && arrival.session().is_empty()
        && !trial
            .before(arrival)
            .any(|one| one.is_work() && !one.is_modern() || one.message.method().starts_with("notifications/"));
    let is_opening = arrival.is_modern() || arrival.message.method() == "initialize";
    !is_blind && !is_opening && trial.before(arrival).any(|one| one.message.method() == "initialize")
}

async fn accept_header_sent(context: &Context<'_>) -> Step<Observations> {
    context
        .each_arrival("request", |trial, arrival| {
            let (requirement, wanted): (_, &[&str]) = match *arrival.verb()? {
                Method::POST => ("post-accepts-both-types", &[JSON, EVENT_STREAM]),
                Method::GET if follows_handshake(trial, arrival) => ("get-accepts-stream", &[EVENT_STREAM]),
                _ => return None,
            };
            let accept = arrival.header("accept").to_ascii_lowercase();
            let observed = format!("{} has `Accept: {}`", arrival.name(), clip(&accept));
            Some(Observations::of(
                requirement,
                require(
                    wanted.iter().all(|kind| accept.contains(kind)),
                    format!("Accept lists {}", wanted.join(" and ")),
                    observed,
                ),
            ))
        })
        .await
}

fn names_version(arrival: &Arrival, version: &str) -> crate::verdict::Step<()> {
    let sent = arrival.header(VERSION_HEADER);
    let observed =
        format!("{} has {}", arrival.name(), if sent.is_empty() { "no such header".into() } else { clip(&sent) });
    require(sent == version, format!("MCP-Protocol-Version: {version}"), observed)
}

async fn version_header_sent(context: &Context<'_>) -> Step<Observations> {
    let revision = context.protocol.revision;
    context
        .each_arrival("request", |trial, arrival| match revision.is_modern() {
            true => (arrival.message.is_request() && arrival.message.method() != "initialize")
                .then(|| names_version(arrival, arrival.message.meta(VERSION_KEY).as_str().unwrap_or(revision.date()))),
            // That it names the negotiated revision is a weaker requirement, and `negotiated-version-used`'s.
            false => follows_handshake(trial, arrival).then(|| match arrival.header(VERSION_HEADER).is_empty() {
                true => names_version(arrival, revision.date()),
                false => Ok(()),
            }),
        })
        .await
}

async fn negotiated_version_used(context: &Context<'_>) -> Verdict {
    // The header came with 2025-06-18, and a client of that revision sends it to older servers too.
    let is_newer = context.protocol.revision > Revision::V2025_06_18;
    let older = if is_newer { Revision::V2025_06_18 } else { Revision::V2025_03_26 }.date();
    context.work().await?;
    let trial = context.trial(context.scenario_with(Behaviour::InsistOn(older))).await?;
    if !trial.record.messages().any(|arrival| arrival.is_work() && !arrival.is_modern()) {
        return skip(format!("the client does not speak {older}"));
    }
    let mut later = trial
        .record
        .at_endpoint()
        .filter(|arrival| follows_handshake(&trial, arrival) && !arrival.header(VERSION_HEADER).is_empty())
        .peekable();
    if later.peek().is_none() {
        return skip("the client sends no version header");
    }
    later.try_for_each(|arrival| names_version(arrival, older))?;
    Ok(format!("sends {older} in the version header"))
}

async fn headers_deterministic(context: &Context<'_>) -> Verdict {
    let [plain, paged] = context.ordinary().await?;
    let judged = holds_for(expect::same_headers(&[&plain.record, &paged.record])?, "request")?;
    let mut names: Vec<String> =
        plain.record.messages().take(1).flat_map(|first| expect::configured_headers(first).into_keys()).collect();
    names.sort();
    Ok(format!("{judged}: {}", if names.is_empty() { "no configured header".into() } else { clip(&names.join(", ")) }))
}
