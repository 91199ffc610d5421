//! Progress notifications.

use super::Watcher;
use crate::revision::ANY;
use crate::server::audit::{Channel, Seen};
use crate::server::link::Link;
use crate::verdict::{Step, fail, require};
use crate::wire::message::{Message, PROGRESS};
use crate::wire::trace::brief;

pub(super) const WATCHERS: &[Watcher] = &[Watcher::new(
    "progress-valid",
    ANY,
    "progress notification",
    progress_valid,
    "Each must name the token of an open request, and a greater value than the last. Needs a `--tool` that reports progress.",
)];

fn progress_valid(_: &Link, seen: &Seen) -> Option<Step<()>> {
    // Between a GET stream and a response there is no order.
    let arrival = seen
        .arrival()
        .filter(|arrival| arrival.message.method() == PROGRESS && arrival.channel != Channel::Standalone)?;
    let params = &arrival.message["params"];
    let Some(exchange) = arrival.concerns else {
        let observed = format!("progress for the token {}, which no open request has", brief(&params["progressToken"]));
        return Some(fail("progress only for an open request that asked for it", observed));
    };
    let (last, now) = (exchange.last_progress.get(), params["progress"].as_f64()?);
    let observed = format!("progress goes from {} to {now}", last.unwrap_or_default());
    Some(require(last.is_none_or(|last| now > last), "progress grows with each notification", observed))
}
