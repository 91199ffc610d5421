//! Mounts each crate's files as modules, then resolves what items declare.

use rayon::prelude::*;
use ustr::UstrMap;

use super::{
    Adt, AdtId, Crate, CrateId, Def, Field, FieldId, FileId, FnId, Function, Head, Index, Loc, Module, ModuleId, Ty,
};
use crate::cargo::{TargetKind, Workspace};
use crate::files::SourceFile;
use crate::syntax::ir::{FunctionKind, ModuleKind, Name, Owner};

/// A file may be mounted this often in one crate; `#[path]` could otherwise multiply files without end.
const MAX_MOUNTS: usize = 16;

fn related(workspace: &Workspace) -> Vec<Vec<bool>> {
    let count = workspace.packages.len();
    let mut related = vec![vec![false; count]; count];
    for together in (0..count).map(|package| workspace.closure(package)) {
        together.iter().for_each(|one| together.iter().for_each(|other| related[*one][*other] = true));
    }
    related
}

impl<'a> Index<'a> {
    pub fn build(workspace: &'a Workspace, files: &'a [SourceFile]) -> Self {
        let mut index = Self {
            workspace,
            files,
            crates: Vec::new(),
            modules: Vec::new(),
            adts: Vec::new(),
            fields: Vec::new(),
            functions: Vec::new(),
            cycles: Vec::new(),
            aliases: Vec::new(),
            by_name: UstrMap::default(),
            trait_methods: UstrMap::default(),
            implementations: Vec::new(),
            extension_traits: Default::default(),
            stray_methods: Default::default(),
            related: related(workspace),
            fields_by_name: UstrMap::default(),
            methods: Default::default(),
            doubled: Default::default(),
            switched: Default::default(),
        };
        for (package, targets) in workspace.packages.iter().map(|package| &package.targets).enumerate() {
            for (number, target) in targets.iter().enumerate() {
                let krate = index.crates.len();
                let root = index.add_module(Module { krate, ..Module::default() });
                index.crates.push(Crate {
                    package,
                    target: number,
                    kind: target.kind,
                    root,
                    files: Vec::new(),
                    externs: UstrMap::default(),
                });
                if let Some(file) = index.file_at(&target.path) {
                    index.mount(file, root, &mut Vec::new(), &mut vec![0; files.len()]);
                }
            }
        }
        index.link_crates();
        index.resolve_globs();
        index.pair_twins();
        index.resolve_signatures();
        index.find_extension_traits();
        index
    }

    fn file_at(&self, path: &std::path::Path) -> Option<FileId> {
        self.files.binary_search_by(|file| file.path.as_path().cmp(path)).ok()
    }

    fn add_module(&mut self, module: Module<'a>) -> ModuleId {
        self.modules.push(module);
        self.modules.len() as ModuleId - 1
    }

    fn define(&mut self, module: ModuleId, name: Name, def: Def) {
        let module = &mut self.modules[module as usize];
        let names = if matches!(def, Def::Function(_)) { &mut module.values } else { &mut module.types };
        if *names.entry(name).or_insert(def) != def {
            self.doubled.insert(name);
        }
    }

