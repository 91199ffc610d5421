//! Functions that tests call and the program does not.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::Uncalled;
use upheld_facts::paths::{normalize, relative};
use upheld_facts::words::is_for_tests;
use upheld_report::Place;

use super::Scope;
use super::index::{CrateId, FnId};
use super::reach::{Life, Reach};
use super::syntax::ir::{FunctionKind, Kind};
use super::syntax::scan::{Token, scan};
use crate::cargo::TargetKind;

/// A body with no more parts than this, and no branch, only builds or shows a value.
const TRIVIAL_SIZE: usize = 24;

pub(super) fn extract(scope: &Scope) -> Vec<Uncalled> {
    let code = scope.code;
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
            && !attributes.doc_hidden
            && attributes.entries.is_empty()
            && !attributes.cfg.as_ref().is_some_and(|cfg| cfg.contains("test"))
            && !is_for_tests(&function.syntax.name)
            && !in_test_support()
            && !is_called_as_twin()
    };
    let candidates: Vec<FnId> = code.function_ids().filter(is_candidate).collect();
    let names: FxHashSet<&str> = candidates.iter().map(|id| code.function(*id).syntax.name.as_str()).collect();
    let calls = if names.is_empty() { FxHashMap::default() } else { calls_in_tests(scope, &names) };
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
        let may_mean_it =
            |test: &&Place| syntax.public || test.file == place.file || (unique && is_in_its_package(test));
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
    code.crates[krate].files.iter().any(|file| code.files[*file].syntax.has_doc_example)
        || !upheld_facts::paths::expand(&code.package(krate).dir, "examples/*.rs").is_empty()
}

/// The places where test code calls each of `names`.
fn calls_in_tests(scope: &Scope, names: &FxHashSet<&str>) -> FxHashMap<String, Vec<Place>> {
    let code = scope.code;
    let whole = std::slice::from_ref(&(0..u32::MAX));
    let mut files: Vec<(PathBuf, &[std::ops::Range<u32>])> = Vec::new();
    let mut directories: Vec<PathBuf> =
        code.workspace.packages.iter().map(|package| package.dir.join("tests")).collect();
    for file in code.files {
        files.extend((!file.syntax.test_lines.is_empty()).then(|| (file.path.clone(), &file.syntax.test_lines[..])));
        files.extend(file.test_children.iter().map(|path| (path.clone(), whole)));
        directories.extend(file.test_children.iter().filter_map(|path| {
            if path.ends_with("mod.rs") { Some(path.parent()?.to_owned()) } else { Some(path.with_extension("")) }
        }));
    }
    let entries =
        directories.iter().flat_map(|dir| walkdir::WalkDir::new(dir).max_depth(3).sort_by_file_name()).flatten();
    files.extend(
        entries
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
            .map(|path| (path, whole)),
    );
    let root = scope.root;
    let in_file = |(path, lines): &(PathBuf, &[std::ops::Range<u32>])| {
        let text = upheld_facts::text_file::read(path).unwrap_or_default();
        let (mut found, mut helpers, mut previous) = (Vec::new(), Vec::new(), Token::Punct(b';'));
        scan(&text, |token, at| {
            if let Token::Word(name) = token
                && text[at + name.len()..].starts_with(['(', '<'])
                && names.contains(name)
                && let (line, column) = upheld_facts::words::position(&text, at)
                && lines.iter().any(|range| range.contains(&line))
            {
                match previous {
                    Token::Word("fn") => helpers.push(name),
                    _ => {
                        found.push((name.to_owned(), Place::new(relative(root, path), line, column, name.len() as u32)))
                    }
                }
            }
            previous = token;
        });
        // A test that has a function of that name means its own.
        found.retain(|(name, _)| !helpers.contains(&name.as_str()));
        found
    };
    let mut calls: FxHashMap<String, Vec<Place>> = FxHashMap::default();
    for (name, place) in files.par_iter().flat_map_iter(in_file).collect::<Vec<_>>() {
        calls.entry(name).or_default().push(place);
    }
    calls
}
