//! The parts of a request that 2026-07-28 repeats in HTTP headers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::message::Message;

pub(crate) const METHOD_HEADER: &str = "mcp-method";
pub(crate) const NAME_HEADER: &str = "mcp-name";
pub(crate) const ANNOTATION: &str = "x-mcp-header";

/// What `Mcp-Name` must say, for the requests that have it.
pub(crate) fn name(request: &Value) -> Option<&str> {
    match request.method() {
        "tools/call" | "prompts/get" => request["params"]["name"].as_str(),
        "resources/read" => request["params"]["uri"].as_str(),
        "tasks/get" | "tasks/update" | "tasks/cancel" => request["params"]["taskId"].as_str(),
        _ => None,
    }
}

pub(crate) fn wrapped(value: &str) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}

fn unwrapped(header: &str) -> Option<&str> {
    header.strip_prefix("=?base64?")?.strip_suffix("?=")
}

pub(crate) fn encode(value: &str) -> String {
    let plain = value.bytes().all(|byte| (0x20..0x7f).contains(&byte)) && value.trim() == value;
    if plain && unwrapped(value).is_none() { value.to_owned() } else { wrapped(value) }
}

/// Whether `header` is one of the allowed spellings of `value`.
pub(crate) fn spells(header: &str, value: &str) -> bool {
    header == encode(value) || header == wrapped(value)
}

/// The annotated properties that a chain of `properties` leads to, each with its JSON pointer into the arguments.
pub(crate) fn annotated(schema: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let step = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        if property.get(ANNOTATION).is_some() {
            found.push((step.clone(), property));
        }
        found.extend(annotated(property).into_iter().map(|(rest, inner)| (format!("{step}{rest}"), inner)));
    }
    found
}

/// The `Mcp-Param-*` headers that a call must have, with their values before encoding.
pub(crate) fn parameters(schema: &Value, arguments: &Value) -> Vec<(String, String)> {
    let header = |(pointer, property): (String, &Value)| {
        let value = match arguments.pointer(&pointer)? {
            Value::String(text) => text.clone(),
            value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
            _ => return None,
        };
        Some((format!("mcp-param-{}", property[ANNOTATION].as_str()?.to_ascii_lowercase()), value))
    };
    annotated(schema).into_iter().filter_map(header).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_values_that_a_header_would_change_are_encoded() {
        assert_eq!(encode("two words"), "two words");
        for value in ["né", " a", "a\nb", "=?base64?x?="] {
            assert_eq!(encode(value), wrapped(value));
        }
    }

    #[test]
    fn nested_parameters_are_mirrored_and_null_is_not() {
        let marked = |name| json!({ ANNOTATION: name });
        let schema = json!({ "properties": { "a/b": { "properties": { "n": marked("N") } }, "z": marked("Z") } });
        let mirrored = parameters(&schema, &json!({ "a/b": { "n": 7 }, "z": null }));
        assert_eq!(mirrored, [("mcp-param-n".to_owned(), "7".to_owned())]);
    }
}