    /// Puts the items of `file` into `into`. `open` holds the files on the way here.
    fn mount(&mut self, file: FileId, into: ModuleId, open: &mut Vec<FileId>, mounts: &mut [usize]) {
        let source = &self.files[file];
        let krate = self.module(into).krate;
        self.crates[krate].files.push(file);
        self.modules[into as usize].conditional |= source.syntax.modules[0].conditional;
        self.modules[into as usize].allows_dead_code |= source.syntax.modules[0].allows_dead_code;
        let mut modules: Vec<ModuleId> = vec![into];
        for declared in &source.syntax.modules[1..] {
            let parent = modules[declared.parent];
            let conditional = declared.conditional || self.module(parent).conditional;
            let is_block = declared.kind == ModuleKind::Block;
            let known = match self.module(parent).types.get(&declared.name) {
                _ if declared.kind == ModuleKind::Included => Some(parent),
                // Alternatives under `cfg` share one module, whose doubled names become twins.
                Some(Def::Module(same)) if declared.conditional => Some(*same),
                _ => None,
            };
            let id = known.unwrap_or_else(|| {
                self.add_module(Module {
                    krate,
                    name: declared.name,
                    parent: Some(parent),
                    conditional,
                    allows_dead_code: declared.allows_dead_code,
                    is_block,
                    ..Module::default()
                })
            });
            if known.is_none() && !is_block && !declared.test_only {
                self.define(parent, declared.name, Def::Module(id));
            }
            modules.push(id);
        }
        self.add_items(file, krate, &modules);
        open.push(file);
        for (number, path) in &source.children {
            let Some(child) = self.file_at(path) else { continue };
            mounts[child] += 1;
            if open.contains(&child) {
                let declared = &source.syntax.modules[*number];
                self.cycles.push(Loc::of(file, declared.pos, &declared.name));
            } else if mounts[child] <= MAX_MOUNTS {
                self.mount(child, modules[*number], open, mounts);
            }
        }
        open.pop();
    }

    fn add_items(&mut self, file: FileId, krate: CrateId, modules: &[ModuleId]) {
        let syntax = &self.files[file].syntax;
        let first_function = self.functions.len();
        for function in &syntax.functions {
            let id = self.functions.len() as FnId;
            let (self_ty, output) = (Ty::UNKNOWN, Ty::UNKNOWN);
            self.functions.push(Function {
                syntax: function,
                home: modules[function.module],
                scope: modules[function.scope],
                krate,
                file,
                self_ty,
                of_trait: None,
                of_foreign_trait: false,
                params: Vec::new(),
                output,
            });
            if matches!(function.kind, FunctionKind::Fn | FunctionKind::Const | FunctionKind::Macro) {
                self.by_name.entry(function.name).or_default().push(id);
                if matches!(function.owner, Owner::Free) && function.kind != FunctionKind::Macro {
                    self.define(modules[function.module], function.name, Def::Function(id));
                }
            }
        }
        for adt in &syntax.adts {
            let id = self.adts.len() as AdtId;
            let mut variants = Vec::new();
            for variant in &adt.variants {
                let first = self.fields.len() as FieldId;
                for field in &variant.fields {
                    self.fields_by_name.entry(field.name).or_default().push(self.fields.len() as FieldId);
                    self.fields.push(Field { syntax: field, adt: id, ty: Ty::UNKNOWN });
                }
                variants.push(first..self.fields.len() as FieldId);
            }
            let attribute_body = adt.attribute_body.map(|number| (first_function + number) as FnId);
            self.adts.push(Adt {
                syntax: adt,
                module: modules[adt.module],
                file,
                variants,
                attribute_body,
                twins: Vec::new(),
            });
            self.define(modules[adt.module], adt.name, Def::Adt(id));
        }
        for alias in &syntax.aliases {
            self.define(modules[alias.module], alias.name, Def::Alias(self.aliases.len() as u32));
            self.aliases.push((modules[alias.module], alias));
        }
        for (module, name) in &syntax.traits {
            self.define(modules[*module], *name, Def::Trait(*name));
        }
        self.implementations.extend(syntax.implementations.iter().map(|(at, name, ty)| (modules[*at], *name, ty)));
        for import in &syntax.imports {
            let module = &mut self.modules[modules[import.module] as usize];
            let Some(name) = import.name else {
                module.globs.push(&import.path);
                self.switched.extend(import.path.last());
                continue;
            };
            let paths = module.imports.entry(name).or_default();
            paths.push(&import.path);
            if paths.len() > 1 {
                self.doubled.insert(name);
                self.switched.extend(paths.iter().copied().flatten());
            }
        }
    }

