//! The whole workspace with its names resolved, and who uses what.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use upheld_report::Place;
use ustr::{UstrMap, UstrSet};

use super::index::{AdtId, FieldId, FnId, Index, Loc};
use super::infer::{Exposure, StrayKind, Typed, infer};
use super::library;
use super::reach::{Life, Reach};
use super::syntax::ir::{ExprId, Kind, Name, Unary};
use super::test_code::TestCode;
use super::unread::Unread;

/// An expression in the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    pub function: FnId,
    pub expr: ExprId,
}

impl Site {
    /// Another expression of the same body.
    pub fn with(self, expr: ExprId) -> Self {
        Self { expr, ..self }
    }
}

pub(crate) struct Code<'a> {
    index: Index<'a>,
    typed: Vec<Typed>,
    references: Vec<Vec<Site>>,
    readers: Vec<Vec<FnId>>,
    stores: Vec<Vec<Site>>,
    by_name: UstrMap<Vec<Site>>,
    foreign_calls: UstrMap<Vec<Site>>,
    strays: UstrMap<Vec<(Site, StrayKind)>>,
    exposed: FxHashMap<(AdtId, Exposure), Vec<Site>>,
    /// For each type, the fields that hold one.
    holders: Vec<Vec<FieldId>>,
    /// A file could not be read at all, and so may use anything.
    pub has_unseen_file: bool,
    pub unread: Vec<Unread>,
    pub tests: TestCode,
    pub called_by_templates: UstrSet,
    /// Each file as findings name it.
    shown: Vec<String>,
}

impl<'a> std::ops::Deref for Code<'a> {
    type Target = Index<'a>;

    fn deref(&self) -> &Index<'a> {
        &self.index
    }
}

fn listed<'m, T>(map: &'m UstrMap<Vec<T>>, name: &str) -> &'m [T] {
    Name::from_existing(name).and_then(|name| map.get(&name)).map_or(&[], Vec::as_slice)
}

impl<'a> Code<'a> {
    pub fn new(index: Index<'a>, root: &std::path::Path) -> Self {
        let typed: Vec<Typed> = index.function_ids().into_par_iter().map(|id| infer(&index, id)).collect();
        let mut code = Self {
            references: vec![Vec::new(); index.functions.len()],
            readers: vec![Vec::new(); index.fields.len()],
            stores: vec![Vec::new(); index.fields.len()],
            holders: vec![Vec::new(); index.adts.len()],
            by_name: UstrMap::default(),
            foreign_calls: UstrMap::default(),
            strays: UstrMap::default(),
            exposed: FxHashMap::default(),
            has_unseen_file: index.files.iter().any(|file| file.unseen),
            unread: Vec::new(),
            tests: TestCode::default(),
            called_by_templates: super::templates::called(&index),
            shown: index.files.iter().map(|file| upheld_facts::paths::relative(root, &file.path)).collect(),
            typed: Vec::new(),
            index,
        };
        for (function, typed) in (0..).zip(&typed) {
            let site = |expr: &ExprId| Site { function, expr: *expr };
            typed.references.iter().for_each(|(target, at)| code.references[*target as usize].push(site(at)));
            typed.reads.iter().for_each(|field| code.readers[*field as usize].push(function));
            typed.stores.iter().for_each(|(field, value)| code.stores[*field as usize].push(site(value)));
            typed.by_name.iter().for_each(|(name, at)| code.by_name.entry(*name).or_default().push(site(at)));
            typed
                .foreign_calls
                .iter()
                .for_each(|(name, at)| code.foreign_calls.entry(*name).or_default().push(site(at)));
            typed
                .strays
                .iter()
                .for_each(|stray| code.strays.entry(stray.name).or_default().push((site(&stray.at), stray.kind)));
            typed
                .exposed
                .iter()
                .for_each(|(adt, how, at)| code.exposed.entry((*adt, *how)).or_default().push(site(at)));
        }
        for (id, field) in (0..).zip(&code.index.fields) {
            field.ty.adts().into_iter().for_each(|held| code.holders[held as usize].push(id));
        }
        code.unread = Unread::all(&code);
        Self { typed, ..code }
    }

    pub fn into_types(self) -> Vec<Typed> {
        self.typed
    }

    pub fn typed(&self, function: FnId) -> &Typed {
        &self.typed[function as usize]
    }

