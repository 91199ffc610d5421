//! Log messages.

use serde_json::json;

use crate::connection::{Client, Connection, Intent, Seen, Session, Tool, Watcher};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::each_tool::any_tool;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{INVALID_PARAMS, LOG, LOG_LEVEL_KEY, LOG_LEVELS, Message};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "invalid-log-level-refused",
        ANY,
        AnySession,
        invalid_level_refused,
        "Asks for a log level that does not exist. Expects error -32602."
    ),
    script!(
        "log-level-respected",
        ANY,
        OwnServer,
        level_respected,
        "Calls the `--tool` tools at the log level `debug`. Calls one that logged again at the level `emergency`, where it must log nothing less severe."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "logs-valid",
    ANY,
    "log message",
    logs_valid,
    "A server that sends log messages must announce `logging`, and must not log a token from `--header`. In 2026-07-28 it may log only for a request that has a `logLevel`.",
)];

const NO_LEVEL: &str = "upheld-no-such-level";

async fn invalid_level_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.require_capability("logging")?;
    let mut request = session.message("logging/setLevel", json!({ "level": NO_LEVEL }));
    if client.is_modern() {
        request = session.message(session.first_list_method(), json!({}));
        request["params"]["_meta"][LOG_LEVEL_KEY] = NO_LEVEL.into();
    }
    let answer = session.send(request).intended(Intent::NotFound).answer().await?;
    answer.require_code(INVALID_PARAMS, "an unknown log level")?;
    Ok(format!("error {INVALID_PARAMS}"))
}

/// The levels of the log messages that come while the tool is called.
async fn levels_at(tool: &Tool, level: &'static str) -> Step<Vec<String>> {
    let (session, connection) = (&tool.session, &tool.session.connection);
    if session.revision().is_modern() {
        connection.log_level.set(Some(level));
    } else {
        let set = session.ask("logging/setLevel", json!({ "level": level })).await;
        set.and_then(|answer| answer.into_result("logging/setLevel")).or_undecided("the log level cannot be set")?;
        // A log from before may be on its way.
        session.round_trip().await.or_undecided("a request failed after the log level was set")?;
    }
    connection.log_levels.take();
    let called = tool.succeed().await.or_undecided("the tool call failed");
    connection.log_level.set(None);
    called.and(session.round_trip().await.or_undecided("a request after the call failed"))?;
    Ok(connection.log_levels.take().into_iter().collect())
}

async fn level_respected(client: &Client) -> Step<Observations> {
    let [lowest, .., highest] = LOG_LEVELS;
    any_tool(client, async |tool| -> Verdict {
        tool.session.require_capability("logging")?;
        let _subscription = subscription(&tool.session).await;
        if levels_at(tool, lowest).await?.iter().all(|level| level == highest) {
            return skip("no tool sends a log message");
        }
        match levels_at(tool, highest).await?.iter().find(|level| *level != highest) {
            Some(level) => fail(format!("no log below `{highest}`"), format!("the server logs at `{level}`")),
            None => Ok(format!("logs nothing below the level `{highest}`")),
        }
    })
    .await
}

/// A stream that a log must not come on.
async fn subscription(session: &Session) -> Option<impl Sized> {
    let lists = session.changing_lists().ok().filter(|_| session.revision().is_modern())?;
    session.subscribe(&lists).await.ok()
}

fn logs_valid(connection: &Connection, seen: &Seen) -> Option<Observations> {
    let arrival = seen.arrival().filter(|arrival| arrival.message.method() == LOG)?;
    let mut observed = Observations::default();
    if !connection.server_description.borrow().is_null() {
        let is_announced = !connection.capability("logging").is_null();
        observed.add(
            "logging-announced",
            require(
                is_announced,
                "the capability `logging`",
                "the server sends log messages, but does not announce logging",
            ),
        );
    }
    let (text, headers) = (arrival.message.to_string(), &connection.target.options.headers);
    let issued = connection.target.credentials.iter().flat_map(|credentials| credentials.issuer.tokens());
    let given = headers.iter().filter(|(name, _)| super::access::holds_token(name)).cloned();
    for (name, value) in given.chain(issued.map(|token| ("Authorization".to_owned(), token))) {
        let token = upheld_report::split_scheme(&value).1;
        observed.add(
            "logs-hold-no-secrets",
            require(!text.contains(token), "no credential in a log", format!("the server logs the value of `{name}`")),
        );
    }
    // On stdio a log does not say which request it is for.
    let has_level = |request: &serde_json::Value| !request.meta(LOG_LEVEL_KEY).is_null();
    let is_asked_somewhere = connection.rpc.borrow().pending().any(|exchange| has_level(&exchange.request));
    observed.add(
        "logs-only-on-request",
        require(
            is_asked_somewhere,
            "no log without a `logLevel`",
            "the server logs, although no pending request has a `logLevel`",
        ),
    );
    if let Some(carrier) = arrival.carrier.filter(|_| is_asked_somewhere) {
        let observed_on = format!("the server logs on the stream of {}", carrier.request.method());
        observed.add(
            "logs-on-own-stream",
            require(
                has_level(&carrier.request),
                "a log message is sent on the stream of the request that asked for it",
                observed_on,
            ),
        );
    }
    Some(observed)
}
