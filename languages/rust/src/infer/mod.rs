//! One forward pass over a body: the type of each expression, and what each name in it refers to.

mod calls;
mod macros;
mod members;
mod patterns;
#[cfg(test)]
mod tests;

use upheld_facts::words::words_in;

use super::index::{AdtId, FieldId, FnId, Fns, ForeignPath, Function, Head, Index, Ty};
use super::library;
use super::syntax::ir::{Binary, Body, ExprId, Kind, NO_PARENT, Name, StructLiteral, TypeRef, Unary};
use super::syntax::walk::paired_with;

/// What an expression refers to. A call has the same as its callee.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Res {
    #[default]
    Nothing,
    Field(FieldId),
    /// A field of one of these, as the type is not known exactly.
    Fields(Box<[FieldId]>),
    /// Functions or constants of the workspace.
    Ours(Fns),
    /// A struct, or a variant of an enum.
    Variant(AdtId, u32),
    Foreign(ForeignPath),
}

/// A way in which a whole value is handed to code that cannot be seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Exposure {
    /// It could be serialized there.
    Passed,
    /// Given to a function whose name does not suggest that it serializes.
    Given,
    /// Written in a format that is for configuration files.
    Saved,
    /// Written out with `{:?}`.
    Printed,
    Compared,
    /// Its type is no longer tracked.
    Lost,
    /// Given to a function or type that a macro of ours must have made.
    Unseen,
}

impl Exposure {
    /// To a foreign function or method of that name.
    fn to(callee: &str) -> Self {
        if library::may_serialize(callee) { Self::Passed } else { Self::Given }
    }
}

/// A field access whose owner is not known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stray {
    pub name: Name,
    pub at: ExprId,
    pub kind: StrayKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StrayKind {
    /// On a value of another crate's type, which holds nothing of ours.
    Foreign,
    /// On a value that foreign code made, or among the words of a macro.
    Untyped,
    /// On a value whose type has a name that could not be resolved.
    Unresolved,
    /// A word that a macro or an unparsed file may use as a field.
    Word,
}

#[derive(Debug, Default)]
pub(crate) struct Typed {
    pub res: Vec<Res>,
    pub types: Vec<Ty>,
    pub binding_types: Vec<Ty>,
    pub references: Vec<(FnId, ExprId)>,
    /// Calls that might go to any function of that name.
    pub by_name: Vec<(Name, ExprId)>,
    /// Calls and macros that are not known to be ours.
    pub foreign_calls: Vec<(Name, ExprId)>,
    pub reads: Vec<FieldId>,
    /// Each access of a field, and the path of each pattern that takes one out. Sorted.
    accesses: Vec<(FieldId, ExprId)>,
    /// Our types that are written in the body.
    pub named: Vec<AdtId>,
    /// The field, and the value that is put there.
    pub stores: Vec<(FieldId, ExprId)>,
    pub strays: Vec<Stray>,
    pub exposed: Vec<(AdtId, Exposure, ExprId)>,
    /// Variants that are made here, as opposed to matched.
    pub constructed: Vec<(AdtId, u32)>,
}

impl Typed {
    pub fn res(&self, id: ExprId) -> &Res {
        &self.res[id as usize]
    }

    pub fn ty(&self, id: ExprId) -> &Ty {
        &self.types[id as usize]
    }

    pub fn foreign(&self, id: ExprId) -> Option<&ForeignPath> {
        if let Res::Foreign(path) = self.res(id) { Some(path) } else { None }
    }

    pub fn fields(&self, id: ExprId) -> &[FieldId] {
        match self.res(id) {
            Res::Field(field) => std::slice::from_ref(field),
            Res::Fields(fields) => fields,
            _ => &[],
        }
    }

    pub fn accesses(&self, field: FieldId) -> impl Iterator<Item = ExprId> {
        paired_with(&self.accesses, field)
    }

    pub fn targets(&self, id: ExprId) -> &[FnId] {
        if let Res::Ours(targets) = self.res(id) { targets } else { &[] }
    }
}

struct Inference<'a> {
    index: &'a Index<'a>,
    function: &'a Function<'a>,
    body: &'a Body,
    out: Typed,
}

