//! Calls of the one tool that the user named.

use crate::Revision;
use crate::connection::Client;
use crate::connection::Connection;
use crate::connection::Intent;
use crate::connection::Seen;
use crate::connection::Tool;
use crate::connection::Watcher;
use crate::observations::Observations;
use crate::revision::{ANY, STREAMABLE};
use crate::server::each_tool::each_tool;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip, undecided};
use crate::wire::message::{HEADER_MISMATCH, Message};
use crate::wire::trace::clip;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "tool-result-conforms",
        ANY,
        OwnServer,
        tool_result_conforms,
        "Calls the `--tool` tool with a progress token, and validates the result against the tool's output schema."
    ),
    script!(
        "tool-input-validated",
        ANY,
        OwnServer,
        tool_input_validated,
        "Calls the `--tool` tool without one of its required arguments."
    ),
    script!(
        "param-headers-validated",
        STREAMABLE,
        OwnServer,
        param_headers_validated,
        "Calls the `--tool` tool with a wrong `Mcp-Param-*` header, and then without that header."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    watcher!(
        "structured-content-mirrored",
        ANY,
        "structured result",
        structured_content_mirrored,
        "Looks for a text block beside each `structuredContent`. Needs `--tool`.",
    ),
    watcher!(
        "embedded-resources-announced",
        ANY,
        "embedded resource",
        embedded_resources_announced,
        "A server whose tool embeds a resource must announce the `resources` capability. Needs `--tool`.",
    ),
];

async fn tool_result_conforms(client: &Client) -> Step<Observations> {
    each_tool(client, result_conforms).await
}

async fn tool_input_validated(client: &Client) -> Step<Observations> {
    each_tool(client, validates_input).await
}

async fn param_headers_validated(client: &Client) -> Step<Observations> {
    each_tool(client, validates_headers).await
}

async fn result_conforms(tool: &Tool) -> Step<Observations> {
    let result = match tool.succeed().await {
        Err(stop @ crate::verdict::Stop::Fail(_)) => return Ok(Observations::of("tool-call-has-result", Err(stop))),
        result => result?,
    };
    // Progress that comes too late has to be heard as well.
    tool.session.round_trip().await.or_undecided("a request after the call failed")?;
    let answers = Observations::of("tool-call-has-result", Ok(()));
    let has_schemas = tool.session.revision() >= Revision::V2025_06_18;
    let Some(schema) = tool.definition.get("outputSchema").filter(|schema| schema.is_object() && has_schemas) else {
        return Ok(answers.summarized("the tool returns a result, and has no output schema"));
    };
    Ok(answers
        .and("result-fits-output-schema", fits(&result, schema))
        .summarized("the result matches the output schema"))
}

fn fits(result: &serde_json::Value, schema: &serde_json::Value) -> Step<()> {
    let expected = "`structuredContent` that matches the output schema";
    let Some(structured) = result.get("structuredContent") else {
        return fail(expected, "the result has no `structuredContent`");
    };
    let validator = match jsonschema::validator_for(schema) {
        Ok(validator) => validator,
        Err(error) => return undecided(format!("the output schema cannot be used: {}", clip(&error.to_string()))),
    };
    match validator.validate(structured) {
        Ok(()) => Ok(()),
        Err(error) => fail(expected, clip(&format!("structuredContent{}: {error}", error.instance_path()))),
    }
}

async fn validates_input(tool: &Tool) -> Verdict {
    let Some(required) = tool.definition["inputSchema"]["required"][0].as_str() else {
        return skip("the tool has no required argument");
    };
    // A tool that refuses everything shows nothing.
    tool.succeed().await.or_undecided("the call failed even with all arguments")?;
    let mut arguments = tool.arguments.clone();
    arguments.as_object_mut().map(|arguments| arguments.shift_remove(required));
    let answer = tool.call_with(&arguments, &[]).intended(Intent::NotFound).answer().await?;
    let answer = tool.outcome(answer).await?;
    let is_refused =
        answer.result().is_none_or(|result| result["isError"] == true || result["resultType"] == "input_required");
    require(
        is_refused,
        "an error, or a result with `isError`",
        format!("the call succeeds without `{}`", clip(required)),
    )?;
    Ok(format!("refused without `{}`", clip(required)))
}

async fn validates_headers(tool: &Tool) -> Verdict {
    let Some((name, _)) = tool.mirrored(&tool.arguments).pop() else {
        return skip("no argument of the tool has an `x-mcp-header`");
    };
    for (value, what) in [(Some("upheld-other"), "a wrong"), (None, "a missing")] {
        let answer = tool.call_with(&tool.arguments, &[(&name, value)]).intended(Intent::Invalid).answer().await?;
        answer.require_refusal(400, HEADER_MISMATCH, &format!("{what} {name}"))?;
    }
    Ok(format!("a wrong and a missing {name} are refused"))
}

fn structured_content_mirrored(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let result = seen.tool_result().filter(|result| !result["structuredContent"].is_null())?;
    let has_text = result["content"].items().iter().any(|block| block["type"] == "text");
    Some(require(has_text, "a text block for clients that read no structured content", "the result has no text block"))
}

fn embedded_resources_announced(connection: &Connection, seen: &Seen) -> Option<Step<()>> {
    seen.tool_result()?["content"].items().iter().find(|block| block["type"] == "resource")?;
    let is_announced = !connection.capability("resources").is_null();
    Some(require(
        is_announced,
        "the capability `resources`",
        "a result embeds a resource, but the server does not announce resources",
    ))
}
