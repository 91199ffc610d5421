//! What is left when a session or the agent has ended.

use std::rc::Rc;
use std::time::Duration;

use tokio::time::sleep;

use crate::agent::check::{Check, check};
use crate::agent::context::Context;
use crate::agent::instance::{Instance, Server, Session};
use crate::mock::Record;
use crate::mock::scenario::Behaviour;
use crate::observations::Observations;
use crate::revision::{STDIO, Transport};
use crate::soak::gauge;
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, count, fail, require, seconds, skip, undecided};
use crate::wire::trace::clip;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "agent-close-ends-servers",
        &[Transport::Stdio, Transport::Streamable],
        close_ends_servers,
        "Closes one of two sessions. Its stdio servers must exit, even one that runs behind a wrapper script and ignores the end of stdin, and its HTTP servers must get one DELETE. The other session must keep working."
    )
    .waits(),
    check!(
        "agent-close-ends-starting-server",
        STDIO,
        close_ends_starting_server,
        "Closes a session whose server has not yet answered `initialize`, if the agent opens sessions that early. The server must be stopped."
    )
    .waits(),
    check!(
        "agent-exit-ends-servers",
        STDIO,
        exit_ends_servers,
        "Closes the stdin of one agent process, and sends SIGTERM to another. Each must exit and leave no process running, although one of its servers ignores the end of stdin."
    )
    .waits(),
    check!(
        "agent-cycles-bounded",
        STDIO,
        cycles_bounded,
        "Opens and closes two sessions, and then twelve more. The twelve must leave fewer than nine processes or file descriptors behind."
    )
    .waits(),
];

const WARM_UP: usize = 2;
const CYCLES: usize = 12;
/// Nearly one for each session. Pools and files that are opened on first use stay below it.
const GROWTH: u64 = 9;
/// A closed descriptor gives no event outside its process.
const POLL: Duration = Duration::from_millis(250);
/// Time for a second DELETE to follow the first.
const A_MOMENT: Duration = Duration::from_millis(300);

async fn start_one_that_closes(context: &Context<'_>) -> Step<(Rc<Instance>, Server)> {
    let (instance, server) = context.start().await?;
    if instance.has("session/close") {
        Ok((instance, server))
    } else {
        skip("the agent does not announce session/close")
    }
}

/// How long the server's processes or sessions take to end, unless they outlast the limit.
async fn time_to_end(context: &Context<'_>, server: &Server) -> Option<Duration> {
    context.idle(context.cleanup_limit(), server.mock.until(Record::has_let_go)).await.map(|((), time)| time)
}

fn roughly(time: Duration) -> String {
    seconds(time.max(Duration::from_millis(100)))
}

fn promptly(context: &Context<'_>, what: &str, time: Duration) -> Step<()> {
    let expected = format!("shutdown within {}", seconds(context.options.timeout));
    require(time <= context.options.timeout, expected, format!("{what} only after {} s", time.as_secs()))
}

async fn close_ends_servers(context: &Context<'_>) -> Step<Observations> {
    let (instance, own) = start_one_that_closes(context).await?;
    let is_stdio = context.protocol.transport == Transport::Stdio;
    let wrapped = instance.serve("beta", &context.wrapped_mock()).await?;
    let bystander = instance.serve("gamma", &context.mock(context.scenario())).await?;
    let servers = if is_stdio { vec![&own, &wrapped] } else { vec![&own] };
    let (closed, other) = (
        context.connect(&instance, "project", &servers).await?,
        context.connect(&instance, "other", &[&bystander]).await?,
    );
    if instance.has_model() {
        instance
            .call(&other, &bystander, "first call")
            .await
            .or_undecided("a call failed before the session was closed")?;
    }

    let closing = instance.begin_close(&closed).result(context.cleanup_limit());
    let (answer, time, wrapped_time) =
        tokio::join!(closing, time_to_end(context, &own), time_to_end(context, &wrapped));
    answer?;
    let (mut observed, limit) = (Observations::default(), seconds(context.cleanup_limit()));
    let Some(time) = time else {
        let left = if is_stdio { "is still running" } else { "has received no DELETE" };
        return fail(
            "the agent stops the servers of a closed session",
            format!("{limit} after the session was closed, its server {left}"),
        );
    };
    observed.add(PRIMARY, Ok(()));
    let ending = if is_stdio { "the closed session's server exits" } else { "the closed session's DELETE arrives" };
    observed.add("close-frees-promptly", promptly(context, ending, time));
    if is_stdio {
        let left = format!("{limit} after the session was closed, a server behind a wrapper script is still running");
        observed.add(
            "closed-session-leaves-no-process",
            require(wrapped_time.is_some(), "the agent stops the server's whole process tree", left),
        );
    } else {
        sleep(A_MOMENT).await;
        let record = own.mock.record.borrow();
        let most = record.sessions.iter().map(|session| record.deletes(session)).max().unwrap_or(0);
        observed.add(
            "closed-session-deletes-once",
            require(most == 1, "one DELETE", format!("a session gets {}", count(most, "DELETE"))),
        );
    }
    let spared = match instance.has_model() {
        true => instance.call(&other, &bystander, "second call").await.map(drop),
        false => require(
            !bystander.mock.record.borrow().has_let_go(),
            "an open session keeps its server",
            "its server was stopped too",
        ),
    };
    observed.add("close-spares-other-sessions", spared.map_err(|stop| stop.about("the other session")));
    Ok(observed.summarized(format!("{ending} after {}", roughly(time))))
}

