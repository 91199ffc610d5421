//! Validates messages, and says of which requirement each error is a violation.

mod document;
mod tasks;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::{Value, json};

use self::document::Document;
use super::message::Message;
use super::trace::{brief, clip};
use crate::observations::Observations;
use crate::verdict::{Step, Stop, require};
use crate::{Revision, Role, catalogue};

/// Who sent a message, and in which revision.
#[derive(Clone, Copy)]
pub(crate) struct Sender {
    pub role: Role,
    pub revision: Revision,
}

impl Sender {
    pub fn server(revision: Revision) -> Self {
        Self { role: Role::Server, revision }
    }

    pub fn client(revision: Revision) -> Self {
        Self { role: Role::Client, revision }
    }

    /// The requirement that a message violates if it violates no more particular one.
    pub fn general(self) -> &'static str {
        if self.role == Role::Server { "messages-are-json-rpc" } else { "client-messages-are-json-rpc" }
    }

    /// The first of these requirements that binds this sender.
    fn bound_by<'a>(self, ids: impl IntoIterator<Item = &'a str>) -> Option<&'static str> {
        let mut requirements = ids.into_iter().filter_map(catalogue::find);
        requirements
            .find(|one| one.roles.contains(&self.role) && one.holds_in(self.revision))
            .map(|one| one.id.as_str())
    }

    /// Adds an observation of the first of `ids` that binds this sender, or else of the general requirement.
    pub fn observe(self, observed: &mut Observations, ids: &[&str], step: Step<()>) {
        observed.add(self.bound_by(ids.iter().copied()).unwrap_or(self.general()), step);
    }

    /// Judges any message. `answers` is the method of the request that a response belongs to.
    pub fn judge(self, message: &Value, answers: &str) -> Observations {
        let method = if message.is_response() { answers } else { message.method() };
        let place = match (method, message.is_response()) {
            ("", _) => String::new(),
            (_, true) => format!(" in the answer to {}", clip(method)),
            (_, false) => format!(" in {}", clip(method)),
        };
        let mut judge = Judge { sender: self, place, observed: Observations::default() };
        if message.is_response() {
            judge.response(message, method)
        } else {
            judge.call(message, method)
        }
        judge.observed
    }

    /// Judges the result for a request of the server's, without its envelope.
    pub fn judge_input(self, input: &Value, method: &str) -> Observations {
        let mut judge =
            Judge { sender: self, place: format!(" in the answer to {method}"), observed: Observations::default() };
        judge.validate(&of_method(method, "result"), input, "result");
        judge.observed
    }

    /// Holds a value against a definition that no method refers to.
    pub fn require(self, definition: &str, value: &Value, path: &str) -> Step<()> {
        let validation = Document::of(self.revision).validate(&format!("/$defs/{definition}"), value);
        validation.iter().flat_map(|it| &it.errors).try_for_each(|(error, _)| Err(describe(error, value, path, "")))
    }
}

fn of_method(method: &str, part: &str) -> String {
    format!("/methods/{}/{part}", method.replace('~', "~0").replace('/', "~1"))
}

struct Judge {
    sender: Sender,
    place: String,
    observed: Observations,
}

impl Judge {
    fn call(&mut self, message: &Value, method: &str) {
        let is_notification = method.starts_with("notifications/");
        if is_notification {
            let ids = ["notification-has-no-id", "client-notification-has-no-id"];
            let observed = format!("there is an `id`{}", self.place);
            self.sender.observe(
                &mut self.observed,
                &ids,
                require(!message.is_request(), "a notification has no `id`", observed),
            );
        }
        let is_request = message.is_request() && !is_notification;
        self.validate(if is_request { "/$defs/Request" } else { "/$defs/Notification" }, message, "");
        let none = json!({});
        let params = message.get("params").unwrap_or(&none);
        if params.is_object() {
            self.validate(&of_method(method, "params"), params, "params");
            self.task_params(params, method);
            if is_request
                && method != "initialize"
                && self.sender.role == Role::Client
                && self.sender.revision.is_modern()
            {
                self.validate("/$defs/RequestMeta", params, "params");
            }
        }
    }

