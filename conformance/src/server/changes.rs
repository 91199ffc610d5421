//! Listening for a server's notifications of change.

use hyper::Method;
use serde_json::{Value, json};

use super::exchange::Call;
use super::listing::List;
use super::session::Session;
use crate::revision::Transport;
use crate::verdict::{Preparation, Step, fail, skip};

pub(super) fn filter_key(capability: &str) -> String {
    format!("{capability}ListChanged")
}

impl Session {
    /// A subscription of 2026-07-28, and its first message.
    pub async fn subscribe(&self, lists: &[List]) -> Step<(Call, Value)> {
        let filter: Value = lists.iter().map(|list| (filter_key(list.capability), true)).collect();
        self.link.has_subscribed.set(true);
        let call = self.send(self.message("subscriptions/listen", json!({ "notifications": filter })));
        let answer =
            call.until("an acknowledgment", |answer| !answer.related.is_empty() || answer.response.is_some()).await?;
        match answer.related.first() {
            Some(first) => Ok((call, first.clone())),
            None => fail("an acknowledgment", format!("subscriptions/listen got {answer}")),
        }
    }

    /// Opens whatever this revision and transport need for notifications to come.
    pub async fn listen_for_changes(&self, lists: &[List]) -> Step<Option<Call>> {
        if self.revision().is_modern() {
            return Ok(Some(self.subscribe(lists).await.or_undecided("no subscription")?.0));
        }
        if self.link.transport != Transport::Streamable {
            return Ok(None);
        }
        let stream = self.http(Method::GET, &[]);
        match stream.head().await.or_undecided("GET")?.is_refusal() {
            true => skip("the server offers no stream for notifications"),
            false => Ok(Some(stream)),
        }
    }

    /// Whether a message with this method has come, or comes in time.
    pub async fn hears(&self, method: &str) -> bool {
        let mut heard = self.link.heard.subscribe();
        tokio::time::timeout(self.timeout(), heard.wait_for(|heard| heard.contains(method))).await.is_ok()
    }
}
