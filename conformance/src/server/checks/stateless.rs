//! What 2026-07-28 has in place of a handshake and of requests from the server.

use serde_json::json;

use super::lifecycle::NEVER_A_REVISION;
use super::{Script, Watcher, script};
use crate::Revision;
use crate::revision::ANY;
use crate::server::audit::Seen;
use crate::server::link::Link;
use crate::server::listing::LISTS;
use crate::server::probe::Probe;
use crate::verdict::{Preparation, Step, Verdict, count, fail, require, skip};
use crate::wire::message::{
    CANCELLED, CAPABILITIES_KEY, INVALID_PARAMS, Message, SERVER_KEY, UNSUPPORTED_VERSION, VERSION_KEY,
};
use crate::wire::schema::IMPLEMENTATION;
use crate::wire::shape::Shape;
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "discover-answered",
        ANY,
        AnySession,
        discover_answered,
        "Sends `server/discover`, whose result must list the revision in which it was answered."
    ),
    script!(
        "unsupported-version-refused",
        ANY,
        AnySession,
        unsupported_version_refused,
        "Names a revision that never existed in a request's `_meta`."
    ),
    script!(
        "missing-meta-refused",
        ANY,
        AnySession,
        missing_meta_refused,
        "Leaves the client's capabilities out of a request's `_meta`, after a request that had them."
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
        "Reads each list on two connections, one after the other."
    ),
    script!(
        "initialize-error-names-versions",
        ANY,
        OwnConnection,
        initialize_error_names_versions,
        "Sends `initialize` to a server that speaks only 2026-07-28, and looks for that date in the error."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    Watcher::new(
        "no-server-requests",
        ANY,
        "message",
        no_server_requests,
        "Watches for requests from the server, and for cancellations of anything but a subscription.",
    ),
    Watcher::new(
        "server-identified",
        ANY,
        "result",
        server_identified,
        "Looks for the server's name in each result's `_meta`.",
    ),
    Watcher::new(
        "cache-hints-present",
        ANY,
        "cacheable result",
        cache_hints_present,
        "Looks for `ttlMs` and `cacheScope` on discovery, lists and reads.",
    ),
    Watcher::new(
        "error-codes-defined",
        ANY,
        "error",
        error_codes_defined,
        "Watches for retired error codes, and for undefined ones in the specification's range.",
    ),
    Watcher::new(
        "error-codes-current",
        ANY,
        "error",
        error_codes_current,
        "Watches for codes from -32000 to -32019, and for undefined ones in the range that JSON-RPC reserves.",
    ),
];

async fn discover_answered(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let result = session.ask("server/discover", json!({})).await?.into_result("server/discover")?;
    let (versions, date) = (&result["supportedVersions"], session.revision().date());
    let observed = format!("it lists {}", brief(versions));
    require(versions.items().contains(&date.into()), format!("{date} among `supportedVersions`"), &observed)?;
    Ok(observed)
}

async fn unsupported_version_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let mut request = session.message("tools/list", json!({}));
    request["params"]["_meta"][VERSION_KEY] = NEVER_A_REVISION.into();
    let answer = session.send(request).answer().await?;
    answer.require_refusal(400, UNSUPPORTED_VERSION, "an unknown revision")?;
    let data = Shape::Object(&[(
        "data",
        Shape::Object(&[("supported", Shape::List(&Shape::Text)), ("requested", Shape::Text)]),
    )]);
    answer.error().map_or(Ok(()), |error| data.judge(error, "error", session.revision()))?;
    Ok(answer.to_string())
}

async fn missing_meta_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let listed = LISTS.into_iter().find(|list| session.require_capability(list.capability).is_ok());
    let mut request = session.message(listed.map_or("server/discover", |list| list.method), json!({}));
    request["params"]["_meta"].as_object_mut().map(|meta| meta.shift_remove(CAPABILITIES_KEY));
    let answer = session.send(request).answer().await?;
    answer.require_refusal(400, INVALID_PARAMS, "a request without the client's capabilities")?;
    Ok(answer.to_string())
}

async fn requests_stand_alone(probe: &Probe) -> Verdict {
    let known = probe.session().await?;
    let list = known.listings().await?[0].0;
    known.close().await;
    let (_, answer) = probe.open_with(|session| session.message(list.method, json!({}))).await?;
    answer.into_result(&format!("{} as a first request", list.method))?;
    Ok(format!("{} needs no request before it", list.method))
}

