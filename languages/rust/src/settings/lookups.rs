//! The calls that may read a setting by its key, as `settings.int("catalog.budget")` does.

use rustc_hash::FxHashSet;
use upheld_facts::Lookup;

use crate::Scope;
use crate::code::Site;
use crate::flow::{self, Node};
use crate::syntax::ir::Kind;

/// Every call of something that is given a declared key at least once.
pub(crate) fn lookups(scope: &Scope) -> Vec<Lookup> {
    let code = scope.code;
    let functions = scope.reach.functions().filter(|_| !scope.keys.is_empty());
    let sites =
        functions.flat_map(|function| code.body(function).kinds().map(move |(expr, _)| Site { function, expr }));
    let keyed = |call: Site| {
        let (body, is_method) = (code.body(call.function), matches!(code.kind(call), Kind::Method(_)));
        let method = body.callee(call.expr).filter(|_| !matches!(code.kind(call), Kind::Macro(_)))?;
        let key = code.argument(call, usize::from(is_method))?;
        let texts = match code.kind(key) {
            Kind::Text(text) => vec![text.to_string()],
            Kind::Path(_) => scope.eval.value(key).texts(),
            _ => Vec::new(),
        };
        // A method belongs with the others of its receiver's type.
        let receiver = code.argument(call, 0).filter(|_| is_method).map(|it| code.typed(call.function).ty(it.expr));
        let owner = receiver.and_then(|ty| ty.adt()).map_or(method.to_owned(), |adt| format!("{adt}"));
        Some((call, key, owner, method, texts))
    };
    let mut calls: Vec<_> = sites.filter_map(keyed).collect();
    // A key is best shown where it is written, and not in a function that passes it on.
    calls.sort_by_key(|call| call.4.is_empty());
    let is_declared = |key: &String| scope.keys.contains(&key.as_str());
    let owners: FxHashSet<&String> = calls.iter().filter(|it| it.4.iter().any(is_declared)).map(|it| &it.2).collect();
    let mut found = Vec::new();
    for (call, key, owner, method, texts) in calls.iter().filter(|it| owners.contains(&it.2)) {
        let texts = if texts.is_empty() { scope.eval.value(*key).texts() } else { texts.clone() };
        for text in if texts.is_empty() { vec!["*".to_owned()] } else { texts } {
            let (place, fate) = (code.place_of(*key), flow::fate(code, scope.everywhere, Node::Value(*call)));
            let key = text.replace(upheld_facts::HOLE, "*");
            found.push(Lookup { owner: owner.clone(), method: (*method).to_owned(), key, place, fate });
        }
    }
    found
}
