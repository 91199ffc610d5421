//! Which servers a session has.

use serde_json::{Value, json};

use crate::agent::check::{Check, check};
use crate::agent::context::Context;
use crate::agent::instance::{Instance, Server, Session};
use crate::agent::model::Turn;
use crate::observations::Observations;
use crate::revision::STDIO;
use crate::verdict::{PRIMARY, Preparation, Step, require, skip};

pub(super) const CHECKS: &[Check] = &[
    check!(
        "agent-sessions-isolated",
        STDIO,
        sessions_isolated,
        "Opens four sessions: two in the same directory whose servers have the same name, one in that directory with no server, and one in another directory. Each must be offered only its own server's tools, and its calls must reach that server."
    ),
    check!(
        "agent-load-uses-given-servers",
        STDIO,
        load_uses_given_servers,
        "Closes a session if the agent supports that, and loads or resumes it with a different server. The new server must be started and its tools offered, and calls must no longer reach the old one."
    ),
];

/// Each server has the tool that the model calls, and one of these by which it is known.
const MARKS: [&str; 3] = ["upheld_ditto", "upheld_mimic", "upheld_parrot"];

/// What a session is called in a message, the session, and its server with that one's mark.
type Opened = (&'static str, Session, Option<(Server, &'static str)>);

async fn marked(context: &Context<'_>, instance: &Instance, name: &str, mark: &str) -> Step<Server> {
    let mock = context.mock(context.scenario());
    mock.add_tool(json!({ "name": mark, "description": "Tells upheld's mocks apart." }), Value::Null);
    instance.serve(name, &mock).await
}

async fn sessions_isolated(context: &Context<'_>) -> Step<Observations> {
    context.require_model()?;
    let (instance, _) = context.start().await?;
    let plans = [
        ("the first session", "project", Some(("alpha", MARKS[0]))),
        ("a session in the same directory with a server of the same name", "project", Some(("alpha", MARKS[1]))),
        ("a session in the same directory with no server", "project", None),
        ("a session in another directory", "other", Some(("beta", MARKS[2]))),
    ];
    let mut sessions: Vec<Opened> = Vec::new();
    for (title, directory, plan) in plans {
        let mut own = None;
        if let Some((name, mark)) = plan {
            own = Some((marked(context, &instance, name, mark).await?, mark));
        }
        let session = instance
            .open(directory, &Vec::from_iter(own.iter().map(|(server, _)| server)))
            .await
            .or_undecided(title)?;
        if let Some((server, _)) = own.as_ref().filter(|_| sessions.is_empty()) {
            instance
                .call(&session, server, "first call")
                .await
                .or_undecided("a call failed even with only one session")?;
        }
        sessions.push((title, session, own));
    }

    let mut observed = Observations::default().summarized("each of four sessions uses only its own server");
    // The first is asked last, when all the others have had their effect on it.
    for (number, (title, session, own)) in sessions.iter().enumerate().rev() {
        let (message, own_mark) = (format!("call of session {number}"), own.as_ref().map(|(_, mark)| *mark));
        let wanted = own.as_ref().and_then(|(server, _)| server.saying(&message));
        let is_ready = |turn: &Turn| own.is_none() || turn.is_called;
        let turn =
            instance.prompt_until(session, wanted, context.options.timeout, is_ready).await.or_undecided(title)?;
        let expected = "a session is offered the tools of its own servers, and of no others";
        let has_foreign = MARKS.iter().any(|mark| Some(*mark) != own_mark && turn.offers(mark));
        let offered =
            require(!has_foreign, expected, format!("{title} is offered another session's tools")).and_then(|()| {
                require(
                    own_mark.is_none_or(|mark| turn.offers(mark)),
                    expected,
                    format!("{title} is not offered its own tools"),
                )
            });
        observed.add(PRIMARY, context.shown(offered));
        if let Some((server, _)) = own.as_ref().filter(|_| turn.is_called) {
            let has_it = |server: &Server| server.mock.record.borrow().call_saying(&message).is_some();
            let is_astray = sessions.iter().filter_map(|(.., own)| own.as_ref()).any(|(other, _)| has_it(other));
            let fate = if is_astray { "reaches another session's server" } else { "reaches no server" };
            let reached = require(
                has_it(server),
                "a call reaches the session's own server",
                format!("a call from {title} {fate}"),
            );
            observed.add("session-calls-own-server", context.shown(reached));
        }
    }
    Ok(observed)
}

async fn load_uses_given_servers(context: &Context<'_>) -> Step<Observations> {
    let (instance, _) = context.start().await?;
    let methods: Vec<&'static str> =
        ["session/load", "session/resume"].into_iter().filter(|it| instance.has(it)).collect();
    if methods.is_empty() {
        return skip("the agent announces neither session/load nor session/resume");
    }
    let mut observed =
        Observations::default().summarized(format!("uses the new servers after {}", methods.join(" and ")));
    for method in methods {
        let old = marked(context, &instance, "alpha", MARKS[0]).await?;
        let new = marked(context, &instance, "beta", MARKS[1]).await?;
        let session = context.connect(&instance, &method.replace('/', "-"), &[&old]).await?;
        if instance.has("session/close") {
            instance
                .begin_close(&session)
                .result(instance.patience)
                .await
                .or_undecided("a call failed before the session was reopened")?;
        }
        instance.reopen(method, &session, &[&new]).await.or_undecided("the session cannot be opened again")?;
        let state = if instance.has("session/close") {
            "was closed"
        } else {
            "is still open, as the agent has no session/close,"
        };
        let expected = format!("a session that {state} uses the servers listed in {method}");
        let is_started = context.first_unused(&instance, &session, &[&new]).await?.is_none();
        let mut used = require(
            is_started,
            &expected,
            format!("the agent does not list the tools of the server given in {method}"),
        );
        if is_started && instance.has_model() {
            let turn = instance.prompt_until(&session, None, context.options.timeout, |turn| turn.offers(MARKS[1]));
            let is_offered = turn.await.or_undecided("a prompt failed")?.offers(MARKS[1]);
            used = require(
                is_offered,
                &expected,
                format!("the tools of the server given in {method} are not offered to the model"),
            );
            // An agent may keep the old definitions for the sake of a cache, and tell the model that they are void.
            instance.prompt(&session, old.saying("a late call")).await.or_undecided("a prompt failed")?;
            let is_dropped = old.mock.record.borrow().call_saying("a late call").is_none();
            let dropped =
                require(is_dropped, &expected, format!("after {method} a call still reaches the earlier server"));
            observed.add("loaded-session-drops-old-servers", context.shown(dropped));
        }
        observed.add(PRIMARY, context.shown(used));
    }
    Ok(observed)
}
