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
        "Sends GET. Expects an event stream, on which no response may come, or status 405."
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
        "Opens two GET streams and calls the tool of `--tool`. No message may come on more than one stream."
    ),
    script!(
        "stream-ends-after-response",
        STREAMABLE,
        AnySession,
        stream_ends_after_response,
        "Waits for the end of a request's event stream after its response."
    ),
    script!(
        "replay-stays-on-its-stream",
        STREAMABLE,
        OwnConnection,
        replay_stays_on_its_stream,
        "Makes two requests and resumes the first one's stream. The second one's response must not come on it."
    ),
    script!(
        "endpoint-announced",
        SSE,
        OwnConnection,
        endpoint_announced,
        "Opens the stream of HTTP+SSE, whose `endpoint` event must name where messages are taken, and come first."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    watcher!(
        "reply-type-valid",
        STREAMABLE,
        "answer",
        reply_type_valid,
        "Looks at the content type of each reply to a request.",
    ),
    watcher!(
        "stream-unbuffered",
        STREAMABLE,
        "event stream",
        stream_unbuffered,
        "Looks for `X-Accel-Buffering: no` on each event stream.",
    ),
    watcher!("event-ids-unique", STREAMABLE, "event id", event_ids_unique, "Remembers the event ids of each session.",),
    watcher!(
        "stream-primed",
        STREAMABLE,
        "resumable stream",
        stream_primed,
        "A reply whose events have ids must open with an id and empty data. A server that sets no ids offers no resumption.",
    ),
    watcher!(
        "responses-on-own-stream",
        STREAMABLE,
        "response",
        responses_on_own_stream,
        "Watches the GET streams for responses.",
    ),
];

const NO_STREAM: &str = "the server offers no GET stream";

async fn get_stream_or_405(client: &Client) -> Verdict {
    let session = client.session().await?;
    let stream = session.http(Method::GET, &[]);
    // Some frameworks hold the headers back until there is an event to send.
    let head = stream.head().await.or_undecided("GET")?;
    let kind = media_type(&head.headers);
    if head.status == Some(405) {
        return Ok("HTTP 405".into());
    }
    require(!head.is_refusal() && kind == EVENT_STREAM, "an event stream, or HTTP 405", format!("GET got {head}"))?;
    session.round_trip().await.or_undecided("with the stream open")?;
    Ok("an event stream".into())
}

async fn second_get_survived(client: &Client) -> Verdict {
    let session = client.session().await?;
    let first = session.http(Method::GET, &[]);
    if first.head().await.or_undecided("GET")?.is_refusal() {
        return skip(NO_STREAM);
    }
    let second = session.http(Method::GET, &[]);
    let status = second.head().await?.status.unwrap_or_default();
    session.round_trip().await?;
    drop((first, second));
    session.trace.remark("both streams are closed");
    session.round_trip().await?;
    session.round_trip().await?;
    Ok(format!("the second GET got HTTP {status}, and the session goes on"))
}

async fn no_broadcast(client: &Client) -> Step<Observations> {
    any_tool(client, sends_each_message_once).await
}

async fn sends_each_message_once(tool: &Tool) -> Verdict {
    let call = async || {
        tool.succeed().await.or_undecided("the call")?;
        tool.session.round_trip().await.or_undecided("after the call")?;
        tool.session.round_trip().await.or_undecided("after the call")
    };
    let (first, second) = (tool.session.get_stream().await, tool.session.http(Method::GET, &[]));
    let is_refused = second.head().await.or_undecided("GET")?.is_refusal();
    let Some(first) = first.filter(|first| !is_refused && !first.so_far().is_refusal()) else {
        return skip("the server does not offer two GET streams");
    };
    let earlier = first.so_far().related.len();
    call().await?;
    let (one, other) = (first.so_far().related.split_off(earlier), second.so_far().related);
    let Some(message) = one.iter().find(|message| other.contains(message)) else {
        return if one.is_empty() && other.is_empty() {
            skip("nothing came on the GET streams")
        } else {
            Ok("each message came once".into())
        };
    };
    // The server may have meant to send it twice. It then does so on a single stream too.
    drop(second);
    tool.session.round_trip().await.or_undecided("after closing a stream")?;
    let earlier = first.so_far().related.len();
    call().await?;
    let alone = first.so_far().related[earlier..].iter().filter(|again| *again == message).count();
    let on_both = one.iter().chain(&other).filter(|again| *again == message).count();
    if alone < on_both {
        fail("each message on one stream only", format!("both streams got {}", brief(message)))
    } else {
        Ok("each message came once".into())
    }
}

async fn stream_ends_after_response(client: &Client) -> Verdict {
    let session = client.session().await?;
    let call = session.send(session.harmless_request());
    if media_type(&call.answer().await.or_undecided("no response")?.headers) != EVENT_STREAM {
        return skip("the server answers with JSON");
    }
    let has_ended = call.reaches(session.timeout(), |answer| answer.ended.is_some()).await;
    require(has_ended, "the stream ends after its response", "the stream stays open")?;
    Ok("the stream ends".into())
}

async fn replay_stays_on_its_stream(client: &Client) -> Verdict {
    let session = client.session().await?;
    let first = session.send(session.harmless_request());
    let Some(resume_at) = first.answer().await.or_undecided("no response")?.event_ids.first().cloned() else {
        return skip("the server's streams cannot be resumed");
    };
    let second = session.send(session.harmless_request());
    second.answer().await.or_undecided("no response")?;
    let resumed = session.http(Method::GET, &[("last-event-id", Some(&resume_at))]);
    if resumed.head().await.or_undecided("GET")?.is_refusal() {
        return skip("the server's streams cannot be resumed");
    }
    // What is replayed is written at once, so it has come when two later requests have been answered.
    for _ in 0..2 {
        session.round_trip().await.or_undecided("after resuming")?;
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
    Ok("the endpoint comes first, and takes messages".into())
}

fn reply_type_valid(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Head(headers) = seen else { return None };
    let kind = media_type(headers);
    Some(require(
        kind == JSON || kind == EVENT_STREAM,
        format!("{JSON} or {EVENT_STREAM}"),
        format_args!("the type `{}`", clip(&kind)),
    ))
}

fn stream_unbuffered(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Head(headers) = seen else { return None };
    let is_unbuffered = header(headers, "x-accel-buffering").eq_ignore_ascii_case("no");
    (media_type(headers) == EVENT_STREAM)
        .then(|| require(is_unbuffered, "X-Accel-Buffering: no", "an event stream without it"))
}

fn event_ids_unique(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let Seen::Event { event, repeats_id, .. } = seen else { return None };
    let id = event.id.as_deref().filter(|id| !id.is_empty())?;
    Some(require(
        !repeats_id,
        "a new id for each event of a session",
        format_args!("the id `{}` is used again", clip(id)),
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
        "a response comes on its request's stream",
        "one came on a GET stream",
    ))
}