    pub fn kind(&self, site: Site) -> &'a Kind {
        &self.body(site.function)[site.expr].kind
    }

    /// Where `function` is named: a path, a method call or a macro call.
    pub fn references(&self, function: FnId) -> &[Site] {
        &self.references[function as usize]
    }

    /// The call that a reference makes, unless the function is used as a value there.
    pub fn call_at(&self, reference: Site) -> Option<Site> {
        let body = self.body(reference.function);
        let is_callee =
            |parent: &ExprId| matches!(body[*parent].kind, Kind::Call(callee, _) if callee == reference.expr);
        match body[reference.expr].kind {
            Kind::Method(_) => Some(reference),
            _ => body.parent(reference.expr).filter(is_callee).map(|call| reference.with(call)),
        }
    }

    pub fn readers(&self, field: FieldId) -> &[FnId] {
        &self.readers[field as usize]
    }

    /// The values that are put into `field`.
    pub fn stores(&self, field: FieldId) -> &[Site] {
        &self.stores[field as usize]
    }

    pub fn holders(&self, adt: AdtId) -> &[FieldId] {
        &self.holders[adt as usize]
    }

    /// Where `function` might be called, going by its name alone.
    pub fn calls_by_name(&self, function: FnId) -> impl Iterator<Item = &Site> {
        let syntax = self.function(function).syntax;
        listed(&self.by_name, &syntax.name).iter().filter(|site| syntax.has_self || !self.is_method_call(**site))
    }

    pub fn is_method_call(&self, site: Site) -> bool {
        matches!(self.kind(site), Kind::Method(_))
    }

    /// Where `field` is accessed, or taken out by a pattern.
    pub fn accesses(&self, field: FieldId) -> impl Iterator<Item = Site> {
        let within =
            move |&function: &FnId| self.typed(function).accesses(field).map(move |expr| Site { function, expr });
        self.readers(field).iter().flat_map(within)
    }

    /// What each caller in `reach` gives for a parameter. `None` where not all of them can be seen.
    pub fn given_for(&self, reach: &Reach, id: FnId, parameter: u32) -> Option<Vec<Site>> {
        let function = self.function(id);
        let is_taken = |site: &&Site| reach.at(self, **site) != Life::Dead;
        let has_unseen = function.of_foreign_trait
            || !function.syntax.attributes.entries.is_empty()
            || (reach.is_library && function.syntax.public)
            || self.calls_by_name(id).any(|site| is_taken(&site));
        let calls = self.references(id).iter().filter(is_taken);
        let given: Option<Vec<Site>> =
            calls.map(|site| self.argument(self.call_at(*site)?, parameter as usize)).collect();
        given.filter(|given| !has_unseen && !given.is_empty())
    }

    /// Whether the variable or field at `site` may be changed there, other than by an assignment.
    pub fn is_lent_to_change(&self, site: Site) -> bool {
        let body = self.body(site.function);
        body.parent(site.expr).is_some_and(|parent| match &body[parent].kind {
            Kind::Unary(Unary::BorrowMut, _) => true,
            Kind::Method(call) => {
                call.receiver == site.expr
                    && self.typed(site.function).targets(parent).is_empty()
                    && !library::is_pure(&call.name)
            }
            _ => false,
        })
    }

    /// Calls of functions, methods and macros with one of these names that are not known to be ours.
    pub fn foreign_calls<'s>(&'s self, names: &'s [&str]) -> impl Iterator<Item = Site> + 's {
        names.iter().flat_map(|name| listed(&self.foreign_calls, name)).copied()
    }

    /// The same for the names that pass `test`, in the order of the source.
    pub fn foreign_calls_where(&self, test: impl Fn(&str) -> bool) -> Vec<(Site, Name)> {
        let named = self.foreign_calls.iter().filter(|(name, _)| test(name));
        let mut found: Vec<_> = named.flat_map(|(name, sites)| sites.iter().map(|site| (*site, *name))).collect();
        found.sort_unstable();
        found
    }

    pub fn strays(&self, name: &str) -> &[(Site, StrayKind)] {
        listed(&self.strays, name)
    }

    pub fn exposures(&self, adt: AdtId, how: Exposure) -> &[Site] {
        self.exposed.get(&(adt, how)).map_or(&[], Vec::as_slice)
    }

    /// Argument `number` of a call, with the receiver as the first.
    pub fn argument(&self, call: Site, number: usize) -> Option<Site> {
        self.body(call.function).arguments(call.expr).nth(number).map(|expr| call.with(expr))
    }

    pub fn place(&self, loc: Loc) -> Place {
        Place::new(&self.shown[loc.file], loc.pos.line, loc.pos.column, loc.width)
    }

    pub fn place_of(&self, site: Site) -> Place {
        let body = self.body(site.function);
        let id = body.peeled(site.expr);
        let shown = match &body[id].kind {
            Kind::Text(text) => format!("\"{}\"", text.lines().next().unwrap_or_default()),
            Kind::Scalar(name) | Kind::Field(_, name) | Kind::Word(name) => name.to_string(),
            Kind::Local(binding) => body.bindings[*binding as usize].name.to_string(),
            _ => body.callee(id).or(body.last_name(id)).unwrap_or_default().to_owned(),
        };
        self.place(Loc::of(self.function(site.function).file, body[id].pos, &shown))
    }
}
