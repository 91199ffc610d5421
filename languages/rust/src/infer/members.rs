//! Which field or method a name after a dot is.

use smallvec::SmallVec;

use super::{Inference, Res, Stray, StrayKind};
use crate::index::{AdtId, FieldId, FnId, Fns, Head, Ty};
use crate::library;
use crate::syntax::ir::{ExprId, Name};

impl Inference<'_> {
    pub(super) fn field(&mut self, id: ExprId, base: ExprId, name: Name) -> Ty {
        let owner = self.expr(base);
        let number = name.parse::<usize>().ok();
        if let Some(item) = number.filter(|_| owner.head == Head::Tuple).and_then(|number| owner.args().get(number)) {
            return item.clone();
        }
        let of_struct = |adt: AdtId| self.index.field_in(adt, 0, name).filter(|_| !self.index.adt(adt).syntax.is_enum);
        let type_of = |field: FieldId| self.index.field(field).ty.instantiated(&|| Ty::derived(owner.args()));
        if let Some(field) = owner.adt().and_then(of_struct) {
            self.out.res[id as usize] = Res::Field(field);
            self.out.accesses.push((field, id));
            return type_of(field);
        }
        let found: Box<[FieldId]> = self.behind(&owner).into_iter().filter_map(of_struct).collect();
        // A trait has no fields, so it stands for a type that was not worked out.
        let is_unresolved = owner.has(Head::Unknown) || owner.has(Head::Trait) || owner.adt().is_some();
        let kind = match (found.is_empty(), is_unresolved) {
            (true, true) => Some(StrayKind::Unresolved),
            (true, false) if owner.foreign_name().is_some() && owner.adts().is_empty() => Some(StrayKind::Foreign),
            (true, false) => Some(StrayKind::Untyped),
            // What was found is then only a guess.
            (false, _) => owner.has(Head::Unknown).then_some(StrayKind::Untyped),
        };
        // A number says even less about whose field it is.
        let kind = if number.is_some() {
            kind.filter(|_| owner.foreign_name().is_none()).and(Some(StrayKind::Untyped))
        } else {
            kind
        };
        self.out.strays.extend(kind.map(|kind| Stray { name, at: id, kind }));
        let ty = match &found[..] {
            [only] if number.is_none() => type_of(*only),
            [] if is_unresolved => Ty::derived([&Ty::UNKNOWN, &self.guess(name)]),
            _ => Ty::derived(found.iter().map(|field| &self.index.field(*field).ty).chain([&owner])),
        };
        self.out.accesses.extend(found.iter().map(|field| (*field, id)));
        self.out.res[id as usize] = match &found[..] {
            [] => Res::Nothing,
            [only] if number.is_none() => Res::Field(*only),
            _ => Res::Fields(found),
        };
        ty
    }

    /// The types of all fields with that name, where they are few.
    fn guess(&self, name: Name) -> Ty {
        let fields = self.index.fields_named(name);
        Ty::derived(fields.iter().filter(|_| fields.len() <= 4).map(|field| &self.index.field(*field).ty))
    }

    /// Our types that `ty` might deref to.
    fn behind(&self, ty: &Ty) -> SmallVec<[AdtId; 4]> {
        let mut found = ty.adts();
        let mut next = 0;
        while let Some(&adt) = found.get(next) {
            next += 1;
            let derefs = self.index.methods(adt, "deref".into());
            if !derefs.is_empty() || self.index.adt(adt).syntax.attributes.derives("Deref") {
                let outputs = derefs.iter().map(|method| &self.index.function(*method).output);
                let inner = self
                    .index
                    .fields_of(adt)
                    .map(|field| &self.index.field(field).ty)
                    .chain(outputs)
                    .flat_map(Ty::adts);
                inner.for_each(|adt| {
                    if !found.contains(&adt) {
                        found.push(adt)
                    }
                });
            }
        }
        found
    }

    pub(super) fn trait_methods(&self, name: Name) -> impl Iterator<Item = FnId> {
        self.index.trait_methods(name, self.function.krate)
    }

    /// The functions of ours that `ty.name(…)` or `Ty::name(…)` is known to call.
    pub(super) fn methods_of(&self, ty: &Ty, name: Name) -> Fns {
        if self.index.functions_named(name).is_empty() {
            return Fns::new();
        }
        let own = ty.adt().map(|adt| self.index.methods(adt, name)).unwrap_or_default();
        let is_abstract = matches!(ty.head, Head::Trait | Head::Generic) && ty.has(Head::Trait);
        if !own.is_empty() || (library::is_common(&name) && !is_abstract) {
            return own;
        }
        let mut found: Fns = self.behind(ty).into_iter().flat_map(|adt| self.index.methods(adt, name)).collect();
        if found.is_empty() || ty.has(Head::Trait) {
            // A type without such a method of its own gets the trait's default, or a blanket one.
            let is_foreign =
                !ty.any(&|ty| matches!(ty.head, Head::Adt(_) | Head::Trait | Head::Generic | Head::Unknown));
            // A macro may hand an enum's call on to the type in each variant.
            let may_be_any = ty.adt().is_none_or(|adt| self.index.adt(adt).syntax.is_enum);
            let applies = |id: &FnId| match is_foreign {
                true => self.index.extends_foreign_type(*id),
                false => may_be_any || self.index.function(*id).self_ty.adt().is_none(),
            };
            found.extend(self.trait_methods(name).filter(applies));
        }
        found
    }
}
