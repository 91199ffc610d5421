//! What a gateway makes of its upstreams: their crashes, capabilities and headers.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::connection::TOOLS;
use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, arrival, pass_through, say};
use crate::gateway::instance::{find, offered};
use crate::harness::HEADERS;
use crate::mock::behaviour::trigger::CRASH;
use crate::mock::scenario::{Behaviour, Scenario};
use crate::revision::{ANY, STREAMABLE, Transport};
use crate::verdict::{Preparation, Stop, Verdict, count, fail, require, skip, undecided};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "crash-withdraws-tools",
        ANY,
        crash_withdraws_tools,
        "An upstream server crashes during a call. Its tool must be removed from the list or work again, and a second upstream server must keep working."
    ),
    check!(
        "capabilities-merged",
        ANY,
        capabilities_merged,
        "Configures an upstream server with prompts and resources between two that have only tools. The gateway must announce the same prompts and resources capabilities as with that server alone."
    ),
    check!(
        "configured-headers-sent",
        STREAMABLE,
        configured_headers_sent,
        "The gateway must send the `headers` from `{config}` with each POST, GET and DELETE."
    ),
];

/// A list gives no event when it changes without a notification.
const POLL: Duration = Duration::from_millis(200);

async fn crash_withdraws_tools(context: &Context<'_>) -> Verdict {
    if context.back.transport != Transport::Stdio && context.backs.len() > 1 {
        return skip("checked only with a stdio upstream, where a crash is unambiguous");
    }
    let mocks = context.one_or_two();
    let (_, tools) = context.open(&mocks).await?;
    let (session, timeout) = (&tools[0].session, context.options.timeout / 2);
    let fatal = say(&tools[0], CRASH);
    arrival(&mocks[0], CRASH).await?;
    // Whether that call ends is `crash-fails-pending-call`'s to judge.
    fatal.reaches(timeout, |answer| answer.response.is_some()).await;

    let (deadline, expected) =
        (Instant::now() + timeout, "a crashed server's tool is removed from the list, and the session keeps working");
    let seen = loop {
        let listing = session.send(session.message(TOOLS.method, serde_json::json!({})));
        if !listing.reaches(session.timeout(), |answer| answer.response.is_some() || answer.ended.is_some()).await {
            return undecided("tools/list is not answered after the crash");
        }
        let seen = match offered(session, TOOLS).await {
            Err(_) if mocks.len() == 1 => Ok("tools/list fails once the only upstream server has crashed"),
            Err(stop) => Err(format!("after one of two upstream servers crashed, {}", stop.cause())),
            Ok(listed) if find(&listed, &mocks[0]).is_none() => Ok("the tool is removed from the list"),
            Ok(_) => match say(&tools[0], "again").reaches(timeout, is_success).await {
                true => Ok("the server is restarted, and its tool works"),
                false => Err(format!("`{}` is still listed, and cannot be called", tools[0].name())),
            },
        };
        match seen {
            Ok(seen) => break seen,
            Err(observed) if Instant::now() > deadline => return fail(expected, observed),
            Err(_) => sleep(POLL).await,
        }
    };
    if let (Some(tool), Some(mock)) = (tools.get(1), mocks.get(1)) {
        require(
            find(&offered(session, TOOLS).await?, mock).is_some(),
            expected,
            "the other upstream's tool is gone too",
        )?;
        let called = pass_through(tool, mock, "bystander").await;
        called.map_err(|stop| {
            Stop::mismatch(expected, format!("the other upstream server stopped working too: {}", stop.cause()))
        })?;
    }
    Ok(seen.into())
}

fn is_success(answer: &crate::connection::Answer) -> bool {
    answer.result().is_some_and(|result| result["isError"] != true)
}

async fn capabilities_merged(context: &Context<'_>) -> Verdict {
    context.require_config()?;
    let announced = async |scenarios: &[Scenario]| {
        let mocks: Vec<_> =
            scenarios.iter().enumerate().map(|(at, scenario)| context.mock(at, scenario.clone())).collect();
        let (instance, _) = context.open(&mocks).await?;
        // A second session, since the gateway may still have been connecting during the first handshake.
        let session = instance.client.session().await?;
        let names =
            ["prompts", "resources"].into_iter().filter(|name| session.require_capability(name).is_ok()).collect();
        instance.close().await;
        Ok::<Vec<&str>, Stop>(names)
    };
    let alone = announced(&[context.with_triggers()]).await?;
    if alone.is_empty() {
        return skip("the gateway serves only tools");
    }
    let tools_only = context.strict().with(Behaviour::ToolsOnly);
    let among = announced(&[tools_only.clone(), context.with_triggers(), tools_only]).await?;
    let lost: Vec<&str> = alone.iter().copied().filter(|name| !among.contains(name)).collect();
    require(
        lost.is_empty(),
        "the gateway announces each capability that any upstream server has",
        format!("with more upstream servers, the gateway no longer announces {}", lost.join(" and ")),
    )?;
    Ok(format!("still announces {}", alone.join(" and ")))
}

async fn configured_headers_sent(context: &Context<'_>) -> Verdict {
    if !context.options.takes_common_config() {
        return skip("this check sets headers, which needs `{config}` without `--config-template`");
    }
    let mocks = [context.mock(0, context.with_triggers())];
    let (instance, tools) = context.open(&mocks).await?;
    pass_through(&tools[0], &mocks[0], "call").await.or_undecided("a setup call failed")?;
    tools[0].session.close().await;
    instance.close().await;
    let record = mocks[0].record.borrow();
    // A GET before the first message may be a look for OAuth metadata, made by other code.
    let requests = record.at_endpoint().skip_while(|arrival| arrival.message.is_null());
    for (arrival, (name, value)) in requests.clone().flat_map(|arrival| HEADERS.map(|header| (arrival, header))) {
        let observed = format!("{} has `{name}: {}`", arrival.name(), arrival.header(name));
        require(arrival.header(name) == value, format!("`{name}: {value}` on every request"), observed)?;
    }
    Ok(format!("the headers are on all {}", count(requests.count(), "request")))
}
