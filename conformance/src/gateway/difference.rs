//! What a gateway has changed in a value that it carried.

use serde_json::Value;

use crate::mock::behaviour::payloads::{AWKWARD, LARGE_INTEGERS, NAME, UNKNOWN_FIELD};
use crate::observations::Observations;
use crate::verdict::{Step, fail};
use crate::wire::message::Message;
use crate::wire::trace::brief;

/// A gateway may put a prefix on these, or route them through a URI of its own.
const RENAMED: [&str; 3] = ["name", "uri", "uriTemplate"];
/// It may say in these where a thing comes from.
const EXTENDED: [&str; 2] = ["description", "title"];
/// Elsewhere it may add fields. These belong to the tool and its caller.
const EXACT: [&str; 2] = ["arguments", "structuredContent"];

/// Compares one thing, such as a tool's definition, on the two sides.
pub(super) struct Comparison<'a> {
    /// In words, such as "the result of tools/call".
    pub what: &'a str,
    /// What a change violates, unless it is of one of the kinds that have a requirement of their own.
    pub requirement: &'static str,
    pub observed: &'a mut Observations,
}

impl Comparison<'_> {
    pub fn compare(&mut self, sent: &Value, received: &Value) {
        self.walk("", "", sent, Some(received), false);
    }

    fn walk(&mut self, path: &str, key: &str, sent: &Value, received: Option<&Value>, is_exact: bool) {
        let is_same = match (sent, received) {
            _ if key == UNKNOWN_FIELD => received == Some(sent),
            (Value::Object(_), Some(received @ Value::Object(_))) => {
                return self.members(path, sent, received, is_exact);
            }
            (Value::Array(sent), Some(Value::Array(received))) => return self.items(path, sent, received, is_exact),
            (Value::String(sent), Some(Value::String(received))) if !is_exact => match () {
                () if RENAMED.contains(&key) && sent.contains(NAME) => !received.is_empty(),
                () if EXTENDED.contains(&key) => received.contains(sent.as_str()),
                () => sent == received,
            },
            // `1.0` is `1`, but a large integer is not its nearest double.
            (Value::Number(sent), Some(Value::Number(received))) => {
                sent == received
                    || (sent.as_f64() == received.as_f64()
                        && !LARGE_INTEGERS.iter().any(|large| sent.as_i64() == Some(*large)))
            }
            _ => received == Some(sent),
        };
        let requirement = match received {
            _ if key == UNKNOWN_FIELD => "gateway-preserves-unknown-fields",
            Some(Value::Number(_)) if LARGE_INTEGERS.iter().any(|large| sent == large) => {
                "gateway-preserves-large-integers"
            }
            Some(Value::String(_)) if sent == AWKWARD => "gateway-preserves-text",
            _ => self.requirement,
        };
        let step = if is_same { Ok(()) } else { self.changed(path, Some(sent), received) };
        self.observed.add(requirement, step);
    }

    fn members(&mut self, path: &str, sent: &Value, received: &Value, is_exact: bool) {
        for (key, value) in sent.members() {
            let is_exact = is_exact || (EXACT.contains(&key.as_str()) && value.is_object());
            self.walk(&format!("{path}.{key}"), key, value, received.get(key), is_exact);
        }
        for (key, added) in received.members().filter(|(key, _)| is_exact && sent.get(key).is_none()) {
            let step = self.changed(&format!("{path}.{key}"), None, Some(added));
            self.observed.add(self.requirement, step);
        }
    }

    /// Content blocks are paired by their kind, so that a missing one is named and does not shift the rest.
    fn items(&mut self, path: &str, sent: &[Value], received: &[Value], is_exact: bool) {
        let kind = |item: &Value| item.get("content").unwrap_or(item)["type"].as_str().map(str::to_owned);
        let mut rest = received.iter().peekable();
        for (index, item) in sent.iter().enumerate() {
            let place = format!("{path}[{}]", kind(item).unwrap_or(index.to_string()));
            let paired = rest.next_if(|next| sent.len() == received.len() || kind(next) == kind(item));
            self.walk(&place, "", item, paired, is_exact);
        }
        if let Some(added) = rest.next() {
            let step = self.changed(&format!("{path}[{}]", sent.len()), None, Some(added));
            self.observed.add(self.requirement, step);
        }
    }

    fn changed(&self, path: &str, sent: Option<&Value>, received: Option<&Value>) -> Step<()> {
        let (path, what) = (path.trim_start_matches('.'), self.what);
        let observed = match (sent, received) {
            (Some(sent), Some(received)) => {
                format!("`{path}` of {what} was sent as {}, and arrived as {}", escaped(sent), escaped(received))
            }
            (Some(_), None) => format!("`{path}` of {what} is lost"),
            (None, _) => format!("`{path}` is added to {what}"),
        };
        let side = |name: &str, value: Option<&Value>| format!("* {name}: {}", value.map_or("nothing".into(), escaped));
        fail(format!("{what} arrives as it was sent"), observed)
            .map_err(|stop| stop.with_evidence(|| vec![side("sent", sent), side("received", received)], Vec::new))
    }
}

/// Two texts that differ in their code points may look alike.
fn escaped(value: &Value) -> String {
    brief(value)
        .chars()
        .map(|it| if it.is_ascii() || it == '…' { it.to_string() } else { it.escape_unicode().to_string() })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changes(sent: Value, received: Value) -> Vec<String> {
        let mut observed = Observations::default();
        Comparison { what: "it", requirement: "any", observed: &mut observed }.compare(&sent, &received);
        observed.violations().map(|violation| violation.observed.clone()).collect()
    }

    #[test]
    fn prefixes_additions_and_the_spelling_of_a_number_are_no_change() {
        let sent = json!({ "name": NAME, "description": "Text.", "size": 7, "_meta": { "a": 1 } });
        let received = json!({ "_meta": { "a": 1, "b": 2 }, "name": "hub_x", "description": "[hub] Text.", "size": 7.0, "icons": null });
        assert_eq!(changes(sent, received), [""; 0]);
    }

    #[test]
    fn a_lost_block_is_named_and_the_data_of_a_tool_gets_nothing_added() {
        let (text, image) = (json!({ "type": "text", "text": "a" }), json!({ "type": "image", "data": "AA==" }));
        let sent = json!({ "content": [image, text], "structuredContent": { "name": NAME } });
        let received = json!({ "content": [text], "structuredContent": { "name": "other", "more": 1 } });
        assert_eq!(
            changes(sent, received),
            [
                "`content[image]` of it is lost",
                r#"`structuredContent.name` of it was sent as "upheld_payload", and arrived as "other""#,
                "`structuredContent.more` is added to it"
            ]
        );
    }
}
