//! Every legal way to write a message. One run has them all; only if that goes wrong does each get its own.

use std::rc::Rc;

use super::{Check, check};
use crate::client::stage::Stage;
use crate::client::trial::Trial;
use crate::mock::catalog::{MARK, SPLIT_CURSOR};
use crate::mock::plan::{Plan, Spelling};
use crate::revision::{ANY, STREAMABLE, Transport};
use crate::verdict::{Preparation, Step, Verdict, require, undecided};
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!("sse-replies-read", STREAMABLE, reads(Spelling::STREAM, "replies as event streams"),
        "Answers each request with an event stream, where the other runs answer with JSON.").waits(),
    check!("sse-crlf-read", STREAMABLE, reads(Spelling::CRLF, "lines that end in CRLF"), "Ends the lines of each event with CRLF.").once(),
    check!("sse-cr-read", STREAMABLE, reads(Spelling::CR, "lines that end in CR"), "Ends the lines of each event with CR alone.").once().waits(),
    check!("sse-multiline-data-read", STREAMABLE, reads(Spelling::MULTILINE, "data over several lines"),
        "Spreads each message over two `data` lines.").once(),
    check!("sse-no-space-read", STREAMABLE, reads(Spelling::TIGHT, "fields without a space"), "Writes no space after a field's colon.").once(),
    check!("sse-foreign-events-ignored", STREAMABLE, reads(Spelling::FOREIGN, "comments and foreign events"),
        "Puts comments and an event of another type before each message.").once(),
    check!("sse-priming-event-ignored", STREAMABLE, reads(Spelling::PRIMED, "an empty priming event"),
        "Opens each stream with an id and empty data."),
    check!("large-message-read", ANY, reads(Spelling::LARGE, "a message of 2 MiB"), "Pads each result to 2 MiB.").once(),
    check!("stray-notifications-ignored", ANY, reads(Spelling::CHATTY, "notifications that concern nothing"),
        "Sends an unknown notification, and a cancellation of nothing, before each result.").once(),
    check!("split-character-read", ANY, split_character_read,
        "Cuts a cursor and the result inside a character. It must be whole in the next request, or in the client's output.").once(),
];

/// A trial with `spelling` in it, in which the client did its usual work.
async fn working_trial(stage: &Stage<'_>, spelling: Spelling, what: &str) -> Step<Rc<Trial>> {
    let expected = format!("the client does its usual work, given {what}");
    let attempt = async |spelling| {
        let trial = stage.trial(Plan { spelling, ..stage.plan() }).await?;
        stage.require_as_usual(&trial, &expected).await.map(|()| trial)
    };
    stage.work().await?;
    if Spelling::MIXED.has(spelling)
        && let Ok(trial) = attempt(Spelling::MIXED).await
    {
        return Ok(trial);
    }
    let alone = attempt(spelling).await;
    if alone.is_err() && spelling != Spelling::STREAM && stage.dialect.transport != Transport::Stdio {
        attempt(Spelling::STREAM).await.or_undecided("no event stream is read at all")?;
        return attempt(spelling).await;
    }
    alone
}

async fn reads(stage: &Stage<'_>, spelling: Spelling, what: &str) -> Verdict {
    working_trial(stage, spelling, what).await?;
    Ok(format!("works with {what}"))
}

async fn split_character_read(stage: &Stage<'_>) -> Verdict {
    let baseline = stage.baseline().await?;
    let trial = working_trial(stage, Spelling::SPLIT, "a character split between two writes").await?;
    let expected = "the character € arrives whole";
    let cursor = trial
        .record
        .messages()
        .find_map(|arrival| arrival.message["params"].get("cursor").filter(|cursor| cursor.is_string()));
    if let Some(cursor) = cursor {
        require(cursor == SPLIT_CURSOR, expected, format!("the cursor came back as {}", brief(cursor)))?;
    }
    // However the client escapes it, it must do so as it did when the character came in one piece.
    let printed = |trial: &Trial| {
        Some(
            trial.stdout.rsplit_once(MARK)?.1.chars().take_while(|c| !"\"'\n".contains(*c)).take(7).collect::<String>(),
        )
    };
    match (printed(&baseline), printed(&trial)) {
        (Some(usual), Some(now)) => require(usual == now, expected, format!("the client printed `{MARK}{now}`"))?,
        _ if cursor.is_none() => return undecided("the client neither prints the result nor follows a cursor"),
        _ => {}
    }
    Ok("the character arrives whole".into())
}
