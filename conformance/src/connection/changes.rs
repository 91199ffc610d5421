//! Listening for a server's notifications of change.

use serde_json::{Value, json};

use super::exchange::Call;
use super::list::{List, PROMPTS, RESOURCES, TOOLS};
use super::session::Session;
use crate::verdict::{Preparation, Step, fail, skip};

pub(crate) fn filter_key(capability: &str) -> String {
    format!("{capability}ListChanged")
}

impl Session {
    /// The lists for which the server announces `listChanged`.
    pub fn changing_lists(&self) -> Step<Vec<List>> {
        let lists = [TOOLS, PROMPTS, RESOURCES].into_iter();
        let lists: Vec<List> = lists.filter(|list| self.capability(list.capability)["listChanged"] == true).collect();
        if lists.is_empty() { skip("the server announces no `listChanged`") } else { Ok(lists) }
    }

    /// A subscription of 2026-07-28, and its first message.
    pub async fn subscribe(&self, lists: &[List]) -> Step<(Call, Value)> {
        let filter: Value = lists.iter().map(|list| (filter_key(list.capability), true)).collect();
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
            return Ok(Some(self.subscribe(lists).await.or_undecided("the subscription failed")?.0));
        }
        match self.get_stream().await {
            Some(stream) if stream.so_far().is_refusal() => skip("the server offers no stream for notifications"),
            _ => Ok(None),
        }
    }

    /// Whether a message with this method has come, or comes in time.
    pub async fn hears(&self, method: &str) -> bool {
        let mut heard = self.connection.heard.subscribe();
        crate::deadline::within(self.timeout(), heard.wait_for(|heard| heard.contains(method))).await.is_some()
    }
}
