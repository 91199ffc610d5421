//! What stands in for a missing value where it is used: `limit.unwrap_or(10)`, `layout.unwrap_or_default()`.

use rustc_hash::FxHashMap;
use upheld_facts::Fallback;

use super::Scope;
use super::code::Site;
use super::eval::Value;
use super::flow::Node;
use super::index::{AdtId, FnId, Head, Ty};
use super::library;
use super::syntax::ir::{FunctionKind, Kind};

/// How a variant of an enum is typed.
pub(crate) type VariantName = fn(&Scope, AdtId, u32) -> Option<String>;

/// For each field and each expression, the calls that give it a fallback.
pub(crate) struct Fallbacks(FxHashMap<Node, Vec<Site>>);

impl Fallbacks {
    pub fn find(scope: &Scope) -> Self {
        let code = scope.code;
        let mut calls: Vec<Site> = code.foreign_calls(&["unwrap_or", "unwrap_or_else", "unwrap_or_default"]).collect();
        calls.sort_unstable();
        let mut found: FxHashMap<Node, Vec<Site>> = FxHashMap::default();
        for call in calls.into_iter().filter(|call| scope.reach.runs(call)) {
            let (body, typed) = (code.body(call.function), code.typed(call.function));
            for expr in body.receivers(call.expr).skip(1) {
                let field = if let [field] = typed.fields(expr) { Some(Node::Field(*field)) } else { None };
                for node in field.into_iter().chain([Node::Value(call.with(expr))]) {
                    found.entry(node).or_default().push(call);
                }
                if !body.callee(expr).is_some_and(|name| library::keeps_type(name) || library::converts(name)) {
                    break;
                }
            }
        }
        Self(found)
    }

    /// Where the value has a declared default, `unwrap_or_default` only unwraps it.
    pub fn of(&self, scope: &Scope, start: Node, has_default: bool, name: VariantName) -> Vec<Fallback> {
        let fallback = |call: &Site| {
            let (value, site) = match scope.code.argument(*call, 1) {
                Some(given) => (constant(scope, given)?, given),
                None if has_default => return None,
                None => (default_of(scope, &content(scope, *call)?), *call),
            };
            let value = match value {
                Value::Variant(adt, number) => name(scope, adt, number)?,
                other => other.shown()?.to_owned(),
            };
            let typed = scope.code.typed(site.function);
            let is_literal = scope
                .code
                .body(site.function)
                .subtree(site.expr)
                .into_iter()
                .all(|id| site == *call || typed.targets(id).is_empty());
            Some(Fallback { is_literal, value, place: scope.code.place_of(site) })
        };
        self.0.get(&start).into_iter().flatten().filter_map(fallback).collect()
    }
}

fn constant(scope: &Scope, given: Site) -> Option<Value> {
    let (body, typed) = (scope.code.body(given.function), scope.code.typed(given.function));
    if body.callee(given.expr).or(body.last_name(given.expr)) == Some("default") {
        return Some(default_of(scope, &content(scope, given.with(body.parent(given.expr)?))?));
    }
    let mut parts = body.subtree(given.expr).into_iter();
    let is_constant = |target: &FnId| {
        scope.code.function(*target).syntax.kind == FunctionKind::Const && scope.code.alternatives(*target).len() == 1
    };
    parts
        .all(|id| typed.targets(id).iter().all(is_constant) && !matches!(body[id].kind, Kind::Local(_)))
        .then(|| scope.eval.value(given))
}

/// The type that `call` takes out of its receiver.
fn content(scope: &Scope, call: Site) -> Option<Ty> {
    let ty = scope.code.typed(call.function).ty(scope.code.argument(call, 0)?.expr);
    match (ty.head, ty.args()) {
        (Head::Derived, [only]) => Some(only.clone()),
        _ => ty.is("Option").then(|| ty.content()),
    }
}

/// What `Default::default()` gives.
pub(crate) fn default_of(scope: &Scope, ty: &Ty) -> Value {
    let code = scope.code;
    let is_number = |name: &str| {
        name.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
    };
    match ty.head {
        Head::Adt(adt) if code.adt(adt).syntax.is_enum => {
            let mut variants = code.adt(adt).syntax.variants.iter();
            let marked = variants.position(|it| it.attributes.entries.iter().any(|entry| entry.group == "default"));
            let written = || Some(scope.eval.result(*code.methods(adt, "default".into()).first()?, Vec::new()));
            marked.map(|number| Value::Variant(adt, number as u32)).or_else(written).unwrap_or(Value::Unknown)
        }
        Head::Foreign(name) if name == "bool" => Value::Scalar("false".into()),
        Head::Foreign(name) if is_number(&name) => Value::Scalar("0".into()),
        _ => Value::Unknown,
    }
}
