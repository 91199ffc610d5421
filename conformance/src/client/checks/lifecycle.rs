//! The handshake, and what it settles.

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::behaviour::features::SCHEMA_PATH;
use crate::mock::behaviour::handshake::SLOW_HANDSHAKE;
use crate::mock::scenario::Behaviour;
use crate::observations::Observations;
use crate::revision::{ANY, STREAMABLE};
use crate::verdict::Step;
use crate::verdict::{Verdict, fail, require, skip};
use crate::wire::message::{INITIALIZED, Message};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "initialize-first",
        ANY,
        initialize_first,
        "The client must not send other requests before `initialize` is answered, which the mock delays by 300 ms. Only the `server/discover` of 2026-07-28 may come first."
    ),
    check!(
        "initialized-sent",
        ANY,
        initialized_sent,
        "The client must send `notifications/initialized` in each session that it uses."
    ),
    check!(
        "unknown-version-declined",
        ANY,
        unknown_version_declined,
        "Answers `initialize` with a revision that does not exist. The client must not go on to use the session."
    ),
    check!(
        "only-offered-features-used",
        ANY,
        only_offered_features_used,
        "Announces only tools to a client that also uses prompts, resources or log levels. The client must not request those."
    )
    .once(),
    check!(
        "remote-schema-not-fetched",
        STREAMABLE,
        remote_schema_not_fetched,
        "Lists a tool whose schemas have a `$ref` to a URL on the mock server. The client must not fetch that URL."
    ),
];

async fn initialize_first(context: &Context<'_>) -> Step<Observations> {
    let [_, slow] = context.ordinary().await?;
    context
        .each_arrival("request", |trial, arrival| {
            (arrival.is_work() && !arrival.is_modern()).then_some(())?;
            let initialize =
                trial.before(arrival).find(|one| one.message.method() == "initialize" && one.child == arrival.child);
            let step = require(
                initialize.is_some(),
                "`initialize` first",
                format!("{} came before `initialize`", arrival.name()),
            );
            let mut observed = Observations::of("handshake-comes-first", step);
            if let Some(initialize) = initialize.filter(|_| std::ptr::eq(trial, &*slow)) {
                let early = format!("{} came before `initialize` was answered", arrival.name());
                let step = require(
                    arrival.at >= initialize.at + SLOW_HANDSHAKE,
                    "only pings until `initialize` is answered",
                    early,
                );
                let evidence = || [initialize.evidence(), arrival.evidence()].concat();
                observed.add("client-waits-for-handshake", step.map_err(|stop| stop.with_evidence(evidence, Vec::new)));
            }
            Some(observed)
        })
        .await
}

async fn initialized_sent(context: &Context<'_>) -> Step<Observations> {
    context
        .each_arrival("request", |trial, arrival| {
            // Over HTTP the notification may be overtaken by the request that follows it.
            let is_sent = trial.record.requests(INITIALIZED).any(|one| {
                one.child == arrival.child
                    && (one.session().is_empty() || arrival.session().is_empty() || one.session() == arrival.session())
            });
            (arrival.is_work() && !arrival.is_modern()).then(|| {
                require(
                    is_sent,
                    format!("`{INITIALIZED}` after the handshake"),
                    format!("{} was sent without that notification", arrival.name()),
                )
            })
        })
        .await
}

async fn unknown_version_declined(context: &Context<'_>) -> Verdict {
    context.work().await?;
    let trial = context.trial(context.scenario_with(Behaviour::InsistOn("1999-01-01"))).await?;
    match trial.record.messages().find(|arrival| arrival.is_work() && !arrival.is_modern()) {
        Some(work) => fail(
            "the client disconnects from a server of revision 1999-01-01",
            format!("the client continued with {}", work.name()),
        ),
        None => Ok("does not use the session".into()),
    }
}

async fn only_offered_features_used(context: &Context<'_>) -> Verdict {
    let is_other = |method: &str| {
        ["prompts/", "resources/", "logging/", "completion/"].iter().any(|group| method.starts_with(group))
    };
    if !context.baseline().await?.record.messages().any(|arrival| is_other(arrival.message.method())) {
        return skip("the client uses nothing but tools");
    }
    let trial = context.trial(context.scenario_with(Behaviour::ToolsOnly)).await?;
    match trial.record.messages().find(|arrival| is_other(arrival.message.method())) {
        Some(stray) => fail(
            "no request for a capability that the server did not announce",
            format!("the client sent {}", stray.name()),
        ),
        None => Ok("requests only what the server announces".into()),
    }
}

async fn remote_schema_not_fetched(context: &Context<'_>) -> Verdict {
    if context.baseline().await?.record.requests("tools/list").next().is_none() {
        return skip("the client does not list tools");
    }
    let trial = context.trial(context.scenario_with(Behaviour::RemoteSchema)).await?;
    let is_fetched = trial.record.arrivals.iter().any(|arrival| arrival.path() == SCHEMA_PATH);
    require(!is_fetched, "the client does not fetch a remote `$ref`", "the client requested the schema's URL")?;
    Ok("does not fetch the `$ref`".into())
}
