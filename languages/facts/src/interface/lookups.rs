//! The calls that may read a setting by its key.

use rustc_hash::FxHashSet;

use crate::graph::{Call, Flow, Site};
use crate::{HOLE, Lookup};

/// Every call of something that is given one of `keys` at least once.
pub(super) fn all(flow: &Flow, keys: &[&str]) -> Vec<(Site, Lookup)> {
    let graph = flow.graph;
    let calls = graph.calls.iter().filter(|call| !keys.is_empty() && !call.is_indirect && !call.written.is_empty());
    let mut keyed: Vec<_> = calls.filter_map(|call| Some((call, graph.texts(call.arg(0)?)))).collect();
    // A key is best shown where it is written, and not in a function that passes it on.
    keyed.sort_by_key(|(call, _)| call.arg(0).and_then(|key| graph.literal(key)).is_none());
    let is_declared = |key: &str| keys.contains(&key);
    let owners: FxHashSet<_> = keyed
        .iter()
        .filter(|(_, texts)| texts.iter().any(|it| is_declared(&it.value)))
        .map(|(call, _)| call.written)
        .collect();
    let lookup = |call: &Call, key: &str| Lookup {
        owner: call.written.to_string(),
        method: call.method.unwrap_or(call.written).to_string(),
        key: key.replace(HOLE, "*"),
        place: flow.place(
            call.arg(0)
                .and_then(|key| graph.site_of(key))
                .filter(|it| it.frame == call.site.frame && call.site.span.contains(it.span))
                .unwrap_or(call.site),
        ),
        // What a function makes of the key is its own affair, so only the result of the call is followed.
        fate: flow.fate(&call.results[..1]),
    };
    let own = keyed.iter().filter(|(call, _)| {
        owners.contains(&call.written) && !graph.is_presumed(call.site)
            || call.arg(0).and_then(|it| graph.text(it)).is_some_and(|it| is_declared(&it))
    });
    own.flat_map(|(call, texts)| texts.iter().filter(|it| !it.is_scalar).map(|it| (call.site, lookup(call, &it.value))))
        .collect()
}
