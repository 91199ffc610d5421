//! What a mock does when the `message` of a call asks for it. A check gives these cues through a gateway.

use std::sync::PoisonError;

use serde_json::{Value, json};

use super::outlet::Outlet;
use super::{Arrival, Mock};
use crate::wire::message::{self, Message, PROGRESS};

/// Reports progress, and answers once the record says `released`, unless it was cancelled.
pub(crate) const HOLD: &str = "hold";
pub(crate) const CRASH: &str = "crash";
/// Adds a tool, and notifies of that.
pub(crate) const CHANGE: &str = "change";
pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

pub(super) fn of(arrival: &Arrival) -> Option<&'static str> {
    [HOLD, CRASH, CHANGE].into_iter().find(|cue| arrival.said().starts_with(cue))
}

impl Mock {
    pub(super) async fn follow_cue(&self, call: &Arrival, outlet: Outlet, response: Value) {
        match of(call) {
            Some(HOLD) => {
                let token = call.message.meta("progressToken");
                if !token.is_null() {
                    let params = json!({ "progressToken": token, "progress": 1, "total": 2 });
                    outlet.send(self, &message::notification(PROGRESS, params)).await;
                }
                self.hold().await;
                if self.record.borrow().is_cancelled(call) {
                    return;
                }
            }
            Some(CRASH) => return self.die(outlet).await,
            _ => {
                self.update(|record| record.has_changed = true);
                let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner).clone();
                streams.retain(|stream| !stream.is_closed());
                for stream in if streams.is_empty() { std::slice::from_ref(&outlet) } else { &streams } {
                    stream.send(self, &message::notification(TOOLS_CHANGED, json!({}))).await;
                }
            }
        }
        outlet.respond(self, response).await;
    }
}
