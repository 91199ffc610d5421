//! The requests and replies of each provider's interface.

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::wire::EVENT_STREAM;
use crate::wire::message::Message;

const TEXT: &str = "Done.";
const MODEL: &str = "upheld-mock";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    ChatCompletions,
    Responses,
    Messages,
    Gemini,
}

pub(super) struct Tool {
    pub name: String,
    namespace: Option<String>,
}

pub(super) struct Call<'a> {
    pub id: String,
    pub tool: &'a Tool,
    pub message: &'a str,
}

/// A reply as one body, and as the events of a stream.
type Forms = (Value, Vec<Value>);

impl Tool {
    pub fn full_name(&self) -> String {
        self.namespace.as_ref().map_or(self.name.clone(), |namespace| format!("{namespace}.{}", self.name))
    }
}

impl Call<'_> {
    fn arguments(&self) -> Value {
        json!({ "message": self.message })
    }
}

/// The functions that a request offers, in any of the interfaces.
pub(super) fn tools(body: &Value) -> Vec<Tool> {
    let in_entry = |entry: &Value| -> Vec<Tool> {
        let namespace = entry["name"].as_str().filter(|_| entry["type"] == "namespace").map(str::to_owned);
        let group = ["tools", "functionDeclarations", "function_declarations"].iter().find_map(|key| entry.get(key));
        let functions = group.map_or(std::slice::from_ref(entry.get("function").unwrap_or(entry)), Message::items);
        let names = functions.iter().filter_map(|function| function["name"].as_str());
        names.map(|name| Tool { name: name.to_owned(), namespace: namespace.clone() }).collect()
    };
    body["tools"].items().iter().flat_map(in_entry).collect()
}

/// Answers what agents ask beside their prompts.
pub(super) fn aside(request: &Request) -> ResponseTemplate {
    let body = match request.url.path() {
        path if path.ends_with("/count_tokens") => json!({ "input_tokens": 1 }),
        path if path.ends_with(":countTokens") => json!({ "totalTokens": 1 }),
        path if path.ends_with("/models") => {
            json!({ "object": "list", "data": [{ "id": MODEL, "object": "model" }], "models": [] })
        }
        _ => return ResponseTemplate::new(404),
    };
    ResponseTemplate::new(200).set_body_json(body)
}

impl Api {
    pub fn of(request: &Request) -> Option<Self> {
        let endings = [
            ("/chat/completions", Self::ChatCompletions),
            ("/responses", Self::Responses),
            ("/messages", Self::Messages),
            (":generateContent", Self::Gemini),
            (":streamGenerateContent", Self::Gemini),
        ];
        let api = endings.into_iter().find(|(ending, _)| request.url.path().ends_with(ending));
        api.map(|(_, api)| api).filter(|_| request.method == "POST")
    }

    /// The call, or else a text that ends the turn.
    pub fn reply(self, request: &Request, body: &Value, call: Option<&Call>) -> ResponseTemplate {
        let model = body["model"].as_str().unwrap_or(MODEL);
        let (whole, events) = match self {
            Self::ChatCompletions => chat_completion(model, call),
            Self::Responses => response(model, call),
            Self::Messages => message(model, call),
            Self::Gemini => candidate(call),
        };
        let is_gemini_stream = request.url.path().ends_with(":streamGenerateContent");
        if is_gemini_stream && !request.url.query_pairs().any(|(_, value)| value == "sse") {
            return ResponseTemplate::new(200).set_body_json(events);
        }
        if body["stream"] != true && !is_gemini_stream {
            return ResponseTemplate::new(200).set_body_json(whole);
        }
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if self == Self::ChatCompletions { "data: [DONE]\n\n" } else { "" };
        ResponseTemplate::new(200).set_body_raw(events.iter().map(frame).collect::<String>() + end, EVENT_STREAM)
    }
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", crate::wire::random())
}

