//! The tools, prompts and resources of a mock.

use serde_json::{Map, Value, json};

use super::Mock;
use super::plan::{Offer, Spelling};
use crate::wire::PAGE_LIMIT;
use crate::wire::message::{INVALID_PARAMS, METHOD_NOT_FOUND, Message};
use crate::wire::mirror::ANNOTATION;

/// Starts the text of each result, so that it can be found in the client's output.
pub(crate) const MARK: &str = "upheld-echo";
/// Starts the names on a list's earlier pages.
pub(crate) const FILLER: &str = "filler-";
pub(crate) const ADDED_TOOL: &str = "upheld-added";
pub(crate) const VALID_TOOL: &str = "upheld-sound";
pub(crate) const INVALID_TOOL: &str = "upheld-flawed";
pub(crate) const SCHEMA_PATH: &str = "/schema.json";
/// The cursor of a list that has a split character in it.
pub(crate) const SPLIT_CURSOR: &str = "page €";

/// A client gets the time to read this many pages, however slow the machine. One that is past them and still reading
/// at the deadline has no limit that protects it.
pub(crate) const MANY_PAGES: usize = 1500;

/// The cursors of a paged list. They tempt a client to parse, trim or drop them.
pub(crate) fn cursors(is_modern: bool) -> [&'static str; 2] {
    [" 007+/=", if is_modern { "" } else { "{\"page\":3}" }]
}

/// The input schema for calls with these arguments.
pub(crate) fn input_schema(arguments: &Value, is_annotated: bool) -> Value {
    let mut properties = Map::from_iter([("message".to_owned(), json!({ "type": "string" }))]);
    for (name, value) in arguments.as_object().into_iter().flatten() {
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

impl Mock {
    /// By this the tool is found behind a gateway that renames it.
    pub fn description(&self) -> String {
        format!("Answers with a fixed text, as upheld's mock `{}`.", self.tool)
    }

    pub(super) fn resource(&self) -> String {
        format!("upheld://{}", self.other_name())
    }

    /// Of the prompt and the resource. Behind one gateway, each mock has its own.
    fn other_name(&self) -> &str {
        if self.plan.is_strict() { &self.tool } else { "echo" }
    }

    pub(super) fn serve(&self, request: &Value) -> Result<Value, i64> {
        let text = json!({ "type": "text", "text": format!("{MARK} €") });
        let params = &request["params"];
        Ok(match request.method() {
            "tools/list" => self.page("tools", self.tools(), params)?,
            "tools/call" if self.plan.offer == Offer::RemoteSchema => {
                json!({ "content": [text], "structuredContent": { "value": 1 } })
            }
            "tools/call" if self.plan.is_strict() => {
                let said = params["arguments"]["message"].as_str().unwrap_or_default();
                json!({ "content": [{ "type": "text", "text": format!("{MARK} «{said}»") }] })
            }
            "tools/call" => json!({ "content": [text] }),
            _ if self.plan.offer == Offer::ToolsOnly => return Err(METHOD_NOT_FOUND),
            "prompts/list" => self.page("prompts", vec![json!({ "name": self.other_name() })], params)?,
            "prompts/get" => json!({ "messages": [{ "role": "user", "content": text }] }),
            "resources/list" => {
                self.page("resources", vec![json!({ "name": self.other_name(), "uri": self.resource() })], params)?
            }
            "resources/read" => json!({ "contents": [{ "uri": params["uri"], "text": text["text"] }] }),
            "resources/templates/list" => json!({ "resourceTemplates": [] }),
            _ => return Err(METHOD_NOT_FOUND),
        })
    }

    fn tools(&self) -> Vec<Value> {
        let schema = input_schema(&self.arguments, self.plan.offer == Offer::Annotated);
        let mut tools = vec![json!({ "name": self.tool, "description": self.description(), "inputSchema": schema })];
        let marked = |name: &str, header: &str| {
            let schema = json!({ "type": "object", "properties": { "a": { "type": "string", ANNOTATION: header } } });
            json!({ "name": name, "inputSchema": schema })
        };
        match self.plan.offer {
            Offer::Annotated => tools.extend([marked(VALID_TOOL, "A"), marked(INVALID_TOOL, "no header name")]),
            Offer::Cued if self.record.borrow().has_changed => {
                tools.push(json!({ "name": ADDED_TOOL, "inputSchema": { "type": "object" } }));
            }
            Offer::RemoteSchema => {
                let remote =
                    json!({ "$ref": format!("{}{SCHEMA_PATH}", self.origin.get().map_or("", String::as_str)) });
                tools[0]["inputSchema"]["properties"]["value"] = remote.clone();
                tools[0]["outputSchema"] = json!({ "type": "object", "properties": { "value": remote } });
            }
            _ => {}
        }
        tools
    }

    fn page(&self, field: &str, real: Vec<Value>, params: &Value) -> Result<Value, i64> {
        let filler = |number: usize| {
            let name = format!("{FILLER}{number}");
            match field {
                "tools" => json!({ "name": name, "inputSchema": { "type": "object" } }),
                "resources" => json!({ "name": name, "uri": format!("upheld://{name}") }),
                _ => json!({ "name": name }),
            }
        };
        let [second, third] = cursors(self.is_modern());
        let (items, next) = match (self.plan.offer, params["cursor"].as_str()) {
            (Offer::Paged, None) => (vec![filler(1), filler(2)], Some(second.to_owned())),
            (Offer::Strict, None) => (real, Some(second.to_owned())),
            (Offer::Strict, Some(cursor)) if cursor == third => (vec![filler(4)], None),
            (Offer::Paged | Offer::Strict, Some(cursor)) if cursor == second => {
                (vec![filler(3)], Some(third.to_owned()))
            }
            (Offer::Paged, Some(cursor)) if cursor == third => (real, None),
            (Offer::Endless, _) => {
                self.reach_point();
                let number = self.update(|record| {
                    record.pages_served += 1;
                    record.pages_served
                });
                (vec![filler(number)], (number <= PAGE_LIMIT).then(|| number.to_string()))
            }
            (_, None) => (real, self.plan.spelling.has(Spelling::SPLIT).then(|| SPLIT_CURSOR.to_owned())),
            (_, Some(SPLIT_CURSOR)) => (Vec::new(), None),
            _ => return Err(INVALID_PARAMS),
        };
        let mut page = json!({ field: items });
        if let Some(next) = next {
            page["nextCursor"] = next.into();
        }
        Ok(page)
    }
}
