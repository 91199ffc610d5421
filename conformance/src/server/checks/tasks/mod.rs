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
        "Compares the tools that require a task with the capabilities, and asks for tools/list as a task."
    ),
    script!(
        "unknown-task-refused",
        ANY,
        AnySession,
        unknown_task_refused,
        "Uses each method of tasks with an id that was never issued, and tasks/list with such a cursor. Expects error -32602."
    ),
    script!(
        "task-lifecycle",
        ANY,
        OwnServer,
        lifecycle,
        "Calls the tools of `--tool` as tasks, polls each to its end, gives the input that it asks for, and then reads, lists and cancels it."
    ),
    script!(
        "task-support-enforced",
        ANY,
        OwnServer,
        support_enforced,
        "Calls the tools of `--tool` plainly if they require a task, and as a task if they allow none. In 2026-07-28 also asks for a task without the extension, and with a wrong `Mcp-Name`."
    ),
    script!(
        "task-outcome",
        ANY,
        OwnServer,
        outcome,
        "Calls the tools of `--tool` as tasks and plainly, with and without a required argument, and compares the kinds of outcome."
    ),
    script!(
        "task-cancellation",
        ANY,
        OwnServer,
        cancellation,
        "Cancels a task as soon as it exists, and reads it again when a later one has run to its end."
    ),
    script!(
        "task-expiry",
        ANY,
        OwnServer,
        expiry,
        "Asks for a task with a short time to live. If it gets one within half of `--timeout`, reads the task before and after that time."
    ),
    script!(
        "task-subscription",
        ANY,
        OwnServer,
        subscription,
        "Subscribes to a running task, and looks at what comes on that subscription until the task ends."
    ),
    script!(
        "task-isolation",
        ANY,
        OwnServer,
        isolation,
        "Compares the ids of two tasks. A second user of `{issuer-url}`, or else in 2025-11-25 over HTTP a second session, then lists, reads and cancels one of them. With `{issuer-url}` that is also tried in the task's own session, and with no token."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "task-messages-valid",
    ANY,
    "task message",
    messages_valid,
    "Validates each task against the schema, and checks that it was requested and announced, and what its `_meta` names.",
)];
