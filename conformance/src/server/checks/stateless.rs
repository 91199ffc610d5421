//! What 2026-07-28 has in place of a handshake and of requests from the server.

use serde_json::json;

use crate::Revision;
use crate::connection::Client;
use crate::connection::Connection;
use crate::connection::Seen;
use crate::connection::Watcher;
use crate::connection::{Intent, Session};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::revision::Transport;
use crate::server::script::NEVER_A_REVISION;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{Preparation, Step, Verdict, count, fail, require, skip, undecided};
use crate::wire::message::{
    CANCELLED, CAPABILITIES_KEY, HEADER_MISMATCH, INVALID_PARAMS, Message, UNSUPPORTED_VERSION, VERSION_KEY,
};
use crate::wire::schema::Sender;
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "discover-answered",
        ANY,
        AnySession,
        discover_answered,
        "Sends `server/discover`. Its result must list the revision that the request used."
    ),
    script!(
        "unsupported-version-refused",
        ANY,
        AnySession,
        unsupported_version_refused,
        "Names a revision that does not exist in a request's `_meta`."
    ),
    script!(
        "missing-meta-refused",
        ANY,
        AnySession,
        missing_meta_refused,
        "Leaves the client's capabilities, and then the version, out of a request's `_meta`, after a request that had them."
    ),
    script!(
        "requests-stand-alone",
        ANY,
        OwnConnection,
        requests_stand_alone,
        "Asks for a list as the first request of a new connection."
    ),
    script!(
        "lists-same-on-every-connection",
        ANY,
        OwnConnection,
        lists_same_on_every_connection,
        "Reads each list on two connections, one after the other. A difference fails the check only if one connection returns the same list before and after the other, which rules out a change over time."
    ),
    script!(
        "initialize-error-names-versions",
        ANY,
        OwnConnection,
        initialize_error_names_versions,
        "Sends `initialize` to a server that speaks only 2026-07-28. The error must name that revision."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    watcher!(
        "no-server-requests",
        ANY,
        "message",
        no_server_requests,
        "The server must send no requests, and may cancel only subscriptions.",
    ),
    watcher!("server-identified", ANY, "result", by_schema, "Looks for the server's name in each result's `_meta`.",),
    watcher!(
        "cache-hints-present",
        ANY,
        "cacheable result",
        by_schema,
        "Checks that the results of `server/discover`, lists and reads have `ttlMs` and `cacheScope`.",
    ),
    watcher!(
        "error-codes-defined",
        ANY,
        "error",
        error_codes_defined,
        "Watches for error codes that the specification has retired, and for undefined codes in the range that it reserves.",
    ),
    watcher!(
        "error-codes-current",
        ANY,
        "error",
        error_codes_current,
        "Watches for error codes from -32000 to -32019, and for undefined codes in the range that JSON-RPC reserves.",
    ),
];

async fn discover_answered(client: &Client) -> Verdict {
    let session = client.session().await?;
    let result = session.ask("server/discover", json!({})).await?.into_result("server/discover")?;
    let (versions, date) = (&result["supportedVersions"], session.revision().date());
    let observed = format!("the server lists {}", brief(versions));
    require(versions.items().contains(&date.into()), format!("{date} among `supportedVersions`"), &observed)?;
    Ok(observed)
}

async fn unsupported_version_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    let mut request = session.message(session.first_list_method(), json!({}));
    request["params"]["_meta"][VERSION_KEY] = NEVER_A_REVISION.into();
    let answer = session.send_invalid(request, &[]).answer().await?;
    answer.require_refusal(400, UNSUPPORTED_VERSION, "an unknown revision")?;
    let data = answer.error().map_or(&serde_json::Value::Null, |error| &error["data"]);
    Sender::server(session.revision()).require("UnsupportedVersionData", data, "error.data")?;
    let (supported, date) = (&data["supported"], session.revision().date());
    require(
        supported.items().contains(&date.into()),
        format!("{date} among `supported`"),
        format!("the server lists {}", brief(supported)),
    )?;
    Ok(answer.to_string())
}

async fn missing_meta_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    let without = async |key: &str| {
        let mut request = session.message(session.first_list_method(), json!({}));
        request["params"]["_meta"].as_object_mut().map(|meta| meta.shift_remove(key));
        session.send_invalid(request, &[]).answer().await
    };
    let answer = without(CAPABILITIES_KEY).await?;
    answer.require_refusal(400, INVALID_PARAMS, "a request without the client's capabilities")?;
    // A server of both eras may take a request without a version for one of an older revision.
    if !client.connector.target.speaks_legacy.get() {
        let answer = without(VERSION_KEY).await?;
        let differs_from_header = !client.is_over(Transport::Stdio) && answer.code() == Some(HEADER_MISMATCH);
        answer.require_refusal(
            400,
            if differs_from_header { HEADER_MISMATCH } else { INVALID_PARAMS },
            "a request without the version",
        )?;
    }
    Ok(answer.to_string())
}

