//! How a client follows a task, and how it lets go of one.

use futures_util::future::join_all;

use super::trials::{asks_for_task, calls, has_cancelled, polls, requests, with_task};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::mock::behaviour::task_state::{POLL_INTERVAL, POLLS_TO_COMPLETE, POLLS_TO_END};
use crate::mock::scenario::{Ending, TaskPlan};
use crate::observations::Observations;
use crate::verdict::{PRIMARY, Step, Stop, Verdict, count, fail, require, seconds, skip, undecided};
use crate::wire::message::{CANCELLED, Message};
use crate::wire::mirror::{self, NAME_HEADER};
use crate::wire::tasks::{self, CANCEL, GET, RELATED_KEY, RESULT, UPDATE};
use crate::wire::trace::clip;

/// A client may try again a few times before it believes an error.
const POLLS_AFTER_END: usize = 10;

pub(super) async fn polling(context: &Context<'_>) -> Step<Observations> {
    let (trial, mut observed) = (with_task(context, TaskPlan::Completes).await?, Observations::default());
    let is_about_task = |arrival: &&Arrival| [GET, RESULT, UPDATE, CANCEL].contains(&arrival.message.method());
    for arrival in trial.record.messages().filter(is_about_task) {
        observed.merge(judge_request(context, arrival).with_evidence(|| arrival.evidence(), Vec::new));
    }
    let polls = polls(&trial);
    // One late poll may make the next seem early, so the longest pause counts.
    if let Some(longest) = polls.windows(2).take(POLLS_TO_COMPLETE - 1).map(|two| two[1].at - two[0].at).max() {
        let (expected, got) = (
            format!("polls {} apart", seconds(POLL_INTERVAL)),
            "the client polls much more often than the server suggests",
        );
        observed.add("poll-interval-respected", require(longest >= POLL_INTERVAL * 2 / 3, expected, got));
    }
    let is_followed = polls.len() >= POLLS_TO_COMPLETE || !requests(&trial, RESULT).is_empty();
    let breaks_down = polls.is_empty() && !trial.succeeded() && context.baseline().await?.succeeded();
    context.show_with(&trial);
    let stopped = format!("after {} of a running task the client {}", count(polls.len(), "poll"), trial.ending());
    match (is_followed, has_cancelled(&trial)) {
        (true, _) => {
            observed.add("task-polled-to-its-end", Ok(()));
            observed.add("task-in-place-of-result-handled", context.require_as_usual(&trial, "a task").await);
        }
        (false, true) => observed.add("task-polled-to-its-end", skip("the client cancels the task")),
        (false, false) if breaks_down && trial.is_over() && context.protocol.revision.is_modern() => {
            observed.add(
                "task-in-place-of-result-handled",
                fail("the client accepts a task in place of a result", stopped),
            );
        }
        // It may only be slow: nothing says how soon a poll must follow the last.
        (false, false) if !trial.is_over() && !polls.is_empty() => {
            observed.add("task-polled-to-its-end", undecided(stopped))
        }
        (false, false) => observed.add("task-polled-to-its-end", fail("polls until the task has ended", stopped)),
    }
    Ok(observed.summarized(format!("follows the task with {}", count(polls.len(), "poll"))))
}

fn judge_request(context: &Context<'_>, arrival: &Arrival) -> Observations {
    let (request, revision) = (&arrival.message, context.protocol.revision);
    let method = request.method();
    let Some(id) = request["params"]["taskId"].as_str() else {
        return Observations::of(
            "task-requests-well-formed",
            fail("the task's id as `taskId`", format!("{method} has no `taskId`")),
        );
    };
    let is_declared = !revision.is_modern() || tasks::are_allowed_by(request, revision);
    let declared = require(
        is_declared,
        "the tasks extension in each request's capabilities",
        format!("{method} does not declare the tasks extension"),
    );
    let is_bare = require(
        request.meta(RELATED_KEY).is_null(),
        format!("no `{RELATED_KEY}`"),
        format!("{method} names its task in `_meta`"),
    );
    let header = arrival.header(NAME_HEADER);
    let got = format!("{method} has {}", if header.is_empty() { "no such header".into() } else { clip(&header) });
    Observations::of("task-requests-well-formed", declared)
        .and("task-requests-without-related-task", is_bare)
        .and("task-id-mirrored", require(mirror::spells(&header, id), "the task's id in `Mcp-Name`", got))
}

pub(super) async fn ending(context: &Context<'_>) -> Step<Observations> {
    let endings =
        [(Ending::Failed, "has failed"), (Ending::Cancelled, "was cancelled"), (Ending::Expired, "has expired")];
    let trials = join_all(endings.map(|(ending, _)| with_task(context, TaskPlan::Ends(ending)))).await;
    let mut observed = Observations::default();
    for (trial, (_, what)) in trials.into_iter().zip(endings) {
        let trial = trial?;
        let step = stops_polling(&trial, what);
        observed.add(PRIMARY, step.map_err(|stop| stop.with_evidence(|| trial.exchange.clone(), Vec::new)));
    }
    Ok(observed.summarized("stops polling a task that has failed, was cancelled or has expired"))
}

fn stops_polling(trial: &Trial, what: &str) -> Step<()> {
    match (polls(trial).len().checked_sub(POLLS_TO_END), trial.is_over()) {
        (None, _) => skip("the client does not poll"),
        (Some(more), _) if more > POLLS_AFTER_END => {
            fail("no more polls", format!("the client polls {more} more times for a task that {what}"))
        }
        (Some(1..), false) => undecided(format!("the client was still polling a task that {what}")),
        (Some(_), _) => Ok(()),
    }
}

pub(super) async fn cancellation(context: &Context<'_>) -> Verdict {
    with_task(context, TaskPlan::Completes).await?;
    let Some(patience) = context.options().client_timeout else {
        return skip("pass the client's own timeout as `--client-timeout`, so that a task can run longer than that");
    };
    let trial = with_task(context, TaskPlan::Lasts(patience + patience / 2)).await?;
    for call in calls(context, &trial).filter(|call| asks_for_task(context, call)) {
        let names_it = |one: &&Arrival| {
            one.message["params"]["requestId"] == call.message["id"] && one.connection() == call.connection()
        };
        if let Some(notification) = trial.record.requests(CANCELLED).find(names_it) {
            let stop = Stop::mismatch(CANCEL, format!("the client sends {CANCELLED} for the call that became a task"));
            return Err(stop.with_evidence(|| [call.evidence(), notification.evidence()].concat(), Vec::new));
        }
    }
    if has_cancelled(&trial) { Ok(format!("cancels with {CANCEL}")) } else { skip("the client cancels no task") }
}
