//! Finds a workspace's source files by following `mod` from its targets, and parses each once, in parallel.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::syntax::ir::{FileSyntax, Module, ModuleKind, Pos};
use super::syntax::{Unparsed, parse, salvage};
use crate::cargo::{Workspace, normalize};
use crate::text_file::{self, Unreadable};

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub syntax: FileSyntax,
    pub skipped: Option<Unparsed>,
    /// Nothing at all is known of its content.
    pub unseen: bool,
    /// The file of each `mod name;`, by the module's index. There are several under `cfg_attr(…, path = …)`.
    pub children: Vec<(usize, PathBuf)>,
    pub test_children: Vec<PathBuf>,
    /// Modules for which there is no file.
    pub missing: Vec<usize>,
}

/// Sorted by path.
pub(crate) fn load(workspace: &Workspace) -> Vec<SourceFile> {
    let loader = Loader::default();
    rayon::scope(|scope| {
        for target in workspace.packages.iter().flat_map(|package| &package.targets) {
            loader.request(scope, target.path.clone(), true);
        }
    });
    let mut files: Vec<SourceFile> = loader.files.into_inner().unwrap_or_default().into_values().flatten().collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

#[derive(Default)]
struct Loader {
    files: Mutex<HashMap<PathBuf, Option<SourceFile>>>,
}

impl Loader {
    /// `owns_directory` says that the file's modules lie beside it, and not in a directory of its name.
    fn request<'a>(&'a self, scope: &rayon::Scope<'a>, path: PathBuf, owns_directory: bool) {
        let Ok(mut files) = self.files.lock() else { return };
        if files.contains_key(&path) {
            return;
        }
        files.insert(path.clone(), None);
        scope.spawn(move |scope| {
            let mut file = read(path);
            for (number, module) in file.syntax.modules.iter().enumerate() {
                if !matches!(module.kind, ModuleKind::File | ModuleKind::Included) {
                    continue;
                }
                let found = locate(&file.path, owns_directory, &file.syntax.modules, module);
                if module.test_only {
                    file.test_children.extend(found.into_iter().map(|(path, _)| path));
                } else if found.is_empty() {
                    file.missing.push(number);
                } else {
                    for (path, owns_directory) in found {
                        file.children.push((number, path.clone()));
                        self.request(scope, path, owns_directory);
                    }
                }
            }
            if let Ok(mut files) = self.files.lock() {
                files.insert(file.path.clone(), Some(file));
            }
        });
    }
}

fn read(path: PathBuf) -> SourceFile {
    let (syntax, skipped, unseen) = match text_file::read(&path) {
        Ok(text) => match parse(&text) {
            Ok(syntax) => (syntax, None, false),
            Err(why) => (salvage(&text), Some(why), false),
        },
        Err(Unreadable { reason, remains }) => {
            let why = Unparsed { reason, pos: Pos { line: 1, column: 1 } };
            (salvage(remains.as_deref().unwrap_or_default()), Some(why), remains.is_none())
        }
    };
    SourceFile { path, syntax, skipped, unseen, children: Vec::new(), test_children: Vec::new(), missing: Vec::new() }
}

/// The files of `module`, and whether each owns its directory.
fn locate(file: &Path, owns_directory: bool, modules: &[Module], module: &Module) -> Vec<(PathBuf, bool)> {
    let beside = file.parent().unwrap_or(file);
    let mut enclosing: Vec<&Module> = std::iter::successors(Some(module.parent), |at| Some(modules[*at].parent))
        .take_while(|at| *at != 0)
        .map(|at| &modules[at])
        .collect();
    enclosing.retain(|outer| outer.kind == ModuleKind::Inline);
    let mut directory = if owns_directory { beside.to_owned() } else { file.with_extension("") };
    directory
        .extend(enclosing.iter().rev().map(|outer| outer.paths.first().map_or(outer.name.as_str(), String::as_str)));
    let base = if enclosing.is_empty() || module.kind == ModuleKind::Included { beside } else { &directory };
    let named = module.paths.iter().map(|path| (normalize(&base.join(path)), true));
    let usual = [
        (directory.join(format!("{}.rs", module.name)), false),
        (directory.join(module.name.as_str()).join("mod.rs"), true),
    ];
    named.chain(usual.into_iter().filter(|_| module.has_usual_path)).filter(|(path, _)| path.is_file()).collect()
}
