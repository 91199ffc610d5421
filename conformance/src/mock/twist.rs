//! What a mock does in place of simply answering.

use std::sync::PoisonError;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::Mock;
use super::outlet::Outlet;
use super::plan::Twist;
use crate::revision::Transport;
use crate::wire::message::{self, CLIENT_FEATURES};

pub(crate) const UNKNOWN_METHOD: &str = "upheld/no-such-method";
pub(crate) const EVENT_ID: &str = "upheld-interrupted";
pub(crate) const RETRY: Duration = Duration::from_millis(1500);
pub(crate) const FLAPPING: Duration = Duration::from_secs(2);
pub(crate) const STATE: &str = " opaque+/= {\"n\": 01} ";
/// Time for the start of a response to reach the client.
const IN_FLIGHT: Duration = Duration::from_millis(100);

/// The requests that a client with these capabilities must serve, as method and parameters.
pub(crate) fn feature_requests(announced: &Value) -> Vec<(&'static str, Value)> {
    let params = |capability: &str| match capability {
        "sampling" => Some(
            json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": "Say yes." } }], "maxTokens": 8 }),
        ),
        // A client that takes only URLs would open one.
        "elicitation" if announced[capability].get("url").is_some() && announced[capability].get("form").is_none() => {
            None
        }
        "elicitation" => {
            Some(json!({ "message": "Go on?", "requestedSchema": { "type": "object", "properties": {} } }))
        }
        _ => Some(json!({})),
    };
    let offered = CLIENT_FEATURES.into_iter().filter(|(_, capability)| announced[capability].is_object());
    offered.filter_map(|(method, capability)| Some((method, params(capability)?))).collect()
}

/// Asks for all that the client announces, under keys that are the methods' names.
pub(super) fn input_required(announced: &Value) -> Value {
    let mut result = json!({ "resultType": "input_required", "requestState": STATE });
    for (method, params) in feature_requests(announced) {
        result["inputRequests"][method] = json!({ "method": method, "params": params });
    }
    result
}

impl Mock {
    /// Waits for as long as the plan holds a response back.
    pub(super) async fn hold(&self) {
        self.trace.remark("the response is held back");
        self.until(|record| record.released).await;
    }

    pub(super) async fn play(&self, outlet: Outlet, response: Value) {
        match self.plan.twist {
            Twist::Terminate | Twist::Stall => self.hold().await,
            Twist::Ask => self.ask(&outlet).await,
            Twist::Flap => {
                if self.reaches(FLAPPING / 2, |record| record.streams_opened > 0).await {
                    sleep(FLAPPING).await;
                }
            }
            Twist::Die => return self.die(outlet).await,
            Twist::Interrupt => {
                let event = format!("id: {EVENT_ID}\nretry: {}\ndata:\n\n", RETRY.as_millis());
                self.owed.lock().unwrap_or_else(PoisonError::into_inner).replace(response);
                self.trace.sent(&event);
                self.trace.remark("the stream is closed");
                return outlet.write(event.as_bytes()).await;
            }
            Twist::None | Twist::Expire | Twist::NeedInput | Twist::NeedRetry => {}
        }
        outlet.respond(self, response).await;
    }

    pub(super) async fn die(&self, outlet: Outlet) {
        if self.plan.dialect.transport != Transport::Stdio {
            outlet.write(b": working\n\n").await;
            sleep(IN_FLIGHT).await;
        }
        self.trace.remark("the server dies");
        self.update(|record| record.died = true);
        // Dropping the outlet would end the stream in good order.
        outlet.closed().await;
    }

    /// Each request has its method as its id. They go one by one, so that a client that dies of one shows which.
    async fn ask(&self, outlet: &Outlet) {
        let features = feature_requests(&self.record.borrow().announced);
        for (method, params) in [("ping", json!({})), (UNKNOWN_METHOD, json!({}))].into_iter().chain(features) {
            self.update(|record| record.asked.push(method));
            outlet.send(self, &message::request(method, method, params)).await;
            self.reaches(self.timeout / 2, |record| record.response_to(method).is_some()).await;
            self.update(|record| record.last_heard = Some(tokio::time::Instant::now()));
        }
    }
}
