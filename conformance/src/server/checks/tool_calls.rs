//! Calls of the one tool that the user named.

use serde_json::{Value, json};

use super::{Script, Watcher, script};
use crate::revision::{ANY, STREAMABLE};
use crate::server::audit::Seen;
use crate::server::exchange::Call;
use crate::server::http::Edits;
use crate::server::link::Link;
use crate::server::listing::TOOLS;
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip, undecided};
use crate::wire::message::{HEADER_MISMATCH, Message};
use crate::wire::mirror;
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "tool-result-conforms",
        ANY,
        OwnServer,
        tool_result_conforms,
        "Calls the tool of `--tool`, asking for progress, and holds its result against its output schema."
    ),
    script!(
        "tool-input-validated",
        ANY,
        OwnServer,
        tool_input_validated,
        "Calls the tool of `--tool` without one of its required arguments."
    ),
    script!(
        "param-headers-validated",
        STREAMABLE,
        OwnServer,
        param_headers_validated,
        "Calls the tool of `--tool` with an `Mcp-Param-*` header that is wrong, then without it."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[
    Watcher::new(
        "structured-content-mirrored",
        ANY,
        "structured result",
        structured_content_mirrored,
        "Looks for a text block beside each `structuredContent`. Needs `--tool`.",
    ),
    Watcher::new(
        "embedded-resources-announced",
        ANY,
        "embedded resource",
        embedded_resources_announced,
        "Wants the capability `resources` of a server whose tool embeds a resource. Needs `--tool`.",
    ),
];

/// The tool that may be called, in a session of its own.
pub(super) struct Tool {
    pub session: Session,
    definition: Value,
    arguments: Value,
}

impl Tool {
    pub async fn named(probe: &Probe<'_>) -> Step<Self> {
        let Some(name) = &probe.options().tool else { return skip("no tool is called unless `--tool` names one") };
        let session = probe.session().await?;
        let listing = session.listing(TOOLS).await?;
        let Some(definition) = listing.items.iter().find(|tool| tool["name"] == **name).cloned() else {
            return undecided(format!(
                "the server lists no tool `{name}`, only {}",
                clip(&TOOLS.keys(&listing.items).join(", "))
            ));
        };
        Ok(Self { session, definition, arguments: probe.options().arguments.clone().into() })
    }

    pub fn call(&self) -> Call {
        self.call_with(&self.arguments, &[])
    }

    fn call_with(&self, arguments: &Value, edits: &Edits) -> Call {
        let mut request =
            self.session.message("tools/call", json!({ "name": self.definition["name"], "arguments": arguments }));
        request["params"]["_meta"]["progressToken"] = format!("upheld-{}", request["id"]).into();
        let mirrored = if self.session.revision().is_modern() { self.mirrored(arguments) } else { Vec::new() };
        let mirrored = mirrored.iter().map(|(name, value)| (name.as_str(), Some(value.as_str())));
        self.session.send_with(request, &mirrored.chain(edits.iter().copied()).collect::<Vec<_>>())
    }

    fn mirrored(&self, arguments: &Value) -> Vec<(String, String)> {
        let parameters = mirror::parameters(&self.definition["inputSchema"], arguments);
        parameters.into_iter().map(|(name, value)| (name, mirror::encode(&value))).collect()
    }

    /// Waits for as long as an earlier call may still be running, by making another.
    pub async fn outlast(&self) {
        self.call().reaches(self.session.timeout(), |answer| answer.response.is_some()).await;
    }

    /// The result of a call that did its work.
    pub async fn succeed(&self) -> Step<Value> {
        let call = self.call();
        let answer = call.answer().await;
        // A tool may simply be slow.
        let answer = if call.so_far().ended.is_some() {
            answer?
        } else {
            answer.or_undecided("the tool may need a longer `--timeout`")?
        };
        match answer.result() {
            Some(result) if result["resultType"] == "input_required" => undecided("the tool asks for more input"),
            Some(result) if result["isError"] == true => {
                undecided(format!("the tool reports an error: {}", brief(&result["content"])))
            }
            Some(result) => Ok(result.clone()),
            None if answer.code() == Some(crate::wire::message::METHOD_NOT_FOUND) => answer.into_result("tools/call"),
            None => undecided(format!("the call got {answer}; are `--arguments` right?")),
        }
    }
}

async fn tool_result_conforms(probe: &Probe<'_>) -> Verdict {
    let tool = Tool::named(probe).await?;
    let result = tool.succeed().await?;
    // Progress that comes too late has to be heard as well.
    tool.session.round_trip().await.or_undecided("after the call")?;
    let Some(schema) = tool.definition.get("outputSchema").filter(|schema| schema.is_object()) else {
        return Ok("the tool answers; it has no output schema".into());
    };
    let expected = "`structuredContent` that fits the output schema";
    let Some(structured) = result.get("structuredContent") else { return fail(expected, "the result has none") };
    let validator = match jsonschema::validator_for(schema) {
        Ok(validator) => validator,
        Err(error) => return undecided(format!("the output schema cannot be used: {}", clip(&error.to_string()))),
    };
    match validator.validate(structured) {
        Ok(()) => Ok("the result fits the output schema".into()),
        Err(error) => fail(expected, clip(&format!("structuredContent{}: {error}", error.instance_path()))),
    }
}

async fn tool_input_validated(probe: &Probe<'_>) -> Verdict {
    let tool = Tool::named(probe).await?;
    let Some(required) = tool.definition["inputSchema"]["required"][0].as_str() else {
        return skip("the tool has no required argument");
    };
    let mut arguments = tool.arguments.clone();
    arguments.as_object_mut().map(|arguments| arguments.shift_remove(required));
    let answer = tool.call_with(&arguments, &[]).answer().await?;
    let is_refused =
        answer.result().is_none_or(|result| result["isError"] == true || result["resultType"] == "input_required");
    require(is_refused, "an error, or a result with `isError`", format!("it succeeds without `{}`", clip(required)))?;
    Ok(format!("refused without `{}`", clip(required)))
}

async fn param_headers_validated(probe: &Probe<'_>) -> Verdict {
    let tool = Tool::named(probe).await?;
    let Some((name, _)) = tool.mirrored(&tool.arguments).pop() else {
        return skip("no argument of the tool has an `x-mcp-header`");
    };
    for (value, what) in [(Some("upheld-other"), "a wrong"), (None, "a missing")] {
        let answer = tool.call_with(&tool.arguments, &[(&name, value)]).answer().await?;
        answer.require_refusal(400, HEADER_MISMATCH, &format!("{what} {name}"))?;
    }
    Ok(format!("a wrong and a missing {name} are refused"))
}

fn structured_content_mirrored(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let (_, result) =
        seen.result().filter(|(method, result)| *method == "tools/call" && !result["structuredContent"].is_null())?;
    let has_text = result["content"].items().iter().any(|block| block["type"] == "text");
    Some(require(has_text, "a text block for clients that read no structured content", "the result has no text block"))
}

fn embedded_resources_announced(link: &Link, seen: &Seen) -> Option<Step<()>> {
    seen.result()?.1["content"].items().iter().find(|block| block["type"] == "resource")?;
    let is_announced = !link.greeting.borrow()["capabilities"]["resources"].is_null();
    Some(require(is_announced, "the capability `resources`", "it embeds a resource, and does not announce resources"))
}
