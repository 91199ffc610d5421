//! Settings whose value from the file is always replaced before anything can use it.

use super::roots::is_loaded;
use crate::Scope;
use crate::code::Site;
use crate::index::{AdtId, FieldId, FnId};
use crate::infer::Res;
use crate::library::ARGUMENT_GETTERS;
use crate::syntax::ir::{BindingId, ExprId, Kind, Origin, Pat};

/// A value with more parts and copies than this may come from anywhere.
const MAX_STEPS: usize = 128;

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
    let body = code.body(value.function);
    let assignment = body.parent(value.expr)?;
    let base = |id: &ExprId| if let Kind::Field(base, _) = body[*id].kind { Some(base) } else { None };
    let is_used_up = |rest: &ExprId| match body[*rest].kind {
        Kind::Local(binding) => body.uses(binding).count() == 1,
        _ => !body.receivers(*rest).any(|id| matches!(body[id].kind, Kind::Local(_))),
    };
    let (target, owner) = match &body[assignment].kind {
        Kind::Assign { target, compound: false, .. } => (*target, std::iter::successors(Some(*target), base).last()?),
        // `Config { quiet: args.quiet, ..loaded }`
        Kind::Struct(literal) => (value.expr, literal.rest.filter(is_used_up)?),
        _ => return None,
    };
    let is_always = always_runs(scope, value.with(assignment)) && !is_read_before(scope, field, value.with(assignment));
    (is_always
        && Sources { scope, steps: 0 }.has_input(value) == Some(true)
        && holds_the_file(scope, field, value.with(owner), 2))
    .then(|| value.with(target))
}

/// Whether the function reads `field` before it gets to `site`, itself or in a function that it calls.
fn is_read_before(scope: &Scope, field: FieldId, site: Site) -> bool {
    let code = scope.code;
    let reads = |function: FnId, end: ExprId| {
        let body = code.body(function);
        let is_target = |id: ExprId| {
            body.parent(id)
                .is_some_and(|parent| matches!(body[parent].kind, Kind::Assign { target, .. } if target == id))
        };
        code.typed(function).accesses(field).any(|id| id < end && !is_target(id))
    };
    let calls_reader = |(callee, expr): &(FnId, ExprId)| {
        code.call_at(site.with(*expr)).is_some_and(|call| call.expr < site.expr) && reads(*callee, ExprId::MAX)
    };
    reads(site.function, site.expr) || code.typed(site.function).references.iter().any(calls_reader)
}

/// Not in a branch, and not after a way out other than a failure.
fn always_runs(scope: &Scope, site: Site) -> bool {
    let body = scope.code.body(site.function);
    let is_exit = |id: ExprId| matches!(body[id].kind, Kind::Return(value) if value.is_none_or(|value| body.callee(value) != Some("Err")));
    !body.is_conditional(site.expr) && !(0..site.expr).any(is_exit)
}

/// Follows a value back through its copies.
struct Sources<'a> {
    scope: &'a Scope<'a>,
    steps: usize,
}