async fn lists_same_on_every_connection(probe: &Probe) -> Verdict {
    let first = probe.session().await?;
    let mut before = first.listings().await?;
    before.retain(|(_, listing)| listing.unfinished.is_none());
    first.close().await;
    if before.is_empty() {
        return crate::verdict::undecided("no list could be read to its end");
    }
    let second = probe.session().await?;
    for (list, listing) in &before {
        let (one, mut other) = (list.keys(&listing.items), list.keys(&second.listing(*list).await?.items));
        [&one, &other].into_iter().for_each(|keys| list.show(&probe.trace, keys));
        other.sort();
        let odd = one.iter().find(|key| other.binary_search(key).is_err());
        if odd.is_some() || one.len() != other.len() {
            let difference = odd.map_or(format!("{} items, then {}", one.len(), other.len()), |key| {
                format!("`{}` only once", clip(key))
            });
            return fail("the same items on every connection", format!("{} gives {difference}", list.method));
        }
    }
    Ok(format!("{} compared", count(before.len(), "list")))
}

async fn initialize_error_names_versions(probe: &Probe) -> Verdict {
    if probe.pass.target.speaks_legacy.get() {
        return skip("the server also speaks an older revision");
    }
    let opened = probe.open_with(|session| session.initialize_message(Revision::LAST_LEGACY.date())).await;
    let (_, answer) = opened.or_undecided("initialize")?;
    let (said, date) = (answer.error().map_or(answer.body.clone(), ToString::to_string), Revision::MODERN.date());
    require(said.contains(date), format!("an error that names {date}"), format!("initialize got {answer}"))?;
    Ok(format!("the error names {date}"))
}

fn no_server_requests(link: &Link, seen: &Seen) -> Option<Step<()>> {
    let message = seen.arrival()?.message;
    let stray_cancellation = message.method() == CANCELLED && !link.has_subscribed.get();
    let expected = "only responses and notifications, and no cancellation but of a subscription";
    Some(require(
        !message.is_request() && !stray_cancellation,
        expected,
        format_args!("it sent {}", clip(message.method())),
    ))
}

fn server_identified(link: &Link, seen: &Seen) -> Option<Step<()>> {
    let (method, result) = seen.result()?;
    Some(match result["_meta"].get(SERVER_KEY) {
        Some(identity) => IMPLEMENTATION.judge(identity, SERVER_KEY, link.revision.get()),
        None => fail(format!("`{SERVER_KEY}` in every result's `_meta`"), format!("the result of {method} has none")),
    })
}

fn cache_hints_present(link: &Link, seen: &Seen) -> Option<Step<()>> {
    let (method, result) = seen.result()?;
    let is_cacheable =
        ["server/discover", "resources/read"].contains(&method) || LISTS.iter().any(|list| list.method == method);
    let hints = Shape::Object(&[("ttlMs", Shape::Integer), ("cacheScope", Shape::Word(&["public", "private"]))]);
    (is_cacheable && result["resultType"] != "input_required").then(|| {
        hints.judge(result, "result", link.revision.get())?;
        require(
            result["ttlMs"].as_f64() >= Some(0.0),
            "`ttlMs` is 0 or more",
            format_args!("it is {}", result["ttlMs"]),
        )
    })
}

/// The code of an error that answers a request of this revision.
fn error_code(seen: &Seen) -> Option<i64> {
    seen.arrival().filter(|arrival| !["", "initialize"].contains(&arrival.asked()))?.message["error"]["code"].as_i64()
}

fn error_codes_defined(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let code = error_code(seen)?;
    let expected = "neither -32002 nor a code from -32023 to -32099";
    Some(require(code != -32002 && !(-32099..=-32023).contains(&code), expected, format_args!("error {code}")))
}

fn error_codes_current(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let code = error_code(seen).filter(|code| *code != -32002)?;
    let is_defined = code == -32700 || (-32603..=-32600).contains(&code) || (-32099..=-32020).contains(&code);
    let expected = "a code that JSON-RPC or the specification defines, or one outside -32768 to -32000";
    Some(require(is_defined || !(-32768..=-32000).contains(&code), expected, format_args!("error {code}")))
}
