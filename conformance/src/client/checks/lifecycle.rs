//! The handshake, and what it settles.

use super::messages::before;
use super::{Check, check, holds_for};
use crate::client::stage::Stage;
use crate::mock::catalog::SCHEMA_PATH;
use crate::mock::plan::{Offer, Opening, Plan};
use crate::revision::{ANY, STREAMABLE};
use crate::verdict::{Verdict, fail, require, skip};
use crate::wire::message::{INITIALIZED, Message};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "initialize-first",
        ANY,
        initialize_first,
        "No work may come before `initialize`, but for a probe of 2026-07-28."
    ),
    check!(
        "initialized-sent",
        ANY,
        initialized_sent,
        "Each session that does work must get `notifications/initialized`."
    ),
    check!(
        "unknown-version-declined",
        ANY,
        unknown_version_declined,
        "Answers `initialize` with a revision that never existed. The client must not go on to work."
    ),
    check!(
        "only-offered-features-used",
        ANY,
        only_offered_features_used,
        "Offers only tools to a client that also uses prompts, resources or log levels."
    )
    .once(),
    check!(
        "remote-schema-not-fetched",
        STREAMABLE,
        remote_schema_not_fetched,
        "Lists a tool whose schemas have a `$ref` to a URL of the mock, which must not be requested."
    ),
];

async fn initialize_first(stage: &Stage<'_>) -> Verdict {
    let judged = stage.each_arrival(|trial, arrival| {
        let is_initialized =
            before(trial, arrival).any(|one| one.message.method() == "initialize" && one.child == arrival.child);
        (arrival.is_work() && !arrival.is_modern())
            .then(|| require(is_initialized, "`initialize` first", format!("{} came before it", arrival.name())))
    });
    holds_for(judged.await?, "request")
}

async fn initialized_sent(stage: &Stage<'_>) -> Verdict {
    let judged = stage.each_arrival(|trial, arrival| {
        // Over HTTP the notification may be overtaken by the request that follows it.
        let is_sent = trial.record.requests(INITIALIZED).any(|one| one.child == arrival.child);
        (arrival.is_work() && !arrival.is_modern()).then(|| {
            require(
                is_sent,
                format!("`{INITIALIZED}` after the handshake"),
                format!("{} came without it", arrival.name()),
            )
        })
    });
    holds_for(judged.await?, "request")
}

async fn unknown_version_declined(stage: &Stage<'_>) -> Verdict {
    stage.work().await?;
    let trial = stage.trial(Plan { opening: Opening::Insists("1999-01-01"), ..stage.plan() }).await?;
    match trial.record.messages().find(|arrival| arrival.is_work() && !arrival.is_modern()) {
        Some(work) => fail(
            "the client disconnects from a server of revision 1999-01-01",
            format!("it went on to {}", work.name()),
        ),
        None => Ok("does not go on".into()),
    }
}

async fn only_offered_features_used(stage: &Stage<'_>) -> Verdict {
    let is_other = |method: &str| {
        ["prompts/", "resources/", "logging/", "completion/"].iter().any(|group| method.starts_with(group))
    };
    if !stage.baseline().await?.record.messages().any(|arrival| is_other(arrival.message.method())) {
        return skip("the client uses nothing but tools");
    }
    let trial = stage.trial(Plan { offer: Offer::ToolsOnly, ..stage.plan() }).await?;
    match trial.record.messages().find(|arrival| is_other(arrival.message.method())) {
        Some(stray) => fail("no request for what the server did not announce", format!("it sent {}", stray.name())),
        None => Ok("leaves out what is not offered".into()),
    }
}

async fn remote_schema_not_fetched(stage: &Stage<'_>) -> Verdict {
    if stage.baseline().await?.record.requests("tools/list").next().is_none() {
        return skip("the client does not list tools");
    }
    let trial = stage.trial(Plan { offer: Offer::RemoteSchema, ..stage.plan() }).await?;
    let is_fetched = trial.record.arrivals.iter().any(|arrival| arrival.path == SCHEMA_PATH);
    require(!is_fetched, "a `$ref` to the network is not followed", "the client requested the schema's URL")?;
    Ok("not fetched".into())
}
