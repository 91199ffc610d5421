//! Requests and notifications of any method.

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::connection::Call;
use crate::connection::Client;
use crate::observations::Observations;
use crate::revision::{ANY, STREAMABLE};
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{Step, Verdict, require};
use crate::wire::message::METHOD_NOT_FOUND;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "ids-echoed",
        ANY,
        AnySession,
        ids_echoed,
        "Sends four requests at once, whose ids are 0, a negative number, a large number and a string."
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
        "Sends an unknown notification, and then a request. The server must answer only the request."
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

async fn ids_echoed(client: &Client) -> Verdict {
    let session = client.session().await?;
    let ids = [json!(0), json!(-7), json!(9_007_199_254_740_991_u64), json!("upheld é 1")];
    let calls = ids.clone().map(|id| {
        let mut request = session.harmless_request();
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

async fn unknown_method_refused(client: &Client) -> Step<Observations> {
    let answer = client.session().await?.ask_in_vain(&format!("upheld/{NO_SUCH}"), json!({})).await?;
    let observed =
        Observations::of("unknown-method-is-32601", answer.require_code(METHOD_NOT_FOUND, "an unknown method"));
    Ok(observed
        .and("unknown-method-is-404", answer.require_status(404, "an unknown method"))
        .summarized(answer.to_string()))
}

async fn unknown_notification_ignored(client: &Client) -> Verdict {
    let session = client.session().await?;
    // An HTTP error status is a refusal that the transport allows.
    let answer = session.notify(&format!("notifications/{NO_SUCH}"), json!({})).await?;
    session.round_trip().await?;
    let is_answered =
        session.connection.had_stray_response.get() || (!answer.is_refusal() && answer.response.is_some());
    require(!is_answered, "no response to a notification", "the notification was answered")?;
    Ok("the notification got no response".into())
}

async fn notification_gets_202(client: &Client) -> Verdict {
    let session = client.session().await?;
    let method =
        if client.is_modern() { format!("notifications/{NO_SUCH}") } else { "notifications/initialized".into() };
    let taken = session.connection.acknowledgement.borrow().clone();
    let answer = match taken {
        Some(answer) => answer,
        None => session.notify(&method, json!({})).await?,
    };
    let is_right = (answer.status == Some(202) && answer.body.is_empty()) || answer.status >= Some(400);
    require(is_right, "HTTP 202 without a body, or an error status", format!("{method} got {answer}"))?;
    Ok(format!("HTTP {}", answer.status.unwrap_or_default()))
}

async fn batch_answered(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.connection.sent_invalid.set(true);
    let requests = [session.harmless_request(), session.harmless_request()];
    let expect = |request| Call {
        exchange: session.connection.expect(request, &session.trace),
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
