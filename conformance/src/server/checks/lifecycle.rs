//! The handshake of the revisions up to 2025-11-25.

use serde_json::{Value, json};

use crate::Revision;
use crate::connection::Client;
use crate::connection::all_features;
use crate::revision::ANY;
use crate::server::script::{NEVER_A_REVISION, Script, script};
use crate::verdict::{Preparation, Verdict, fail, require, skip};
use crate::wire::message::{CLIENT_FEATURES, INVALID_PARAMS, UNSUPPORTED_VERSION, is_empty_result};
use crate::wire::trace::brief;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "version-negotiated",
        ANY,
        OwnConnection,
        version_negotiated,
        "Asks for a revision that does not exist. The server must offer one that it speaks, or refuse with error -32602."
    ),
    script!(
        "newest-version-offered",
        ANY,
        OwnConnection,
        newest_version_offered,
        "Asks for a revision that does not exist. The revision that the server offers instead must not be older than the one being tested."
    ),
    script!(
        "no-requests-before-initialized",
        ANY,
        OwnConnection,
        no_requests_before_initialized,
        "Announces roots, sampling and elicitation, delays `notifications/initialized`, and pings twice. The server must send only pings and logs meanwhile."
    ),
    script!("ping-answered", ANY, AnySession, ping_answered, "Sends `ping` and expects an empty result."),
];

async fn version_negotiated(client: &Client) -> Verdict {
    let answer = client.try_version(NEVER_A_REVISION).await?;
    let expected = format!("a revision that the server speaks, in answer to {NEVER_A_REVISION}");
    match answer.result().map(|result| &result["protocolVersion"]) {
        Some(offer) if offer == NEVER_A_REVISION => fail(expected, format!("the server accepts {NEVER_A_REVISION}")),
        Some(version @ Value::String(offer)) if Revision::legacy(version).is_some() => {
            Ok(format!("offers {offer} instead"))
        }
        Some(offer) => fail(expected, format!("the server offers {}", brief(offer))),
        // The specification's own example of an error is this refusal.
        None if matches!(answer.code(), Some(INVALID_PARAMS | UNSUPPORTED_VERSION)) => {
            Ok(format!("refuses with {answer}"))
        }
        None => fail(expected, format!("initialize got {answer}")),
    }
}

async fn newest_version_offered(client: &Client) -> Verdict {
    let answer = client.try_version(NEVER_A_REVISION).await.or_undecided("initialize failed")?;
    let offer = answer.result().and_then(|result| Revision::legacy(&result["protocolVersion"]));
    let Some(offer) = offer else { return skip("the server offers no revision in place of an unknown one") };
    let spoken = client.connector.protocol.revision;
    require(
        offer >= spoken,
        "the server offers its newest revision",
        format!("the server offers {offer}, although it speaks {spoken}"),
    )?;
    Ok(format!("offers {offer}"))
}

async fn no_requests_before_initialized(client: &Client) -> Verdict {
    let opened = client.open_with(|session| {
        session.connection.features.replace(all_features(session.revision()));
        session.opening_message()
    });
    let (session, answer) = opened.await.or_undecided("initialize failed")?;
    answer.into_result("initialize").or_undecided("the handshake failed")?;
    for _ in 0..2 {
        session.send(session.harmless_request()).answer().await.or_undecided("ping is not answered this early")?;
    }
    let heard = session.connection.heard.borrow();
    match CLIENT_FEATURES.iter().find(|(method, _)| heard.contains(*method)) {
        Some((method, _)) => {
            fail("only pings and logs before `notifications/initialized`", format!("the server sent {method}"))
        }
        None => Ok("waits for `notifications/initialized`".into()),
    }
}

async fn ping_answered(client: &Client) -> Verdict {
    let result = client.session().await?.ask("ping", json!({})).await?.into_result("ping")?;
    require(is_empty_result(&result), "an empty result", format!("the result {}", brief(&result)))?;
    Ok("an empty result".into())
}
