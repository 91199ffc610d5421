//! Settings whose value from the file is always replaced before anything can use it.

use super::roots::is_loaded;
use crate::Scope;
use crate::code::Site;
use crate::index::FieldId;
use crate::library::ARGUMENT_GETTERS;
use crate::syntax::ir::{ExprId, Kind, Origin};

/// The assignment that replaces it with something from the command line or the environment.
pub(super) fn of(scope: &Scope, field: FieldId) -> Option<Site> {
    scope
        .code
        .stores(field)
        .iter()
        .filter(|value| scope.reach.runs(value))
        .find_map(|value| replaces(scope, field, *value))
}

fn replaces(scope: &Scope, field: FieldId, value: Site) -> Option<Site> {
    let code = scope.code;
    let (body, typed) = (code.body(value.function), code.typed(value.function));
    let assignment = body.parent(value.expr)?;
    let Kind::Assign { target, compound: false, .. } = body[assignment].kind else { return None };
    let is_read_before = (0..assignment).any(|id| id != target && typed.fields(id).contains(&field));
    let owner =
        std::iter::successors(
            Some(target),
            |id| if let Kind::Field(base, _) = body[*id].kind { Some(base) } else { None },
        )
        .last()?;
    let is_always = always_runs(scope, value.with(assignment)) && !is_read_before;
    (is_always && is_only_input(scope, value) && holds_the_file(scope, value.with(owner), 2))
        .then(|| value.with(target))
}

/// Not in a branch, and not after a way out other than a failure.
fn always_runs(scope: &Scope, site: Site) -> bool {
    let body = scope.code.body(site.function);
    let is_exit = |id: ExprId| matches!(body[id].kind, Kind::Return(value) if value.is_none_or(|value| body.callee(value) != Some("Err")));
    !body.is_conditional(site.expr) && !(0..site.expr).any(is_exit)
}

/// Whether the value is made of flags, variables and literals alone, and so cannot fall back on the file.
fn is_only_input(scope: &Scope, value: Site) -> bool {
    let code = scope.code;
    let (body, typed) = (code.body(value.function), code.typed(value.function));
    let is_parsed = |adt| {
        ["Parser", "Args", "StructOpt", "FromArgs"].iter().any(|derive| code.adt(adt).syntax.attributes.derives(derive))
    };
    let parts = body.subtree(value.expr);
    let is_input = |id: &ExprId| {
        typed.fields(*id).iter().any(|field| is_parsed(code.field(*field).adt))
            || body.callee(*id).is_some_and(|name| ARGUMENT_GETTERS.contains(&name) || matches!(name, "var" | "var_os"))
    };
    let is_other = |id: &ExprId| match &body[*id].kind {
        Kind::Local(_) => !typed.ty(*id).adt().is_some_and(is_parsed) && !typed.ty(*id).any(&|ty| ty.is("ArgMatches")),
        Kind::Call(..) | Kind::Method(_) => !typed.targets(*id).is_empty(),
        _ => false,
    };
    parts.iter().any(is_input) && !parts.iter().any(is_other)
}

/// Whether the variable at `site` is what was loaded, here or in every caller.
fn holds_the_file(scope: &Scope, site: Site, hops: usize) -> bool {
    let code = scope.code;
    let body = code.body(site.function);
    let Kind::Local(binding) = body[body.peeled(site.expr)].kind else { return is_loaded(scope, site) };
    let Origin::Param(number) = body.bindings[binding as usize].origin else { return is_loaded(scope, site) };
    let mut calls = code
        .references(site.function)
        .iter()
        .filter(|site| scope.reach.runs(site))
        .filter_map(|site| code.call_at(*site));
    hops > 0
        && calls.any(|call| {
            !code.body(call.function).is_conditional(call.expr)
                && code.argument(call, number as usize).is_some_and(|given| holds_the_file(scope, given, hops - 1))
        })
}
