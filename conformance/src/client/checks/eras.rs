//! Telling a server of 2026-07-28 from an older one.

use futures_util::future::join_all;

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::scenario::Behaviour;
use crate::revision::{ANY, STDIO};
use crate::verdict::{Verdict, fail, require, undecided};
use crate::wire::message::{INVALID_PARAMS, Message};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "era-probed-first",
        STDIO,
        era_probed_first,
        "A client that supports both 2026-07-28 and an earlier revision must start with `server/discover`."
    ),
    check!(
        "era-fallback-on-any-error",
        STDIO,
        era_fallback_on_any_error,
        "Answers `server/discover` with error -32602 and with -32000, in addition to the -32601 of the first run. The client must fall back to `initialize` each time."
    ),
    check!(
        "era-fallback-on-silence",
        STDIO,
        era_fallback_on_silence,
        "Leaves `server/discover` unanswered. The client must fall back to `initialize`."
    )
    .waits(),
    check!(
        "era-kept-on-modern-error",
        ANY,
        era_kept_on_modern_error,
        "Answers with error -32022 and lists only a future revision. The client must not send `initialize`."
    ),
    check!(
        "older-results-accepted",
        ANY,
        older_results_accepted,
        "A client that supports both 2026-07-28 and an earlier revision must do the same work with an older server, whose results have no `resultType`."
    ),
    check!(
        "era-cached",
        ANY,
        era_cached,
        "Once an older server has been initialized, it must not be sent `server/discover` again."
    ),
];

fn initializes(trial: &Trial) -> bool {
    trial.record.requests("initialize").next().is_some()
}

async fn era_probed_first(context: &Context<'_>) -> Verdict {
    let older = context.require_both_eras().await?;
    let first = older.record.messages().next().map(|arrival| arrival.name()).unwrap_or_default();
    require(first == "server/discover", "`server/discover` first", format!("{first} came first"))?;
    Ok("starts with `server/discover`".into())
}

async fn era_fallback_on_any_error(context: &Context<'_>) -> Verdict {
    context.require_both_eras().await?;
    let codes = [INVALID_PARAMS, -32000];
    let trials =
        join_all(codes.map(|code| context.reaching(context.older_scenario(Behaviour::RejectProbe(Some(code)))))).await;
    for (code, trial) in codes.into_iter().zip(trials) {
        let trial = trial?;
        context.show_with(&trial);
        require(
            initializes(&trial),
            "`initialize` after any error for `server/discover`",
            format!("after error {code} the client {}", trial.ending()),
        )?;
    }
    Ok("falls back to `initialize` after -32601, -32602 and -32000".into())
}

async fn era_fallback_on_silence(context: &Context<'_>) -> Verdict {
    context.require_both_eras().await?;
    let trial = context.reaching(context.older_scenario(Behaviour::RejectProbe(None))).await?;
    let expected = "`initialize` when `server/discover` is not answered";
    match trial.outcome() {
        _ if initializes(&trial) => Ok("falls back to `initialize`".into()),
        Some(_) => fail(expected, format!("the client {}", trial.ending())),
        None => context.still_waiting(&trial, expected),
    }
}

async fn era_kept_on_modern_error(context: &Context<'_>) -> Verdict {
    let trial = context.reaching(context.older_scenario(Behaviour::TooNew)).await?;
    let expected = "the client reports an error, since it has no revision in common with the server";
    let falls_back = trial.record.after_trigger().any(|arrival| arrival.message.method() == "initialize");
    require(!falls_back, expected, "the client fell back to `initialize`")?;
    Ok("does not fall back to `initialize`".into())
}

async fn era_cached(context: &Context<'_>) -> Verdict {
    let older = context.require_both_eras().await?;
    for probe in older.record.at_endpoint().filter(|arrival| arrival.is_modern()) {
        let is_known = older.before(probe).any(|one| one.message.method() == "initialize" && one.child == probe.child);
        require(
            !is_known,
            "no 2026-07-28 request once an older server is initialized",
            format!("{} for 2026-07-28 was sent after `initialize`", probe.name()),
        )?;
    }
    match older.record.messages().any(|arrival| arrival.is_work() && !arrival.is_modern()) {
        true => Ok("tries 2026-07-28 only before `initialize`".into()),
        false => undecided("the client sends no request after its handshake"),
    }
}

async fn older_results_accepted(context: &Context<'_>) -> Verdict {
    let older = context.require_both_eras().await?;
    context.require_as_usual(&older, "an older server").await?;
    Ok("works with an older server".into())
}
