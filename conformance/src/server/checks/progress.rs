//! Progress notifications.

use crate::connection::Connection;
use crate::connection::Watcher;
use crate::connection::{Channel, Seen};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::watcher;
use crate::verdict::{fail, require};
use crate::wire::message::{Message, PROGRESS};
use crate::wire::trace::brief;

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "progress-valid",
    ANY,
    "progress notification",
    progress_valid,
    "Each progress notification must have the token of a pending request, and a greater value than the one before. Needs a `--tool` that reports progress.",
)];

fn progress_valid(connection: &Connection, seen: &Seen) -> Option<Observations> {
    let arrival = seen.arrival().filter(|arrival| arrival.message.method() == PROGRESS)?;
    if let Some(observed) = super::tasks::judge_progress(connection, arrival) {
        return Some(observed);
    }
    let (token, now) = (&arrival.message["params"]["progressToken"], arrival.message["params"]["progress"].as_f64());
    let Some(exchange) = arrival.concerns else {
        let was_given = token.as_str().is_some_and(|token| connection.rpc.borrow().knows(PROGRESS, token));
        let requirement = if was_given { "progress-stops-at-completion" } else { "progress-names-open-request" };
        let observed = format!("progress for the token {}, which no pending request has", brief(token));
        // Between a GET stream and a response there is no order.
        let may_be_overtaken = was_given && arrival.channel == Channel::Standalone;
        return (!may_be_overtaken).then(|| {
            Observations::of(requirement, fail("progress only for a pending request that asked for it", observed))
        });
    };
    let mut observed =
        Observations::of("progress-names-open-request", Ok(())).and("progress-stops-at-completion", Ok(()));
    if let Some((last, now)) = exchange.last_progress.get().zip(now) {
        let step = require(
            now > last,
            "progress grows with each notification",
            format_args!("progress goes from {last} to {now}"),
        );
        observed.add("progress-increases", step);
    }
    if let Some(carrier) = arrival.carrier {
        let elsewhere = format!("progress is sent on the stream of {}", carrier.request.method());
        observed.add(
            "stream-notifications-relate",
            require(std::ptr::eq(carrier, exchange), "progress is sent on the stream of its own request", elsewhere),
        );
    }
    Some(observed)
}
