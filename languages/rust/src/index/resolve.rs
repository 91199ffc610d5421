//! What a path names: modules, `use`, globs and re-exports.

use super::{AdtId, FnId, Index, ModuleId};
use crate::syntax::ir::Name;

/// Imports may lead through this many others.
const MAX_STEPS: usize = 64;
const GLOB_ROUNDS: usize = 2;
const MAX_GLOB_SOURCES: usize = 512;
const PRELUDE: &[&str] = &[
    "Option",
    "Some",
    "None",
    "Result",
    "Ok",
    "Err",
    "String",
    "Vec",
    "Box",
    "Default",
    "From",
    "Into",
    "TryFrom",
    "TryInto",
    "Clone",
    "Copy",
    "Drop",
    "drop",
    "Iterator",
    "IntoIterator",
    "FromIterator",
    "Extend",
    "AsRef",
    "AsMut",
    "ToString",
    "ToOwned",
    "Send",
    "Sync",
    "Sized",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "str",
    "bool",
    "char",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "f32",
    "f64",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Type,
    Value,
}

/// An item of a crate outside the workspace: `std::env::var` is `std`, `env` and `var`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ForeignPath {
    pub krate: Name,
    pub parent: Name,
    pub name: Name,
}

impl ForeignPath {
    pub fn child(self, name: Name) -> Self {
        Self { krate: self.krate, parent: self.name, name }
    }

    pub fn is(&self, parent: &str, name: &str) -> bool {
        self.name == name && self.parent == parent
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Def {
    Module(ModuleId),
    Adt(AdtId),
    Variant(AdtId, u32),
    Alias(u32),
    Trait(Name),
    Function(FnId),
    Foreign(ForeignPath),
}

/// The look-ups under way. One that comes round again finds nothing, which ends cyclic imports.
#[derive(Default)]
struct Search {
    open: Vec<(ModuleId, Name, Space)>,
    /// Bounds the work in a web of globs.
    steps: usize,
}

fn is_relative(segment: &Name) -> bool {
    matches!(segment.as_str(), "crate" | "self" | "super")
}

impl Index<'_> {
    /// What the start of `path` names, and the segments that are left: a type's associated items.
    pub fn resolve<'p>(&self, scope: ModuleId, path: &'p [Name], space: Space) -> Option<(Def, &'p [Name])> {
        self.walk(scope, path, space, &mut Search::default())
    }

