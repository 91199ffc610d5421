//! The handshake of the revisions up to 2025-11-25.

use serde_json::{Value, json};

use super::{Script, script};
use crate::Revision;
use crate::revision::ANY;
use crate::server::exchange::Answer;
use crate::server::probe::Probe;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{CLIENT_FEATURES, INVALID_PARAMS, UNSUPPORTED_VERSION};
use crate::wire::trace::brief;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "version-negotiated",
        ANY,
        OwnConnection,
        version_negotiated,
        "Asks for a revision that never existed. The server must offer one that it speaks, or refuse with error -32602."
    ),
    script!(
        "newest-version-offered",
        ANY,
        OwnConnection,
        newest_version_offered,
        "Asks for a revision that never existed, and compares the offer with the revision being judged."
    ),
    script!(
        "no-requests-before-initialized",
        ANY,
        OwnConnection,
        no_requests_before_initialized,
        "Announces roots, sampling and elicitation, holds back `notifications/initialized`, and pings twice."
    ),
    script!("ping-answered", ANY, AnySession, ping_answered, "Sends `ping` and expects an empty result."),
];

pub(super) const NEVER_A_REVISION: &str = "1999-01-01";

async fn ask_for_the_unknown(probe: &Probe) -> Step<Answer> {
    let (session, answer) = probe.open_with(|session| session.initialize_message(NEVER_A_REVISION)).await?;
    session.close().await;
    Ok(answer)
}

async fn version_negotiated(probe: &Probe) -> Verdict {
    let answer = ask_for_the_unknown(probe).await?;
    let expected = format!("a revision that the server speaks, in answer to {NEVER_A_REVISION}");
    match answer.result().map(|result| &result["protocolVersion"]) {
        Some(offer) if offer == NEVER_A_REVISION => fail(expected, format!("it agrees to {NEVER_A_REVISION}")),
        Some(Value::String(offer)) if offer.parse::<Revision>().is_ok() => Ok(format!("offers {offer} instead")),
        Some(offer) => fail(expected, format!("it offers {}", brief(offer))),
        // The specification's own example of an error is this refusal.
        None if matches!(answer.code(), Some(INVALID_PARAMS | UNSUPPORTED_VERSION)) => {
            Ok(format!("refuses with {answer}"))
        }
        None => fail(expected, format!("initialize got {answer}")),
    }
}

async fn newest_version_offered(probe: &Probe) -> Verdict {
    let answer = ask_for_the_unknown(probe).await.or_undecided("initialize")?;
    let offer = answer.result().and_then(|result| Revision::legacy(&result["protocolVersion"]));
    let Some(offer) = offer else { return skip("the server offers no revision in place of an unknown one") };
    let spoken = probe.pass.dialect.revision;
    require(offer >= spoken, "its newest revision", format!("it offers {offer}, though it speaks {spoken}"))?;
    Ok(format!("offers {offer}"))
}

async fn no_requests_before_initialized(probe: &Probe) -> Verdict {
    let opened = probe.open_with(|session| {
        session.link.announces_features.set(true);
        let mut message = session.opening_message();
        message["params"]["capabilities"] = json!({ "roots": {}, "sampling": {}, "elicitation": {} });
        message
    });
    let (session, answer) = opened.await.or_undecided("initialize")?;
    answer.into_result("initialize").or_undecided("the handshake failed")?;
    for _ in 0..2 {
        session.send(session.idle_message()).answer().await.or_undecided("ping is not answered this early")?;
    }
    let heard = session.link.heard.borrow();
    match CLIENT_FEATURES.iter().find(|(method, _)| heard.contains(*method)) {
        Some((method, _)) => {
            fail("only pings and logs before `notifications/initialized`", format!("it sent {method}"))
        }
        None => Ok("waits for `notifications/initialized`".into()),
    }
}

async fn ping_answered(probe: &Probe) -> Verdict {
    let result = probe.session().await?.ask("ping", json!({})).await?.into_result("ping")?;
    let is_empty =
        result.as_object().is_some_and(|fields| fields.keys().all(|key| key == "_meta" || key == "resultType"));
    require(is_empty, "an empty result", format!("the result {}", brief(&result)))?;
    Ok("an empty result".into())
}
