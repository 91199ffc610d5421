//! Reads of a field on a value that was made from defaults, and so holds nothing that the user gave.

use crate::code::{Code, Site};
use crate::index::{FieldId, FnId};
use crate::infer::Res;
use crate::library;
use crate::reach::{Life, Reach};
use crate::syntax::ir::{BindingId, ExprId, Kind, Origin};

/// A value that takes more steps back to where it was made may hold anything.
const MAX_STEPS: usize = 64;

/// Whether the access at `site` only ever meets values whose `field` is a constant.
pub(super) fn reads_a_default(code: &Code, reach: &Reach, site: Site, field: FieldId) -> bool {
    let Kind::Field(owner, _) = code.kind(site) else { return false };
    let mut search = Search { code, reach, field, steps: 0, variables: Vec::new(), call: None };
    search.is_default(site.with(*owner))
        && !code.stores(field).iter().any(|value| reach.at(code, *value) != Life::Dead && search.may_change(*value))
        && !code.accesses(field).any(|access| code.is_lent_to_change(access))
}

struct Search<'a> {
    code: &'a Code<'a>,
    reach: &'a Reach,
    field: FieldId,
    steps: usize,
    /// The variables that the value has been in.
    variables: Vec<(FnId, BindingId)>,
    /// The call whose result is being looked at.
    call: Option<Site>,
}

impl Search<'_> {
    fn is_default(&mut self, site: Site) -> bool {
        let code = self.code;
        let (body, typed) = (code.body(site.function), code.typed(site.function));
        let id = body.peeled(site.expr);
        self.steps += 1;
        match (&body[id].kind, typed.res(id)) {
            _ if self.steps > MAX_STEPS => false,
            (Kind::Local(binding), _) => self.variable(site, *binding),
            (Kind::Field(..), Res::Field(holder)) => {
                let stores: Vec<&Site> =
                    code.stores(*holder).iter().filter(|value| self.reach.at(code, **value) != Life::Dead).collect();
                !stores.is_empty()
                    && !code.is_input(code.field(*holder).adt)
                    && stores.into_iter().all(|value| self.is_default(*value))
                    && !code.accesses(*holder).any(|access| code.is_lent_to_change(access))
            }
            (Kind::Block { tail: Some(tail), .. }, _) => self.is_default(site.with(*tail)),
            (Kind::Call(..) | Kind::Method(_) | Kind::Path(_), Res::Ours(targets)) => {
                let outer = self.call.replace(site.with(id));
                let is_default = targets.iter().all(|target| self.result(*target));
                self.call = outer;
                is_default
            }
            (Kind::Call(_, args), Res::Foreign(path)) => match args[..] {
                [] if path.name == "default" => {
                    code.methods(code.field(self.field).adt, path.name).into_iter().all(|own| self.result(own))
                }
                [inner] => library::wraps(path) && self.is_default(site.with(inner)),
                _ => false,
            },
            (Kind::Method(call), _) => call.name == "clone" && self.is_default(site.with(call.receiver)),
            (Kind::Struct(literal), Res::Variant(adt, _)) if *adt == code.field(self.field).adt => {
                match literal.fields.iter().find(|(name, _)| *name == code.field(self.field).syntax.name) {
                    Some((_, value)) => is_constant(code, self.given(site.with(*value))),
                    None => literal.rest.is_some_and(|rest| self.is_default(site.with(rest))),
                }
            }
            _ => false,
        }
    }

    /// The argument that `value` stands for, where it is a parameter of a constructor such as `Options::new(false)`.
    fn given(&self, value: Site) -> Site {
        let code = self.code;
        let Kind::Local(binding) = *code.kind(value) else { return value };
        let declared = &code.body(value.function).bindings[binding as usize];
        match (declared.origin, self.call) {
            (Origin::Param(number), Some(call))
                if declared.updates.is_empty()
                    && code.typed(call.function).targets(call.expr).contains(&value.function) =>
            {
                code.argument(call, number as usize).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// Whether `value` is assigned to the field, other than in a variable that has a value of its own.
    fn may_change(&self, value: Site) -> bool {
        let body = self.code.body(value.function);
        let Some(Kind::Assign { target, .. }) = body.parent(value.expr).map(|parent| &body[parent].kind) else {
            return false;
        };
        let Kind::Field(owner, _) = body[*target].kind else { return true };
        let Kind::Local(variable) = body[owner].kind else { return true };
        let is_new = |made: ExprId| matches!(body[made].kind, Kind::Struct(_)) || body.callee(made) == Some("default");
        self.variables.contains(&(value.function, variable)) || !body.initializer(variable).is_some_and(is_new)
    }

    fn result(&mut self, function: FnId) -> bool {
        let body = self.code.body(function);
        body.root.is_some_and(|expr| self.is_default(Site { function, expr }))
            && !body.kinds().any(|(_, kind)| matches!(kind, Kind::Return(_)))
    }

    fn variable(&mut self, site: Site, binding: BindingId) -> bool {
        let code = self.code;
        let (syntax, body) = (code.function(site.function).syntax, code.body(site.function));
        let declared = &body.bindings[binding as usize];
        self.variables.push((site.function, binding));
        let sources = match declared.origin {
            Origin::Param(number) if syntax.params[number as usize].0.binding() == Some(binding) => {
                code.given_for(self.reach, site.function, number)
            }
            _ => body.initializer(binding).map(|value| vec![site.with(value)]),
        };
        sources.is_some_and(|sources| sources.into_iter().all(|source| self.is_default(source)))
            && !declared.updates.iter().any(|update| matches!(body[*update].kind, Kind::Assign { .. }))
            && !body.uses(binding).any(|used| code.is_lent_to_change(site.with(used)))
    }
}

fn is_constant(code: &Code, value: Site) -> bool {
    let (body, typed) = (code.body(value.function), code.typed(value.function));
    body.subtree(value.expr).into_iter().all(|part| match &body[part].kind {
        Kind::Text(_) | Kind::Scalar(_) | Kind::Array(_) => true,
        Kind::Path(_) | Kind::Call(..) => match typed.res(part) {
            Res::Foreign(path) => library::wraps(path) || matches!(path.name.as_str(), "None" | "new" | "default"),
            other => matches!(other, Res::Variant(..)),
        },
        Kind::Method(call) => library::is_pure(&call.name),
        _ => false,
    })
}