    fn link_crates(&mut self) {
        let library =
            |package: usize| self.crates.iter().position(|c| c.package == package && c.kind == TargetKind::Library);
        let externs = |krate: &Crate| {
            let package = &self.workspace.packages[krate.package];
            let own_name = |id: CrateId| Name::from(&self.package(id).targets[self.crates[id].target].name);
            let own = library(krate.package).filter(|_| krate.kind == TargetKind::Binary).map(|id| (own_name(id), id));
            let others = package.dependencies.iter().filter_map(|dependency| {
                let id = library(self.workspace.provider(dependency)?)?;
                let is_renamed = dependency.alias != dependency.package.replace('-', "_");
                Some((if is_renamed { Name::from(&dependency.alias) } else { own_name(id) }, id))
            });
            others.chain(own).collect()
        };
        let all: Vec<UstrMap<CrateId>> = self.crates.iter().map(externs).collect();
        self.crates.iter_mut().zip(all).for_each(|(krate, externs)| krate.externs = externs);
    }

    fn pair_twins(&mut self) {
        let mut groups: rustc_hash::FxHashMap<(CrateId, Name), Vec<AdtId>> = Default::default();
        for id in self.adt_ids() {
            let adt = self.adt(id);
            if self.module(adt.module).conditional
                || adt.syntax.attributes.cfg.is_some()
                || self.doubled.contains(&adt.syntax.name)
            {
                groups.entry((self.crate_of(id), adt.syntax.name)).or_default().push(id);
            }
        }
        for group in groups.values() {
            for id in group {
                self.adts[*id as usize].twins = group.iter().copied().filter(|other| other != id).collect();
            }
        }
    }

    fn resolve_signatures(&mut self) {
        let field_type = |field: &Field| {
            let adt = self.adt(field.adt);
            self.lower_type(&field.syntax.ty, adt.module, &adt.syntax.generics, &Ty::of(Head::Adt(field.adt)))
        };
        let types: Vec<Ty> = self.fields.par_iter().map(field_type).collect();
        self.fields.iter_mut().zip(types).for_each(|(field, ty)| field.ty = ty);
        let mut functions = std::mem::take(&mut self.functions);
        functions.par_iter_mut().for_each(|function| self.resolve_signature(function));
        for (id, function) in (0..).zip(&functions) {
            if let Head::Adt(adt) = function.self_ty.head {
                self.methods.entry((adt, function.syntax.name)).or_default().push(id);
            } else if matches!(function.syntax.owner, Owner::Impl { of_trait: None, .. }) {
                self.stray_methods.insert(function.syntax.name);
            }
            if function.of_trait.is_some() && !function.of_foreign_trait {
                self.trait_methods.entry(function.syntax.name).or_default().push(id);
            }
        }
        self.functions = functions;
    }

    fn find_extension_traits(&mut self) {
        let is_ours = |module, ty| self.lower_type(ty, module, &Default::default(), &Ty::UNKNOWN).adt().is_some();
        let foreign = self.implementations.iter().filter(|(module, _, ty)| !is_ours(*module, ty));
        self.extension_traits = foreign.map(|(_, name, _)| *name).collect();
    }

    fn resolve_signature(&self, function: &mut Function) {
        let (syntax, scope) = (function.syntax, function.home);
        match &syntax.owner {
            Owner::Free => {}
            Owner::Trait(name) => (function.self_ty, function.of_trait) = (Ty::of(Head::Trait), Some(*name)),
            Owner::Impl { ty, of_trait } => {
                function.self_ty = self.lower_type(ty, scope, &syntax.generics, &Ty::UNKNOWN);
                if let Some(of_trait) = of_trait {
                    function.of_trait = Some(of_trait.path.last().copied().unwrap_or_default());
                    function.of_foreign_trait =
                        self.lower_type(of_trait, scope, &syntax.generics, &Ty::UNKNOWN).head != Head::Trait;
                }
            }
        }
        let lower = |ty| self.lower_type(ty, scope, &syntax.generics, &function.self_ty);
        (function.params, function.output) =
            (syntax.params.iter().map(|(_, ty)| lower(ty)).collect(), lower(&syntax.output));
    }
}