    fn walk<'p>(
        &self,
        scope: ModuleId,
        path: &'p [Name],
        space: Space,
        search: &mut Search,
    ) -> Option<(Def, &'p [Name])> {
        let (first, mut rest) = path.split_first()?;
        let space_at = |rest: &[Name]| if rest.is_empty() { space } else { Space::Type };
        let mut def = match first.as_str() {
            "crate" => Def::Module(self.crates[self.module(scope).krate].root),
            "self" => Def::Module(self.named_module(scope)),
            "super" => Def::Module(self.named_module(self.module(self.named_module(scope)).parent?)),
            "" => {
                let (krate, after) = rest.split_first()?;
                rest = after;
                self.external(scope, *krate)
            }
            _ => self
                .cached(scope, *first, space_at(rest), search, |search| {
                    self.in_scope(scope, *first, space_at(rest), search)
                })
                .or_else(|| {
                    (!rest.is_empty() && first.starts_with(char::is_lowercase)).then(|| self.external(scope, *first))
                })
                .or_else(|| self.unlisted(scope, *first))?,
        };
        while let Some((next, after)) = rest.split_first() {
            def = match def {
                Def::Module(module) if *next == "super" => Def::Module(self.named_module(self.module(module).parent?)),
                Def::Module(module) => {
                    self.member(module, *next, space_at(after), search).or_else(|| self.unlisted(module, *next))?
                }
                Def::Foreign(path) => Def::Foreign(path.child(*next)),
                Def::Adt(adt) if let Some(variant) = self.variant(adt, *next) => variant,
                _ => break,
            };
            rest = after;
        }
        Some((def, rest))
    }

    pub fn variant(&self, adt: AdtId, name: Name) -> Option<Def> {
        let syntax = self.adt(adt).syntax;
        let number = syntax.variants.iter().position(|variant| variant.name == name).filter(|_| syntax.is_enum)?;
        Some(Def::Variant(adt, number as u32))
    }

    /// Only a whole search is remembered: one inside another may have been cut short by a cycle.
    fn cached(
        &self,
        scope: ModuleId,
        name: Name,
        space: Space,
        search: &mut Search,
        find: impl FnOnce(&mut Search) -> Option<Def>,
    ) -> Option<Def> {
        let cache = &self.module(scope).resolved;
        if !search.open.is_empty() {
            return find(search);
        }
        if let Some(known) = cache.lock().ok().and_then(|cache| cache.get(&(name, space)).copied()) {
            return known;
        }
        let found = find(search);
        cache.lock().into_iter().for_each(|mut cache| _ = cache.insert((name, space), found));
        found
    }

    fn named_module(&self, scope: ModuleId) -> ModuleId {
        self.scopes(scope).last().unwrap_or(scope)
    }

    /// A function's own items, and the module around them.
    fn scopes(&self, scope: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(scope), |id| self.module(*id).parent.filter(|_| self.module(*id).is_block))
    }

    fn external(&self, scope: ModuleId, name: Name) -> Def {
        match self.crates[self.module(scope).krate].externs.get(&name) {
            Some(krate) => Def::Module(self.crates[*krate].root),
            None => Def::Foreign(ForeignPath { krate: name, parent: Name::default(), name }),
        }
    }

    fn in_scope(&self, scope: ModuleId, name: Name, space: Space, search: &mut Search) -> Option<Def> {
        let krate = self.module(scope).krate;
        let root = (self.package(krate).edition_2015 && space == Space::Type).then(|| self.crates[krate].root);
        self.scopes(scope).chain(root).find_map(|module| self.member(module, name, space, search)).or_else(|| {
            let in_prelude = || {
                PRELUDE
                    .contains(&name.as_str())
                    .then(|| Def::Foreign(ForeignPath { krate: "std".into(), parent: Name::default(), name }))
            };
            in_prelude().or_else(|| {
                (space == Space::Type && self.crates[krate].externs.contains_key(&name))
                    .then(|| self.external(scope, name))
            })
        })
    }

    /// A name that nothing defines may come from a glob of another crate.
    fn unlisted(&self, scope: ModuleId, name: Name) -> Option<Def> {
        let sources = || {
            self.scopes(scope).flat_map(|id| &self.module(id).glob_sources).filter_map(|source| match source {
                Def::Foreign(path) => Some(*path),
                _ => None,
            })
        };
        let is_of_interest = |source: &ForeignPath| {
            source.name == "env" || matches!(source.krate.as_str(), "clap" | "axum" | "actix_web" | "lexopt")
        };
        sources().find(is_of_interest).or(sources().next()).map(|source| Def::Foreign(source.child(name)))
    }

    /// Finds what each module's globs lead to, through other globs too. One glob's path may need another.
    pub(super) fn resolve_globs(&mut self) {
        for _ in 0..GLOB_ROUNDS {
            let direct = |(id, module): (ModuleId, &super::Module)| {
                module.globs.iter().filter_map(|glob| self.glob_source(id, glob)).collect()
            };
            let direct: Vec<Vec<Def>> = (0..).zip(&self.modules).map(direct).collect();
            for (module, mut sources) in self.modules.iter_mut().zip(direct.clone()) {
                let mut next = 0;
                while let Some(source) = sources.get(next).copied().filter(|_| next < MAX_GLOB_SOURCES) {
                    next += 1;
                    if let Def::Module(ours) = source {
                        let new: Vec<Def> =
                            direct[ours as usize].iter().copied().filter(|def| !sources.contains(def)).collect();
                        sources.extend(new);
                    }
                }
                module.glob_sources = sources;
                module.resolved = Default::default();
            }
        }
    }

    fn glob_source(&self, module: ModuleId, path: &[Name]) -> Option<Def> {
        match path {
            [only] if only.starts_with(char::is_lowercase) && !is_relative(only) => Some(
                self.in_scope(module, *only, Space::Type, &mut Search::default())
                    .unwrap_or_else(|| self.external(module, *only)),
            ),
            _ => Some(self.resolve(module, path, Space::Type)?.0),
        }
    }

    fn guarded(
        &self,
        module: ModuleId,
        name: Name,
        space: Space,
        search: &mut Search,
        find: impl FnOnce(&mut Search) -> Option<Def>,
    ) -> Option<Def> {
        search.steps += 1;
        if search.open.len() > MAX_STEPS
            || search.steps > MAX_STEPS * MAX_STEPS
            || search.open.contains(&(module, name, space))
        {
            return None;
        }
        search.open.push((module, name, space));
        let found = find(search);
        search.open.pop();
        found
    }

    fn member(&self, id: ModuleId, name: Name, space: Space, search: &mut Search) -> Option<Def> {
        self.listed(id, name, space, search).or_else(|| {
            self.module(id).glob_sources.iter().find_map(|source| match *source {
                Def::Module(ours) => self.listed(ours, name, space, search),
                Def::Adt(adt) => self.variant(adt, name),
                _ => None,
            })
        })
    }

    /// What `id` itself defines, or imports by name.
    fn listed(&self, id: ModuleId, name: Name, space: Space, search: &mut Search) -> Option<Def> {
        let module = self.module(id);
        let constructor = || module.types.get(&name).filter(|def| matches!(def, Def::Adt(_) | Def::Alias(_)));
        let own =
            if space == Space::Type { module.types.get(&name) } else { module.values.get(&name).or_else(constructor) };
        own.copied().or_else(|| {
            let paths = module.imports.get(&name)?;
            self.guarded(id, name, space, search, |search| {
                let mut found = paths.iter().filter_map(|path| match path {
                    [only]
                        if space == Space::Type
                            && !is_relative(only)
                            && self.member(id, *only, space, search).is_none() =>
                    {
                        Some(self.external(id, *only))
                    }
                    _ => Some(self.walk(id, path, space, search)?.0),
                });
                let first = found.next()?;
                Some(if matches!(first, Def::Foreign(_)) {
                    found.find(|def| !matches!(def, Def::Foreign(_))).unwrap_or(first)
                } else {
                    first
                })
            })
        })
    }
}
