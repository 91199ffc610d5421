//! Tasks: the core feature of 2025-11-25, and the extension that replaces it in 2026-07-28.

mod cancellation;
mod expiry;
mod extension;
mod input;
mod isolation;
mod lifecycle;
mod messages;
mod negotiation;
mod notes;
mod outcome;
mod steps;
mod subscription;

pub(super) use self::messages::judge_progress;
use self::{
    cancellation::cancellation, expiry::expiry, isolation::isolation, lifecycle::lifecycle, messages::messages_valid,
    negotiation::negotiation, negotiation::support_enforced, negotiation::unknown_task_refused, outcome::outcome,
    subscription::subscription,
};
use crate::connection::Watcher;
use crate::revision::ANY;
use crate::server::script::{Script, script, watcher};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "task-negotiation",
        ANY,
        AnySession,
        negotiation,
        "A server with a tool that requires a task must announce tasks. Also sends tools/list with `task`, which the server must ignore."
    ),
    script!(
        "unknown-task-refused",
        ANY,
        AnySession,
        unknown_task_refused,
        "Calls each tasks method with a task id that was never issued, and tasks/list with a cursor that was never issued. Expects error -32602."
    ),
    script!(
        "task-lifecycle",
        ANY,
        OwnServer,
        lifecycle,
        "Calls the `--tool` tools as tasks, polls each task until it ends, gives it the input that it asks for, and then reads, lists and cancels it."
    ),
    script!(
        "task-support-enforced",
        ANY,
        OwnServer,
        support_enforced,
        "Calls the `--tool` tools without a task if they require one, and as a task if they forbid that. In 2026-07-28 also requests a task without the tasks extension, and with a wrong `Mcp-Name`."
    ),
    script!(
        "task-outcome",
        ANY,
        OwnServer,
        outcome,
        "Calls the `--tool` tools as tasks and directly, with and without a required argument, and compares the kinds of outcome."
    ),
    script!(
        "task-cancellation",
        ANY,
        OwnServer,
        cancellation,
        "Cancels a task as soon as it exists, and reads it again after a later task has finished."
    ),
    script!(
        "task-expiry",
        ANY,
        OwnServer,
        expiry,
        "Asks for a task with a short time to live. If the server grants one of at most half of `--timeout`, reads the task before and after it expires."
    ),
    script!(
        "task-subscription",
        ANY,
        OwnServer,
        subscription,
        "Subscribes to a running task, and checks the messages on that subscription until the task ends."
    ),
    script!(
        "task-isolation",
        ANY,
        OwnServer,
        isolation,
        "Compares the ids of two tasks. Then another caller tries to list, read and cancel one of them: a second user of `{issuer-url}`, or else, in 2025-11-25 over HTTP, a second session. With `{issuer-url}` this is also tried in the task's own session, and with no token."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "task-messages-valid",
    ANY,
    "task message",
    messages_valid,
    "Validates each task against the schema. Checks that the client asked for it, that the server announces tasks, and which task its `_meta` names.",
)];
