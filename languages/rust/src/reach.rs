//! Which code can run.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::words::is_for_tests;

use super::code::{Code, Site};
use super::index::{AdtId, CrateId, FnId, ModuleId};
use super::syntax::ir::{ExprId, FunctionKind, Name, Owner};
use crate::cargo::TargetKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Life {
    Dead,
    /// Only code that cannot be seen could call it.
    Maybe,
    Live,
}

/// Branches that are not taken, by function.
pub(crate) type Closed = FxHashMap<FnId, Vec<ExprId>>;

/// The code that some entry points lead to.
#[derive(Debug, Clone)]
pub(crate) struct Reach {
    life: Vec<Life>,
    closed: Closed,
    /// The functions that run although no code that can be seen calls them.
    roots: Arc<[(FnId, Life)]>,
    entries: Vec<CrateId>,
    /// The entries and the crates that they depend on.
    pub crates: Vec<CrateId>,
    /// It is asked for a library, so whatever is public has users that cannot be seen.
    pub is_library: bool,
}

/// The callers that cannot be seen.
struct Unseen {
    /// A macro writes `main`.
    entry: bool,
    file: bool,
    generated: Vec<ModuleId>,
}

/// The types of which a program can have a value. A library's method runs only if its type is one of them.
struct Instances {
    entry: CrateId,
    present: Vec<bool>,
    /// The methods that run as soon as their type turns out to be present.
    waiting: FxHashMap<AdtId, Vec<FnId>>,
}

impl Instances {
    fn new(code: &Code, entry: CrateId) -> Self {
        Self { entry, present: vec![false; code.adts.len()], waiting: FxHashMap::default() }
    }

    /// Whether `id` can run yet. If so, the methods that waited for the types that it names go to `pending`.
    fn admit(&mut self, code: &Code, id: FnId, pending: &mut Vec<FnId>) -> bool {
        let function = code.function(id);
        let needs_value = function.syntax.has_self || function.of_foreign_trait;
        if let Some(adt) = function.self_ty.adt()
            && needs_value
            && function.krate != self.entry
            && !self.present[adt as usize]
        {
            self.waiting.entry(adt).or_default().push(id);
            return false;
        }
        let mut found = code.typed(id).named.clone();
        found.extend(function.params.iter().chain([&function.output]).flat_map(|ty| ty.adts()));
        while let Some(adt) = found.pop() {
            if !std::mem::replace(&mut self.present[adt as usize], true) {
                pending.extend(self.waiting.remove(&adt).unwrap_or_default());
                found.extend(&code.adt(adt).twins);
                found.extend(code.fields_of(adt).flat_map(|field| code.field(field).ty.adts()));
            }
        }
        true
    }
}

impl Reach {
    pub fn new(code: &Code, entries: &[CrateId]) -> Self {
        Self::with_users(code, entries, entries.iter().all(|entry| code.crates[*entry].kind != TargetKind::Binary))
    }

    pub fn with_users(code: &Code, entries: &[CrateId], is_library: bool) -> Self {
        let packages: Vec<usize> =
            entries.iter().flat_map(|entry| code.workspace.closure(code.crates[*entry].package)).collect();
        let is_used = |id: &CrateId| {
            entries.contains(id)
                || (code.crates[*id].kind == TargetKind::Library && packages.contains(&code.crates[*id].package))
        };
        let crates = (0..code.crates.len()).filter(is_used).collect();
        let mut reach = Self {
            life: Vec::new(),
            closed: Closed::default(),
            roots: Arc::new([]),
            entries: entries.to_vec(),
            crates,
            is_library,
        };
        let mut included = vec![false; code.crates.len()];
        reach.crates.iter().for_each(|krate| included[*krate] = true);
        let is_included = |id: FnId| included[code.function(id).krate];
        let is_binary = |krate: &CrateId| code.crates[*krate].kind == TargetKind::Binary;
        let has_main = |krate: &CrateId| {
            code.functions_named("main".into()).iter().any(|main| code.function(*main).krate == *krate)
        };
        let unseen = Unseen {
            entry: entries.iter().any(|entry| is_binary(entry) && !has_main(entry)),
            file: code.has_unseen_file || code.unread.iter().any(|unread| unread.is_missing),
            generated: with_generated_code(code),
        };
        let roots = code.function_ids().filter(|id| is_included(*id)).map(|id| (id, reach.at_start(code, id, &unseen)));
        reach.roots = roots.filter(|(_, life)| *life != Life::Dead).collect();
        // Of a library that programs share, each runs a part. What none of them runs is asked of all together.
        let shares_library = matches!(entries, [only] if is_binary(only) && !unseen.entry && !unseen.file)
            && (0..code.crates.len()).filter(is_binary).count() > 1;
        reach.spread(code, &is_included, shares_library.then(|| Instances::new(code, entries[0])));
        reach
    }

    /// The same program, in a run that does not take the `closed` branches.
    pub fn without(&self, code: &Code, mut closed: Closed) -> Self {
        closed.values_mut().for_each(|branches| branches.sort_unstable());
        let mut reach = Self {
            life: Vec::new(),
            closed,
            roots: self.roots.clone(),
            entries: self.entries.clone(),
            crates: self.crates.clone(),
            is_library: self.is_library,
        };
        reach.spread(code, &|id| self.of(id) != Life::Dead, None);
        reach
    }

