//! The parts of a request that 2026-07-28 repeats in headers.

use std::rc::Rc;

use serde_json::Value;

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::Arrival;
use crate::mock::behaviour::features::{self, INVALID_TOOL, VALID_TOOL};
use crate::mock::behaviour::pages::FILLER;
use crate::mock::scenario::Behaviour;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, count, fail, require, skip, undecided};
use crate::wire::message::Message;
use crate::wire::mirror::{self, METHOD_HEADER, NAME_HEADER};
use crate::wire::trace::clip;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "method-headers-sent",
        STREAMABLE,
        method_headers_sent,
        "Compares `Mcp-Method` and `Mcp-Name` with each request's body."
    ),
    check!(
        "param-headers-mirrored",
        STREAMABLE,
        param_headers_mirrored,
        "Adds `x-mcp-header` to the schema of each argument that the client sends, and compares the `Mcp-Param-*` headers with those arguments."
    ),
    check!(
        "invalid-header-tool-dropped",
        STREAMABLE,
        invalid_header_tool_dropped,
        "Lists a tool with an invalid `x-mcp-header` next to a valid tool. A client that prints the list must leave the invalid one out."
    ),
];

fn mirrors(arrival: &Arrival, name: &str, value: &str) -> Step<()> {
    let sent = arrival.header(name);
    let is_there = arrival.headers().contains_key(name);
    let observed = format!(
        "{} has {}",
        arrival.name(),
        if is_there { format!("`{}`", clip(&sent)) } else { format!("no {name}") }
    );
    require(is_there && mirror::spells(&sent, value), format!("{name}: {}", clip(&mirror::encode(value))), observed)
}

async fn method_headers_sent(context: &Context<'_>) -> Step<Observations> {
    context
        .each_arrival("request", |_, arrival| {
            let request = &arrival.message;
            (request.is_request() && request.method() != "initialize").then(|| {
                mirrors(arrival, METHOD_HEADER, request.method())?;
                mirror::name(request).map_or(Ok(()), |name| mirrors(arrival, NAME_HEADER, name))
            })
        })
        .await
}

/// The arguments of the client's usual call, and a run in which the tool marks them.
async fn annotated(context: &Context<'_>) -> Step<(Value, Rc<Trial>)> {
    let baseline = context.baseline().await?;
    if baseline.record.requests("tools/list").next().is_none() {
        return skip("the client does not list tools");
    }
    let call = baseline.record.requests("tools/call").next();
    let arguments = call.map(|call| call.message["params"]["arguments"].clone()).unwrap_or_default();
    let [_, paged] = context.ordinary().await?;
    let has_arguments = arguments.as_object().is_some_and(|arguments| !arguments.is_empty());
    if !has_arguments && !paged.stdout.contains(FILLER) {
        return skip("the client neither sends an argument nor prints the tools");
    }
    let trial = context.trial_with(context.scenario_with(Behaviour::HeaderAnnotations), arguments.clone()).await?;
    Ok((arguments, trial))
}

async fn param_headers_mirrored(context: &Context<'_>) -> Verdict {
    let (arguments, trial) = annotated(context).await?;
    let schema = features::input_schema(&arguments, true);
    if mirror::parameters(&schema, &arguments).is_empty() {
        return skip("the client calls no tool with a string, integer or boolean argument");
    }
    let listed = trial.record.requests("tools/list").next().map(|arrival| arrival.at);
    let Some(call) = trial.record.requests("tools/call").find(|call| listed.is_some_and(|listed| call.at > listed))
    else {
        return undecided("the client made no call after it had listed the tools");
    };
    let wanted = mirror::parameters(&schema, &call.message["params"]["arguments"]);
    wanted.iter().try_for_each(|(name, value)| mirrors(call, name, value))?;
    let mut sent = call.headers().keys().map(|name| name.as_str()).filter(|name| name.starts_with("mcp-param-"));
    match sent.find(|name| wanted.iter().all(|(wanted, _)| wanted != name)) {
        Some(name) => fail("no header for an argument that is absent", format!("the client sent {name}")),
        None => Ok(format!("{} copied to headers", count(wanted.len(), "argument"))),
    }
}

async fn invalid_header_tool_dropped(context: &Context<'_>) -> Verdict {
    let (_, trial) = annotated(context).await?;
    if !trial.stdout.contains(VALID_TOOL) {
        return skip("the client does not print the tools");
    }
    let is_listed = trial.stdout.matches(INVALID_TOOL).count() >= trial.stdout.matches(VALID_TOOL).count();
    require(
        !is_listed,
        "a tool with an invalid `x-mcp-header` is left out",
        format!("the client prints `{INVALID_TOOL}`"),
    )?;
    Ok("leaves out the invalid tool".into())
}
