//! The shapes of the protocol's messages.

use serde_json::Value;

use super::message::{CANCELLED, Message, PROGRESS};
use super::shape::Shape::{self, *};
use super::shape::is_meta_key;
use crate::Revision;
use crate::verdict::{Step, Stop, require};

const OBJECT: Shape = Object(&[]);
const VERSION: (&str, Shape) = ("jsonrpc", Word(&["2.0"]));
const META: (&str, Shape) = ("_meta?", OBJECT);
const TITLE: (&str, Shape) = ("title?", Text);
const DESCRIPTION: (&str, Shape) = ("description?", Text);
const MIME_TYPE: (&str, Shape) = ("mimeType?", Text);
const NEXT: (&str, Shape) = ("nextCursor?", Text);
const ICONS: (&str, Shape) = ("icons?", List(&Object(&[("src", Text), MIME_TYPE, ("sizes?", List(&Text))])));
const ROLE: Shape = Word(&["user", "assistant"]);
const ANNOTATIONS: (&str, Shape) =
    ("annotations?", Object(&[("audience?", List(&ROLE)), ("priority?", Number), ("lastModified?", Text)]));
const LOG_LEVEL: Shape = Word(&["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]);
const CHANGING: Shape = Object(&[("listChanged?", Flag), ("subscribe?", Flag)]);

const CALL: Shape = Object(&[VERSION, ("id?", Id), ("method", Text), ("params?", Object(&[META]))]);
const SUCCESS: Shape = Object(&[VERSION, ("id", Id), ("result", Object(&[META]))]);
const FAILURE: Shape = Object(&[VERSION, ("error", Object(&[("code", Integer), ("message", Text)]))]);

pub(crate) const IMPLEMENTATION: Shape = Object(&[("name", Text), ("version", Text), TITLE, ICONS]);
const SERVER_CAPABILITIES: Shape = Object(&[
    ("tools?", CHANGING),
    ("prompts?", CHANGING),
    ("resources?", CHANGING),
    ("logging?", OBJECT),
    ("completions?", OBJECT),
    ("experimental?", OBJECT),
]);
pub(crate) const CLIENT_CAPABILITIES: Shape =
    Object(&[("roots?", CHANGING), ("sampling?", OBJECT), ("elicitation?", OBJECT), ("experimental?", OBJECT)]);

const HINTS: Shape = Object(&[
    TITLE,
    ("readOnlyHint?", Flag),
    ("destructiveHint?", Flag),
    ("idempotentHint?", Flag),
    ("openWorldHint?", Flag),
]);
const OBJECT_SCHEMA: Shape = Object(&[("type", Word(&["object"])), ("properties?", OBJECT)]);
const TOOL: Shape = Object(&[
    ("name", Text),
    TITLE,
    DESCRIPTION,
    ICONS,
    ("inputSchema", OBJECT_SCHEMA),
    ("outputSchema?", Chosen(|_, revision| Ok(if revision.is_modern() { &OBJECT } else { &OBJECT_SCHEMA }))),
    ("annotations?", HINTS),
]);
const ARGUMENT: Shape = Object(&[("name", Text), DESCRIPTION, ("required?", Flag)]);
const PROMPT: Shape = Object(&[("name", Text), TITLE, DESCRIPTION, ICONS, ("arguments?", List(&ARGUMENT))]);
const RESOURCE: Shape =
    Object(&[("uri", Text), ("name", Text), TITLE, DESCRIPTION, MIME_TYPE, ICONS, ANNOTATIONS, ("size?", Integer)]);
const TEMPLATE: Shape = Object(&[("uriTemplate", Text), ("name", Text), TITLE, DESCRIPTION, MIME_TYPE, ANNOTATIONS]);

const CONTENTS: Shape = Chosen(|contents, _| match contents.get("blob") {
    Some(_) => Ok(&Object(&[("uri", Text), MIME_TYPE, ("blob", Base64)])),
    None => Ok(&Object(&[("uri", Text), MIME_TYPE, ("text", Text)])),
});
const MEDIA: Shape = Object(&[("data", Base64), ("mimeType", MediaType), ANNOTATIONS]);
const CONTENT: Shape = Chosen(|content, revision| match content["type"].as_str() {
    Some("text") => Ok(&Object(&[("text", Text), ANNOTATIONS])),
    Some("image") => Ok(&MEDIA),
    Some("audio") if revision >= Revision::V2025_03_26 => Ok(&MEDIA),
    Some("resource") => Ok(&Object(&[("resource", CONTENTS), ANNOTATIONS])),
    Some("resource_link") if revision >= Revision::V2025_06_18 => Ok(&RESOURCE),
    _ => Err("content of a type that this revision has"),
});
const STRUCTURED: Shape = Chosen(|_, revision| Ok(if revision.is_modern() { &Any } else { &OBJECT }));
const INPUT_REQUIRED: Shape = Chosen(|result, _| match result.get("inputRequests").or(result.get("requestState")) {
    Some(_) => Ok(&Object(&[("inputRequests?", OBJECT), ("requestState?", Text)])),
    None => Err("a request for input with `inputRequests` or `requestState`"),
});

fn result_of(method: &str) -> &'static Shape {
    match method {
        "initialize" => &Object(&[
            ("protocolVersion", Text),
            ("capabilities", SERVER_CAPABILITIES),
            ("serverInfo", IMPLEMENTATION),
            ("instructions?", Text),
        ]),
        "server/discover" => &Object(&[
            ("supportedVersions", List(&Text)),
            ("capabilities", SERVER_CAPABILITIES),
            ("instructions?", Text),
        ]),
        "tools/list" => &Object(&[("tools", List(&TOOL)), NEXT]),
        "prompts/list" => &Object(&[("prompts", List(&PROMPT)), NEXT]),
        "resources/list" => &Object(&[("resources", List(&RESOURCE)), NEXT]),
        "resources/templates/list" => &Object(&[("resourceTemplates", List(&TEMPLATE)), NEXT]),
        "tools/call" => &Object(&[("content", List(&CONTENT)), ("isError?", Flag), ("structuredContent?", STRUCTURED)]),
        "prompts/get" => &Object(&[DESCRIPTION, ("messages", List(&Object(&[("role", ROLE), ("content", CONTENT)])))]),
        "resources/read" => &Object(&[("contents", List(&CONTENTS))]),
        "completion/complete" => {
            &Object(&[("completion", Object(&[("values", List(&Text)), ("total?", Integer), ("hasMore?", Flag)]))])
        }
        "roots/list" => &Object(&[("roots", List(&Object(&[("uri", Text), ("name?", Text)])))]),
        "sampling/createMessage" => &Object(&[("role", ROLE), ("content", Any), ("model", Text)]),
        "elicitation/create" => &Object(&[("action", Word(&["accept", "decline", "cancel"])), ("content?", OBJECT)]),
        _ => &OBJECT,
    }
}

fn params_of(method: &str) -> Option<&'static Shape> {
    Some(match method {
        "initialize" => {
            &Object(&[("protocolVersion", Text), ("capabilities", CLIENT_CAPABILITIES), ("clientInfo", IMPLEMENTATION)])
        }
        "tools/call" | "prompts/get" => &Object(&[("name", Text), ("arguments?", OBJECT)]),
        "resources/read" | "resources/subscribe" | "notifications/resources/updated" => &Object(&[("uri", Text)]),
        "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => &Object(&[("cursor?", Text)]),
        "logging/setLevel" => &Object(&[("level", LOG_LEVEL)]),
        "notifications/message" => &Object(&[("level", LOG_LEVEL), ("logger?", Text), ("data", Any)]),
        PROGRESS => &Object(&[("progressToken", Id), ("progress", Number), ("total?", Number), ("message?", Text)]),
        CANCELLED => &Object(&[("requestId", Id), ("reason?", Text)]),
        _ => return None,
    })
}