    /// Follows calls from the roots, through the functions that `may_run`.
    fn spread(&mut self, code: &Code, may_run: &dyn Fn(FnId) -> bool, mut instances: Option<Instances>) {
        self.life = vec![Life::Dead; code.functions.len()];
        for level in [Life::Live, Life::Maybe] {
            let mut pending: Vec<FnId> =
                self.roots.iter().filter(|(_, life)| *life == level).map(|(id, _)| *id).collect();
            let mut named: FxHashSet<(Name, bool)> = FxHashSet::default();
            while let Some(function) = pending.pop() {
                if self.life[function as usize] >= level
                    || !may_run(function)
                    || instances.as_mut().is_some_and(|instances| !instances.admit(code, function, &mut pending))
                {
                    continue;
                }
                self.life[function as usize] = level;
                let typed = code.typed(function);
                let is_open = |expr: &ExprId| !self.is_closed(code, Site { function, expr: *expr });
                pending.extend(typed.references.iter().filter(|(_, at)| is_open(at)).map(|(target, _)| *target));
                for (name, expr) in typed.by_name.iter().filter(|(_, at)| is_open(at)) {
                    let is_method = code.is_method_call(Site { function, expr: *expr });
                    if named.insert((*name, is_method)) {
                        let namesakes = code.functions_named(*name).iter();
                        pending.extend(namesakes.filter(|id| !is_method || code.function(**id).syntax.has_self));
                    }
                }
            }
        }
    }

    fn at_start(&self, code: &Code, id: FnId, unseen: &Unseen) -> Life {
        let function = code.function(id);
        let syntax = function.syntax;
        let is_entry = self.entries.contains(&function.krate);
        let is_main = is_entry && syntax.name == "main" && matches!(syntax.owner, Owner::Free);
        // An attribute macro may register or export the function.
        let is_exported =
            syntax.attributes.entries.iter().any(|entry| !matches!(entry.group.as_str(), "main" | "deprecated"));
        // serde calls these in a module that `with = "…"` names.
        let is_for_serde =
            matches!(syntax.owner, Owner::Free) && matches!(syntax.name.as_str(), "serialize" | "deserialize");
        let is_visible = syntax.public || function.of_trait.is_some();
        match syntax.kind {
            FunctionKind::Attributes | FunctionKind::Loose => Life::Live,
            FunctionKind::Salvaged => Life::Maybe,
            FunctionKind::Macro if code.crates[function.krate].kind != TargetKind::Binary && is_entry => Life::Maybe,
            _ if is_main || is_exported || is_for_serde || function.of_foreign_trait => Life::Live,
            _ if is_visible && (unseen.entry || (is_entry && self.is_library)) => Life::Live,
            _ if is_visible && is_entry && code.crates[function.krate].kind != TargetKind::Binary => Life::Maybe,
            _ if unseen.file || code.called_by_templates.contains(&syntax.name) => Life::Maybe,
            _ if syntax.public && code.enclosing(function.scope).any(|id| unseen.generated.contains(&id)) => {
                Life::Maybe
            }
            _ => Life::Dead,
        }
    }

    fn is_closed(&self, code: &Code, site: Site) -> bool {
        let closed = self.closed.get(&site.function);
        closed.is_some_and(|closed| {
            code.body(site.function).ancestors(site.expr).any(|outer| closed.binary_search(&outer).is_ok())
        })
    }

    /// Whether this is the run of one subcommand, and not the whole program.
    pub fn is_partial(&self) -> bool {
        !self.closed.is_empty()
    }

    pub fn of(&self, function: FnId) -> Life {
        self.life[function as usize]
    }

    pub fn at(&self, code: &Code, site: Site) -> Life {
        if self.is_closed(code, site) { Life::Dead } else { self.of(site.function) }
    }

    pub fn runs(&self, site: &Site) -> bool {
        self.of(site.function) != Life::Dead
    }

    pub fn functions(&self) -> impl Iterator<Item = FnId> {
        (0..).zip(&self.life).filter(|(_, life)| **life != Life::Dead).map(|(id, _)| id)
    }
}

/// What a workspace ships: its programs, and the libraries that none of them uses, such as bindings for another language.
pub(super) fn products(code: &Code) -> Vec<CrateId> {
    let used = code.workspace.used_by_programs();
    let is_product = |id: &CrateId| match code.crates[*id].kind {
        TargetKind::Binary => true,
        TargetKind::Library => !used.contains(&code.crates[*id].package) && !is_for_tests(&code.package(*id).name),
        _ => false,
    };
    (0..code.crates.len()).filter(is_product).collect()
}

/// The modules with a function whose body a build script writes, as it may a table of the commands below them.
fn with_generated_code(code: &Code) -> Vec<ModuleId> {
    let functions = code.foreign_calls(&["include"]).map(|site| code.function(site.function));
    functions.filter(|function| function.syntax.kind == FunctionKind::Fn).map(|function| function.scope).collect()
}