async fn requests_stand_alone(client: &Client) -> Verdict {
    let known = client.session().await?;
    let list = known.listings().await?[0].0;
    known.close().await;
    let (_, answer) = client.open_with(|session| session.message(list.method, json!({}))).await?;
    answer.into_result(&format!("{} as a first request", list.method))?;
    Ok(format!("{} works as the first request of a connection", list.method))
}

async fn sorted_keys(session: &Session, list: crate::connection::List) -> Step<Vec<String>> {
    let listing = session.read_list(list).await.or_undecided("the list cannot be read")?;
    let mut keys = list.keys(&listing.items);
    keys.sort();
    list.show(&session.trace, &keys);
    Ok(keys)
}

async fn lists_same_on_every_connection(client: &Client) -> Verdict {
    let first = client.session().await?;
    let mut before = first.listings().await?;
    before.retain(|(_, listing)| listing.unfinished.is_none());
    // A server may allow only one process at a time.
    first.close().await;
    if before.is_empty() {
        return undecided("no list could be read to its end");
    }
    let (second, mut compared) = (client.session().await?, 0);
    for (list, listing) in &before {
        let (mut earlier, one) = (list.keys(&listing.items), sorted_keys(&second, *list).await?);
        earlier.sort();
        if earlier == one {
            compared += 1;
            continue;
        }
        // A list may change over time, which shows on one connection too.
        let other = sorted_keys(&client.session().await?, *list).await?;
        if other != one && sorted_keys(&second, *list).await? == one {
            let odd = one.iter().chain(&other).find(|key| !one.contains(key) || !other.contains(key));
            let difference = odd
                .map_or(format!("{} items on one connection, and {} on the other", one.len(), other.len()), |key| {
                    format!("`{}` on only one of two connections", clip(key))
                });
            return fail("the same items on every connection", format!("{} gives {difference}", list.method));
        }
    }
    if compared == 0 {
        undecided("every list changes over time, so two connections cannot be compared")
    } else {
        Ok(format!("the same items on two connections, in {}", count(compared, "list")))
    }
}

async fn initialize_error_names_versions(client: &Client) -> Verdict {
    if client.connector.target.speaks_legacy.get() {
        return skip("the server also speaks an older revision");
    }
    let answer = client.try_version(Revision::LAST_LEGACY.date()).await.or_undecided("initialize failed")?;
    let (said, date) = (answer.error().map_or(answer.body.clone(), ToString::to_string), Revision::MODERN.date());
    require(said.contains(date), format!("an error that names {date}"), format!("initialize got {answer}"))?;
    Ok(format!("the error names {date}"))
}

fn no_server_requests(connection: &Connection, seen: &Seen) -> Option<Observations> {
    let message = seen.arrival()?.message;
    let is_stray =
        message.method() == CANCELLED && !connection.open_subscriptions().contains(&message["params"]["requestId"]);
    let sent = format!("the server sent {}", clip(message.method()));
    let observed = Observations::of(
        "server-makes-no-requests",
        require(!message.is_request(), "only responses and notifications", &sent),
    );
    Some(observed.and(
        "server-cancels-only-subscriptions",
        require(!is_stray, "`notifications/cancelled` only for a subscription", sent),
    ))
}

fn by_schema(_: &Connection, seen: &Seen) -> Option<Observations> {
    Some(seen.arrival()?.validation())
}

/// The code of an error for which no other check expects a certain one.
fn error_code(seen: &Seen) -> Option<i64> {
    let is_open =
        |arrival: &&crate::connection::Arrival| arrival.intent() == Intent::Valid || arrival.asked() == "tools/call";
    seen.arrival().filter(|arrival| !arrival.asked().is_empty()).filter(is_open)?.message["error"]["code"].as_i64()
}

fn error_codes_defined(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let code = error_code(seen)?;
    let expected = "neither -32002 nor a code from -32023 to -32099";
    Some(require(code != -32002 && !(-32099..=-32023).contains(&code), expected, format_args!("error {code}")))
}

fn error_codes_current(_: &Connection, seen: &Seen) -> Option<Observations> {
    let code = error_code(seen).filter(|code| *code != -32002)?;
    let is_defined = code == -32700 || (-32603..=-32600).contains(&code);
    let step = |holds| {
        require(
            holds,
            "a code that JSON-RPC or the specification defines, or one outside -32768 to -32000",
            format_args!("error {code}"),
        )
    };
    let observed = Observations::of("legacy-codes-avoided", step(!(-32019..=-32000).contains(&code)));
    Some(observed.and("own-codes-outside-reserved-range", step(is_defined || !(-32768..=-32100).contains(&code))))
}
