//! What upheld answers when a server asks for sampling, elicitation or roots.

use serde_json::{Map, Value, json};

use crate::wire::message::{CLIENT_FEATURES, ELICITATION, Message, ROOTS, SAMPLING, feature_of};
use crate::wire::schema::Sender;
use crate::{Error, Revision};

/// Every capability that upheld can serve in this revision.
pub(crate) fn all_features(revision: Revision) -> Value {
    match revision {
        _ if revision < Revision::V2025_11_25 => basic_features(revision),
        _ => {
            json!({ "roots": {}, "sampling": { "tools": {}, "context": {} }, "elicitation": { "form": {}, "url": {} } })
        }
    }
}

/// The same without the parts that must be announced by themselves.
pub(crate) fn basic_features(revision: Revision) -> Value {
    match revision {
        _ if revision < Revision::V2025_06_18 => json!({ "roots": {}, "sampling": {} }),
        _ => json!({ "roots": {}, "sampling": {}, "elicitation": {} }),
    }
}

pub(crate) fn validate_answers(answers: &[(String, Value)]) -> Result<(), Error> {
    for (feature, answer) in answers {
        let Some((method, _)) = CLIENT_FEATURES.iter().find(|(_, name)| name == feature) else {
            return Err(Error::new(format!(
                "an answer must be for `sampling`, `elicitation` or `roots`, not `{feature}`"
            )));
        };
        if let Some(flaw) = Sender::client(Revision::LAST_LEGACY).judge_input(answer, method).violations().next() {
            return Err(Error::new(format!("the answer for {feature} is not valid: {}", flaw.observed)));
        }
    }
    Ok(())
}

/// The result for a request, which `earlier` ones of its kind came before. The last scripted answer repeats.
pub(super) fn answer(request: &Value, scripted: &[(String, Value)], earlier: usize) -> Option<Value> {
    let feature = feature_of(request.method())?;
    let scripted = scripted.iter().filter(|(name, _)| name == feature).take(earlier + 1).last();
    scripted.map(|(_, answer)| answer.clone()).or_else(|| default(request.method(), &request["params"]))
}

fn default(method: &str, params: &Value) -> Option<Value> {
    Some(match method {
        // A root would tell the server where it may work.
        ROOTS => json!({ "roots": [] }),
        SAMPLING => {
            let tool = params["tools"].items().first().filter(|_| params["toolChoice"]["mode"] == "required");
            let (content, reason) = match tool {
                Some(tool) => {
                    let input = example(&tool["inputSchema"]);
                    (json!({ "type": "tool_use", "id": "upheld-1", "name": tool["name"], "input": input }), "toolUse")
                }
                None => (json!({ "type": "text", "text": "OK" }), "endTurn"),
            };
            json!({ "role": "assistant", "content": content, "model": "upheld", "stopReason": reason })
        }
        // Nobody is there to open it.
        ELICITATION if params["mode"] == "url" => json!({ "action": "decline" }),
        ELICITATION => json!({ "action": "accept", "content": example(&params["requestedSchema"]) }),
        _ => return None,
    })
}

/// An object with the required properties of a flat schema, and those that have a default.
fn example(schema: &Value) -> Value {
    let is_required = |name: &str| schema["required"].items().iter().any(|required| required == name);
    let wanted = schema["properties"].members().filter(|(name, it)| is_required(name) || !it["default"].is_null());
    wanted.map(|(name, property)| (name.clone(), value_for(property))).collect::<Map<_, _>>().into()
}

fn value_for(property: &Value) -> Value {
    if let Some(given) = [&property["default"]].into_iter().chain(choices(property)).find(|value| !value.is_null()) {
        return given.clone();
    }
    let length = |key: &str| property[key].as_u64().map(|length| length.min(1 << 16) as usize);
    match (property["type"].as_str(), property["format"].as_str()) {
        (Some("boolean"), _) => false.into(),
        (Some(kind @ ("integer" | "number")), _) => {
            let bound = |key: &str| property[key].as_f64();
            let number = bound("minimum").unwrap_or(bound("maximum").map_or(1.0, |most| most.min(1.0)));
            if kind == "integer" || number.fract() == 0.0 { (number.ceil() as i64).into() } else { number.into() }
        }
        (Some("array"), _) => choices(&property["items"]).take(length("minItems").unwrap_or(1)).cloned().collect(),
        (_, Some("email")) => "upheld@example.com".into(),
        (_, Some("uri")) => "https://example.com/".into(),
        (_, Some("date")) => "2026-01-01".into(),
        (_, Some("date-time")) => "2026-01-01T00:00:00Z".into(),
        _ => {
            let wanted = length("minLength").unwrap_or(0).max(6).min(length("maxLength").unwrap_or(usize::MAX));
            "upheld".chars().cycle().take(wanted).collect::<String>().into()
        }
    }
}

fn choices(property: &Value) -> impl Iterator<Item = &Value> {
    let titled = property["oneOf"].items().iter().chain(property["anyOf"].items());
    property["enum"].items().iter().chain(titled.filter_map(|choice| choice.get("const")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_answer_fits_the_requested_schema() {
        let properties = json!({
            "short": { "type": "string", "maxLength": 2 },
            "long": { "type": "string", "minLength": 20 },
            "mail": { "type": "string", "format": "email" },
            "low": { "type": "integer", "maximum": -3 },
            "part": { "type": "number", "minimum": 0.25, "maximum": 0.5 },
            "sure": { "type": "boolean" },
            "titled": { "type": "string", "oneOf": [{ "const": "a", "title": "A" }] },
            "several": { "type": "array", "minItems": 2, "items": { "type": "string", "enum": ["a", "b", "c"] } },
        });
        let required: Vec<_> = properties.members().map(|(name, _)| name).collect();
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        let answer = default(ELICITATION, &json!({ "requestedSchema": schema })).unwrap();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        assert!(validator.is_valid(&answer["content"]), "{answer}");
        validate_answers(&[("elicitation".into(), answer)]).unwrap();
    }
}
