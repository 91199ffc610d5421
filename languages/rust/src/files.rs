//! Finds a workspace's source files by following `mod` from its targets, and parses each once, in parallel.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use upheld_facts::paths::normalize;
use upheld_report::text_file;

use super::syntax::ir::{FileSyntax, FunctionKind, Kind, Module, ModuleKind, Name, Pos};
use super::syntax::{Unparsed, parse, salvage};
use crate::cargo::Workspace;

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// Its modules lie beside it, and not in a directory of its name.
    owns_directory: bool,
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
    let mut loader = Loader::default();
    rayon::scope(|scope| {
        for target in workspace.packages.iter().flat_map(|package| &package.targets) {
            loader.request(scope, target.path.clone(), true);
        }
    });
    // Which macros declare modules is only known once their definitions are read.
    while let presumed @ [_, ..] = &loader.presume_modules()[..] {
        rayon::scope(|scope| presumed.iter().for_each(|(path, owns)| loader.request(scope, path.clone(), *owns)));
    }
    let mut files: Vec<SourceFile> = loader.files.into_inner().unwrap_or_default().into_values().flatten().collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

#[derive(Default)]
struct Loader {
    files: Mutex<HashMap<PathBuf, Option<SourceFile>>>,
}

impl Loader {
    fn request<'a>(&'a self, scope: &rayon::Scope<'a>, path: PathBuf, owns_directory: bool) {
        let Ok(mut files) = self.files.lock() else { return };
        if files.contains_key(&path) {
            return;
        }
        files.insert(path.clone(), None);
        scope.spawn(move |scope| {
            let mut file = read(path, owns_directory);
            file.link_modules(0).into_iter().for_each(|(path, owns)| self.request(scope, path, owns));
            if let Ok(mut files) = self.files.lock() {
                files.insert(file.path.clone(), Some(file));
            }
        });
    }

    /// Takes each word that names a file, in a call of a macro that declares modules, for a module. Gives the files.
    fn presume_modules(&mut self) -> Vec<(PathBuf, bool)> {
        let Ok(files) = self.files.get_mut() else { return Vec::new() };
        let macros: Vec<Name> = files.values().flatten().flat_map(|file| file.syntax.module_macros.clone()).collect();
        let mut found = Vec::new();
        for file in files.values_mut().flatten().filter(|_| !macros.is_empty()) {
            let first = file.syntax.modules.len();
            for (parent, name, pos) in words_given_to(&macros, &file.syntax) {
                let is_new = file.syntax.modules.iter().all(|known| (known.parent, known.name) != (parent, name));
                if is_new && !file.locate(&Module::in_file(parent, name)).is_empty() {
                    file.syntax.presume_module(parent, name, pos);
                }
            }
            found.extend(file.link_modules(first));
        }
        found
    }
}

/// Each with the module that the call is in.
fn words_given_to(macros: &[Name], file: &FileSyntax) -> Vec<(usize, Name, Pos)> {
    let calls = file.functions.iter().filter(|call| call.kind == FunctionKind::Loose && macros.contains(&call.name));
    let words = calls.flat_map(|call| {
        call.body.kinds().filter_map(|(_, kind)| match kind {
            Kind::Word(word) => Some((call.module, *word, call.pos)),
            Kind::Path(path) => Some((call.module, path.last(), call.pos)),
            _ => None,
        })
    });
    words.collect()
}

fn read(path: PathBuf, owns_directory: bool) -> SourceFile {
    let (syntax, skipped, unseen) = match text_file::read(&path) {
        Ok(text) => match parse(&text) {
            Ok(syntax) => (syntax, None, false),
            Err(why) => (salvage(&text), Some(why), false),
        },
        Err(error) => {
            (salvage(""), Some(Unparsed { reason: error.to_string(), pos: Pos { line: 1, column: 1 } }), true)
        }
    };
    SourceFile {
        path,
        owns_directory,
        syntax,
        skipped,
        unseen,
        children: Vec::new(),
        test_children: Vec::new(),
        missing: Vec::new(),
    }
}

impl SourceFile {
    /// Finds the files of the modules from `first` on, and gives those that are no test code.
    fn link_modules(&mut self, first: usize) -> Vec<(PathBuf, bool)> {
        let mut wanted = Vec::new();
        for (number, module) in self.syntax.modules.iter().enumerate().skip(first) {
            if !matches!(module.kind, ModuleKind::File | ModuleKind::Included) {
                continue;
            }
            let found = self.locate(module);
            if module.test_only {
                self.test_children.extend(found.into_iter().map(|(path, _)| path));
            } else if found.is_empty() {
                self.missing.push(number);
            } else {
                self.children.extend(found.iter().map(|(path, _)| (number, path.clone())));
                wanted.extend(found);
            }
        }
        wanted
    }

    /// The files of `module`, and whether each owns its directory.
    fn locate(&self, module: &Module) -> Vec<(PathBuf, bool)> {
        let (file, modules) = (&self.path, &self.syntax.modules);
        let beside = file.parent().unwrap_or(file);
        let mut enclosing: Vec<&Module> = std::iter::successors(Some(module.parent), |at| Some(modules[*at].parent))
            .take_while(|at| *at != 0)
            .map(|at| &modules[at])
            .collect();
        enclosing.retain(|outer| outer.kind == ModuleKind::Inline);
        let mut directory = if self.owns_directory { beside.to_owned() } else { file.with_extension("") };
        directory.extend(
            enclosing.iter().rev().map(|outer| outer.paths.first().map_or(outer.name.as_str(), String::as_str)),
        );
        let base = if enclosing.is_empty() || module.kind == ModuleKind::Included { beside } else { &directory };
        let named = module.paths.iter().map(|path| (normalize(&base.join(path)), true));
        let usual = [
            (directory.join(format!("{}.rs", module.name)), false),
            (directory.join(module.name.as_str()).join("mod.rs"), true),
        ];
        named.chain(usual.into_iter().filter(|_| module.has_usual_path)).filter(|(path, _)| path.is_file()).collect()
    }
}
