//! The responses and event streams of HTTP.

use hyper::Method;
use serde_json::json;

use crate::connection::Client;
use crate::connection::Connection;
use crate::connection::Tool;
use crate::connection::Watcher;
use crate::connection::{Channel, Seen};
use crate::observations::Observations;
use crate::revision::{SSE, STREAMABLE};
use crate::server::each_tool::any_tool;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::Message;
use crate::wire::trace::{brief, clip};
use crate::wire::{EVENT_STREAM, JSON, header, media_type};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "get-stream-or-405",
        STREAMABLE,
        OwnConnection,
        get_stream_or_405,
        "Sends GET. Expects status 405, or an event stream that carries no responses."
    ),
    script!(
        "second-get-survived",
        STREAMABLE,
        OwnServer,
        second_get_survived,
        "Opens two GET streams, closes both, and uses the session again."
    ),
    script!(
        "no-broadcast",
        STREAMABLE,
        OwnServer,
        no_broadcast,
        "Opens two GET streams and calls the `--tool` tool. No message may arrive on more than one stream."
    ),
    script!(
        "stream-ends-after-response",
        STREAMABLE,
        AnySession,
        stream_ends_after_response,
        "Checks that the server closes a request's event stream after the response."
    ),
    script!(
        "replay-stays-on-its-stream",
        STREAMABLE,
        OwnConnection,
        replay_stays_on_its_stream,
        "Makes two requests and resumes the first one's stream. The response to the second must not be replayed on it."
    ),
    script!(
        "endpoint-announced",
        SSE,
        OwnConnection,
        endpoint_announced,
        "Opens the HTTP+SSE stream. Its first event must be `endpoint`, with a URL that accepts messages."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    watcher!(
        "reply-type-valid",
        STREAMABLE,
        "answer",
        reply_type_valid,
        "Checks that each response to a request has the content type of JSON or of an event stream.",
    ),
    watcher!(
        "stream-unbuffered",
        STREAMABLE,
        "event stream",
        stream_unbuffered,
        "Looks for `X-Accel-Buffering: no` on each event stream.",
    ),
    watcher!(
        "event-ids-unique",
        STREAMABLE,
        "event id",
        event_ids_unique,
        "Checks that no event id is used twice in a session.",
    ),
    watcher!(
        "stream-primed",
        STREAMABLE,
        "resumable stream",
        stream_primed,
        "A response stream whose events have ids must start with an event that has an id and empty data. A server that sets no ids does not offer resumption.",
    ),
    watcher!(
        "responses-on-own-stream",
        STREAMABLE,
        "response",
        responses_on_own_stream,
        "Checks that no response is sent on a GET stream.",
    ),
];

const NO_STREAM: &str = "the server offers no GET stream";

async fn get_stream_or_405(client: &Client) -> Verdict {
    let session = client.session().await?;
    let stream = session.http(Method::GET, &[]);
    // Some frameworks hold the headers back until there is an event to send.
    let head = stream.head().await.or_undecided("GET failed")?;
    let kind = media_type(&head.headers);
    if head.status == Some(405) {
        return Ok("HTTP 405".into());
    }
    require(!head.is_refusal() && kind == EVENT_STREAM, "an event stream, or HTTP 405", format!("GET got {head}"))?;
    session.round_trip().await.or_undecided("a request failed while the stream was open")?;
    Ok("an event stream".into())
}

async fn second_get_survived(client: &Client) -> Verdict {
    let session = client.session().await?;
    let first = session.http(Method::GET, &[]);
    if first.head().await.or_undecided("GET failed")?.is_refusal() {
        return skip(NO_STREAM);
    }
    let second = session.http(Method::GET, &[]);
    let status = second.head().await?.status.unwrap_or_default();
    session.round_trip().await?;
    drop((first, second));
    session.trace.remark("both streams are closed");
    session.round_trip().await?;
    session.round_trip().await?;
    Ok(format!("the second GET got HTTP {status}, and the session keeps working"))
}

async fn no_broadcast(client: &Client) -> Step<Observations> {
    any_tool(client, sends_each_message_once).await
}

