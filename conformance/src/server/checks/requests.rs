//! Requests and notifications of any method.

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::{NO_SUCH, Script, script};
use crate::revision::{ANY, STREAMABLE};
use crate::server::exchange::Call;
use crate::server::probe::Probe;
use crate::verdict::{Verdict, require};
use crate::wire::message::METHOD_NOT_FOUND;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "ids-echoed",
        ANY,
        AnySession,
        ids_echoed,
        "Sends four requests at once, with the ids 0, a negative one, a large one and a string."
    ),
    script!(
        "unknown-method-refused",
        ANY,
        AnySession,
        unknown_method_refused,
        "Calls a method that does not exist. Expects error -32601, and in 2026-07-28 over HTTP also status 404."
    ),
    script!(
        "unknown-notification-ignored",
        ANY,
        OwnServer,
        unknown_notification_ignored,
        "Sends a notification that does not exist, then a request, which must be the only thing answered."
    ),
    script!(
        "notification-gets-202",
        STREAMABLE,
        AnySession,
        notification_gets_202,
        "Posts a notification. Expects 202 without a body, or an error status."
    ),
    script!("batch-answered", ANY, OwnServer, batch_answered, "Sends two pings as one JSON-RPC batch."),
];

async fn ids_echoed(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let ids = [json!(0), json!(-7), json!(9_007_199_254_740_991_u64), json!("upheld é 1")];
    let calls = ids.clone().map(|id| {
        let mut request = session.idle_message();
        request["id"] = id;
        session.send(request)
    });
    for (id, answer) in ids.iter().zip(try_join_all(calls.iter().map(Call::answer)).await?) {
        let echoed = answer.response.as_ref().map_or(&Value::Null, |response| &response["id"]);
        let is_same = echoed == id || (id.is_number() && echoed.as_f64() == id.as_f64());
        require(is_same, format!("a response with the id {id}"), format!("{answer}, with the id {echoed}"))?;
    }
    Ok("4 ids came back as they were sent".into())
}

async fn unknown_method_refused(probe: &Probe) -> Verdict {
    let answer = probe.session().await?.ask(&format!("upheld/{NO_SUCH}"), json!({})).await?;
    match probe.is_modern() {
        true => answer.require_refusal(404, METHOD_NOT_FOUND, "an unknown method")?,
        false => answer.require_code(METHOD_NOT_FOUND, "an unknown method")?,
    }
    Ok(answer.to_string())
}

async fn unknown_notification_ignored(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    // An HTTP error status is a refusal that the transport allows.
    let answer = session.notify(&format!("notifications/{NO_SUCH}"), json!({})).await?;
    session.round_trip().await?;
    let is_answered = session.link.had_stray_response.get() || (!answer.is_refusal() && answer.response.is_some());
    require(!is_answered, "no response to a notification", "the notification was answered")?;
    Ok("not answered".into())
}

async fn notification_gets_202(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let method =
        if probe.is_modern() { format!("notifications/{NO_SUCH}") } else { "notifications/initialized".into() };
    let taken = session.link.acknowledgement.borrow().clone();
    let answer = match taken {
        Some(answer) => answer,
        None => session.notify(&method, json!({})).await?,
    };
    let is_right = (answer.status == Some(202) && answer.body.is_empty()) || answer.status >= Some(400);
    require(is_right, "HTTP 202 without a body, or an error status", format!("{method} got {answer}"))?;
    Ok(format!("HTTP {}", answer.status.unwrap_or_default()))
}

async fn batch_answered(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    session.link.provoked.set(true);
    let requests = [session.idle_message(), session.idle_message()];
    let expect = |request| Call {
        exchange: session.link.expect(request, &session.trace),
        task: None,
        deadline: session.timeout(),
    };
    let calls = requests.clone().map(expect);
    let batch = session.send(json!(requests));
    if batch.task.is_some() {
        let head = batch.head().await?;
        require(!head.is_refusal(), "an answer to each request of a batch", format!("the batch got {head}"))?;
    }
    try_join_all(calls.iter().map(Call::answer)).await?;
    Ok("both requests were answered".into())
}
