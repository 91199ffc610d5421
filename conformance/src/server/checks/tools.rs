//! How tools are described. Nothing here calls one that exists.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{NO_SUCH, Script, script};
use crate::revision::ANY;
use crate::server::listing::TOOLS;
use crate::server::probe::Probe;
use crate::verdict::{Preparation, Step, Verdict, count, fail, require, skip};
use crate::wire::mirror::{self, ANNOTATION};
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "tool-schemas-valid",
        ANY,
        AnySession,
        tool_schemas_valid,
        "Holds each input and output schema against the meta-schema of its dialect."
    ),
    script!(
        "tool-names-valid",
        ANY,
        AnySession,
        tool_names_valid,
        "Looks at the length, characters and uniqueness of tool names."
    ),
    script!(
        "tool-order-stable",
        ANY,
        AnySession,
        tool_order_stable,
        "Lists the tools three times, and compares the order."
    ),
    script!(
        "header-annotations-valid",
        ANY,
        AnySession,
        header_annotations_valid,
        "Looks at the name, type and place of each `x-mcp-header` in the input schemas."
    ),
    script!(
        "unknown-tool-refused",
        ANY,
        AnySession,
        unknown_tool_refused,
        "Calls a tool that is not in the list. Expects an error, or a result with `isError`."
    ),
];

async fn listed_tools(probe: &Probe) -> Step<Vec<Value>> {
    let tools = probe.session().await?.listing(TOOLS).await?.items.clone();
    if tools.is_empty() { skip("the server lists no tool") } else { Ok(tools) }
}

fn name(tool: &Value) -> String {
    clip(tool["name"].as_str().unwrap_or_default())
}

/// Puts the part of the list that is at fault where the exchange would be.
fn blame<T>(probe: &Probe, tool: &Value, expected: &str, observed: String) -> Step<T> {
    probe.trace.sent("tools/list");
    probe.trace.received(&format!("… {}", brief(tool)));
    fail(expected, observed)
}

async fn tool_schemas_valid(probe: &Probe) -> Verdict {
    let tools = listed_tools(probe).await?;
    let (mut judged, expected) = (0, "a valid JSON Schema object");
    for tool in &tools {
        for field in ["inputSchema", "outputSchema"]
            .into_iter()
            .filter(|field| *field == "inputSchema" || !tool[field].is_null())
        {
            let schema = &tool[field];
            if !schema.is_object() {
                return blame(probe, tool, expected, format!("the {field} of `{}` is {}", name(tool), brief(schema)));
            }
            if let Some(flaw) = schema_flaw(schema, probe.pass.dialect.revision) {
                return blame(probe, tool, expected, format!("the {field} of `{}` is invalid {flaw}", name(tool)));
            }
            judged += 1;
        }
    }
    Ok(count(judged, "schema"))
}

fn schema_flaw(schema: &Value, revision: crate::Revision) -> Option<String> {
    let dialect = schema["$schema"].as_str();
    // A dialect of the server's own cannot be judged, and is never fetched.
    if dialect.is_some_and(|dialect| !dialect.contains("json-schema.org/draft")) {
        return None;
    }
    let error = jsonschema::meta::validate(schema).err()?;
    // Before 2025-11-25 no dialect was the default.
    if dialect.is_none() && revision < crate::Revision::V2025_11_25 && jsonschema::draft7::meta::is_valid(schema) {
        return None;
    }
    Some(clip(&format!("at {}: {error}", error.instance_path())))
}

async fn tool_names_valid(probe: &Probe) -> Verdict {
    let listing = probe.session().await?.listing(TOOLS).await?;
    let tools = listed_tools(probe).await?;
    let mut seen = HashSet::new();
    for tool in &tools {
        let word = tool["name"].as_str().unwrap_or_default();
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if !is_plain || !(1..=128).contains(&word.len()) {
            return blame(
                probe,
                tool,
                "1 to 128 of A-Z, a-z, 0-9, `_`, `-` and `.`",
                format!("a tool is named `{}`", name(tool)),
            );
        }
        // A list that goes in a circle repeats its names, which is `pagination-ends`'s to report.
        if !seen.insert(word) && listing.unfinished.is_none() {
            return blame(probe, tool, "a name for each tool", format!("two tools are named `{}`", name(tool)));
        }
    }
    Ok(count(seen.len(), "name"))
}

async fn tool_order_stable(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let first = session.listing(TOOLS).await?;
    first.unfinished.clone().map_or(Ok(()), Err).or_undecided("the list does not end")?;
    let order = TOOLS.keys(&first.items);
    if order.len() < 2 {
        return skip("the server has fewer than two tools");
    }
    for _ in 0..2 {
        let again = TOOLS.keys(&session.read_list(TOOLS).await.or_undecided("the list cannot be read again")?.items);
        [&order, &again].into_iter().for_each(|keys| TOOLS.show(&probe.trace, keys));
        let is_reordered = again != order && again.iter().collect::<HashSet<_>>() == order.iter().collect();
        let observed = format!("first {}, then {}", clip(&order.join(", ")), clip(&again.join(", ")));
        require(!is_reordered, "the same order each time", observed)?;
    }
    Ok("the same order three times".into())
}

async fn header_annotations_valid(probe: &Probe) -> Verdict {
    let mut judged = 0;
    for tool in &listed_tools(probe).await? {
        let schema = &tool["inputSchema"];
        let reachable = mirror::annotated(schema);
        let mut names = HashSet::new();
        let flaw = reachable.iter().find_map(|(pointer, property)| {
            let header = property[ANNOTATION].as_str().and_then(|name| hyper::header::HeaderName::try_from(name).ok());
            let problem = match header {
                None => "is no header name",
                Some(_) if matches!(property["type"].as_str(), Some("number" | "object" | "array")) => {
                    "is on no string, integer or boolean"
                }
                Some(header) => (!names.insert(header)).then_some("repeats another's name")?,
            };
            Some(format!("the annotation at {} {problem}", clip(pointer)))
        });
        let misplaced = (annotations(schema) > reachable.len())
            .then(|| "an annotation is not reached by `properties` alone".into());
        if let Some(flaw) = flaw.or(misplaced) {
            return blame(probe, tool, "`x-mcp-header` within its constraints", format!("in `{}`, {flaw}", name(tool)));
        }
        judged += reachable.len();
    }
    if judged == 0 { skip("no tool has an `x-mcp-header`") } else { Ok(count(judged, "annotation")) }
}

fn annotations(schema: &Value) -> usize {
    let is_data = |key: &str| ["default", "const", "enum", "examples"].contains(&key);
    match schema {
        Value::Array(items) => items.iter().map(annotations).sum(),
        Value::Object(fields) => {
            let inner: usize =
                fields.iter().filter(|(key, _)| !is_data(key)).map(|(_, value)| annotations(value)).sum();
            inner + usize::from(schema[ANNOTATION].is_string())
        }
        _ => 0,
    }
}

async fn unknown_tool_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    session.require_capability("tools")?;
    let answer = session.ask("tools/call", json!({ "name": NO_SUCH, "arguments": {} })).await?;
    match answer.result() {
        Some(result) if result["isError"] == true => Ok("a result with `isError`".into()),
        None if answer.error().is_some() => Ok(answer.to_string()),
        _ => fail("an error for a tool that does not exist", format!("the call got {answer}")),
    }
}