async fn sends_each_message_once(tool: &Tool) -> Verdict {
    let call = async || {
        tool.succeed().await.or_undecided("the tool call failed")?;
        tool.session.round_trip().await.or_undecided("a request after the call failed")?;
        tool.session.round_trip().await.or_undecided("a request after the call failed")
    };
    let (first, second) = (tool.session.get_stream().await, tool.session.http(Method::GET, &[]));
    let is_refused = second.head().await.or_undecided("GET failed")?.is_refusal();
    let Some(first) = first.filter(|first| !is_refused && !first.so_far().is_refusal()) else {
        return skip("the server does not offer two GET streams");
    };
    let earlier = first.so_far().related.len();
    call().await?;
    let (one, other) = (first.so_far().related.split_off(earlier), second.so_far().related);
    let Some(message) = one.iter().find(|message| other.contains(message)) else {
        return if one.is_empty() && other.is_empty() {
            skip("no message arrived on the GET streams")
        } else {
            Ok("each message arrived once".into())
        };
    };
    // The server may have meant to send it twice. It then does so on a single stream too.
    drop(second);
    tool.session.round_trip().await.or_undecided("a request failed after a stream was closed")?;
    let earlier = first.so_far().related.len();
    call().await?;
    let alone = first.so_far().related[earlier..].iter().filter(|again| *again == message).count();
    let on_both = one.iter().chain(&other).filter(|again| *again == message).count();
    if alone < on_both {
        fail("each message on one stream only", format!("both streams got {}", brief(message)))
    } else {
        Ok("each message arrived once".into())
    }
}

async fn stream_ends_after_response(client: &Client) -> Verdict {
    let session = client.session().await?;
    let call = session.send(session.harmless_request());
    if media_type(&call.answer().await.or_undecided("a setup request failed")?.headers) != EVENT_STREAM {
        return skip("the server answers with JSON, not with an event stream");
    }
    let has_ended = call.reaches(session.timeout(), |answer| answer.ended.is_some()).await;
    require(has_ended, "the stream ends after its response", "the stream stays open")?;
    Ok("the stream ends".into())
}

async fn replay_stays_on_its_stream(client: &Client) -> Verdict {
    let session = client.session().await?;
    let first = session.send(session.harmless_request());
    let Some(resume_at) = first.answer().await.or_undecided("a setup request failed")?.event_ids.first().cloned()
    else {
        return skip("the server's streams cannot be resumed");
    };
    let second = session.send(session.harmless_request());
    second.answer().await.or_undecided("a setup request failed")?;
    let resumed = session.http(Method::GET, &[("last-event-id", Some(&resume_at))]);
    if resumed.head().await.or_undecided("GET failed")?.is_refusal() {
        return skip("the server's streams cannot be resumed");
    }
    // What is replayed is written at once, so it has come when two later requests have been answered.
    for _ in 0..2 {
        session.round_trip().await.or_undecided("a request failed after the stream was resumed")?;
    }
    let is_crossed = resumed.so_far().related.contains(&json!({ "id": second.exchange.request["id"] }));
    require(!is_crossed, "only the resumed stream's messages", "another request's response was replayed")?;
    Ok("no other stream's message was replayed".into())
}

async fn endpoint_announced(client: &Client) -> Verdict {
    let session = client.unattached();
    session.attach().await?;
    let early = session.connection.heard.borrow().first().cloned();
    require(
        !session.connection.spoke_before_endpoint.get(),
        "`endpoint` as the first event",
        format!("{} came first", early.unwrap_or_default()),
    )?;
    session.handshake().await?;
    Ok("the `endpoint` event comes first, and its URL accepts messages".into())
}

fn reply_type_valid(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Head(headers) = seen else { return None };
    let kind = media_type(headers);
    Some(require(
        kind == JSON || kind == EVENT_STREAM,
        format!("{JSON} or {EVENT_STREAM}"),
        format_args!("the content type `{}`", clip(&kind)),
    ))
}

fn stream_unbuffered(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Head(headers) = seen else { return None };
    let is_unbuffered = header(headers, "x-accel-buffering").eq_ignore_ascii_case("no");
    (media_type(headers) == EVENT_STREAM)
        .then(|| require(is_unbuffered, "X-Accel-Buffering: no", "an event stream without that header"))
}

fn event_ids_unique(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Event { event, repeats_id, .. } = seen else { return None };
    let id = event.id.as_deref().filter(|id| !id.is_empty())?;
    Some(require(
        !repeats_id,
        "a new id for each event of a session",
        format_args!("the event id `{}` is used again", clip(id)),
    ))
}

fn stream_primed(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Event { event, opens_reply: true, .. } = seen else { return None };
    event.id.as_ref()?;
    Some(require(
        event.message().is_none(),
        "a first event with an id and empty data",
        "the first event carries a message",
    ))
}

fn responses_on_own_stream(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let arrival = seen.arrival().filter(|arrival| arrival.message.is_response())?;
    Some(require(
        arrival.channel != Channel::Standalone,
        "a response is sent on the stream of its request",
        "a response arrived on a GET stream",
    ))
}
