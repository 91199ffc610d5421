//! Every module, type and function of the workspace, numbered. A file that two crates include is here twice.

mod build;
mod resolve;
mod ty;

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use ustr::{UstrMap, UstrSet};

pub(crate) use resolve::{Def, ForeignPath, Space};
pub(crate) use ty::{Head, Ty};

use super::files::SourceFile;
use super::syntax::ir::{self, Name, Pos};
use crate::cargo::{Package, TargetKind, Workspace};

pub(crate) type CrateId = usize;
pub(crate) type FileId = usize;
pub(crate) type ModuleId = u32;
pub(crate) type AdtId = u32;
pub(crate) type FieldId = u32;
pub(crate) type FnId = u32;
pub(crate) type Fns = SmallVec<[FnId; 2]>;

/// A place in the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Loc {
    pub file: FileId,
    pub pos: Pos,
    pub width: u32,
}

impl Loc {
    pub fn of(file: FileId, pos: Pos, text: &str) -> Self {
        Self { file, pos, width: text.chars().count() as u32 }
    }
}

pub(crate) struct Crate {
    pub package: usize,
    pub target: usize,
    pub kind: TargetKind,
    pub root: ModuleId,
    pub files: Vec<FileId>,
    /// The workspace's libraries that it can name.
    externs: UstrMap<CrateId>,
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    pub krate: CrateId,
    pub name: Name,
    pub parent: Option<ModuleId>,
    pub conditional: bool,
    allows_dead_code: bool,
    is_block: bool,
    types: UstrMap<Def>,
    values: UstrMap<Def>,
    imports: UstrMap<Vec<&'a [Name]>>,
    globs: Vec<&'a [Name]>,
    glob_sources: Vec<Def>,
    resolved: Mutex<FxHashMap<(Name, Space), Option<Def>>>,
}

pub(crate) struct Adt<'a> {
    pub syntax: &'a ir::Adt,
    pub module: ModuleId,
    pub file: FileId,
    /// The fields of each variant.
    pub variants: Vec<std::ops::Range<FieldId>>,
    pub attribute_body: Option<FnId>,
    /// The definitions that other `cfg`s choose in its place.
    pub twins: Vec<AdtId>,
}

pub(crate) struct Field<'a> {
    pub syntax: &'a ir::Field,
    pub adt: AdtId,
    pub ty: Ty,
}

pub(crate) struct Function<'a> {
    pub syntax: &'a ir::Function,
    /// Where it is declared, and where the names in its body are looked up.
    home: ModuleId,
    pub scope: ModuleId,
    pub krate: CrateId,
    pub file: FileId,
    pub self_ty: Ty,
    pub of_trait: Option<Name>,
    /// It implements a trait from elsewhere, so code that cannot be seen calls it.
    pub of_foreign_trait: bool,
    pub params: Vec<Ty>,
    pub output: Ty,
}

