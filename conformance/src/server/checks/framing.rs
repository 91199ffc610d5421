//! Input that is unusual or broken.

use std::time::Duration;

use serde_json::json;

use crate::connection::Call;
use crate::connection::Client;
use crate::revision::{ANY, STDIO};
use crate::server::script::{Script, script};
use crate::verdict::{Verdict, require, undecided};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "malformed-input-survived",
        ANY,
        OwnServer,
        malformed_input_survived,
        "Sends invalid JSON, and JSON that is not a JSON-RPC message. Over HTTP the server must reject each. On any transport it must keep working."
    ),
    script!(
        "large-request-read",
        ANY,
        OwnServer,
        large_request_read,
        "Sends a request of over 1 MiB. Over HTTP the server may reject it with a 4xx status."
    ),
    script!(
        "split-request-read",
        STDIO,
        OwnServer,
        split_request_read,
        "Sends a request in two writes, split inside a UTF-8 character of its id, and ends it with CRLF."
    ),
];

/// Long enough for a reader to see the first part alone.
const GAP: Duration = Duration::from_millis(50);

async fn malformed_input_survived(client: &Client) -> Verdict {
    let session = client.session().await?;
    for input in [r#"{"jsonrpc":"2.0","method":"#, r#"{"upheld":true}"#] {
        let call = session.send_malformed(input.as_bytes());
        if call.task.is_some() {
            let head = call.head().await?;
            // HTTP+SSE may take the POST and complain on its stream.
            let says_so = head.is_refusal()
                || session.connection.post_url.get().is_some()
                || call.answer().await.is_ok()
                || !call.so_far().related.is_empty();
            require(says_so, "an error for malformed input", format!("{input} got {head}"))?;
        }
        session.round_trip().await?;
    }
    Ok("the server keeps working".into())
}

async fn large_request_read(client: &Client) -> Verdict {
    let session = client.session().await?;
    let mut request = session.harmless_request();
    request["params"]["_meta"]["dev.upheld/padding"] = "x".repeat((1 << 20) + 1024).into();
    let call = session.send(request);
    let seen = match call.answer().await {
        Ok(answer) if answer.status >= Some(500) => {
            return crate::verdict::fail("an answer or HTTP 413", answer.to_string());
        }
        Ok(answer) if !answer.is_refusal() => "read".to_owned(),
        // A server that refuses early may close the connection while the body is still being sent.
        Err(stop) if call.task.is_none() || call.so_far().ended.is_none() => return Err(stop),
        _ => "refused".to_owned(),
    };
    session.round_trip().await?;
    Ok(format!("a request of 1 MiB is {seen}, and the server keeps working"))
}

async fn split_request_read(client: &Client) -> Verdict {
    let session = client.session().await?;
    let Some(pipes) = session.connection.pipes.get() else { return undecided("the server has no stdin") };
    let mut request = session.harmless_request();
    request["id"] = json!("split-€");
    let line = format!("{request}\r\n");
    let call =
        Call { exchange: session.connection.expect(request, &session.trace), task: None, deadline: session.timeout() };
    let (start, rest) = line.as_bytes().split_at(line.find('€').unwrap_or_default() + 1);
    session.connection.sent_invalid.set(true);
    session.trace.sent(&line);
    session.trace.remark("sent in two writes, split inside the character €");
    pipes.write(start.to_vec());
    tokio::time::sleep(GAP).await;
    pipes.write(rest.to_vec());
    call.answer().await?;
    Ok("the id came back intact".into())
}