async fn close_ends_starting_server(context: &Context<'_>) -> Step<Observations> {
    let (instance, _) = start_one_that_closes(context).await?;
    let silent = instance.serve("beta", &context.mock(context.scenario().with(Behaviour::StillStarting))).await?;
    let (mut pending, directory) = instance.begin_session("project", &[&silent])?;
    if context.idle(context.options.timeout, silent.mock.until(|record| record.triggered_at.is_some())).await.is_none()
    {
        return skip("the agent starts no server before a prompt");
    }
    let response = pending
        .response_within(context.options.timeout / 2)
        .await
        .transpose()
        .or_undecided("the session could not be opened")?;
    let id = response.unwrap_or_default()["result"]["sessionId"].clone();
    if !id.is_string() || silent.mock.record.borrow().has_let_go() {
        return skip("the agent opens no session while its server is starting");
    }
    let closing = instance.begin_close(&Session { id, directory }).result(context.cleanup_limit());
    let (answer, time) = tokio::join!(closing, time_to_end(context, &silent));
    answer?;
    match time {
        Some(time) => Ok(Observations::from(format!("the server exits after {}", roughly(time)))
            .and("close-frees-promptly", promptly(context, "the closed session's server exits", time))),
        None => fail(
            "the agent stops the server",
            format!("{} after the session was closed, the server is still running", seconds(context.cleanup_limit())),
        ),
    }
}

async fn exit_ends_servers(context: &Context<'_>) -> Step<Observations> {
    let mut agents = Vec::new();
    for by_signal in [false, true] {
        let (instance, polite) = context.start().await?;
        let wrapped = instance.serve("beta", &context.wrapped_mock()).await?;
        context.connect(&instance, "project", &[&polite, &wrapped]).await?;
        agents.push((instance, by_signal));
    }
    let endings = agents.iter().map(|(instance, by_signal)| judge_exit(context, instance, *by_signal));
    let mut observed = Observations::default().summarized("no process is left after stdin is closed, or after SIGTERM");
    futures_util::future::join_all(endings).await.into_iter().for_each(|one| observed.merge(one));
    Ok(observed)
}

async fn judge_exit(context: &Context<'_>, instance: &Instance, by_signal: bool) -> Observations {
    let (process, cause) = (instance.process(), if by_signal { "SIGTERM" } else { "the end of its stdin" });
    context.trace.remark(if by_signal { "an agent gets SIGTERM" } else { "an agent's stdin is closed" });
    if by_signal {
        process.terminate()
    } else {
        instance.editor.pipes.close_stdin()
    }
    let Some((_, time)) = context.idle(context.cleanup_limit(), process.exited()).await else {
        let observed = format!("the agent is still running {} after {cause}", seconds(context.cleanup_limit()));
        return Observations::of(PRIMARY, fail("the agent exits", observed));
    };
    // A launcher may exit before the agent does.
    context.idle(context.options.timeout * 2, process.tree_ends_within(context.options.timeout)).await;
    let left: Vec<String> =
        process.tree().iter().map(|one| format!("* still running: {}", clip(&one.command))).collect();
    let observed = format!("after {cause} the agent exits, but processes that it started keep running");
    let clean =
        require(left.is_empty(), "no process is left", observed).map_err(|stop| stop.with_evidence(|| left, Vec::new));
    Observations::of(PRIMARY, Ok(()))
        .and("agent-exits-promptly", promptly(context, &format!("after {cause}, the agent exits"), time))
        .and("agent-leaves-no-process", clean)
}

async fn cycles_bounded(context: &Context<'_>) -> Verdict {
    if !cfg!(target_os = "linux") {
        return skip("file descriptors cannot be counted on this system");
    }
    let (instance, server) = start_one_that_closes(context).await?;
    let lists = |record: &Record| record.requests("tools/list").count();
    let (mut baseline, mut is_lazy) = (gauge::read(instance.process(), 0), false);
    for number in 0..WARM_UP + CYCLES {
        if number == WARM_UP {
            server.mock.reaches(A_MOMENT, Record::has_let_go).await;
            baseline = gauge::read(instance.process(), 0);
        }
        let before = lists(&server.mock.record.borrow());
        let session = instance.open("project", &[&server]).await.or_undecided("no session could be opened")?;
        // An agent that keeps a server for the next session need not ask it again.
        let time = if number == 0 { context.options.timeout / 2 } else { context.options.timeout / 10 };
        if is_lazy || (!server.mock.reaches(time, |record| lists(record) > before).await && number == 0) {
            is_lazy = true;
            if context.first_unused(&instance, &session, &[&server]).await?.is_some() {
                return undecided("the agent did not connect to a server");
            }
        }
        instance.begin_close(&session).result(instance.patience).await.or_undecided("no session could be opened")?;
    }
    let growth = || {
        let now = gauge::read(instance.process(), 0);
        [now.processes.saturating_sub(baseline.processes), now.descriptors.saturating_sub(baseline.descriptors)]
    };
    let settled = async {
        while growth().iter().any(|more| *more >= GROWTH) {
            sleep(POLL).await;
        }
    };
    match (context.idle(context.cleanup_limit(), settled).await, growth()) {
        (Some(((), time)), _) if time > context.options.timeout => {
            Ok(format!("releases the processes and file descriptors of {CYCLES} sessions, after {} s", time.as_secs()))
        }
        (Some(_), _) => Ok(format!("releases the processes and file descriptors of {CYCLES} sessions")),
        (None, [processes, descriptors]) => fail(
            "closed sessions leak no processes or file descriptors",
            format!(
                "{} after {CYCLES} more sessions, processes are up by {processes} and file descriptors by {descriptors}",
                seconds(context.cleanup_limit())
            ),
        ),
    }
}