pub(crate) fn infer(index: &Index, id: FnId) -> Typed {
    let function = index.function(id);
    let body = &function.syntax.body;
    let out = Typed {
        res: vec![Res::Nothing; body.exprs.len()],
        types: vec![Ty::PLAIN; body.exprs.len()],
        binding_types: vec![Ty::PLAIN; body.bindings.len()],
        ..Typed::default()
    };
    let mut inference = Inference { index, function, body, out };
    for ((pat, _), ty) in function.syntax.params.iter().zip(&function.params) {
        inference.bind(pat, ty);
    }
    let of_attributes = function.syntax.attributes.entries.iter().flat_map(|entry| entry.args.iter().copied());
    let roots: Vec<ExprId> = match body.root {
        Some(root) => of_attributes.chain([root]).collect(),
        None => body.kinds().map(|(id, _)| id).filter(|id| body[*id].parent == NO_PARENT).collect(),
    };
    for root in roots {
        inference.expr(root);
        inference.names_in_attribute(root);
    }
    let mut out = inference.out;
    out.accesses.sort_unstable();
    out.reads = out.accesses.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect();
    out.named.dedup();
    out.foreign_calls.shrink_to_fit();
    out.references.shrink_to_fit();
    out.accesses.shrink_to_fit();
    out.named.shrink_to_fit();
    out.exposed.shrink_to_fit();
    out
}

