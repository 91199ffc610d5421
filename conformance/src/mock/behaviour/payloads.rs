//! Everything that a message can carry, to be compared on the other side of a gateway.
//!
//! No field has its default value, so that one which is left out has really been lost.

use serde_json::{Value, json};

use super::questions::{self, Question};
use crate::Revision;
use crate::mock::rule::{Call, Rule};
use crate::mock::state::Mock;
use crate::wire::message::{ELICITATION, Message, SAMPLING};
use crate::wire::mirror;

/// In each name and URI, so that it is found under any prefix.
pub(crate) const NAME: &str = "upheld_payload";
/// A field that no revision has.
pub(crate) const UNKNOWN_FIELD: &str = "upheldUnknown";
/// Combining and composed letters, a joined emoji, right-to-left text, separators, a NUL, a byte order mark, quotes and
/// white space at both ends.
pub(crate) const AWKWARD: &str = " e\u{301} é 👩\u{200d}💻 שלום \u{2028}\u{2029}\u{0}\u{feff} \"\\ \r\n\t";
/// A double cannot hold them.
pub(crate) const LARGE_INTEGERS: [i64; 2] = [9_007_199_254_740_993, -9_223_372_036_854_775_807];

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

/// Leaves out the fields that came after `revision`, and adds the unknown one.
fn fields(revision: Revision, mut base: Value, later: &[(Revision, Value)]) -> Value {
    for (_, fields) in later.iter().filter(|(since, _)| *since <= revision) {
        fields.members().for_each(|(key, value)| base[key] = value.clone());
    }
    base[UNKNOWN_FIELD] = json!({ "kept": true });
    base
}

fn described(revision: Revision, mut base: Value) -> Value {
    (base["name"], base["description"]) = (NAME.into(), "Has every kind of content.".into());
    let icons = json!({ "icons": [{ "src": format!("data:image/png;base64,{PNG}"), "mimeType": "image/png" }] });
    let titled = json!({ "title": "Every kind", "_meta": { "dev.upheld/note": "kept" } });
    fields(revision, base, &[(Revision::V2025_06_18, titled), (Revision::V2025_11_25, icons)])
}

fn annotations() -> Value {
    json!({ "audience": ["user"], "priority": 0.25 })
}

pub(crate) fn data() -> Value {
    json!({ "text": AWKWARD, "integers": LARGE_INTEGERS, "nested": { "empty": [], "nothing": null, "fraction": 0.5, "no": false } })
}

fn data_schema() -> Value {
    let properties = json!({
        "text": { "type": "string", "description": "Any text.", "maxLength": 200 },
        "integers": { "type": "array", "items": { "type": "number" } },
        "nested": { "type": "object", "additionalProperties": true },
        "outcome": { "type": "string", "enum": ["success", "failure"] },
    });
    json!({ "type": "object", "properties": properties, "required": ["text"] })
}

