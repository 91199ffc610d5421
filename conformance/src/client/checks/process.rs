//! How a client treats the server process that it starts.

use super::{Check, check};
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::plan::{Child, Opening, Plan, Twist};
use crate::revision::STDIO;
use crate::verdict::{Verdict, fail, require, skip, undecided};

pub(super) const CHECKS: &[Check] = &[
    check!("stdin-closed-first", STDIO, stdin_closed_first,
        "The server exits 100 ms after its stdin ends. It must get no signal before that."),
    check!("stubborn-child-killed", STDIO, stubborn_child_killed,
        "The server ignores the end of stdin and SIGTERM. The client must kill it, and end.").once().waits(),
    check!("process-tree-reaped", STDIO, process_tree_reaped,
        "The server is a wrapper whose child ignores the end of stdin and dies on SIGTERM. Nothing may outlive a normal end.").once().waits(),
    check!("process-tree-reaped-on-sigterm", STDIO, reaped_on_sigterm,
        "The same, with SIGTERM to the client's own process in the middle of a call.").once().waits(),
    check!("starting-child-reaped", STDIO, starting_child_reaped,
        "The same, with SIGTERM while the server has not answered anything yet.").once().waits(),
    check!("dead-child-reaped", STDIO, dead_child_reaped,
        "The server dies. If the client still runs two seconds later, the server must not be a zombie. Linux only.").once(),
    check!("stderr-drained", STDIO, stderr_drained, "The server writes 512 KiB to stderr before it answers.").once().waits(),
];

async fn stdin_closed_first(stage: &Stage<'_>) -> Verdict {
    let trial = stage.require_ending().await?;
    // A process that was only probed has nothing to save.
    let Some(last) = trial.record.messages().last() else { return undecided("the client sent no message") };
    match trial.record.children[last.child].cut_short {
        Some(signal) => {
            fail("stdin is closed, and the server is given time to exit", format!("it got {signal} without that"))
        }
        None => Ok("the server could exit by itself".into()),
    }
}

fn nothing_left(trial: &Trial, occasion: &str) -> Verdict {
    let alive = trial.record.children.iter().filter(|child| !child.gone).count();
    let observed = format!("the client {}, and the server's process lives on", trial.ending());
    require(alive == 0, format!("no process of the server is left {occasion}"), observed)?;
    // Whether a gateway exits is for the checks of its front, and for `sigterm-clean`.
    let has_ended = trial.status.is_some() || trial.errand.is_some();
    require(has_ended, format!("the client ends {occasion}"), format!("the client {}", trial.ending()))?;
    Ok("nothing is left".into())
}

async fn stubborn_child_killed(stage: &Stage<'_>) -> Verdict {
    let plan = Plan { child: Child::Stubborn, ..stage.plan() };
    stage.at_normal_end(plan, |trial| nothing_left(trial, "when it ignores SIGTERM")).await
}

async fn process_tree_reaped(stage: &Stage<'_>) -> Verdict {
    stage
        .at_normal_end(Plan { child: Child::Wrapped, ..stage.plan() }, |trial| nothing_left(trial, "after its work"))
        .await
}

async fn reaped_on_sigterm(stage: &Stage<'_>) -> Verdict {
    let plan = Plan { child: Child::Wrapped, twist: Twist::Terminate, at: stage.work().await?, ..stage.plan() };
    nothing_left(&*stage.reaching(plan).await?, "after SIGTERM")
}

async fn starting_child_reaped(stage: &Stage<'_>) -> Verdict {
    let plan = Plan { child: Child::Wrapped, opening: Opening::StillStarting, ..stage.plan() };
    nothing_left(&*stage.reaching(plan).await?, "after SIGTERM")
}

async fn dead_child_reaped(stage: &Stage<'_>) -> Verdict {
    if !cfg!(target_os = "linux") {
        return skip("this system does not show zombies");
    }
    let trial = stage.twisted(Twist::Die).await?;
    require(!trial.left_zombie, "a child that has died is waited for", "it stays a zombie while the client runs on")?;
    Ok("keeps no zombie".into())
}

async fn stderr_drained(stage: &Stage<'_>) -> Verdict {
    let trial = stage.trial(Plan { child: Child::Noisy, ..stage.plan() }).await?;
    stage.require_as_usual(&trial, "the client does its usual work, whatever the server writes to stderr").await?;
    Ok("works with 512 KiB on stderr".into())
}
