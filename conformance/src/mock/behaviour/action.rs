//! What a mock does in place of simply answering.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::questions::{self, Question, STATE, UNKNOWN_METHOD, input_required};
use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::scenario::Action;
use crate::mock::state::lock;
use crate::mock::writer::Writer;
use crate::revision::Transport;

pub(crate) const EVENT_ID: &str = "upheld-interrupted";
pub(crate) const RETRY: Duration = Duration::from_millis(1500);
pub(crate) const FLAPPING: Duration = Duration::from_secs(2);
/// Time for the start of a response to reach the client.
const IN_FLIGHT: Duration = Duration::from_millis(100);

pub(super) fn at(method: &str, action: Action) -> Rule {
    let is_done = AtomicBool::new(false);
    Rule::on(method, move |call| {
        call.next().instead(|response| {
            if is_done.swap(true, Ordering::Relaxed) {
                return Reply::Response(response);
            }
            call.mock.mark_trigger();
            perform(call, action, response)
        })
    })
}

fn perform(call: &Call, action: Action, response: Value) -> Reply {
    let capabilities = call.mock.record.borrow().announced.clone();
    let announced = questions::announced(&capabilities);
    match action {
        Action::Terminate | Action::Stall => Reply::Held(response),
        Action::Die => Reply::stream(response, |writer, _| die(writer)),
        Action::Interrupt => Reply::stream(response, interrupt),
        Action::Flap => Reply::stream(response, |writer, response| async move {
            if writer.mock.reaches(FLAPPING / 2, |record| record.streams_opened > 0).await {
                sleep(FLAPPING).await;
            }
            writer.respond(response).await;
        }),
        Action::Ask => {
            let basic = ["ping", UNKNOWN_METHOD].map(|method| Question::new(method, json!({})));
            let unannounced = questions::unannounced(&capabilities, call.mock.scenario.protocol.revision);
            let (connection, all) = (call.arrival.connection(), [basic.into(), announced, unannounced].concat());
            Reply::stream(response, |writer, response| async move {
                questions::ask(&writer, connection, all).await;
                writer.respond(response).await;
            })
        }
        Action::NeedInput => call.result(input_required(announced, Some(STATE))),
        Action::NeedInputOnly => call.result(input_required(announced, None)),
        Action::NeedRetry => call.result(input_required(Vec::new(), Some(STATE))),
    }
}

async fn interrupt(writer: Writer, response: Value) {
    let event = format!("id: {EVENT_ID}\nretry: {}\ndata:\n\n", RETRY.as_millis());
    lock(&writer.mock.owed).replace(response);
    writer.mock.trace.sent(&event);
    writer.mock.trace.remark("the stream is closed");
    writer.write(event.as_bytes()).await;
}

pub(super) async fn die(writer: Writer) {
    if writer.mock.scenario.protocol.transport != Transport::Stdio {
        writer.write(b": working\n\n").await;
        sleep(IN_FLIGHT).await;
    }
    writer.mock.trace.remark("the server crashes");
    writer.mock.update(|record| record.died = true);
    // Dropping the writer would end the stream in good order.
    writer.closed().await;
}
