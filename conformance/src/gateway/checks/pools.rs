//! When two entries of a configuration are the same server.

use serde_json::{Map, Value};

use super::takeover::require_kept;
use super::{Check, check};
use crate::gateway::bench::{Bench, rig, server_name, tools, unprepared};
use crate::gateway::handover::{Handover, KEPT, REORDERED};
use crate::mock::plan::Offer;
use crate::revision::{ANY, Transport};
use crate::verdict::{Stop, Verdict, require, skip};

pub(super) const CHECKS: &[Check] = &[check!(
    "pool-identity-stable",
    ANY,
    pool_identity_stable,
    "Reverses the order of a server's headers or variables in a takeover, which must keep it as it keeps an unchanged one. Without `--takeover`, two entries in different orders must share a pool if two equal ones do."
)
.taking_over()];

/// Enough that no order comes up twice by chance, and in no sorted order.
fn entries(bench: &Bench<'_>) -> (&'static str, Value) {
    let (key, prefix) =
        if bench.back.transport == Transport::Stdio { ("env", "UPHELD_") } else { ("headers", "X-Upheld-") };
    (key, "FAHCEGBD".chars().map(|letter| (format!("{prefix}{letter}"), letter.to_string())).collect())
}

/// The same value, with the keys of each object in the opposite order.
fn reversed(value: &Value) -> Value {
    match value.as_object() {
        Some(object) => object.iter().rev().map(|(key, value)| (key.clone(), reversed(value))).collect(),
        None => value.clone(),
    }
}

async fn pool_identity_stable(bench: &Bench<'_>) -> Verdict {
    if bench.options.takeover.is_empty() {
        return within_one_file(bench).await;
    }
    let ((key, entries), name) = (entries(bench), server_name(REORDERED));
    let handover = Handover::prepare(bench, bench.plan(Offer::Whole), Some(entries)).await?;
    handover.begin_adding(bench.plan(Offer::Whole), |servers| servers[&name] = reversed(&servers[&name])).await?;
    handover.commit().await?;
    let control = require_kept(&handover, KEPT, "").await;
    control.map_err(|stop| Stop::Skip(format!("not even an unchanged server is kept: {}", stop.cause())))?;
    require_kept(&handover, REORDERED, &format!("a server is the same, whatever the order of its `{key}`")).await?;
    Ok(format!("kept with its `{key}` in another order"))
}

async fn within_one_file(bench: &Bench<'_>) -> Verdict {
    bench.require_config()?;
    let (key, entries) = entries(bench);
    let mocks = [0, 1].map(|position| bench.mock(position, bench.plan(Offer::Whole)));
    let scene = bench.set_up(&mocks).await?;
    let with_twins = |servers: &mut Map<String, Value>| {
        let [equal, reordered] = [0, 1].map(server_name);
        (servers[&equal][key], servers[&reordered][key]) = (entries.clone(), entries);
        servers.insert("twin0".into(), servers[&equal].clone());
        servers.insert("twin1".into(), reversed(&servers[&reordered]));
    };
    rig(&scene)?.configure(with_twins).map_err(unprepared)?;
    let without_pools = || skip("equal entries share no pool, and no `--takeover` command was given");
    // A gateway may refuse two servers with the same tool.
    let Ok(session) = bench.start(&scene).await else { return without_pools() };
    let Ok(_) = tools(&scene, &session, &mocks).await else { return without_pools() };
    // One that connects to its servers in turn has then got to the twins.
    tokio::time::sleep(crate::gateway::handover::AFTERMATH).await;
    let [equal, reordered] = mocks.each_ref().map(|mock| mock.record.borrow().requests("initialize").count());
    if equal != 1 {
        return without_pools();
    }
    let observed = format!("equal entries share one, and entries that differ only in order have {reordered}");
    require(reordered == 1, format!("one pool, whatever the order of `{key}`"), observed)?;
    Ok(format!("entries with their `{key}` in two orders share a pool"))
}