fn chat_completion(model: &str, call: Option<&Call>) -> Forms {
    let (message, reason) = match call {
        Some(call) => {
            let function = json!({ "name": call.tool.name, "arguments": call.arguments().to_string() });
            let calls = json!([{ "index": 0, "id": call.id, "type": "function", "function": function }]);
            (json!({ "role": "assistant", "content": null, "tool_calls": calls }), "tool_calls")
        }
        None => (json!({ "role": "assistant", "content": TEXT }), "stop"),
    };
    let (id, usage) = (new_id("chatcmpl"), json!({ "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 }));
    let with = |object: &str, key: &str, content: &Value, reason: Option<&str>| {
        let choices = json!([{ "index": 0, key: content, "finish_reason": reason }]);
        json!({ "id": id, "object": object, "created": 1, "model": model, "choices": choices, "usage": usage })
    };
    let chunk = |delta: &Value, reason| with("chat.completion.chunk", "delta", delta, reason);
    (
        with("chat.completion", "message", &message, Some(reason)),
        vec![chunk(&message, None), chunk(&json!({}), Some(reason))],
    )
}

fn response(model: &str, call: Option<&Call>) -> Forms {
    let (mut item, (key, empty), (kind, delta)) = match call {
        Some(call) => {
            let arguments = call.arguments().to_string();
            let mut item =
                json!({ "type": "function_call", "call_id": call.id, "name": call.tool.name, "arguments": arguments });
            call.tool.namespace.iter().for_each(|namespace| item["namespace"] = json!(namespace));
            (item, ("arguments", json!("")), ("response.function_call_arguments.delta", arguments))
        }
        None => {
            let content = json!([{ "type": "output_text", "text": TEXT, "annotations": [] }]);
            let item = json!({ "type": "message", "role": "assistant", "content": content });
            (item, ("content", json!([])), ("response.output_text.delta", TEXT.to_owned()))
        }
    };
    (item["id"], item["status"]) = (json!(new_id("item")), json!("completed"));
    let mut begun = item.clone();
    (begun[key], begun["status"]) = (empty, json!("in_progress"));
    let usage = json!({ "input_tokens": 1, "output_tokens": 1, "total_tokens": 2 });
    let id = new_id("resp");
    let with = |status: &str, output: Value| json!({ "id": id, "object": "response", "created_at": 1, "model": model, "status": status, "output": output, "usage": usage });
    let mut events = vec![
        json!({ "type": "response.created", "response": with("in_progress", json!([])) }),
        json!({ "type": "response.output_item.added", "output_index": 0, "item": begun }),
        json!({ "type": kind, "item_id": item["id"], "output_index": 0, "content_index": 0, "delta": delta }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": with("completed", json!([item])) }),
    ];
    if call.is_none() {
        let part = json!({ "type": "output_text", "text": "", "annotations": [] });
        let added = json!({ "type": "response.content_part.added", "item_id": item["id"], "output_index": 0, "content_index": 0, "part": part });
        events.insert(2, added);
    }
    events.iter_mut().enumerate().for_each(|(number, event)| event["sequence_number"] = json!(number));
    (with("completed", json!([item])), events)
}

fn message(model: &str, call: Option<&Call>) -> Forms {
    let (block, (key, empty), delta, reason) = match call {
        Some(call) => (
            json!({ "type": "tool_use", "id": call.id, "name": call.tool.name, "input": call.arguments() }),
            ("input", json!({})),
            json!({ "type": "input_json_delta", "partial_json": call.arguments().to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": TEXT }),
            ("text", json!("")),
            json!({ "type": "text_delta", "text": TEXT }),
            "end_turn",
        ),
    };
    let mut begun = block.clone();
    begun[key] = empty;
    let (id, usage) = (new_id("msg"), json!({ "input_tokens": 1, "output_tokens": 1 }));
    let with = |content: Value, reason: Option<&str>| json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": content, "stop_reason": reason, "stop_sequence": null, "usage": usage });
    let events = vec![
        json!({ "type": "message_start", "message": with(json!([]), None) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": begun }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason, "stop_sequence": null }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    (with(json!([block]), Some(reason)), events)
}

fn candidate(call: Option<&Call>) -> Forms {
    let part = match call {
        Some(call) => json!({ "functionCall": { "id": call.id, "name": call.tool.name, "args": call.arguments() } }),
        None => json!({ "text": TEXT }),
    };
    let candidates = json!([{ "index": 0, "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }]);
    let usage = json!({ "promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2 });
    let whole = json!({ "candidates": candidates, "usageMetadata": usage });
    (whole.clone(), vec![whole])
}
