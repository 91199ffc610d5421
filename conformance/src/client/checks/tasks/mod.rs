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
        "Offers a tool that requires a task, one that allows none, and one that allows them on a server that announces none."
    ),
    check!(
        "client-task-polling",
        ANY,
        polling,
        "Runs the call as a task that sends no notifications, suggests polls 0.6 s apart, and has completed at the third."
    ),
    check!(
        "client-task-input",
        ANY,
        input,
        "Has the task ask for the sampling, elicitation and roots that the client announces. In 2026-07-28 one more poll shows them after their answer."
    ),
    check!(
        "client-task-ending",
        ANY,
        ending,
        "Lets the task fail, be cancelled and expire. The client may poll ten more times after each."
    ),
    check!(
        "client-task-cancellation",
        ANY,
        cancellation,
        "Runs a task for longer than `--client-timeout`, and looks at how the client gives it up."
    )
    .waits(),
    check!(
        "client-task-receiving",
        ANY,
        receiving,
        "Asks for an elicitation or sampling as a task, if the client announces that, and then for its state, for an unknown one and for its result."
    ),
];