pub(crate) fn tool(revision: Revision) -> Value {
    let hints =
        json!({ "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false });
    let later = [
        (Revision::V2025_03_26, json!({ "annotations": hints })),
        (Revision::V2025_06_18, json!({ "outputSchema": data_schema() })),
    ];
    fields(revision, described(revision, json!({ "inputSchema": data_schema() })), &later)
}

pub(crate) fn prompt(revision: Revision) -> Value {
    described(revision, json!({ "arguments": [{ "name": "text", "description": "Any text.", "required": true }] }))
}

pub(crate) fn resource(revision: Revision) -> Value {
    let uri = format!("upheld://{NAME}/whole");
    described(revision, json!({ "uri": uri, "mimeType": "text/x-upheld", "size": 7, "annotations": annotations() }))
}

pub(crate) fn template(revision: Revision) -> Value {
    described(
        revision,
        json!({ "uriTemplate": format!("upheld://{NAME}/parts/{{part}}"), "mimeType": "text/x-upheld" }),
    )
}

fn contents() -> [Value; 2] {
    let uri = format!("upheld://{NAME}/whole");
    [
        json!({ "uri": uri, "mimeType": "text/x-upheld", "text": AWKWARD }),
        json!({ "uri": uri, "mimeType": "image/png", "blob": PNG }),
    ]
}

fn blocks(revision: Revision) -> Vec<Value> {
    let text = fields(revision, json!({ "type": "text", "text": AWKWARD, "annotations": annotations() }), &[]);
    let mut blocks = vec![text, json!({ "type": "image", "data": PNG, "mimeType": "image/png" })];
    blocks.extend(contents().map(|contents| json!({ "type": "resource", "resource": contents })));
    blocks.extend(
        (revision >= Revision::V2025_03_26)
            .then(|| json!({ "type": "audio", "data": "UklGRg==", "mimeType": "audio/wav" })),
    );
    let link = json!({ "type": "resource_link", "uri": format!("upheld://{NAME}/whole"), "name": NAME });
    blocks.extend((revision >= Revision::V2025_06_18).then_some(link));
    blocks
}

pub(crate) fn call_result(revision: Revision, fails: bool) -> Value {
    if fails {
        return json!({ "content": [{ "type": "text", "text": "It failed, as it was asked to." }], "isError": true });
    }
    let structured = json!({ "structuredContent": data(), "_meta": { "dev.upheld/note": "kept" } });
    fields(revision, json!({ "content": blocks(revision) }), &[(Revision::V2025_06_18, structured)])
}

pub(crate) fn prompt_result(revision: Revision) -> Value {
    let message = |(block, role): (Value, &str)| json!({ "role": role, "content": block });
    let messages = blocks(revision).into_iter().zip(["user", "assistant"].into_iter().cycle()).map(message);
    fields(revision, json!({ "messages": Value::from_iter(messages) }), &[])
}

pub(crate) fn read_result(revision: Revision) -> Value {
    fields(revision, json!({ "contents": contents() }), &[])
}

/// The requests for the features that the mock's client has announced.
pub(crate) fn questions(mock: &Mock) -> Vec<Question> {
    let mut questions = questions::announced(&mock.record.borrow().announced);
    for Question { method, params, .. } in &mut questions {
        if *method == SAMPLING {
            let content = [
                json!({ "type": "text", "text": AWKWARD }),
                json!({ "type": "image", "data": PNG, "mimeType": "image/png" }),
            ];
            params["messages"] =
                content.into_iter().map(|content| json!({ "role": "user", "content": content })).collect();
            (params["systemPrompt"], params["temperature"], params["stopSequences"]) =
                ("Be brief.".into(), 0.5.into(), json!(["."]));
        } else if *method == ELICITATION {
            params["message"] = AWKWARD.into();
        }
    }
    questions
}

/// What a client answers to those.
pub(crate) fn answers() -> Vec<(String, Value)> {
    let sampled = json!({ "role": "assistant", "content": { "type": "text", "text": AWKWARD }, "model": NAME, "stopReason": "maxTokens" });
    vec![
        ("roots".into(), json!({ "roots": [{ "uri": format!("file:///{NAME}"), "name": NAME }] })),
        ("sampling".into(), sampled),
        ("elicitation".into(), json!({ "action": "accept", "content": { "remark": AWKWARD, "count": 7 } })),
    ]
}

pub(super) fn rules(revision: Revision) -> Vec<Rule> {
    let list = |method, field: &'static str, item: fn(Revision) -> Value| {
        Rule::on(method, move |call| {
            call.next().edit(|page| page[field].as_array_mut().into_iter().for_each(|items| items.push(item(revision))))
        })
    };
    let get = |method: &'static str, result: fn(Revision, &Call) -> Value| {
        let is_ours = move |call: &Call| {
            call.method() == method && mirror::name(&call.arrival.message).is_some_and(|name| name.contains(NAME))
        };
        Rule::new(is_ours, move |call| call.result(result(revision, call)))
    };
    vec![
        list("tools/list", "tools", tool),
        list("prompts/list", "prompts", prompt),
        list("resources/list", "resources", resource),
        list("resources/templates/list", "resourceTemplates", template),
        get("tools/call", |revision, call| call_result(revision, call.params()["arguments"]["outcome"] == "failure")),
        get("prompts/get", |revision, _| prompt_result(revision)),
        get("resources/read", |revision, _| read_result(revision)),
    ]
}
