//! A mock language model. It records which tools each prompt's requests offer, and calls the mocks' tool when told to.

mod api;

use std::io;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use wiremock::{MockServer, Request, ResponseTemplate};

use self::api::{Api, Call, Tool};
use super::TOOL;
use crate::mock::behaviour::features::MARK;
use crate::mock::lock;
use crate::wire::trace::Trace;

/// How the id of each of its calls begins.
pub(super) const CALL_ID: &str = "call_upheld_";
/// With a number, the text of a prompt.
const PROMPT: &str = "This is upheld's prompt number ";

pub(super) struct Model {
    server: MockServer,
    turns: Arc<Mutex<Vec<Turn>>>,
}

/// A call that the model is to make.
#[derive(Clone)]
pub(super) struct Wanted {
    /// Of two tools with the one name, this server's is called.
    pub server: String,
    pub message: String,
}

/// What the model has seen of one prompt.
#[derive(Clone, Default)]
pub(super) struct Turn {
    wanted: Option<Wanted>,
    /// The tools' names. `None` until a request has come.
    pub offered: Option<Vec<String>>,
    pub is_called: bool,
    /// The results of mocks in the request after the call. It has those of the session's earlier prompts too.
    pub results: String,
}

impl Turn {
    /// An agent adds a prefix, and may replace a dash.
    pub fn offers(&self, tool: &str) -> bool {
        self.offered.iter().flatten().any(|name| name.replace('-', "_").ends_with(&tool.replace('-', "_")))
    }
}

impl Model {
    pub async fn start(trace: Trace) -> io::Result<Self> {
        let turns = Arc::new(Mutex::new(Vec::new()));
        let own = turns.clone();
        let server =
            crate::loopback::serve(|_| move |request: &Request| respond(&mut lock(&own), request, &trace)).await?;
        Ok(Self { server, turns })
    }

    pub fn url(&self) -> String {
        self.server.uri()
    }

    /// The number of a new turn, and the text of its prompt.
    pub fn expect(&self, wanted: Option<Wanted>) -> (usize, String) {
        let mut turns = lock(&self.turns);
        turns.push(Turn { wanted, ..Turn::default() });
        (turns.len() - 1, format!("{PROMPT}{}.", turns.len() - 1))
    }

    pub fn turn(&self, number: usize) -> Turn {
        lock(&self.turns)[number].clone()
    }
}

fn respond(turns: &mut [Turn], request: &Request, trace: &Trace) -> ResponseTemplate {
    let Some(api) = Api::of(request) else { return api::aside(request) };
    let body: Value = request.body_json().unwrap_or_default();
    let texts = texts(&body);
    // A request has the whole conversation, and is about its last prompt.
    let numbers = texts.iter().flat_map(|text| text.split(PROMPT).skip(1));
    let number: Option<usize> = numbers.filter_map(|rest| rest.split('.').next()?.parse().ok()).max();
    let Some((number, turn)) = number.and_then(|number| Some((number, turns.get_mut(number)?))) else {
        return api.reply(request, &body, None);
    };
    let tools = api::tools(&body);
    let offered = turn.offered.get_or_insert_default();
    let new: Vec<String> = tools.iter().map(Tool::full_name).filter(|name| !offered.contains(name)).collect();
    let of_mocks: Vec<&str> = new.iter().map(String::as_str).filter(|name| name.contains("upheld")).collect();
    if !of_mocks.is_empty() || (offered.is_empty() && !new.is_empty()) {
        trace.remark(&format!("mock tools offered to the model for prompt {number}: [{}]", of_mocks.join(", ")));
    }
    offered.extend(new);
    if turn.is_called {
        let results = texts.iter().filter(|text| text.contains(MARK));
        turn.results.extend(results.flat_map(|text| [text, "\n"]));
        return api.reply(request, &body, None);
    }
    let call = turn.wanted.as_ref().and_then(|Wanted { server, message }| {
        let candidates = tools.iter().filter(|tool| tool.name.ends_with(TOOL));
        let tool = candidates.max_by_key(|tool| tool.full_name().contains(server))?;
        trace.remark(&format!("the model calls `{}` with the message `{message}`", tool.full_name()));
        Some(Call { id: format!("{CALL_ID}{number}"), tool, message })
    });
    let reply = api.reply(request, &body, call.as_ref());
    turn.is_called = call.is_some();
    reply
}

/// Every string in it.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
