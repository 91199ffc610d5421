//! When two entries of a configuration are the same server.

use serde_json::{Map, Value};

use super::takeover::require_kept;
use crate::gateway::check::{Check, check};
use crate::gateway::context::{Context, harness, server_name, tools, unprepared};
use crate::gateway::takeover::{KEPT, REORDERED, Takeover};
use crate::revision::{ANY, Transport};
use crate::verdict::{Stop, Verdict, require, skip};

pub(super) const CHECKS: &[Check] = &[check!(
    "pool-identity-stable",
    ANY,
    pool_identity_stable,
    "Reverses the order of a server's headers or environment variables during a takeover; the gateway must keep its connection, as it does for an unchanged server. Without `--takeover`: if two identical entries share a connection, so must two that differ only in that order."
)
.taking_over()];

/// Enough that no order comes up twice by chance, and in no sorted order.
fn entries(context: &Context<'_>) -> (&'static str, Value) {
    let (key, prefix) =
        if context.back.transport == Transport::Stdio { ("env", "UPHELD_") } else { ("headers", "X-Upheld-") };
    (key, "FAHCEGBD".chars().map(|letter| (format!("{prefix}{letter}"), letter.to_string())).collect())
}

/// The same value, with the keys of each object in the opposite order.
fn reversed(value: &Value) -> Value {
    match value.as_object() {
        Some(object) => object.iter().rev().map(|(key, value)| (key.clone(), reversed(value))).collect(),
        None => value.clone(),
    }
}

async fn pool_identity_stable(context: &Context<'_>) -> Verdict {
    if context.options.takeover.is_empty() {
        return within_one_file(context).await;
    }
    let ((key, entries), name) = (entries(context), server_name(REORDERED));
    let takeover = Takeover::prepare(context, context.strict(), Some(entries)).await?;
    takeover.begin_adding(context.strict(), |servers| servers[&name] = reversed(&servers[&name])).await?;
    takeover.commit().await?;
    let control = require_kept(&takeover, KEPT, "").await;
    control
        .map_err(|stop| Stop::Skip(format!("the takeover does not keep even an unchanged server: {}", stop.cause())))?;
    require_kept(
        &takeover,
        REORDERED,
        &format!("a server counts as unchanged if only the order of its `{key}` differs"),
    )
    .await?;
    Ok(format!("keeps a server whose `{key}` are reordered"))
}

async fn within_one_file(context: &Context<'_>) -> Verdict {
    context.require_config()?;
    let (key, entries) = entries(context);
    let mocks = [0, 1].map(|position| context.mock(position, context.strict()));
    let instance = context.set_up(&mocks).await?;
    let with_twins = |servers: &mut Map<String, Value>| {
        let [equal, reordered] = [0, 1].map(server_name);
        (servers[&equal][key], servers[&reordered][key]) = (entries.clone(), entries);
        servers.insert("twin0".into(), servers[&equal].clone());
        servers.insert("twin1".into(), reversed(&servers[&reordered]));
    };
    harness(&instance)?.configure(with_twins).map_err(unprepared)?;
    let without_pools = || skip("identical entries do not share a connection, and no `--takeover` command was given");
    // A gateway may refuse two servers with the same tool.
    let Ok(session) = context.start(&instance).await else { return without_pools() };
    let Ok(_) = tools(&instance, &session, &mocks).await else { return without_pools() };
    // One that connects to its servers in turn has then got to the twins.
    tokio::time::sleep(crate::gateway::takeover::AFTERMATH).await;
    let [equal, reordered] = mocks.each_ref().map(|mock| mock.record.borrow().requests("initialize").count());
    if equal != 1 {
        return without_pools();
    }
    let observed =
        format!("identical entries share one connection, but entries that differ only in order use {reordered}");
    require(reordered == 1, format!("one shared connection, whatever the order of `{key}`"), observed)?;
    Ok(format!("entries that differ only in the order of `{key}` share a connection"))
}