/// Judges any message. `answers` is the method of the request that a response belongs to.
pub(crate) fn judge(message: &Value, answers: &str, revision: Revision) -> Step<()> {
    let judged = if message.is_response() { response(message, answers, revision) } else { call(message, revision) };
    let method = if message.is_response() { answers } else { message.method() };
    judged.map_err(|mut stop| {
        if let (Stop::Fail(mismatch), false) = (&mut stop, method.is_empty()) {
            let place = if message.is_response() { "the answer to " } else { "" };
            mismatch.observed += &format!(" in {place}{}", super::trace::clip(method));
        }
        stop
    })
}

fn call(message: &Value, revision: Revision) -> Step<()> {
    CALL.judge(message, "", revision)?;
    let has_stray_id = message.method().starts_with("notifications/") && message.is_request();
    require(!has_stray_id, "a notification has no `id`", "there is an `id`")?;
    let none = Value::Object(Default::default());
    let params = message.get("params").unwrap_or(&none);
    Object(&[("_meta?", Object(&[("progressToken?", Id)]))]).judge(params, "params", revision)?;
    params_of(message.method()).map_or(Ok(()), |shape| shape.judge(params, "params", revision))
}

fn response(message: &Value, method: &str, revision: Revision) -> Step<()> {
    if message.get("error").is_some() {
        require(message.get("result").is_none(), "either `result` or `error`", "both `result` and `error`")?;
        return FAILURE.judge(message, "", revision);
    }
    SUCCESS.judge(message, "", revision)?;
    let result = &message["result"];
    if revision.is_modern() && method != "initialize" {
        let kind = match method {
            "tools/call" | "prompts/get" | "resources/read" => {
                Object(&[("resultType", Word(&["complete", "input_required"]))])
            }
            _ => Object(&[("resultType", Word(&["complete"]))]),
        };
        kind.judge(result, "result", revision)?;
        if result["resultType"] == "input_required" {
            return INPUT_REQUIRED.judge(result, "result", revision);
        }
    }
    judge_result(result, method, revision)
}

