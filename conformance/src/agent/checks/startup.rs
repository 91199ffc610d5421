//! How an agent starts a session's servers, and what it does about one that does not come up.

use serde_json::json;

use crate::agent::check::{Check, check};
use crate::agent::context::Context;
use crate::agent::instance::{Instance, Server, Session, unprepared};
use crate::harness::HEADERS;
use crate::mock::scenario::{Behaviour, Scenario};
use crate::observations::Observations;
use crate::revision::{ANY, STDIO, Transport};
use crate::verdict::{Preparation, Step, Verdict, count, fail, require, seconds, undecided};
use crate::wire::trace::{brief, clip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "agent-servers-started",
        ANY,
        servers_started,
        "Gives a session two servers. The agent must list the tools of each, and pass each its arguments and environment variables, or its headers."
    ),
    check!(
        "agent-survives-failed-server",
        STDIO,
        survives_failed_server,
        "Gives a session a command that does not exist, one that exits at once, and a working server. The agent must open the session with the working server, or refuse the session and keep running."
    ),
    check!(
        "agent-survives-silent-server",
        STDIO,
        survives_silent_server,
        "Gives a session a server that never answers `initialize`. Another session must work meanwhile, and the agent must eventually open or refuse this one."
    )
    .waits(),
];

const ARGUMENTS: [&str; 2] = ["--upheld-mark", "two words"];
const VARIABLE: (&str, &str) = ("UPHELD_MARK", "it's here");

async fn servers_started(context: &Context<'_>) -> Step<Observations> {
    let scenario = match context.protocol.transport {
        Transport::Sse => {
            Scenario::new(context.protocol).agreeable().with(Behaviour::Sse).with(Behaviour::RefusePosts(405))
        }
        _ => context.scenario(),
    };
    let (instance, first) = context.start_with(scenario.clone()).await?;
    let mut second = instance.serve("beta", &context.mock(scenario)).await?;
    let notes = instance.harness.directory("notes").map_err(unprepared)?;
    if let Some(command) = second.entry["command"].as_str() {
        let script =
            format!("#!/bin/sh\nprintf '%s\\n' \"$@\" \"${}\" >\"$0.given\"\nexec {}\n", VARIABLE.0, quoted(command));
        crate::home::write_script(&notes.join("server"), &script).map_err(unprepared)?;
        let (command, env) = (notes.join("server"), json!([{ "name": VARIABLE.0, "value": VARIABLE.1 }]));
        second.entry = json!({ "name": "beta", "command": command.to_string_lossy(), "args": ARGUMENTS, "env": env });
    }
    let session = instance.open("project", &[&first, &second]).await?;
    if let Some(unused) = context.first_unused(&instance, &session, &[&first, &second]).await? {
        context.trace.remark(&format!(
            "the server {} has received {}",
            unused.entry["name"],
            count(unused.mock.record.borrow().messages().count(), "message")
        ));
        return fail(
            "the agent connects to each listed server",
            "the agent did not list the tools of one server, even for a prompt",
        );
    }
    let settings = match context.protocol.transport {
        Transport::Stdio => {
            let given = std::fs::read_to_string(notes.join("server.given")).map_err(unprepared)?;
            let mut arguments = Vec::from_iter(given.lines());
            let (value, (name, wanted)) = (arguments.pop().unwrap_or_default(), VARIABLE);
            let observed = format!("the server gets the arguments {}", brief(&json!(arguments)));
            require(arguments == ARGUMENTS, format!("the arguments {}", json!(ARGUMENTS)), observed).and(require(
                value == wanted,
                format!("`{name}={wanted}`"),
                format!("the server gets `{name}={}`", clip(value)),
            ))
        }
        _ => has_headers(&second),
    };
    let observed = Observations::from("connects to both servers, with their settings".to_owned());
    Ok(observed.and("agent-passes-server-settings", settings))
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

fn has_headers(server: &Server) -> Step<()> {
    for arrival in server.mock.record.borrow().messages() {
        for (name, value) in HEADERS {
            let observed = format!("{} has `{name}: {}`", arrival.name(), arrival.header(name));
            require(arrival.header(name) == value, format!("`{name}: {value}` on every request"), observed)?;
        }
    }
    Ok(())
}

/// Requires that the session gets its server's tool, as far as that can be seen.
async fn require_use(context: &Context<'_>, instance: &Instance, session: &Session, server: &Server) -> Step<()> {
    match instance.has_model() {
        true => instance.call(session, server, "first call").await.map(drop),
        false => context.first_unused(instance, session, &[server]).await.map(drop),
    }
}

async fn survives_failed_server(context: &Context<'_>) -> Verdict {
    let (instance, control) = context.start().await?;
    let session = instance.open("control", &[&control]).await.or_undecided("no session could be opened")?;
    require_use(context, &instance, &session, &control)
        .await
        .or_undecided("setup failed even with only a working server")?;

    let good = instance.serve("beta", &context.mock(context.scenario())).await?;
    let failing = |name: &str, command: &str, args: &[&str]| Server {
        entry: json!({ "name": name, "command": command, "args": args, "env": [] }),
        ..good.clone()
    };
    let (missing, exiting) =
        (failing("missing", "/upheld/no-such-server", &[]), failing("exiting", "/bin/sh", &["-c", "exit 1"]));
    let (pending, directory) = instance.begin_session("project", &[&missing, &exiting, &good])?;
    let id = pending.response(instance.patience).await?["result"]["sessionId"].take();
    if id.is_null() {
        require_use(context, &instance, &instance.open("project", &[&good]).await?, &good).await?;
        return Ok("refuses the session, and opens the next".into());
    }
    require_use(context, &instance, &Session { id, directory }, &good).await?;
    Ok("opens the session with the working server".into())
}

async fn survives_silent_server(context: &Context<'_>) -> Step<Observations> {
    let (instance, good) = context.start().await?;
    let other = instance.open("other", &[&good]).await.or_undecided("no session could be opened")?;
    require_use(context, &instance, &other, &good)
        .await
        .or_undecided("setup failed even with only a working server")?;
    let silent = instance.serve("beta", &context.mock(context.scenario().with(Behaviour::StillStarting))).await?;
    let (pending, directory) = instance.begin_session("project", &[&silent])?;

    let own_limit = context.options.client_timeout.map(|timeout| timeout + context.options.timeout);
    let limit = own_limit.unwrap_or(context.cleanup_limit());
    let served = async {
        let id = pending.response(limit * 2).await?["result"]["sessionId"].take();
        if id.is_string() && instance.has_model() {
            instance.begin_prompt(&Session { id, directory }, None)?.pending.response(limit * 2).await?;
        }
        Step::Ok(())
    };
    let meanwhile = async {
        if !silent.mock.reaches(instance.patience, |record| record.triggered_at.is_some()).await {
            return undecided("the agent did not start the server");
        }
        let answered = match instance.has_model() {
            true => instance.call(&other, &good, "second call").await.map(drop),
            false => instance.open("third", &[]).await.map(drop),
        };
        context.shown(answered.map_err(|stop| stop.about("another session")))
    };
    let (served, meanwhile) = tokio::join!(context.idle(limit, served), meanwhile);
    let waiting = format!("the session is still waiting for its server after {}", seconds(limit));
    let served = match served {
        Some((served, time)) => served.map(|()| format!("continues without the silent server after {}", seconds(time))),
        None if own_limit.is_some() => fail("the agent gives up on the server", waiting),
        None => undecided(format!("{waiting}; pass the agent's own timeout as `--client-timeout`")),
    };
    Ok(Observations::from(served).and("silent-server-spares-other-sessions", meanwhile))
}
