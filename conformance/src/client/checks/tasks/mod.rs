//! Tasks: the core feature of 2025-11-25, and the extension that replaces it in 2026-07-28.

mod input;
mod negotiation;
mod polling;
mod receiving;
mod trials;

use self::receiving::receiving;
use self::{input::input, negotiation::negotiation, polling::cancellation, polling::ending, polling::polling};
use crate::client::check::{Check, check};
use crate::revision::ANY;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "client-task-negotiation",
        ANY,
        negotiation,
        "Offers a tool that requires a task, one that forbids tasks, and one that allows tasks on a server that does not announce them."
    ),
    check!(
        "client-task-polling",
        ANY,
        polling,
        "Runs the call as a task that sends no notifications, suggests polling every 0.6 s, and is complete at the third poll."
    ),
    check!(
        "client-task-input",
        ANY,
        input,
        "The task requests the sampling, elicitation and roots that the client announces. In 2026-07-28 the requests are still listed in one more poll after the client has answered them."
    ),
    check!(
        "client-task-ending",
        ANY,
        ending,
        "Makes a task fail, be cancelled and expire. The client may poll at most ten more times after each."
    ),
    check!(
        "client-task-cancellation",
        ANY,
        cancellation,
        "Runs a task for longer than `--client-timeout`, and checks how the client cancels it."
    )
    .waits(),
    check!(
        "client-task-receiving",
        ANY,
        receiving,
        "Requests an elicitation or sampling as a task, if the client announces that. Then requests that task's state, the state of an unknown task, and the task's result."
    ),
];
