//! Which code can run.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::words::is_for_tests;

use super::code::{Code, Site};
use super::index::{CrateId, FnId, ModuleId};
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
    entries: Vec<CrateId>,
    /// The entries and the crates that they depend on.
    pub crates: Vec<CrateId>,
    /// It is asked for a library, so whatever is public has users that cannot be seen.
    pub is_library: bool,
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
        Self { life: Vec::new(), closed: Closed::default(), entries: entries.to_vec(), crates, is_library }
            .without(code, Closed::default())
    }

    /// The same program, in a run that does not take the `closed` branches.
    pub fn without(&self, code: &Code, closed: Closed) -> Self {
        let mut reach = Self {
            life: vec![Life::Dead; code.functions.len()],
            closed,
            entries: self.entries.clone(),
            crates: self.crates.clone(),
            is_library: self.is_library,
        };
        let mut included = vec![false; code.crates.len()];
        self.crates.iter().for_each(|krate| included[*krate] = true);
        let has_main = |krate: &CrateId| {
            code.functions_named("main".into()).iter().any(|main| code.function(*main).krate == *krate)
        };
        let hidden_entry =
            self.entries.iter().any(|entry| code.crates[*entry].kind == TargetKind::Binary && !has_main(entry));
        let members = code.function_ids().filter(|id| included[code.function(*id).krate]);
        let generated = with_generated_code(code);
        let roots: Vec<(FnId, Life)> =
            members.map(|id| (id, self.at_start(code, id, hidden_entry, &generated))).collect();
        for level in [Life::Live, Life::Maybe] {
            let mut pending: Vec<FnId> = roots.iter().filter(|(_, life)| *life == level).map(|(id, _)| *id).collect();
            let mut named: FxHashSet<Name> = FxHashSet::default();
            while let Some(function) = pending.pop() {
                if reach.life[function as usize] >= level || !included[code.function(function).krate] {
                    continue;
                }
                reach.life[function as usize] = level;
                let typed = code.typed(function);
                let is_open = |expr: &ExprId| !reach.is_closed(code, Site { function, expr: *expr });
                pending.extend(typed.references.iter().filter(|(_, at)| is_open(at)).map(|(target, _)| *target));
                for (name, _) in typed.by_name.iter().filter(|(name, at)| is_open(at) && named.insert(*name)) {
                    pending.extend(code.functions_named(*name));
                }
            }
        }
        reach
    }

    fn at_start(&self, code: &Code, id: FnId, hidden_entry: bool, generated: &[ModuleId]) -> Life {
        let function = code.function(id);
        let syntax = function.syntax;
        let is_entry = self.entries.contains(&function.krate);
        let is_main = is_entry && syntax.name == "main" && matches!(syntax.owner, Owner::Free);
        // An attribute macro may register or export the function.
        let is_exported =
            syntax.attributes.entries.iter().any(|entry| !matches!(entry.group.as_str(), "main" | "deprecated"));
        let is_visible = syntax.public || function.of_trait.is_some();
        match syntax.kind {
            FunctionKind::Attributes | FunctionKind::Loose => Life::Live,
            FunctionKind::Salvaged => Life::Maybe,
            FunctionKind::Macro if code.crates[function.krate].kind != TargetKind::Binary && is_entry => Life::Maybe,
            _ if is_main || is_exported || function.of_foreign_trait => Life::Live,
            _ if is_visible && (hidden_entry || (is_entry && self.is_library)) => Life::Live,
            _ if is_visible && is_entry && code.crates[function.krate].kind != TargetKind::Binary => Life::Maybe,
            _ if code.has_unseen_file || code.called_by_templates.contains(&syntax.name) => Life::Maybe,
            _ if syntax.public && code.enclosing(function.scope).any(|id| generated.contains(&id)) => Life::Maybe,
            _ => Life::Dead,
        }
    }

    fn is_closed(&self, code: &Code, site: Site) -> bool {
        let closed = self.closed.get(&site.function);
        closed.is_some_and(|closed| code.body(site.function).ancestors(site.expr).any(|outer| closed.contains(&outer)))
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
