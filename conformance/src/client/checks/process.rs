//! How a client treats the server process that it starts.

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::scenario::{Action, Behaviour, Child, Scenario};
use crate::revision::STDIO;
use crate::verdict::{Verdict, fail, require, skip, undecided};

pub(super) const CHECKS: &[Check] = &[
    check!("stdin-closed-first", STDIO, stdin_closed_first,
        "The server exits 100 ms after its stdin is closed. The client must not send it a signal before then."),
    check!("stubborn-child-killed", STDIO, stubborn_child_killed,
        "The server ignores the end of stdin and SIGTERM. The client must kill it, and exit.").once().waits(),
    check!("process-tree-reaped", STDIO, process_tree_reaped,
        "The server is a wrapper script whose child process ignores the end of stdin and exits on SIGTERM. Neither may be left running when the client shuts down normally.").once().waits(),
    check!("process-tree-reaped-on-sigterm", STDIO, reaped_on_sigterm,
        "The server is a wrapper script with a child process. The client gets SIGTERM in the middle of a call, and must leave neither process running.").once().waits(),
    check!("starting-child-reaped", STDIO, starting_child_reaped,
        "The client gets SIGTERM before the server has answered anything. It must leave no server process running.").once().waits(),
    check!("dead-child-reaped", STDIO, dead_child_reaped,
        "The server crashes. If the client is still running two seconds later, the server must not be a zombie process. Linux only.").once(),
    check!("stderr-drained", STDIO, stderr_drained, "The server writes 512 KiB to stderr before it answers.").once().waits(),
];

async fn stdin_closed_first(context: &Context<'_>) -> Verdict {
    let trial = context.require_ending().await?;
    // A process that was only probed has nothing to save.
    let Some(last) = trial.record.messages().last() else { return undecided("the client sent no message") };
    match trial.record.children[last.child].cut_short {
        Some(signal) => fail(
            "the client closes the server's stdin, and gives it time to exit",
            format!("the server got {signal} before it could exit by itself"),
        ),
        None => Ok("lets the server exit by itself".into()),
    }
}

fn nothing_left(trial: &Trial, occasion: &str) -> Verdict {
    let alive = trial.record.children.iter().filter(|child| !child.gone).count();
    let observed = format!("the client {}, and the server's process is still running", trial.ending());
    require(alive == 0, format!("no server process is left {occasion}"), observed)?;
    // Whether a gateway exits is for the checks of its front, and for `sigterm-clean`.
    let has_ended = trial.status.is_some() || trial.front_work.is_some();
    require(has_ended, format!("the client exits {occasion}"), format!("the client {}", trial.ending()))?;
    Ok("no process is left".into())
}

async fn stubborn_child_killed(context: &Context<'_>) -> Verdict {
    let scenario = Scenario { child: Child::Stubborn, ..context.scenario() };
    context.at_normal_end(scenario, |trial| nothing_left(trial, "when the server ignores SIGTERM")).await
}

async fn process_tree_reaped(context: &Context<'_>) -> Verdict {
    context
        .at_normal_end(Scenario { child: Child::Wrapped, ..context.scenario() }, |trial| {
            nothing_left(trial, "after a normal shutdown")
        })
        .await
}

async fn reaped_on_sigterm(context: &Context<'_>) -> Verdict {
    let scenario = Scenario { child: Child::Wrapped, ..context.scenario() }
        .with(Behaviour::At(context.work().await?.to_owned(), Action::Terminate));
    nothing_left(&*context.reaching(scenario).await?, "after SIGTERM")
}

async fn starting_child_reaped(context: &Context<'_>) -> Verdict {
    let scenario = Scenario { child: Child::Wrapped, ..context.scenario() }.with(Behaviour::StillStarting);
    nothing_left(&*context.reaching(scenario).await?, "after SIGTERM")
}

async fn dead_child_reaped(context: &Context<'_>) -> Verdict {
    if !cfg!(target_os = "linux") {
        return skip("zombie processes cannot be detected on this system");
    }
    let trial = context.with_action(Action::Die).await?;
    require(
        !trial.left_zombie,
        "the client reaps a server process that has exited",
        "the server stays a zombie while the client keeps running",
    )?;
    Ok("leaves no zombie process".into())
}

async fn stderr_drained(context: &Context<'_>) -> Verdict {
    let trial = context.trial(Scenario { child: Child::Noisy, ..context.scenario() }).await?;
    context.require_as_usual(&trial, "512 KiB on the server's stderr").await?;
    Ok("works with 512 KiB on stderr".into())
}
