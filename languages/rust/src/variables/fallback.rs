//! Reads that only happen after another variable was found missing, as that of an old name does.

use crate::code::{Code, Site};
use crate::syntax::ir::{Body, ExprId, Kind, Pat, Unary};

/// How far a read may be from the test that it depends on, in nesting and in chained calls.
const MAX_DISTANCE: usize = 16;
/// Helpers and local variables are looked into this deep.
const MAX_HOPS: usize = 2;

/// `site` is the read, or the name that is given to it.
pub(super) fn is_fallback(code: &Code, site: Site) -> bool {
    let body = code.body(site.function);
    let reads = |id: ExprId| is_read(code, site.with(id), MAX_HOPS);
    let mut steps = body.ancestors(site.expr).zip(body.ancestors(site.expr).skip(1)).take(MAX_DISTANCE);
    steps.any(|(inner, outer)| match &body[outer].kind {
        Kind::Method(call) => {
            matches!(call.name.as_str(), "or" | "or_else" | "unwrap_or" | "unwrap_or_else" | "map_or" | "map_or_else")
                && call.args.first() == Some(&inner)
                && reads(call.receiver)
        }
        Kind::If { condition, then, .. } if inner != *condition => presence_test(body, *condition)
            .is_some_and(|(value, if_found)| if_found != (inner == *then) && reads(value)),
        Kind::Let(statement) => statement.otherwise == Some(inner) && statement.init.is_some_and(reads),
        Kind::Match(subject, _) => {
            body[inner].kind.patterns().iter().any(|pat| matches_found(body, pat) == Some(false)) && reads(*subject)
        }
        // `if let Ok(value) = var("NEW") { return value; }` stands before it.
        Kind::Block { statements, .. } => {
            statements[..statements.partition_point(|id| *id < inner)].last().is_some_and(|before| {
                let Kind::If { condition, then, otherwise: None } = body[*before].kind else { return false };
                matches!(body[body.last_step(then)].kind, Kind::Return(Some(_)))
                    && matches!(body[condition].kind, Kind::Let(_))
                    && presence_test(body, condition).is_some_and(|(value, if_found)| if_found && reads(value))
            })
        }
        // `["NEW", "OLD"].iter().find_map(…)`
        Kind::Array(names) => {
            let chain = std::iter::successors(body.called_on(outer), |(call, _)| body.called_on(*call));
            names.first() != Some(&inner)
                && chain.take(MAX_DISTANCE).any(|(_, call)| call.name == "find_map" || call.name == "next")
        }
        _ => false,
    })
}

/// Whether `name` is an argument of a call that reads a variable.
pub(super) fn is_given_to_read(code: &Code, name: Site) -> bool {
    let body = code.body(name.function);
    let call = body.ancestors(name.expr).find(|outer| body.peeled(*outer) != name.expr);
    call.is_some_and(|call| is_read(code, name.with(call), MAX_HOPS))
}

/// Whether `value` is what a read gives, directly or through a helper.
fn is_read(code: &Code, value: Site, hops: usize) -> bool {
    let (body, typed) = (code.body(value.function), code.typed(value.function));
    let is_getter = |name: &str| matches!(name, "var" | "var_os");
    let follow = |id: ExprId| hops > 0 && is_read(code, value.with(id), hops - 1);
    body.receivers(value.expr).take(MAX_DISTANCE).any(|id| match &body[id].kind {
        Kind::Local(binding) => body.initializer(*binding).is_some_and(follow),
        Kind::Closure(_, result) => follow(body.last_step(*result)),
        Kind::Call(callee, _) if matches!(body[*callee].kind, Kind::Local(_)) => follow(*callee),
        Kind::Call(..) if let Some(path) = typed.foreign(id) => is_getter(&path.name),
        _ => typed
            .targets(id)
            .iter()
            .any(|helper| code.typed(*helper).foreign_calls.iter().take(MAX_DISTANCE).any(|(name, _)| is_getter(name))),
    })
}

/// The value that `condition` tests, and whether it holds if there is one.
fn presence_test(body: &Body, condition: ExprId) -> Option<(ExprId, bool)> {
    match &body[condition].kind {
        Kind::Unary(Unary::Not, inner) => presence_test(body, *inner).map(|(value, if_found)| (value, !if_found)),
        Kind::Let(test) => test.init.zip(matches_found(body, &test.pat)),
        Kind::Method(call) => match call.name.as_str() {
            "is_ok" | "is_some" => Some((call.receiver, true)),
            "is_err" | "is_none" | "is_empty" => Some((call.receiver, false)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether `pat` is for a value that was found, or for a missing one.
fn matches_found(body: &Body, pat: &Pat) -> Option<bool> {
    match pat {
        Pat::Wild => Some(false),
        Pat::Value(path) | Pat::Struct(path, _) => match body.last_name(*path)? {
            "Ok" | "Some" => Some(true),
            "Err" | "None" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