impl Sources<'_> {
    /// Whether a flag or a variable is part of the value. `None` where anything but those and literals may be, so that
    /// it could fall back on the file.
    fn has_input(&mut self, value: Site) -> Option<bool> {
        let code = self.scope.code;
        let (body, typed) = (code.body(value.function), code.typed(value.function));
        let is_input = |name: &str| ARGUMENT_GETTERS.contains(&name) || matches!(name, "var" | "var_os");
        let ty = typed.ty(value.expr);
        self.steps += 1;
        match &body[value.expr].kind {
            _ if self.steps > MAX_STEPS => None,
            Kind::Field(..) if let [field] = typed.fields(value.expr) => self.field(*field),
            Kind::Local(_) if ty.adt().is_some_and(|adt| self.is_parsed(adt)) => Some(true),
            Kind::Local(_) if ty.any(&|ty| ty.is("ArgMatches")) => Some(false),
            Kind::Local(binding) => self.variable(value, *binding),
            Kind::Call(..) | Kind::Method(_) if !typed.targets(value.expr).is_empty() => None,
            kind => {
                let mut parts = Vec::new();
                kind.each_child(&mut |part| parts.push(value.with(part)));
                Some(self.any(parts)? || body.callee(value.expr).is_some_and(is_input))
            }
        }
    }

    fn any(&mut self, values: Vec<Site>) -> Option<bool> {
        values.into_iter().try_fold(false, |found, value| Some(self.has_input(value)? || found))
    }

    /// For values that stand in for each other: whether every one of them has input.
    fn each(&mut self, values: Vec<Site>) -> Option<bool> {
        let any = !values.is_empty();
        values.into_iter().try_fold(any, |found, value| Some(self.has_input(value)? && found)).filter(|_| any)
    }

    fn is_parsed(&self, adt: AdtId) -> bool {
        let attributes = &self.scope.code.adt(adt).syntax.attributes;
        ["Parser", "Args", "Subcommand", "StructOpt", "FromArgs"].iter().any(|derive| attributes.derives(derive))
    }

    fn field(&mut self, field: FieldId) -> Option<bool> {
        let (code, reach) = (self.scope.code, self.scope.reach);
        let adt = code.field(field).adt;
        if self.is_parsed(adt) {
            return Some(true);
        }
        if code.adt(adt).syntax.attributes.derives("Deserialize")
            || code.accesses(field).any(|site| code.is_lent_to_change(site))
        {
            return None;
        }
        self.each(code.stores(field).iter().copied().filter(|site| reach.runs(site)).collect())
    }

    fn variable(&mut self, site: Site, binding: BindingId) -> Option<bool> {
        let code = self.scope.code;
        let (syntax, body) = (code.function(site.function).syntax, code.body(site.function));
        let declared = &body.bindings[binding as usize];
        if !declared.updates.is_empty() || body.uses(binding).any(|used| code.is_lent_to_change(site.with(used))) {
            return None;
        }
        let pat = match declared.origin {
            Origin::Param(number) => &syntax.params[number as usize].0,
            Origin::Pattern(owner) => body[owner].kind.patterns().first()?,
        };
        match (pat, declared.origin) {
            (Pat::Struct(path, fields), _) => {
                let Res::Variant(adt, variant) = *code.typed(site.function).res(*path) else { return None };
                let (name, _) = fields.iter().find(|(_, inner)| inner.binding() == Some(binding))?;
                self.field(code.field_in(adt, variant as usize, *name)?)
            }
            (_, Origin::Param(number)) => self.each(code.given_for(self.scope.reach, site.function, number)?),
            _ => self.has_input(site.with(body.initializer(binding)?)),
        }
    }
}

/// Whether the variable at `site` is what was loaded, here or in every caller.
fn holds_the_file(scope: &Scope, field: FieldId, site: Site, hops: usize) -> bool {
    let code = scope.code;
    let body = code.body(site.function);
    let base = |id: &ExprId| if let Kind::Field(base, _) = body[*id].kind { Some(body.peeled(base)) } else { None };
    let site = site.with(std::iter::successors(Some(body.peeled(site.expr)), base).last().unwrap_or(site.expr));
    let Kind::Local(binding) = body[site.expr].kind else { return is_loaded(scope, site) };
    let Origin::Param(number) = body.bindings[binding as usize].origin else { return is_loaded(scope, site) };
    let mut calls = code
        .references(site.function)
        .iter()
        .filter(|site| scope.reach.runs(site))
        .filter_map(|site| code.call_at(*site));
    hops > 0
        && calls.any(|call| {
            !code.body(call.function).is_conditional(call.expr)
                && !is_read_before(scope, field, call)
                && code
                    .argument(call, number as usize)
                    .is_some_and(|given| holds_the_file(scope, field, given, hops - 1))
        })
}