pub(crate) fn judge_result(result: &Value, method: &str, revision: Revision) -> Step<()> {
    result_of(method).judge(result, "result", revision)
}

/// Judges the `_meta` keys and extension ids of a message; `None` if it has none.
pub(crate) fn judge_meta_keys(message: &Value) -> Option<Step<()>> {
    let body = &message[if message.is_response() { "result" } else { "params" }];
    let lists = ["tools", "prompts", "resources", "resourceTemplates", "content", "contents"];
    let holders = lists.iter().flat_map(|list| body[list].items()).chain([body]);
    let keys_of = |object: &'_ Value| object.as_object().into_iter().flat_map(|map| map.keys().cloned()).collect();
    let keys: Vec<String> = holders.flat_map::<Vec<String>, _>(|holder| keys_of(&holder["_meta"])).collect();
    let capabilities = [&body["capabilities"], message.meta(super::message::CAPABILITIES_KEY)];
    let extensions: Vec<String> = capabilities.iter().flat_map(|offered| keys_of(&offered["extensions"])).collect();
    let bad = keys.iter().chain(&extensions).find(|key| !is_meta_key(key));
    let bad = bad.or(extensions.iter().find(|id| !id.contains('/'))).map(|key| super::trace::clip(key));
    let expected = "keys such as `com.example/name`, whose name starts and ends with a letter or digit";
    (keys.len() + extensions.len() > 0)
        .then(|| require(bad.is_none(), expected, format!("the key `{}`", bad.unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn flaw(message: Value, answers: &str, revision: Revision) -> String {
        judge(&message, answers, revision).err().map(|stop| stop.cause().to_owned()).unwrap_or_default()
    }

    fn called(content: Value) -> Value {
        json!({ "jsonrpc": "2.0", "id": 1, "result": { "content": [content] } })
    }

    #[test]
    fn each_flaw_is_named_by_its_path() {
        let cases = [
            (json!({ "id": 1, "result": {} }), "`jsonrpc` is missing"),
            (json!({ "jsonrpc": "2.0", "id": 1 }), "`result` is missing"),
            (json!({ "jsonrpc": "2.0", "id": 1, "result": {}, "error": null }), "both"),
            (json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": 1.5, "message": "" } }), "`error.code` is 1.5"),
            (json!({ "jsonrpc": "2.0", "id": null, "method": "ping" }), "`id` is null"),
            (json!({ "jsonrpc": "2.0", "id": 1, "method": "notifications/initialized" }), "there is an `id`"),
            (json!({ "jsonrpc": "2.0", "method": "x", "params": [] }), "`params` is []"),
            (called(json!({ "type": "image", "data": "!", "mimeType": "image/png" })), "`result.content[0].data`"),
            (called(json!({ "type": "image", "data": "AA==", "mimeType": "png" })), "`result.content[0].mimeType`"),
            (called(json!({ "type": "resource", "resource": { "uri": "a:b" } })), "`result.content[0].resource.text`"),
        ];
        for (message, expected) in cases {
            let found = flaw(message, "tools/call", Revision::LAST_LEGACY);
            assert!(found.starts_with(expected), "{found}");
        }
    }

    #[test]
    fn shapes_follow_the_revision() {
        let audio = called(json!({ "type": "audio", "data": "AA==", "mimeType": "audio/wav" }));
        assert_eq!(flaw(audio.clone(), "tools/call", Revision::V2025_03_26), "");
        assert!(flaw(audio.clone(), "tools/call", Revision::V2024_11_05).starts_with("`result.content[0]` is"));
        assert!(flaw(audio, "tools/call", Revision::MODERN).starts_with("`result.resultType` is missing"));
    }
}