impl Inference<'_> {
    fn written(&mut self, ty: &TypeRef) -> Ty {
        let ty = self.index.lower_type(ty, self.function.scope, &self.function.syntax.generics, &self.function.self_ty);
        self.out.named.extend(ty.adts());
        ty
    }

    /// `#[serde(default = "path")]` and its like name a function in a string, or call some there.
    fn names_in_attribute(&mut self, root: ExprId) {
        let Some(text) = self.body.text(root).filter(|_| Some(root) != self.body.root) else { return };
        let called = words_in(text).filter(|(at, word)| text[at + word.len()..].starts_with('(')).map(|(_, word)| word);
        let names = called.chain(text.rsplit("::").next().filter(|_| !text.contains(' ')));
        self.out.by_name.extend(names.filter_map(Name::from_existing).map(|name| (name, root)));
    }

    fn expr(&mut self, id: ExprId) -> Ty {
        let ty = self.compute(id);
        self.out.types[id as usize] = ty.clone();
        ty
    }

    fn optional(&mut self, id: Option<ExprId>) -> Ty {
        id.map_or(Ty::PLAIN, |id| self.expr(id))
    }

    fn all(&mut self, ids: &[ExprId]) -> Vec<Ty> {
        ids.iter().map(|id| self.expr(*id)).collect()
    }

    fn compute(&mut self, id: ExprId) -> Ty {
        match &self.body[id].kind {
            Kind::Opaque => return Ty::UNKNOWN,
            Kind::Text(_) | Kind::Scalar(_) => {}
            Kind::Local(binding) => return self.out.binding_types[*binding as usize].clone(),
            Kind::Path(path) => return self.path_value(id, path),
            Kind::Word(word) => return self.word(id, *word),
            Kind::Field(base, name) => return self.field(id, *base, *name),
            Kind::Call(callee, args) => return self.call(id, *callee, args),
            Kind::Method(call) => return self.method(id, call),
            Kind::Struct(literal) => return self.literal(id, literal),
            Kind::Tuple(items) => return Ty::new(Head::Tuple, self.all(items)),
            Kind::Array(items) => {
                let element = self.all(items).into_iter().fold(Ty::PLAIN, Ty::join);
                return Ty::new(Head::Foreign("Vec".into()), vec![element]);
            }
            Kind::Object(entries) => {
                for part in entries.iter().flat_map(|&(key, value)| [key, value]) {
                    self.expr(part);
                    self.expose(part, Exposure::Passed);
                }
            }
            Kind::Unary(Unary::Try, inner) => return self.expr(*inner).content(),
            Kind::Unary(_, inner) => return self.expr(*inner),
            Kind::Binary(operator, left, right) => return self.binary(*operator, *left, *right),
            Kind::Assign { target, value, .. } => {
                let (_, ty) = (self.expr(*target), self.expr(*value));
                let stored: Vec<_> = self.out.fields(*target).iter().map(|field| (*field, *value)).collect();
                self.out.stores.extend(stored);
                self.learn(*target, ty);
            }
            Kind::Block { statements, tail } => {
                statements.iter().for_each(|statement| drop(self.expr(*statement)));
                return self.optional(*tail);
            }
            Kind::Let(statement) => {
                let ty = self.optional(statement.init);
                self.optional(statement.otherwise);
                self.bind(&statement.pat, &ty);
            }
            Kind::If { condition, then, otherwise } => {
                self.expr(*condition);
                return self.expr(*then).join(self.optional(*otherwise));
            }
            Kind::Match(subject, arms) => {
                let subject = self.expr(*subject);
                return arms.iter().fold(Ty::PLAIN, |ty, arm| ty.join(self.arm(*arm, &subject)));
            }
            Kind::Arm(_) => return self.arm(id, &Ty::UNKNOWN),
            Kind::For(each) => {
                let element = self.expr(each.over).element();
                self.bind(&each.pat, &element);
                self.expr(each.body);
            }
            Kind::Loop { condition, body } => {
                self.optional(*condition);
                self.expr(*body);
                if condition.is_none() {
                    let values = (0..*body)
                        .filter_map(|inner| if let Kind::Jump(value) = self.body[inner].kind { value } else { None });
                    return Ty::derived(values.map(|value| self.out.ty(value)));
                }
            }
            Kind::Closure(..) => return self.closure(id, &|_| Ty::UNKNOWN),
            Kind::Return(value) | Kind::Jump(value) => drop(self.optional(*value)),
            Kind::Macro(call) => return self.macro_call(id, call),
            Kind::Template(template) => {
                self.all(&template.args);
                let is_logged =
                    self.body.parent(id).and_then(|outer| self.body.callee(outer)).is_some_and(library::macro_logs);
                let debugged = template
                    .holes
                    .iter()
                    .filter(|(_, debug)| *debug && !is_logged)
                    .filter_map(|(arg, _)| template.args.get(*arg));
                debugged.for_each(|arg| self.expose(*arg, Exposure::Printed));
            }
        }
        Ty::PLAIN
    }

    fn binary(&mut self, operator: Binary, left: ExprId, right: ExprId) -> Ty {
        let (ty, _) = (self.expr(left), self.expr(right));
        match operator {
            Binary::Compare => self.expose(left, Exposure::Compared),
            Binary::Lazy => {}
            Binary::Index if ty.adt().is_some() => return Ty::UNKNOWN,
            _ => return Ty::derived([&ty]),
        }
        Ty::PLAIN
    }

    fn arm(&mut self, id: ExprId, subject: &Ty) -> Ty {
        let Kind::Arm(arm) = &self.body[id].kind else { return Ty::UNKNOWN };
        self.bind(&arm.pat, subject);
        self.optional(arm.guard);
        self.expr(arm.body)
    }

    fn closure(&mut self, id: ExprId, parameter: &dyn Fn(usize) -> Ty) -> Ty {
        let Kind::Closure(params, body) = &self.body[id].kind else { return self.expr(id) };
        for (number, pat) in params.iter().enumerate() {
            self.bind(pat, &parameter(number));
        }
        let ty = Ty::new(Head::Callable, vec![self.expr(*body)]);
        self.out.types[id as usize] = ty.clone();
        ty
    }

    /// A variable's type may only show in what is put into it later.
    fn learn(&mut self, variable: ExprId, ty: Ty) {
        if let Kind::Local(binding) = self.body[variable].kind {
            let known = &mut self.out.binding_types[binding as usize];
            *known = known.clone().join(ty);
        }
    }

    /// Whether `value` is `T::default()`, or foreign calls around it, and so holds nothing that a user gave.
    fn is_fresh_default(&self, value: ExprId) -> bool {
        let id = self.body.peeled(value);
        match &self.body[id].kind {
            Kind::Call(_, args) if let [only] = args[..] => {
                self.out.foreign(id).is_some() && self.is_fresh_default(only)
            }
            _ => self.body.callee(id) == Some("default"),
        }
    }

    fn expose(&mut self, value: ExprId, how: Exposure) {
        if self.is_fresh_default(value) {
            return;
        }
        let found = self.out.ty(value).adts();
        self.out.exposed.extend(found.into_iter().map(|adt| (adt, how, value)));
    }

    fn literal(&mut self, id: ExprId, literal: &StructLiteral) -> Ty {
        let values: Vec<Ty> = literal.fields.iter().map(|(_, value)| self.expr(*value)).collect();
        self.optional(literal.rest);
        let (res, ty) = self.constructor(&literal.path);
        let Res::Variant(adt, variant) = res else {
            let how = if res == Res::Nothing { Exposure::Unseen } else { Exposure::Passed };
            literal.fields.iter().for_each(|(_, value)| self.expose(*value, how));
            return Ty::derived(values.iter().chain([&ty]));
        };
        let stored = literal
            .fields
            .iter()
            .filter_map(|(name, value)| Some((self.index.field_in(adt, variant as usize, *name)?, *value)));
        self.out.stores.extend(stored);
        self.out.constructed.push((adt, variant));
        self.out.named.push(adt);
        self.out.res[id as usize] = res;
        self.built(adt, &values)
    }

    /// A generic type's arguments are somewhere in the values that it is built from.
    fn built(&self, adt: AdtId, values: &[Ty]) -> Ty {
        let is_generic = !self.index.adt(adt).syntax.generics.is_empty();
        Ty::new(Head::Adt(adt), if is_generic { vec![Ty::derived(values)] } else { Vec::new() })
    }
}
