//! Every legal way to write a message. One run has them all; only if that goes wrong does each get its own.

use std::rc::Rc;

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::behaviour::features::MARK;
use crate::mock::behaviour::pages::SPLIT_CURSOR;
use crate::mock::scenario::{Framing, Scenario};
use crate::pattern;
use crate::revision::{ANY, STREAMABLE, Transport};
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip, undecided};
use crate::wire::trace::{brief, clip};

pub(super) const CHECKS: &[Check] = &[
    check!("sse-replies-read", STREAMABLE, reads(Framing::STREAM, "responses sent as event streams"),
        "Answers each request with an event stream instead of JSON.").waits(),
    check!("sse-crlf-read", STREAMABLE, reads(Framing::CRLF, "lines that end in CRLF"), "Ends the lines of each event with CRLF.").once(),
    check!("sse-cr-read", STREAMABLE, reads(Framing::CR, "lines that end in CR"), "Ends the lines of each event with CR alone.").once().waits(),
    check!("sse-multiline-data-read", STREAMABLE, reads(Framing::MULTILINE, "data over several lines"),
        "Spreads each message over two `data` lines.").once(),
    check!("sse-no-space-read", STREAMABLE, reads(Framing::TIGHT, "fields without a space"), "Writes no space after a field's colon.").once(),
    check!("sse-foreign-events-ignored", STREAMABLE, reads(Framing::FOREIGN, "comments and events of another type"),
        "Puts comments and an event of another type before each message.").once(),
    check!("sse-priming-event-ignored", STREAMABLE, priming_event_ignored,
        "Starts each stream with a priming event: an id and empty data. The client must work as usual, and log no additional error."),
    check!("unknown-completion-ignored", ANY, unknown_completion_ignored,
        "Sends a client that supports URL elicitation a completion notification for an elicitation that it never received."),
    check!("large-message-read", ANY, reads(Framing::LARGE, "a message of 2 MiB"), "Pads each result to 2 MiB.").once(),
    check!("stray-notifications-ignored", ANY, reads(Framing::CHATTY, "irrelevant notifications"),
        "Sends an unknown notification, and a cancellation of a request that does not exist, before each result.").once(),
    check!("split-character-read", ANY, split_character_read,
        "Splits a cursor and the result across two writes, in the middle of a UTF-8 character. The character must be intact in the client's next request or in its output.").once(),
];

/// A trial with `framing` in it, in which the client did its usual work.
async fn working_trial(context: &Context<'_>, framing: Framing, what: &str) -> Step<Rc<Trial>> {
    let attempt = async |framing| {
        let trial = context.trial(Scenario { framing, ..context.scenario() }).await?;
        context.require_as_usual(&trial, what).await.map(|()| trial)
    };
    context.work().await?;
    if Framing::MIXED.has(framing)
        && let Ok(trial) = attempt(Framing::MIXED).await
    {
        return Ok(trial);
    }
    let alone = attempt(framing).await;
    if alone.is_err() && framing != Framing::STREAM && context.protocol.transport != Transport::Stdio {
        attempt(Framing::STREAM).await.or_undecided("the client cannot read even a plain event stream")?;
        return attempt(framing).await;
    }
    alone
}

async fn reads(context: &Context<'_>, framing: Framing, what: &str) -> Verdict {
    working_trial(context, framing, what).await?;
    Ok(format!("works with {what}"))
}

async fn priming_event_ignored(context: &Context<'_>) -> Verdict {
    let errors = |trial: &Trial| -> Vec<String> {
        let is_error = |line: &&str| ["error", "exception"].iter().any(|word| line.to_lowercase().contains(word));
        trial.stderr.lines().filter(is_error).map(|line| line.trim().to_owned()).collect()
    };
    let new_error = |trial: &Trial, control: &Trial| {
        let usual: Vec<String> = errors(control).iter().map(|line| pattern::of(line)).collect();
        errors(trial).into_iter().find(|line| !usual.contains(&pattern::of(line)))
    };
    let (baseline, mixed) =
        (context.baseline().await?, working_trial(context, Framing::PRIMED, "an empty priming event").await?);
    if new_error(&mixed, &baseline).is_some() {
        let control = context.trial(Scenario { framing: Framing::STREAM, ..context.scenario() }).await?;
        let primed = context.trial(Scenario { framing: Framing::PRIMED, ..context.scenario() }).await?;
        if let Some(line) = new_error(&primed, &control) {
            let observed = format!("given an empty priming event, the client logs `{}`", clip(&line));
            return fail("the client ignores an event with empty data", observed);
        }
    }
    Ok("works with an empty priming event".into())
}

async fn unknown_completion_ignored(context: &Context<'_>) -> Verdict {
    if context.baseline().await?.record.announced["elicitation"]["url"].is_null() {
        return skip("the client does not support URL elicitation");
    }
    reads(context, Framing::UNKNOWN_COMPLETION, "the completion of an unknown elicitation").await
}

async fn split_character_read(context: &Context<'_>) -> Verdict {
    let baseline = context.baseline().await?;
    let (worked, expected) = (
        working_trial(context, Framing::SPLIT, "a character split between two writes").await,
        "the character € arrives intact",
    );
    // A broken cursor ends the client's work, and is the cause to name.
    let trial = match &worked {
        Ok(trial) => trial.clone(),
        Err(_) => context.trial(Scenario { framing: Framing::SPLIT, ..context.scenario() }).await?,
    };
    let cursor = trial
        .record
        .messages()
        .find_map(|arrival| arrival.message["params"].get("cursor").filter(|cursor| cursor.is_string()));
    if let Some(cursor) = cursor {
        let observed =
            format!("a character split between two writes was corrupted: the cursor came back as {}", brief(cursor));
        require(cursor == SPLIT_CURSOR, expected, observed)?;
    }
    worked?;
    // However the client escapes it, it must do so as it did when the character came in one piece.
    let printed = |trial: &Trial| {
        Some(
            trial.stdout.rsplit_once(MARK)?.1.chars().take_while(|c| !"\"'\n".contains(*c)).take(7).collect::<String>(),
        )
    };
    match (printed(&baseline), printed(&trial)) {
        (Some(usual), Some(now)) => require(
            usual == now,
            expected,
            format!("a character split between two writes was corrupted: the client printed `{MARK}{now}`"),
        )?,
        _ if cursor.is_none() => return undecided("the client neither prints the result nor follows a cursor"),
        _ => {}
    }
    Ok("the character arrives intact".into())
}