    fn response(&mut self, message: &Value, method: &str) {
        let (result, has_error) = (message.get("result"), message.get("error").is_some());
        let observed = if has_error { "both `result` and `error`" } else { "`result` is missing" };
        let has_one = result.is_some() != has_error;
        let step = require(has_one, "either `result` or `error`", format_args!("{observed}{}", self.place));
        self.sender.observe(&mut self.observed, &["response-has-result-or-error"], step);
        if has_one {
            self.validate(if has_error { "/$defs/Failure" } else { "/$defs/Success" }, message, "");
        }
        let Some(result) = result.filter(|result| has_one && result.is_object()) else { return };
        if self.task_result(result, method) {
            return;
        }
        // A server of both eras answers `initialize` in an older one.
        if method != "initialize" || !self.sender.revision.is_modern() {
            self.validate("/$defs/Result", result, "result");
        }
        let may_need_input = Document::of(self.sender.revision).root["methods"][method]["x-may-need-input"] == true;
        match self.sender.revision.is_modern() && may_need_input && result["resultType"] == "input_required" {
            true => self.validate("/$defs/InputRequired", result, "result"),
            false => self.validate(&of_method(method, "result"), result, "result"),
        }
    }

    fn validate(&mut self, pointer: &str, value: &Value, path: &str) {
        let Some(validation) = Document::of(self.sender.revision).validate(pointer, value) else { return };
        let sender = self.sender;
        let requirement_of = |tag: &Value| sender.bound_by(tag.items().iter().chain([tag]).filter_map(Value::as_str));
        for requirement in validation.applied.iter().filter_map(|tag| requirement_of(tag)).chain([sender.general()]) {
            self.observed.add(requirement, Ok(()));
        }
        for (error, tags) in &validation.errors {
            let requirement = tags.iter().find_map(|tag| requirement_of(tag)).unwrap_or(sender.general());
            self.observed.add(requirement, Err(describe(error, value, path, &self.place)));
        }
    }
}

