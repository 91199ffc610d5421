//! How tools are described. Nothing here calls one that exists.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::Revision;
use crate::connection::Client;
use crate::connection::TOOLS;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{PRIMARY, Preparation, Step, Verdict, count, fail, require, skip};
use crate::wire::message::Message;
use crate::wire::mirror::{self, ANNOTATION};
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "tool-schemas-valid",
        ANY,
        AnySession,
        tool_schemas_valid,
        "Validates each input and output schema against the meta-schema of its dialect."
    ),
    script!(
        "tool-names-valid",
        ANY,
        AnySession,
        tool_names_valid,
        "Checks the length, characters and uniqueness of tool names."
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
        "Checks the name, type and position of each `x-mcp-header` in the input schemas."
    ),
    script!(
        "unknown-tool-refused",
        ANY,
        AnySession,
        unknown_tool_refused,
        "Calls a tool that is not in the list. Expects an error, or a result with `isError`."
    ),
];

async fn listed_tools(client: &Client) -> Step<Vec<Value>> {
    let tools = client.session().await?.listing(TOOLS).await?.items.clone();
    if tools.is_empty() { skip("the server lists no tool") } else { Ok(tools) }
}

fn name(tool: &Value) -> String {
    clip(tool["name"].as_str().unwrap_or_default())
}

async fn tool_schemas_valid(client: &Client) -> Step<Observations> {
    let (revision, expected) = (client.connector.protocol.revision, "a valid JSON Schema object");
    let (mut observed, mut judged) = (Observations::default(), 0);
    for tool in &listed_tools(client).await? {
        let has_output_schema = revision >= Revision::V2025_06_18 && !tool["outputSchema"].is_null();
        for field in ["inputSchema"].into_iter().chain(has_output_schema.then_some("outputSchema")) {
            let schema = &tool[field];
            let (requirement, step) = match schema.is_object().then(|| schema_flaw(schema, revision)) {
                None => (
                    "input-schema-valid",
                    fail(expected, format!("the {field} of `{}` is {}", name(tool), brief(schema))),
                ),
                Some(Some(flaw)) => {
                    (PRIMARY, fail(expected, format!("the {field} of `{}` is invalid {flaw}", name(tool))))
                }
                Some(None) => (PRIMARY, Ok(())),
            };
            observed.add(requirement, TOOLS.blame(tool, step));
            judged += 1;
        }
    }
    Ok(observed.summarized(count(judged, "schema")))
}

fn schema_flaw(schema: &Value, revision: Revision) -> Option<String> {
    let dialect = schema["$schema"].as_str();
    // A dialect of the server's own cannot be judged, and is never fetched.
    if dialect.is_some_and(|dialect| !dialect.contains("json-schema.org/draft")) {
        return None;
    }
    let error = jsonschema::meta::validate(schema).err()?;
    // Before 2025-11-25 no dialect was the default.
    if dialect.is_none() && revision < Revision::V2025_11_25 && jsonschema::draft7::meta::is_valid(schema) {
        return None;
    }
    Some(clip(&format!("at {}: {error}", error.instance_path())))
}

async fn tool_names_valid(client: &Client) -> Step<Observations> {
    let listing = client.session().await?.listing(TOOLS).await?;
    let (mut observed, mut seen) = (Observations::default(), HashSet::new());
    for (tool, word) in listing.items.iter().filter_map(|tool| Some((tool, tool["name"].as_str()?))) {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let form = "a name of 1 to 128 characters from A-Z, a-z, 0-9, `_`, `-` and `.`";
        let step = require(
            is_plain && (1..=128).contains(&word.len()),
            form,
            format_args!("a tool is named `{}`", name(tool)),
        );
        observed.add("tool-name-form", TOOLS.blame(tool, step));
        // A list that goes in a circle repeats its names, which is `pagination-ends`'s to report.
        let is_new = seen.insert(word);
        if listing.unfinished.is_none() {
            let step =
                require(is_new, "a unique name for each tool", format_args!("two tools are named `{}`", name(tool)));
            observed.add("tool-name-unique", TOOLS.blame(tool, step));
        }
    }
    if seen.is_empty() { skip("the server lists no tool") } else { Ok(observed.summarized(count(seen.len(), "name"))) }
}

async fn tool_order_stable(client: &Client) -> Verdict {
    let session = client.session().await?;
    let first = session.listing(TOOLS).await?;
    first.unfinished.clone().map_or(Ok(()), Err).or_undecided("the list does not end")?;
    let order = TOOLS.keys(&first.items);
    if order.len() < 2 {
        return skip("the server has fewer than two tools");
    }
    for _ in 0..2 {
        let again = TOOLS.keys(&session.read_list(TOOLS).await.or_undecided("the list cannot be read again")?.items);
        [&order, &again].into_iter().for_each(|keys| TOOLS.show(&client.trace, keys));
        let is_reordered = again != order && again.iter().collect::<HashSet<_>>() == order.iter().collect();
        let observed = format!("first {}, then {}", clip(&order.join(", ")), clip(&again.join(", ")));
        require(!is_reordered, "the same order each time", observed)?;
    }
    Ok("the same order three times".into())
}

async fn header_annotations_valid(client: &Client) -> Step<Observations> {
    let (mut observed, mut judged) = (Observations::default(), 0);
    for tool in &listed_tools(client).await? {
        let schema = &tool["inputSchema"];
        let reachable = mirror::annotated(schema);
        let mut names = HashSet::new();
        let flaw = reachable.iter().find_map(|(pointer, property)| {
            let header = property[ANNOTATION].as_str().and_then(|name| hyper::header::HeaderName::try_from(name).ok());
            let problem = match header {
                None => "is not a valid header name",
                Some(_) if allows_other_types(schema, property, 8) => "is not on a string, integer or boolean",
                Some(header) => (!names.insert(header)).then_some("repeats the name of another")?,
            };
            Some(format!("the annotation at {} {problem}", clip(pointer)))
        });
        let misplaced = (annotations(schema) > reachable.len())
            .then(|| "an annotation is nested under a keyword other than `properties`".into());
        if let Some(flaw) = flaw.or(misplaced) {
            let step = fail("a valid `x-mcp-header`", format!("in `{}`, {flaw}", name(tool)));
            observed.add(PRIMARY, TOOLS.blame(tool, step));
        }
        judged += reachable.len();
    }
    observed.add(PRIMARY, if judged == 0 { skip("no tool has an `x-mcp-header`") } else { Ok(()) });
    Ok(observed.summarized(count(judged, "annotation")))
}

/// Whether a property names a type that no header can hold, itself or in a schema that it refers to.
fn allows_other_types(root: &Value, property: &Value, depth: usize) -> bool {
    let mut types = property["type"].items().iter().chain([&property["type"]]).filter_map(Value::as_str);
    let referred = property["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
    let mut inner = ["anyOf", "oneOf", "allOf"].iter().flat_map(|key| property[key].items()).chain(referred);
    types.any(|name| ["number", "object", "array"].contains(&name))
        || (depth > 0 && inner.any(|schema| allows_other_types(root, schema, depth - 1)))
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

async fn unknown_tool_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.require_capability("tools")?;
    let answer = session.ask_in_vain("tools/call", json!({ "name": NO_SUCH, "arguments": {} })).await?;
    match answer.result() {
        Some(result) if result["isError"] == true => Ok("a result with `isError`".into()),
        None if answer.error().is_some() => Ok(answer.to_string()),
        _ => fail("an error for a tool that does not exist", format!("the call got {answer}")),
    }
}