pub(crate) struct Index<'a> {
    pub workspace: &'a Workspace,
    pub files: &'a [SourceFile],
    pub crates: Vec<Crate>,
    pub modules: Vec<Module<'a>>,
    pub adts: Vec<Adt<'a>>,
    pub fields: Vec<Field<'a>>,
    pub functions: Vec<Function<'a>>,
    /// `mod` declarations that lead back to a file that is already open.
    pub cycles: Vec<Loc>,
    aliases: Vec<(ModuleId, &'a ir::Alias)>,
    by_name: UstrMap<Vec<FnId>>,
    /// The methods of the workspace's traits, and their implementations.
    trait_methods: UstrMap<Vec<FnId>>,
    implementations: Vec<(ModuleId, Name, &'a ir::TypeRef)>,
    /// The traits that are implemented for a type which is not ours.
    extension_traits: UstrSet,
    /// The names of methods whose type is not known.
    stray_methods: UstrSet,
    /// For each package, whether it may be in one program with each other.
    related: Vec<Vec<bool>>,
    fields_by_name: UstrMap<Vec<FieldId>>,
    methods: FxHashMap<(AdtId, Name), Fns>,
    /// Names that one module defines or imports twice, under different `cfg`s.
    doubled: FxHashSet<Name>,
    /// The modules in the paths of those imports and of globs, for which another `cfg` may choose another.
    switched: FxHashSet<Name>,
}

impl<'a> Index<'a> {
    pub fn adt(&self, id: AdtId) -> &Adt<'a> {
        &self.adts[id as usize]
    }

    pub fn field(&self, id: FieldId) -> &Field<'a> {
        &self.fields[id as usize]
    }

    pub fn function(&self, id: FnId) -> &Function<'a> {
        &self.functions[id as usize]
    }

    pub fn module(&self, id: ModuleId) -> &Module<'a> {
        &self.modules[id as usize]
    }

    /// The module, and those around it up to the crate's root.
    pub fn enclosing(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |id| self.module(*id).parent)
    }

    pub fn body(&self, id: FnId) -> &'a ir::Body {
        &self.function(id).syntax.body
    }

    pub fn package(&self, krate: CrateId) -> &'a Package {
        &self.workspace.packages[self.crates[krate].package]
    }

    pub fn crate_of(&self, adt: AdtId) -> CrateId {
        self.module(self.adt(adt).module).krate
    }

    pub fn adt_ids(&self) -> std::ops::Range<AdtId> {
        0..self.adts.len() as AdtId
    }

    pub fn function_ids(&self) -> std::ops::Range<FnId> {
        0..self.functions.len() as FnId
    }

    pub fn functions_named(&self, name: Name) -> &[FnId] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The trait methods of that name which code in `krate` could call.
    pub fn trait_methods(&self, name: Name, krate: CrateId) -> impl Iterator<Item = FnId> {
        let related = &self.related[self.crates[krate].package];
        let all = self.trait_methods.get(&name).into_iter().flatten().copied();
        all.filter(|id| related[self.crates[self.function(*id).krate].package])
    }

    /// Whether `method`, which is of a trait, can be called on a type that is not ours.
    pub fn extends_foreign_type(&self, method: FnId) -> bool {
        let method = self.function(method);
        method.self_ty.adt().is_none() && method.of_trait.is_some_and(|name| self.extension_traits.contains(&name))
    }

    /// Whether a method of that name belongs to a type that is not known, so that any call of the name may mean it.
    pub fn has_stray_method(&self, name: Name) -> bool {
        self.stray_methods.contains(&name)
    }

    pub fn fields_named(&self, name: Name) -> &[FieldId] {
        self.fields_by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn fields_of(&self, adt: AdtId) -> impl Iterator<Item = FieldId> + Clone {
        self.adt(adt).variants.iter().cloned().flatten()
    }

    pub fn field_in(&self, adt: AdtId, variant: usize, name: Name) -> Option<FieldId> {
        let named = self.fields_named(name);
        let own = |adt: AdtId| {
            let fields = self.adt(adt).variants.get(variant)?;
            named.get(named.partition_point(|id| *id < fields.start)).copied().filter(|id| fields.contains(id))
        };
        own(adt).or_else(|| self.adt(adt).twins.iter().find_map(|twin| own(*twin)))
    }

    /// The field that a pattern names; all of the variant's after a `..`, where the name is empty.
    pub fn matched_fields(&self, adt: AdtId, variant: u32, name: Name) -> SmallVec<[FieldId; 1]> {
        match name.is_empty() {
            true => self.adt(adt).variants[variant as usize].clone().collect(),
            false => self.field_in(adt, variant as usize, name).into_iter().collect(),
        }
    }

    /// `field` and its namesakes under other `cfg`s, or in another crate that includes the same file.
    pub fn field_twins(&self, field: FieldId) -> impl Iterator<Item = FieldId> {
        let own = self.field(field);
        let is_twin = move |other: &FieldId| {
            let theirs = self.field(*other).adt;
            std::ptr::eq(self.field(*other).syntax, own.syntax)
                || self.adt(own.adt).twins.contains(&theirs)
                || (theirs == own.adt && self.variant_of(*other) == self.variant_of(field))
        };
        self.fields_named(own.syntax.name).iter().copied().filter(is_twin)
    }

    /// Whether a parser fills its fields, from the command line or from a text.
    pub fn is_input(&self, adt: AdtId) -> bool {
        let attributes = &self.adt(adt).syntax.attributes;
        ["Deserialize", "Parser", "Args", "Subcommand", "StructOpt", "FromArgs"]
            .iter()
            .any(|derive| attributes.derives(derive))
    }

    /// Whether its author says that nothing reads it: with an attribute, or with a type that keeps no value.
    pub fn is_marked_unused(&self, field: FieldId) -> bool {
        let field = self.field(field);
        let ty = if field.ty.is("Option") { field.ty.content() } else { field.ty.clone() };
        field.syntax.attributes.allows_dead_code
            || matches!(ty.foreign_name(), Some("IgnoredAny" | "PhantomData"))
            || ty == Ty::of(Head::Tuple)
    }

    /// Whether `allow(dead_code)` stands on it, or on anything around it.
    pub fn may_be_dead(&self, function: FnId) -> bool {
        let function = self.function(function);
        function.syntax.attributes.allows_dead_code
            || self.enclosing(function.home).any(|module| self.module(module).allows_dead_code)
    }

    pub fn variant_of(&self, field: FieldId) -> usize {
        self.adt(self.field(field).adt).variants.iter().position(|fields| fields.contains(&field)).unwrap_or_default()
    }

    pub fn methods(&self, adt: AdtId, name: Name) -> Fns {
        let all = std::iter::once(&adt).chain(&self.adt(adt).twins);
        all.filter_map(|adt| self.methods.get(&(*adt, name))).flatten().copied().collect()
    }

    /// `function` and the definitions that other `cfg`s choose in its place.
    pub fn alternatives(&self, function: FnId) -> Fns {
        let own = self.function(function);
        let varies = |candidate: &Function| {
            let is_switched = |module: &Module| module.conditional && self.switched.contains(&module.name);
            candidate.syntax.attributes.cfg.is_some()
                || self.enclosing(candidate.scope).any(|id| is_switched(self.module(id)))
        };
        let doubled = self.doubled.contains(&own.syntax.name);
        if !doubled && !varies(own) {
            return smallvec::smallvec![function];
        }
        let is_alternative = |other: &FnId| {
            let theirs = self.function(*other);
            theirs.krate == own.krate && matches!(theirs.syntax.owner, ir::Owner::Free) && (doubled || varies(theirs))
        };
        self.functions_named(own.syntax.name).iter().copied().filter(is_alternative).collect()
    }

    pub fn field_loc(&self, id: FieldId) -> Loc {
        let field = self.field(id);
        Loc::of(self.adt(field.adt).file, field.syntax.pos, &field.syntax.name)
    }

    pub fn function_loc(&self, id: FnId) -> Loc {
        let function = self.function(id);
        Loc::of(function.file, function.syntax.pos, &function.syntax.name)
    }

    /// `Type::name`, or just the name.
    pub fn function_name(&self, id: FnId) -> String {
        let function = self.function(id);
        match function.self_ty.head {
            Head::Adt(adt) => format!("{}::{}", self.adt(adt).syntax.name, function.syntax.name),
            _ => function.syntax.name.to_string(),
        }
    }

    /// `Type.name`
    pub fn field_name(&self, id: FieldId) -> String {
        let field = self.field(id);
        format!("{}.{}", self.adt(field.adt).syntax.variants[self.variant_of(id)].name, field.syntax.name)
    }
}