fn describe(error: &ValidationError, root: &Value, start: &str, place: &str) -> Stop {
    let (mut path, mut value, mut item) = (start.to_owned(), root, None);
    for step in error.instance_path().as_str().split('/').skip(1) {
        let key = step.replace("~1", "/").replace("~0", "~");
        path += &if value.is_array() { format!("[{key}]") } else { format!(".{key}") };
        let is_item = value.is_array();
        value = value.pointer(&format!("/{step}")).unwrap_or(&Value::Null);
        // A place in a list may change, and a name tells a reader more.
        item = item.or(["name", "uri", "uriTemplate"].iter().find_map(|key| value[key].as_str()).filter(|_| is_item));
    }
    if let Kind::Required { property } = error.kind() {
        path += &format!(".{}", property.as_str().unwrap_or_default());
    }
    let path = clip(path.trim_start_matches('.'));
    let wanted = match error.kind() {
        Kind::Required { .. } => "is present".to_owned(),
        Kind::Format { format } if format == "byte" => "is base64".to_owned(),
        Kind::Format { .. } => "is a MIME type".to_owned(),
        Kind::Enum { options } => format!("is one of {options}"),
        Kind::Constant { expected_value } => format!("is {expected_value}"),
        Kind::Type { .. } => error.masked_with("").to_string().trim().replacen("is not", "is", 1),
        Kind::Minimum { limit } => format!("is at least {limit}"),
        Kind::Maximum { limit } => format!("is at most {limit}"),
        Kind::MaxItems { limit } => format!("has at most {limit} items"),
        Kind::Pattern { pattern } => format!("matches {pattern}"),
        _ => "has a form that the specification's schema allows".to_owned(),
    };
    let found = if matches!(error.kind(), Kind::Required { .. }) { "missing".to_owned() } else { brief(value) };
    let stop = Stop::mismatch(format!("`{path}` {wanted}"), format!("`{path}` is {found}{place}"));
    item.into_iter().fold(stop, |stop, name| stop.about(&clip(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn violations(message: Value, revision: Revision) -> Vec<(&'static str, String)> {
        let observed = Sender::server(revision).judge(&message, "tools/call");
        let tallies = observed.by_requirement.into_iter();
        tallies.flat_map(|(id, tally)| tally.violations.into_values().map(move |it| (id, it.observed))).collect()
    }

    fn called(content: Value) -> Value {
        json!({ "jsonrpc": "2.0", "id": 1, "result": { "content": [content] } })
    }

    #[test]
    fn every_schema_compiles_and_names_requirements_of_the_catalogue() {
        fn tags(value: &Value) -> Vec<&Value> {
            let inner = value.members().map(|(_, member)| member).chain(value.items()).flat_map(tags);
            inner.chain(value.get("x-requirement")).collect()
        }
        for document in Revision::ALL.map(Document::of) {
            let methods = document.root["methods"].members().map(|(method, _)| method);
            let parts = methods.flat_map(|method| [of_method(method, "params"), of_method(method, "result")]);
            assert!(parts.filter_map(|pointer| document.validate(&pointer, &json!({}))).count() > 30);
            for id in tags(&document.root)
                .into_iter()
                .flat_map(|tag| tag.items().iter().chain([tag]))
                .filter_map(Value::as_str)
            {
                assert!(catalogue::find(id).is_some(), "{id}");
            }
        }
    }

    #[test]
    fn each_flaw_violates_one_requirement_and_is_named_by_its_path() {
        let image = |data, kind| called(json!({ "type": "image", "data": data, "mimeType": kind }));
        let cases = [
            (json!({ "id": 1, "result": { "content": [] } }), "messages-are-json-rpc", "`jsonrpc` is missing"),
            (json!({ "jsonrpc": "2.0", "id": 1 }), "response-has-result-or-error", "`result` is missing"),
            (json!({ "jsonrpc": "2.0", "id": 1, "result": {}, "error": null }), "response-has-result-or-error", "both"),
            (
                json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": 1.5, "message": "" } }),
                "error-has-code-and-message",
                "`error.code` is 1.5",
            ),
            (json!({ "jsonrpc": "2.0", "id": null, "method": "ping" }), "request-has-id", "`id` is null"),
            (
                json!({ "jsonrpc": "2.0", "id": 1, "method": "notifications/initialized" }),
                "notification-has-no-id",
                "there is",
            ),
            (json!({ "jsonrpc": "2.0", "method": "x", "params": [] }), "messages-are-json-rpc", "`params` is []"),
            (image("!", "image/png"), "media-encoded-and-typed", "`result.content[0].data`"),
            (image("AA==", "png"), "media-encoded-and-typed", "`result.content[0].mimeType`"),
            (
                called(json!({ "type": "resource", "resource": { "uri": "a:b" } })),
                "embedded-resource-complete",
                "`result.content[0].resource",
            ),
            (
                called(json!({ "type": "resource", "resource": { "uri": "a:b", "blob": "!" } })),
                "binary-data-encoded",
                "`result.content[0].resource.blob`",
            ),
        ];
        for (message, requirement, start) in cases {
            let found = violations(message, Revision::LAST_LEGACY);
            assert!(found.len() == 1 && found[0].0 == requirement && found[0].1.starts_with(start), "{found:?}");
        }
    }

    #[test]
    fn a_requirement_is_met_only_by_a_message_that_it_is_about() {
        let is_met = |content| {
            Sender::server(Revision::LAST_LEGACY)
                .judge(&called(content), "tools/call")
                .by_requirement
                .contains_key("binary-data-encoded")
        };
        assert!(is_met(json!({ "type": "resource", "resource": { "uri": "a:b", "blob": "AA==" } })));
        assert!(!is_met(json!({ "type": "resource", "resource": { "uri": "a:b", "text": "a" } })));
    }

    #[test]
    fn schemas_follow_the_revision() {
        let audio = called(json!({ "type": "audio", "data": "AA==", "mimeType": "audio/wav" }));
        assert_eq!(violations(audio.clone(), Revision::V2025_03_26), []);
        assert!(violations(audio.clone(), Revision::V2024_11_05)[0].1.starts_with("`result.content[0].type` is"));
        assert!(violations(audio, Revision::MODERN).iter().any(|(id, _)| *id == "result-has-type"));
    }
}
