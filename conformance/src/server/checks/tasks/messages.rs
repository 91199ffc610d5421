//! The form of every message about a task.

use serde_json::Value;

use crate::connection::{Arrival, Channel, Connection, Seen};
use crate::observations::Observations;
use crate::verdict::require;
use crate::wire::message::{ELICITATION, Message, SAMPLING, is_empty_result};
use crate::wire::tasks::{self, CANCEL, CHANGED, GET, LIST, RELATED_KEY, RESULT, STATUS_CHANGED, UPDATE};
use crate::wire::trace::{brief, clip};

pub(super) fn messages_valid(connection: &Connection, seen: &Seen) -> Option<Observations> {
    let (arrival, revision) = (seen.arrival()?, connection.revision.get());
    let (message, mut observed) = (arrival.message, arrival.validation());
    let request = arrival.concerns.map_or(&Value::Null, |exchange| &exchange.request);
    let is_offered = tasks::are_offered(&connection.server_description.borrow()["capabilities"], revision);
    if [SAMPLING, ELICITATION].contains(&message.method()) && (is_offered || message["params"].get("task").is_some()) {
        let got = format!("the server requests {} as a task", message.method());
        let step = require(
            message["params"].get("task").is_none(),
            "no task request to a client that does not announce tasks",
            got,
        );
        observed.add("server-asks-for-tasks-as-announced", step);
    }
    let (method, body) = match message.get("result") {
        Some(result) => (request.method(), result),
        None if message.is_response() => return None,
        None => (message.method(), &message["params"]),
    };
    match method {
        "tools/call" => {
            let task = tasks::created(body, revision)?;
            let is_allowed = tasks::are_allowed_by(request, revision);
            let unasked = "a call that does not allow a task got one";
            observed.add("task-only-if-allowed", require(is_allowed, "the tool's own result, or an error", unasked));
            let unannounced = "the server creates a task, but does not announce the tasks extension";
            observed.add(
                "task-extension-announced",
                require(is_offered, "the tasks extension in the server's capabilities", unannounced),
            );
            let first = format!("a new task has the status {}", brief(&task["status"]));
            observed.add("task-begins-working", require(task["status"] == "working", "the status `working`", first));
            judge_times(task, &mut observed);
        }
        UPDATE | CANCEL if revision.is_modern() => {
            let got = format!("{method} got {}", brief(body));
            observed.add("task-acknowledgment-empty", require(is_empty_result(body), "an empty result", got));
        }
        GET | CANCEL | LIST | STATUS_CHANGED | CHANGED => {
            body["tasks"].items().iter().chain([body]).for_each(|task| judge_times(task, &mut observed));
            let step = require(
                message.meta(RELATED_KEY).is_null(),
                format!("no `{RELATED_KEY}`"),
                format!("{method} names its task in `_meta`"),
            );
            observed.add("task-state-without-related-task", step);
        }
        RESULT => {
            let named = tasks::related(message);
            let got =
                format!("the answer to {RESULT} names {}", if named.is_null() { "no task" } else { "another task" });
            let step =
                require(*named == request["params"]["taskId"], format!("the task's id under `{RELATED_KEY}`"), got);
            observed.add("task-result-names-task", step);
        }
        _ => {}
    }
    Some(observed)
}

/// That they are there, and strings, is the schema's to judge.
fn judge_times(task: &Value, observed: &mut Observations) {
    for (key, time) in ["createdAt", "lastUpdatedAt"].into_iter().filter_map(|key| Some((key, task[key].as_str()?))) {
        let step = require(is_timestamp(time), "an ISO 8601 date and time", format!("`{key}` is `{}`", clip(time)));
        observed.add("task-times-are-iso-8601", step);
    }
}

/// The specification names ISO 8601 and links to RFC 3339, so what either allows is taken.
fn is_timestamp(text: &str) -> bool {
    let shape: String =
        text.chars().map(|it| if it.is_ascii_digit() { '0' } else { it.to_ascii_uppercase() }).collect();
    let starts = ["0000-00-00T00:00:00", "0000-00-00 00:00:00", "0000-00-00T00:00", "00000000T000000"];
    let Some(rest) = starts.into_iter().find_map(|start| shape.strip_prefix(start)) else { return false };
    let zone = rest.strip_prefix(".0").or(rest.strip_prefix(",0")).map_or(rest, |rest| rest.trim_start_matches('0'));
    matches!(zone, "" | "Z") || matches!(zone.strip_prefix(['+', '-']), Some("00" | "0000" | "00:00"))
}

/// In 2025-11-25 a call's token holds until its task ends, and its progress may come on any stream.
pub(crate) fn judge_progress(connection: &Connection, arrival: &Arrival) -> Option<Observations> {
    let (params, log) = (&arrival.message["params"], connection.tasks.borrow());
    let revision = Some(connection.revision.get()).filter(|revision| !revision.is_modern())?;
    let (last, has_ended) = match arrival.concerns {
        Some(call) => tasks::are_allowed_by(&call.request, revision).then(|| (call.last_progress.get(), false))?,
        None => log.with_progress_token(&params["progressToken"]).map(|task| (task.last_progress, task.has_ended))?,
    };
    let mut observed = Observations::of("progress-names-open-request", Ok(()));
    // Between two streams there is no order.
    if arrival.channel == Channel::Only {
        let step =
            require(!has_ended, "no progress once the task has ended", "progress is sent for a task that has ended");
        observed.add("task-progress-stops-at-end", step);
    }
    if let Some((last, now)) = last.zip(params["progress"].as_f64()) {
        let step =
            require(now > last, "progress grows with each notification", format!("progress goes from {last} to {now}"));
        observed.add("progress-increases", step);
    }
    Some(observed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_is_one_of_iso_8601_or_of_rfc_3339() {
        for time in
            ["2025-11-25T10:30:00Z", "2025-11-25T10:30:00.123456+01:00", "2025-11-25 10:30:00", "20251125T103000Z"]
        {
            assert!(is_timestamp(time), "{time}");
        }
        for time in ["1764066600", "2025-11-25", "Tue, 25 Nov 2025 10:30:00 GMT", "2025-11-25T10:30:00 UTC", ""] {
            assert!(!is_timestamp(time), "{time}");
        }
    }
}
