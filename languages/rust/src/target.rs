//! The type that a call such as `from_str(…)` makes, which is often written somewhere else.

use super::code::{Code, Site};
use super::index::{AdtId, Head, Ty};
use super::infer::Res;
use super::syntax::ir::Kind;

/// Generic helpers are followed through this many callers.
const MAX_HOPS: usize = 3;

/// Our types in the result of the call at `site`.
pub(crate) fn types_at(code: &Code, site: Site) -> Vec<AdtId> {
    expected(code, site, MAX_HOPS)
}

fn expected(code: &Code, site: Site, hops: usize) -> Vec<AdtId> {
    let (function, body, typed) = (code.function(site.function), code.body(site.function), code.typed(site.function));
    let written = match code.kind(site) {
        Kind::Method(call) => &call.types[..],
        Kind::Call(callee, _) if let Kind::Path(path) = &body[*callee].kind => &path.types[..],
        _ => &[],
    };
    let written: Vec<Ty> = written
        .iter()
        .map(|ty| code.lower_type(ty, function.scope, &function.syntax.generics, &function.self_ty))
        .collect();
    let is_associated = matches!(typed.ty(site.expr).head, Head::Adt(_))
        || typed.foreign(site.expr).is_some_and(|path| path.krate.is_empty());
    let resolve = |ty: &Ty| match ty.adts() {
        none if none.is_empty() && ty.has(Head::Generic) && hops > 0 => {
            let calls = code.references(site.function).iter().filter_map(|reference| code.call_at(*reference));
            calls.flat_map(|call| expected(code, call, hops - 1)).collect()
        }
        adts => adts.to_vec(),
    };
    if written.iter().any(|ty| *ty != Ty::PLAIN) {
        return written.iter().flat_map(resolve).collect();
    }
    if is_associated && !typed.ty(site.expr).adts().is_empty() {
        return typed.ty(site.expr).adts().into_iter().take(1).collect();
    }
    let mut inner = site.expr;
    while let Some(outer) = body.parent(inner) {
        match (&body[outer].kind, typed.res(outer)) {
            (Kind::Let(statement), _) => {
                let mut bound = Vec::new();
                statement.pat.each(&mut |pat| bound.extend(pat.binding()));
                if let super::syntax::ir::Pat::Typed(annotated) = &statement.pat {
                    return resolve(&code.lower_type(
                        &annotated.1,
                        function.scope,
                        &function.syntax.generics,
                        &function.self_ty,
                    ));
                }
                let uses = bound.into_iter().flat_map(|binding| body.uses(binding)).take(4).filter(|_| hops > 0);
                return uses.flat_map(|used| expected(code, site.with(used), hops - 1)).collect();
            }
            (Kind::Call(..) | Kind::Method(_), Res::Ours(targets)) => {
                let number = body.arguments(outer).position(|argument| argument == inner);
                let declared = number.and_then(|number| code.function(*targets.first()?).params.get(number));
                return declared.map(|ty| ty.adts().to_vec()).unwrap_or_default();
            }
            (Kind::Struct(_) | Kind::Assign { .. }, _) => {
                let field =
                    typed.stores.iter().find(|(_, value)| *value == inner).map(|(field, _)| &code.field(*field).ty);
                let target =
                    if let Kind::Assign { target, .. } = body[outer].kind { Some(typed.ty(target)) } else { None };
                return field.or(target).map(|ty| ty.adts().to_vec()).unwrap_or_default();
            }
            (Kind::Return(_), _) => break,
            (Kind::Block { tail, .. }, _) if *tail != Some(inner) => return Vec::new(),
            (Kind::Field(..) | Kind::Macro(_) | Kind::Template(_), _) => return Vec::new(),
            _ => inner = outer,
        }
    }
    resolve(&function.output)
}
