//! Reads of a field on a value that was made from defaults, and so holds nothing that the user gave.

use crate::code::{Code, Site};
use crate::index::{FieldId, FnId};
use crate::infer::Res;
use crate::library;
use crate::reach::{Life, Reach};
use crate::syntax::ir::{BindingId, Kind, Origin};

/// A value that takes more steps back to where it was made may hold anything.
const MAX_STEPS: usize = 64;

/// Whether the access at `site` only ever meets values whose `field` is a constant.
pub(super) fn reads_a_default(code: &Code, reach: &Reach, site: Site, field: FieldId) -> bool {
    let Kind::Field(owner, _) = code.kind(site) else { return false };
    let is_assigned = |value: &Site| code.is_assigned(*value) && reach.at(code, *value) != Life::Dead;
    Search { code, reach, field, steps: 0 }.is_default(site.with(*owner))
        && !code.stores(field).iter().any(is_assigned)
        && !code.accesses(field).any(|access| code.is_lent_to_change(access))
}

struct Search<'a> {
    code: &'a Code<'a>,
    reach: &'a Reach,
    field: FieldId,
    steps: usize,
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
                targets.iter().all(|target| self.result(*target))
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
                    Some((_, value)) => is_constant(code, site.with(*value)),
                    None => literal.rest.is_some_and(|rest| self.is_default(site.with(rest))),
                }
            }
            _ => false,
        }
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
