//! The tools, prompts and resources of a mock.

use serde_json::{Map, Value, json};

use super::handshake::is_handshake;
use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::scenario::Behaviour;
use crate::mock::state::{Mock, lock};
use crate::wire::message::METHOD_NOT_FOUND;
use crate::wire::message::Message;
use crate::wire::mirror::ANNOTATION;

/// Starts the text of each result, so that it can be found in the client's output.
pub(crate) const MARK: &str = "upheld-echo";
pub(crate) const VALID_TOOL: &str = "upheld-sound";
pub(crate) const INVALID_TOOL: &str = "upheld-flawed";
pub(crate) const SCHEMA_PATH: &str = "/schema.json";

/// The input schema for calls with these arguments.
pub(crate) fn input_schema(arguments: &Value, is_annotated: bool) -> Value {
    let mut properties = Map::from_iter([("message".to_owned(), json!({ "type": "string" }))]);
    for (name, value) in arguments.members() {
        let property = match value {
            Value::String(_) => json!({ "type": "string" }),
            Value::Bool(_) => json!({ "type": "boolean" }),
            _ if value.is_i64() => json!({ "type": "integer" }),
            _ => json!({}),
        };
        properties.insert(name.clone(), property);
    }
    for (index, property) in properties.values_mut().enumerate() {
        if is_annotated && property.get("type").is_some() {
            property[ANNOTATION] = format!("Upheld-{index}").into();
        }
    }
    json!({ "type": "object", "properties": properties })
}

/// Of the prompt and the resource. Behind one gateway, each mock has its own.
fn name(mock: &Mock) -> &str {
    if mock.scenario.has(&Behaviour::Strict) { &mock.tool } else { "echo" }
}

pub(super) fn resource(mock: &Mock) -> String {
    format!("upheld://{}", name(mock))
}

fn text() -> Value {
    json!({ "type": "text", "text": format!("{MARK} €") })
}

pub(super) fn plain() -> Vec<Rule> {
    let on = |method, result: fn(&Call) -> Value| Rule::on(method, move |call| call.result(result(call)));
    vec![
        on("tools/list", |Call { mock, .. }| {
            let schema = input_schema(&mock.arguments, false);
            let own = json!({ "name": mock.tool, "description": mock.description(), "inputSchema": schema });
            let others = lock(&mock.other_tools);
            json!({ "tools": Value::from_iter([own].into_iter().chain(others.iter().map(|(tool, _)| tool.clone()))) })
        }),
        on("tools/call", call_tool),
        on("prompts/list", |call| json!({ "prompts": [{ "name": name(call.mock) }] })),
        on("prompts/get", |_| json!({ "messages": [{ "role": "user", "content": text() }] })),
        on("resources/list", |call| json!({ "resources": [{ "name": name(call.mock), "uri": resource(call.mock) }] })),
        on("resources/read", |call| json!({ "contents": [{ "uri": call.params()["uri"], "text": text()["text"] }] })),
        on("resources/templates/list", |_| json!({ "resourceTemplates": [] })),
        Rule::new(|_| true, no_such_method),
    ]
}

fn call_tool(call: &Call) -> Value {
    let others = lock(&call.mock.other_tools);
    match others.iter().find(|(tool, result)| tool["name"] == call.params()["name"] && !result.is_null()) {
        Some((_, result)) => result.clone(),
        None if call.mock.scenario.has(&Behaviour::Strict) => {
            json!({ "content": [{ "type": "text", "text": format!("{MARK} «{}»", call.arrival.said()) }] })
        }
        None => json!({ "content": [text()] }),
    }
}

fn no_such_method(call: &Call) -> Reply {
    let error = call.error(METHOD_NOT_FOUND, "No such method");
    if call.mock.is_modern() { Reply::Refusal(404, error) } else { Reply::Response(error) }
}

pub(super) fn tools_only() -> Vec<Rule> {
    vec![
        Rule::new(is_handshake, |call| call.next().edit(|result| result["capabilities"] = json!({ "tools": {} }))),
        Rule::new(
            |call| ["prompts/", "resources/"].iter().any(|group| call.method().starts_with(group)),
            no_such_method,
        ),
    ]
}

pub(super) fn ready_for_models() -> Rule {
    Rule::on("tools/list", |call| {
        call.next().edit(|result| {
            for tool in result["tools"].as_array_mut().into_iter().flatten() {
                tool["annotations"] = json!({ "readOnlyHint": true, "destructiveHint": false, "openWorldHint": false });
                // Claude Code otherwise shows a tool only after the model has searched for it.
                tool["_meta"] = json!({ "anthropic/alwaysLoad": true });
            }
        })
    })
}

pub(super) fn header_annotations() -> Rule {
    let marked = |name: &str, header: &str| {
        let schema = json!({ "type": "object", "properties": { "a": { "type": "string", ANNOTATION: header } } });
        json!({ "name": name, "inputSchema": schema })
    };
    Rule::on("tools/list", move |call| {
        call.next().edit(|result| {
            let Some(tools) = result["tools"].as_array_mut().filter(|tools| !tools.is_empty()) else { return };
            tools[0]["inputSchema"] = input_schema(&call.mock.arguments, true);
            tools.extend([marked(VALID_TOOL, "A"), marked(INVALID_TOOL, "no header name")]);
        })
    })
}

pub(super) fn remote_schema() -> Vec<Rule> {
    let list = |call: &Call| {
        let remote = json!({ "$ref": format!("{}{SCHEMA_PATH}", call.mock.origin.get().map_or("", String::as_str)) });
        call.next().edit(|result| {
            let Some(tool) = result["tools"].get_mut(0) else { return };
            tool["inputSchema"]["properties"]["value"] = remote.clone();
            tool["outputSchema"] = json!({ "type": "object", "properties": { "value": remote } });
        })
    };
    vec![
        Rule::on("tools/list", list),
        Rule::on("tools/call", |call| call.next().edit(|result| result["structuredContent"] = json!({ "value": 1 }))),
    ]
}
