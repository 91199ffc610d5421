//! Literals that stand in for a missing value where it is used: `limit.unwrap_or(10)`.

use upheld_facts::Fallback;

use super::Scope;
use super::code::Site;
use super::flow::Node;
use super::library;
use super::syntax::ir::Kind;

pub(super) fn of(scope: &Scope, start: Node) -> Vec<Fallback> {
    let code = scope.code;
    let reads: Vec<Site> = match start {
        Node::Value(site) => vec![site],
        Node::Field(field) => {
            let in_function = |&function| {
                code.body(function)
                    .kinds()
                    .filter(move |(expr, _)| code.typed(function).fields(*expr) == [field])
                    .map(move |(expr, _)| Site { function, expr })
            };
            code.readers(field).iter().flat_map(in_function).collect()
        }
        _ => Vec::new(),
    };
    reads.into_iter().filter(|site| scope.reach.runs(site)).filter_map(|site| at(scope, site)).collect()
}

fn at(scope: &Scope, read: Site) -> Option<Fallback> {
    let body = scope.code.body(read.function);
    let mut calls = std::iter::successors(body.called_on(read.expr), |(call, _)| body.called_on(*call));
    let passes_on = |name: &str| library::keeps_type(name) || library::converts(name);
    let (_, call) = calls.find(|(_, call)| !passes_on(&call.name))?;
    let given = *call.args.first().filter(|_| matches!(call.name.as_str(), "unwrap_or" | "unwrap_or_else"))?;
    // A constant is one statement of the default, however often it is used.
    let is_literal = body
        .subtree(given)
        .into_iter()
        .all(|id| scope.code.typed(read.function).targets(id).is_empty() && !matches!(body[id].kind, Kind::Local(_)));
    let value = scope.eval.value(read.with(given)).shown().filter(|_| is_literal)?.to_owned();
    Some(Fallback { value, place: scope.code.place_of(read.with(given)) })
}
