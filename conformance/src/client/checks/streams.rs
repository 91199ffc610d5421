//! Streams that end before their time.

use std::rc::Rc;
use std::time::Duration;

use super::{Check, check};
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::plan::Twist;
use crate::mock::twist::{EVENT_ID, FLAPPING, RETRY};
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, require, seconds, skip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "stream-resumed",
        STREAMABLE,
        stream_resumed,
        "Closes a call's stream after its priming event. A GET with `Last-Event-ID` must follow, and gets the response."
    )
    .waits(),
    check!(
        "retry-respected",
        STREAMABLE,
        retry_respected,
        "That GET must not come before the stream's `retry` time has passed."
    ),
    check!(
        "reconnects-with-backoff",
        STREAMABLE,
        reconnects_with_backoff,
        "Ends each GET stream at once for two seconds, and counts how often the client opens it."
    )
    .waits(),
];

/// Timers fire a little early on some platforms.
const TOLERANCE: Duration = Duration::from_millis(50);
/// A delay that starts at 1 ms and doubles gives 12.
const MOST_RECONNECTS: usize = 25;

/// The trial, and how long after the interruption the client came back.
async fn interrupted(stage: &Stage<'_>) -> Step<(Rc<Trial>, Option<Duration>)> {
    let trial = stage.twisted(Twist::Interrupt).await?;
    let resumption = trial.record.after_point().find(|arrival| arrival.header("last-event-id") == EVENT_ID);
    let delay = resumption.zip(trial.record.point).map(|(arrival, point)| arrival.at - point);
    Ok((trial, delay))
}

async fn stream_resumed(stage: &Stage<'_>) -> Verdict {
    let (trial, delay) = interrupted(stage).await?;
    require(
        delay.is_some(),
        format!("a GET with `Last-Event-ID: {EVENT_ID}`"),
        format!("none came, and the client {}", trial.ending()),
    )?;
    stage.require_as_usual(&trial, "the response is taken from the resumed stream").await?;
    Ok("resumes, and takes the response".into())
}

async fn retry_respected(stage: &Stage<'_>) -> Verdict {
    let (_, Some(delay)) = interrupted(stage).await? else { return skip("the client does not resume a stream") };
    require(
        delay + TOLERANCE >= RETRY,
        format!("a wait of {}", seconds(RETRY)),
        format!("it came back after {}", seconds(delay)),
    )?;
    Ok("waits as long as it is told".into())
}

async fn reconnects_with_backoff(stage: &Stage<'_>) -> Verdict {
    let listens = stage.baseline().await?.record.streams_opened > 0;
    let streams = if listens { stage.twisted(Twist::Flap).await?.record.streams_opened } else { 0 };
    if streams == 0 {
        return skip("the client opens no GET stream");
    }
    let observed = format!("{streams} GETs in {}", seconds(FLAPPING));
    require(streams <= MOST_RECONNECTS, "a pause before each reconnection", observed)?;
    Ok("does not hammer a stream that keeps closing".into())
}
