//! Which functions any `main` leads to, by their names alone, and those that only tests call.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::Uncalled;
use upheld_facts::code::{Function, Name, name};
use upheld_facts::graph::{Site, Unit};
use upheld_facts::interface::Scope;
use upheld_facts::paths::relative;
use upheld_facts::words::{comment_at, is_for_tests, position, words_in};
use upheld_report::Place;

use crate::discover::Package;

/// Methods that the standard library and the formats call on a value of any type.
const IMPLICIT: &[&str] =
    &["Error", "String", "Unwrap", "Is", "As", "Format", "Set", "Type", "Decode", "Validate", "SetValue"];
/// A function with fewer operations only builds or shows a value.
const TRIVIAL: usize = 25;

pub(crate) struct Names {
    /// What the programs lead to.
    live: FxHashSet<Name>,
    /// What they lead to if every exported method is called, and if every public function is too.
    with_methods: FxHashSet<Name>,
    with_api: FxHashSet<Name>,
    declarations: FxHashMap<Name, usize>,
}

fn is_exported(own: &str) -> bool {
    own.starts_with(char::is_uppercase)
}

impl Names {
    /// `libraries` are the packages that are there for other modules.
    pub fn new(units: &[Unit], packages: &[Package], libraries: &[usize], unread: &[String]) -> Self {
        let mut mentioned: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        let mut declarations: FxHashMap<Name, usize> = FxHashMap::default();
        let mut roots: Vec<Name> = ["", "main", "init"].iter().chain(IMPLICIT).map(|it| name(it)).collect();
        roots.extend(unread.iter().flat_map(|text| words_in(text)).map(|(_, word)| name(word)));
        let (mut methods, mut api) = (Vec::new(), Vec::new());
        for unit in units {
            let mut owner = name("");
            for function in &unit.code.functions {
                if function.is_at_top_level() {
                    owner = function.name;
                    *declarations.entry(owner).or_default() += 1;
                    let comment = comment_at(&unit.text, function.span.start as usize);
                    let is_root = owner.contains("arshal") && function.is_method
                        || is_exported(&owner) && libraries.contains(&unit.module)
                        || comment.lines().any(|line| line.starts_with("export ") || line.starts_with("go:"));
                    roots.extend(is_root.then_some(owner));
                    methods.extend((function.is_method && is_exported(&owner)).then_some(owner));
                    api.extend((packages[unit.module].is_public() && is_exported(&owner)).then_some(owner));
                }
                mentioned.entry(owner).or_default().extend(function.names());
            }
        }
        let mut reached = FxHashSet::default();
        let [live, with_methods, with_api] = [roots, methods, api].map(|mut work| {
            while let Some(own) = work.pop() {
                work.extend(mentioned.get(&own).filter(|_| reached.insert(own)).into_iter().flatten());
            }
            reached.clone()
        });
        Self { live, with_methods, with_api, declarations }
    }

    pub fn may_run(&self, function: &Function) -> bool {
        !function.is_at_top_level() || self.live.contains(&function.name)
    }

    pub fn uncalled(&self, scope: &Scope, packages: &[Package], tested: &Tested) -> Vec<Uncalled> {
        let units = (0..).zip(scope.flow.graph.units).filter(|(_, unit)| scope.has_module(unit.module));
        let functions = units.flat_map(|(frame, unit)| unit.code.functions.iter().map(move |it| (frame, unit, it)));
        let describe = |(frame, unit, function): (u32, &Unit, &Function)| {
            let (package, own) = (&packages[unit.module], function.name);
            let is_called = !function.is_at_top_level() || self.with_methods.contains(&own);
            let tested_at = (!is_called).then(|| tested.call_of(&own, &package.dir))??;
            let words = heck::ToSnakeCase::to_snake_case(own.as_str());
            let comment = comment_at(&unit.text, function.span.start as usize).to_lowercase();
            let is_helper = is_for_tests(&words)
                || is_for_tests(&package.name)
                || is_for_tests(&unit.path.file_stem()?.to_string_lossy())
                || unit.code.imports.contains(&name("testing"))
                || comment.contains("test");
            let builds =
                ["new_", "must_", "with_", "reset", "set_", "default_"].iter().any(|start| words.starts_with(start));
            Some(Uncalled {
                name: own.to_string(),
                full_name: own.to_string(),
                place: scope.flow.place(Site { frame, span: function.span }),
                tested_at,
                // Too many of the private ones are there for the tests to call any of them an error.
                exported: true,
                in_api: self.with_api.contains(&own),
                library: package.name.clone(),
                unique: self.declarations.get(&own) == Some(&1),
                trivial: is_helper || builds || function.ops().count() < TRIVIAL,
            })
        };
        functions.filter_map(describe).collect()
    }
}

/// The tests of a project.
pub(crate) struct Tested<'a> {
    root: &'a Path,
    files: &'a [PathBuf],
    texts: &'a [String],
}

impl<'a> Tested<'a> {
    pub fn new(root: &'a Path, files: &'a [PathBuf], texts: &'a [String]) -> Self {
        Self { root, files, texts }
    }

    /// Where a test of the package in `dir` calls `function`.
    fn call_of(&self, function: &str, dir: &Path) -> Option<Place> {
        let mut own = self.files.iter().zip(self.texts).filter(|(file, _)| file.parent() == Some(dir));
        own.find_map(|(file, text)| {
            let is_call = |at: &usize| {
                text[at + function.len()..].starts_with('(')
                    && !text[..*at].ends_with(|it: char| it.is_alphanumeric() || it == '_')
            };
            let (line, column) = position(text, text.match_indices(function).map(|(at, _)| at).find(is_call)?);
            Some(Place::new(relative(self.root, file), line, column, function.len() as u32))
        })
    }
}
