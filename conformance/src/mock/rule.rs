//! A rule for JSON-RPC requests, and the replies that it can give, whatever carries them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::record::Arrival;
use super::state::Mock;
use super::writer::Writer;
use crate::wire::message::{self, MOCK_NAME, Message, SERVER_KEY};

pub(super) enum Reply {
    Nothing,
    Response(Value),
    /// An error that HTTP sends with this status.
    Refusal(u16, Value),
    Delayed(Duration, Value),
    /// Nothing, not even HTTP headers, until the mock is released.
    Held(Value),
    /// A message, and what writes it to a stream together with whatever belongs around it.
    Stream(Value, Box<dyn FnOnce(Writer, Value) -> BoxFuture<'static, ()> + Send>),
}

impl Reply {
    pub fn stream<F>(message: Value, write: impl FnOnce(Writer, Value) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        Self::Stream(message, Box::new(|writer, message| Box::pin(write(writer, message))))
    }

    pub fn into_message(self) -> Option<Value> {
        match self {
            Self::Nothing => None,
            Self::Response(it) | Self::Refusal(_, it) | Self::Delayed(_, it) | Self::Held(it) | Self::Stream(it, _) => {
                Some(it)
            }
        }
    }

    /// Changes the result, if it is one.
    pub fn edit(mut self, edit: impl FnOnce(&mut Value)) -> Self {
        if let Self::Response(response) = &mut self {
            response.get_mut("result").map(edit);
        }
        self
    }

    /// Gives a result in another way. An error stays as it is.
    pub fn instead(self, other: impl FnOnce(Value) -> Self) -> Self {
        match self {
            Self::Response(response) if response.get("result").is_some() => other(response),
            unchanged => unchanged,
        }
    }

    /// Writes it to stdout or to an event stream. Whatever takes time does not hold up the next reply.
    pub async fn deliver(self, writer: &Writer) {
        let later = writer.clone();
        match self {
            Self::Nothing => {}
            Self::Response(response) => writer.respond(response).await,
            Self::Refusal(_, error) => writer.send(&error).await,
            Self::Delayed(delay, response) => drop(tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                later.respond(response).await;
            })),
            Self::Held(response) => drop(tokio::spawn(async move {
                later.mock.hold().await;
                later.respond(response).await;
            })),
            Self::Stream(message, write) => drop(tokio::spawn(write(later, message))),
        }
    }
}

type Function<T> = Box<dyn Fn(&Call) -> T + Send + Sync>;

pub(super) struct Rule {
    pub matches: Function<bool>,
    pub reply: Function<Reply>,
}

impl Rule {
    pub fn new(
        matches: impl Fn(&Call) -> bool + Send + Sync + 'static,
        reply: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self { matches: Box::new(matches), reply: Box::new(reply) }
    }

    pub fn on(method: &str, reply: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let method = method.to_owned();
        Self::new(move |call| call.method() == method, reply)
    }

    /// For the requests to which `refusal` has an answer.
    pub fn refusing(refusal: fn(&Call) -> Option<Reply>) -> Self {
        Self::new(move |call| refusal(call).is_some(), move |call| refusal(call).unwrap_or(Reply::Nothing))
    }
}

/// A request, and the rules that have not seen it yet.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub mock: &'a Arc<Mock>,
    pub arrival: &'a Arrival,
    pub rules: &'a [Rule],
}

impl Call<'_> {
    pub fn method(&self) -> &str {
        self.arrival.message.method()
    }

    pub fn params(&self) -> &Value {
        &self.arrival.message["params"]
    }

    /// What the remaining rules reply. A rule can thus change or wrap the ordinary answer.
    pub fn next(&self) -> Reply {
        let mut remaining =
            self.rules.iter().enumerate().map(|(at, rule)| (rule, Self { rules: &self.rules[at + 1..], ..*self }));
        let found = remaining.find(|(rule, call)| self.arrival.message.is_request() && (rule.matches)(call));
        found.map_or(Reply::Nothing, |(rule, call)| (rule.reply)(&call))
    }

    /// With the fields that 2026-07-28 wants in each result.
    pub fn result(&self, mut result: Value) -> Reply {
        if self.mock.is_modern() && result.is_object() {
            if result.get("resultType").is_none() {
                result["resultType"] = "complete".into();
                if !matches!(self.method(), "tools/call" | "prompts/get") {
                    (result["ttlMs"], result["cacheScope"]) = (60_000.into(), "private".into());
                }
            }
            result["_meta"][SERVER_KEY] = message::implementation(MOCK_NAME);
        }
        Reply::Response(message::result(&self.arrival.message["id"], result))
    }

    pub fn error(&self, code: i64, text: &str) -> Value {
        message::error(&self.arrival.message["id"], code, text)
    }
}
