//! Functions that tests call and the program does not.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::Uncalled;
use upheld_facts::paths::normalize;
use upheld_facts::words::is_for_tests;
use upheld_report::Place;

use super::Scope;
use super::index::{CrateId, FnId};
use super::reach::{Life, Reach};
use super::syntax::ir::{FunctionKind, Kind};
use crate::cargo::TargetKind;

/// A body with no more parts than this, and no branch, only builds or shows a value.
const TRIVIAL_SIZE: usize = 24;

pub(super) fn extract(scope: &Scope) -> Vec<Uncalled> {
    let code = scope.code;
    let kept = kept_on_purpose(scope);
    let is_candidate = |id: &FnId| {
        let function = code.function(*id);
        let attributes = &function.syntax.attributes;
        let in_test_support = || {
            code.enclosing(function.scope).any(|id| is_for_tests(&code.module(id).name))
                || is_for_tests(&code.package(function.krate).name)
        };
        // A file that two crates include is called if either calls it.
        let is_called_as_twin = || {
            code.functions_named(function.syntax.name).iter().any(|other| {
                std::ptr::eq(code.function(*other).syntax, function.syntax) && scope.everywhere.of(*other) != Life::Dead
            })
        };
        scope.everywhere.of(*id) == Life::Dead
            && scope.owns(function.krate)
            && function.syntax.kind == FunctionKind::Fn
            && function.of_trait.is_none()
            && !kept.contains(id)
            && !attributes.doc_hidden
            && attributes.entries.is_empty()
            && !attributes.cfg.as_ref().is_some_and(|cfg| cfg.contains("test"))
            && !is_for_tests(&function.syntax.name)
            && !in_test_support()
            && !is_called_as_twin()
    };
    let candidates: Vec<FnId> = code.function_ids().filter(is_candidate).collect();
    let names: FxHashSet<&str> = candidates.iter().map(|id| code.function(*id).syntax.name.as_str()).collect();
    let calls = if names.is_empty() { FxHashMap::default() } else { code.tests.calls(scope, &names) };
    let mut apis: FxHashMap<CrateId, Reach> = FxHashMap::default();
    for function in candidates.iter().map(|id| code.function(*id)) {
        if code.crates[function.krate].kind == TargetKind::Library && calls.contains_key(function.syntax.name.as_str())
        {
            apis.entry(function.krate).or_insert_with(|| Reach::new(code, &[function.krate]));
        }
    }
    let describe = |id: FnId| {
        let function = code.function(id);
        let syntax = function.syntax;
        let has_logic = syntax.body.exprs.len() > TRIVIAL_SIZE
            || syntax.body.kinds().any(|(_, kind)| matches!(kind, Kind::If { .. } | Kind::Match(..) | Kind::For(_)));
        let krate = &code.crates[function.krate];
        let makes_self = function.self_ty.adt().is_some_and(|adt| function.output.adts().contains(&adt));
        let place = code.place(code.function_loc(id));
        let unique =
            code.functions_named(syntax.name).iter().all(|other| std::ptr::eq(code.function(*other).syntax, syntax))
                && !super::library::is_common(&syntax.name);
        let is_in_its_package = |test: &Place| {
            let file = normalize(&scope.root.join(&test.file));
            let dirs = code.workspace.packages.iter().map(|package| &package.dir);
            dirs.filter(|dir| file.starts_with(dir)).max() == Some(&code.package(function.krate).dir)
        };
        let is_exported = syntax.public && krate.kind == TargetKind::Library;
        let may_mean_it = |test: &&Place| {
            is_exported || test.file == place.file || ((unique || syntax.public) && is_in_its_package(test))
        };
        Some(Uncalled {
            tested_at: calls.get(syntax.name.as_str())?.iter().find(may_mean_it)?.clone(),
            name: syntax.name.to_string(),
            full_name: code.function_name(id),
            place,
            exported: apis.get(&function.krate).is_some_and(|api| api.of(id) != Life::Dead),
            in_api: presents_api(scope, function.krate),
            library: code.package(function.krate).targets[krate.target].name.clone(),
            unique,
            trivial: makes_self || (function.self_ty.adt().is_some() && !has_logic),
        })
    };
    candidates.into_iter().filter_map(describe).collect()
}

fn presents_api(scope: &Scope, krate: CrateId) -> bool {
    let code = scope.code;
    let package = code.package(krate);
    let is_published_alone =
        package.binaries().next().is_none() && !package.is_private && !package.description.is_empty();
    is_published_alone
        || code.crates[krate].files.iter().any(|file| code.files[*file].syntax.has_doc_example)
        || !upheld_facts::paths::expand(&code.package(krate).dir, "examples/*.rs").is_empty()
}

/// The dead functions that `allow(dead_code)` covers, and those that they call, as the compiler has it.
fn kept_on_purpose(scope: &Scope) -> FxHashSet<FnId> {
    let code = scope.code;
    let is_dead = |id: &FnId| scope.everywhere.of(*id) == Life::Dead;
    let mut pending: Vec<FnId> = code.function_ids().filter(|id| is_dead(id) && code.may_be_dead(*id)).collect();
    let mut kept = FxHashSet::default();
    while let Some(function) = pending.pop() {
        if kept.insert(function) {
            pending.extend(code.typed(function).references.iter().map(|(target, _)| *target).filter(is_dead));
        }
    }
    kept
}
