//! The sessions of Streamable HTTP.

use futures_util::future::try_join_all;
use hyper::Method;
use serde_json::json;

use crate::connection::Client;
use crate::connection::Intent;
use crate::revision::{HTTP, STREAMABLE};
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{Preparation, Verdict, require, skip, undecided};
use crate::wire::SESSION_HEADER;
use crate::wire::trace::clip;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "session-id-visible",
        STREAMABLE,
        AnySession,
        session_id_visible,
        "Checks that the session id has only visible ASCII characters."
    ),
    script!(
        "session-ids-unpredictable",
        STREAMABLE,
        OwnConnection,
        session_ids_unpredictable,
        "Opens two sessions. Their ids must differ in at least eight characters, which ids from a counter or a clock do not."
    ),
    script!("missing-session-400", STREAMABLE, AnySession, missing_session, "Sends a request without the session id."),
    script!(
        "unknown-session-404",
        STREAMABLE,
        AnySession,
        unknown_session,
        "Sends a request with a session id that was never issued."
    ),
    script!(
        "ended-session-404",
        STREAMABLE,
        OwnConnection,
        ended_session,
        "Ends a session with DELETE, and then uses its id."
    ),
    script!(
        "equal-ids-kept-apart",
        HTTP,
        OwnConnection,
        equal_ids_kept_apart,
        "Two clients send different requests with the same ids at once. Each must get its own answers."
    ),
];

async fn session_id_visible(client: &Client) -> Verdict {
    let id = client.session().await?.session_id()?;
    let is_visible = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic());
    require(is_visible, "only the characters 0x21 to 0x7E", format!("the session id {:?}", clip(&id)))?;
    Ok("the session id is visible ASCII".into())
}

async fn session_ids_unpredictable(client: &Client) -> Verdict {
    let one = client.session().await?.session_id()?;
    let other = client.session().await?.session_id()?;
    let differing = one.bytes().zip(other.bytes()).filter(|(a, b)| a != b).count();
    let observed = format!("two sessions got the ids {} and {}", clip(&one), clip(&other));
    require(differing >= 8, "ids that cannot be guessed from each other", observed)?;
    Ok("two session ids differ enough to look random".into())
}

async fn missing_session(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.session_id()?;
    let answer = session.send_invalid(session.harmless_request(), &[(SESSION_HEADER, None)]).head().await?;
    if !answer.is_refusal() {
        return skip("the server does not require its session id");
    }
    answer.require_status(400, "a request without the session id")?;
    Ok("HTTP 400".into())
}

async fn unknown_session(client: &Client) -> Verdict {
    let session = client.session().await?;
    // In the form of the real id, so that it is not refused as malformed.
    let other = |character: char| match character {
        '0'..='8' | 'a'..='e' | 'A'..='E' => char::from(character as u8 + 1),
        '9' | 'f' | 'F' => '0',
        other => other,
    };
    let id = session.session_id()?;
    let half = id.floor_char_boundary(id.len() / 2 + id.len() / 8);
    let made_up = if id.len() < 16 {
        NO_SUCH.to_owned()
    } else {
        id[..half].chars().chain(id[half..].chars().map(other)).collect()
    };
    let made_up = if made_up == id { NO_SUCH } else { &made_up };
    let call = session.send_invalid(session.harmless_request(), &[(SESSION_HEADER, Some(made_up))]);
    call.head().await?.require_status(404, "a session id that was never issued")?;
    Ok("HTTP 404".into())
}

async fn ended_session(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.session_id()?;
    let deleted = session.http(Method::DELETE, &[]).head().await.or_undecided("DELETE failed")?;
    match deleted.status {
        Some(405) => return skip("the server does not let a client end a session"),
        _ if deleted.is_refusal() => return undecided(format!("DELETE got {deleted}")),
        _ => {}
    }
    let answer = session.send_invalid(session.harmless_request(), &[]).head().await;
    session.connection.session_id.take();
    answer?.require_status(404, "the id of an ended session")?;
    Ok("HTTP 404".into())
}

async fn equal_ids_kept_apart(client: &Client) -> Verdict {
    let (one, other) = (client.session().await?, client.session().await?);
    let unknown = || other.send(other.message(&format!("upheld/{NO_SUCH}"), json!({}))).intended(Intent::NotFound);
    let succeeds = one
        .send(one.harmless_request())
        .answer()
        .await
        .or_undecided("a request failed even with only one client")?
        .result()
        .is_some();
    let fails = unknown().answer().await.or_undecided("a request failed even with only one client")?.error().is_some();
    if !(succeeds && fails) {
        return undecided("upheld found no two requests whose responses it could tell apart");
    }
    let calls: Vec<_> = (0..4).flat_map(|_| [one.send(one.harmless_request()), unknown()]).collect();
    for (index, answer) in try_join_all(calls.iter().map(|call| call.answer())).await?.iter().enumerate() {
        let observed = format!("{} got {answer}", calls[index].exchange.request["method"]);
        require(answer.result().is_some() == (index % 2 == 0), "each client gets its own answers", observed)?;
    }
    Ok("4 pairs of requests with equal ids each got their own responses".into())
}
