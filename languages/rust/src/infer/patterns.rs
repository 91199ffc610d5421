//! The types of the variables that a pattern binds.

use super::calls::Located;
use super::{Inference, Res, Stray, StrayKind};
use crate::index::{Def, ForeignPath, Head, Ty};
use crate::syntax::ir::{ExprId, Kind, Name, Pat, PathRef};

impl Inference<'_> {
    pub(super) fn bind(&mut self, pat: &Pat, ty: &Ty) {
        match pat {
            Pat::Wild => {}
            Pat::Bind(binding, inner) => {
                self.out.binding_types[*binding as usize] = ty.clone();
                inner.iter().for_each(|inner| self.bind(inner, ty));
            }
            Pat::Value(value) => {
                let made = self.out.constructed.len();
                self.expr(*value);
                self.out.constructed.truncate(made);
            }
            Pat::Struct(path, fields) => self.unpack(*path, fields, ty),
            Pat::Tuple(items) if ty.head == Head::Tuple && ty.args().len() == items.len() => {
                items.iter().zip(ty.args()).for_each(|(item, ty)| self.bind(item, ty));
            }
            Pat::Tuple(items) | Pat::Slice(items) => items.iter().for_each(|item| self.bind(item, &Ty::derived([ty]))),
            Pat::Or(items) => items.iter().for_each(|item| self.bind(item, ty)),
            Pat::Typed(typed) => {
                let ty = self.written(&typed.1).join(ty.clone());
                self.bind(&typed.0, &ty);
            }
        }
    }

    fn unpack(&mut self, path: ExprId, fields: &[(Name, Pat)], ty: &Ty) {
        let Kind::Path(written) = &self.body[path].kind else {
            return fields.iter().for_each(|(_, pat)| self.bind(pat, &Ty::UNKNOWN));
        };
        let (res, named) = self.constructor(written);
        for (name, pat) in fields {
            let inner = match res {
                Res::Variant(adt, variant) => {
                    let matched = self.index.matched_fields(adt, variant, *name);
                    self.out.accesses.extend(matched.iter().map(|field| (*field, path)));
                    matched.iter().fold(Ty::PLAIN, |known, field| {
                        known.join(self.index.field(*field).ty.instantiated(&|| Ty::derived(ty.args())))
                    })
                }
                Res::Foreign(ForeignPath { name, .. }) if name == "Some" || name == "Ok" => ty.content(),
                Res::Foreign(_) => Ty::derived([ty]),
                _ => {
                    self.out.strays.push(Stray { name: *name, at: path, kind: StrayKind::Unresolved });
                    Ty::derived([ty, &named])
                }
            };
            self.bind(pat, &inner);
        }
        self.out.res[path as usize] = res;
    }

    /// The struct or variant that a literal or a pattern names.
    pub(super) fn constructor(&self, path: &PathRef) -> (Res, Ty) {
        match self.locate(path) {
            Located::Def(Def::Variant(adt, variant)) => (Res::Variant(adt, variant), Ty::of(Head::Adt(adt))),
            Located::Def(Def::Foreign(path)) => (Res::Foreign(path), Ty::PLAIN),
            Located::Def(def) => match self.index.type_of(def, Vec::new()).adt() {
                Some(adt) => (Res::Variant(adt, 0), Ty::of(Head::Adt(adt))),
                None => (Res::Nothing, Ty::UNKNOWN),
            },
            _ => (Res::Nothing, Ty::UNKNOWN),
        }
    }
}
