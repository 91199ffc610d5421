//! Streams that end before their time.

use std::rc::Rc;
use std::time::Duration;

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::behaviour::action::{EVENT_ID, FLAPPING, RETRY};
use crate::mock::scenario::Action;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, require, seconds, skip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "stream-resumed",
        STREAMABLE,
        stream_resumed,
        "Closes a call's event stream after its first event, which has an id and no data. The client must resume with a GET and `Last-Event-ID`, which gets the response."
    )
    .waits(),
    check!(
        "retry-respected",
        STREAMABLE,
        retry_respected,
        "The GET that resumes a closed stream must not come before the stream's `retry` time has passed."
    ),
    check!(
        "reconnects-with-backoff",
        STREAMABLE,
        reconnects_with_backoff,
        "For two seconds, closes each GET stream at once, and counts how often the client reopens it."
    )
    .waits(),
];

/// Timers fire a little early on some platforms.
const TOLERANCE: Duration = Duration::from_millis(50);
/// A delay that starts at 1 ms and doubles gives 12.
const MOST_RECONNECTS: usize = 25;

/// The trial, and how long after the interruption the client came back.
async fn interrupted(context: &Context<'_>) -> Step<(Rc<Trial>, Option<Duration>)> {
    let trial = context.with_action(Action::Interrupt).await?;
    let resumption = trial.record.after_trigger().find(|arrival| arrival.header("last-event-id") == EVENT_ID);
    let delay = resumption.zip(trial.record.triggered_at).map(|(arrival, point)| arrival.at - point);
    Ok((trial, delay))
}

async fn stream_resumed(context: &Context<'_>) -> Verdict {
    let (trial, delay) = interrupted(context).await?;
    require(
        delay.is_some(),
        format!("a GET with `Last-Event-ID: {EVENT_ID}`"),
        format!("none was sent, and the client {}", trial.ending()),
    )?;
    context.require_as_usual(&trial, "a response on the resumed stream").await?;
    Ok("resumes the stream, and reads the response".into())
}

async fn retry_respected(context: &Context<'_>) -> Verdict {
    let (_, Some(delay)) = interrupted(context).await? else { return skip("the client does not resume a stream") };
    require(
        delay + TOLERANCE >= RETRY,
        format!("a wait of {}", seconds(RETRY)),
        format!("the client reconnected after {}", seconds(delay)),
    )?;
    Ok("waits for the `retry` time".into())
}

async fn reconnects_with_backoff(context: &Context<'_>) -> Verdict {
    let listens = context.baseline().await?.record.streams_opened > 0;
    let streams = if listens { context.with_action(Action::Flap).await?.record.streams_opened } else { 0 };
    if streams == 0 {
        return skip("the client opens no GET stream");
    }
    let observed = format!("{streams} GETs in {}", seconds(FLAPPING));
    require(streams <= MOST_RECONNECTS, "a pause before each reconnection", observed)?;
    Ok("does not reconnect in a tight loop".into())
}
