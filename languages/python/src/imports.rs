//! Which file an import means.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::Layout;
use upheld_facts::code::name;
use upheld_facts::graph::{Graph, Site, Target, Unit};

use crate::standard;

pub(crate) struct Modules {
    /// By path without `.py` and `__init__.py`. Those after the files are directories without an `__init__.py`.
    numbers: FxHashMap<PathBuf, usize>,
    files: usize,
    pub count: usize,
    /// Files that are not read.
    unread: FxHashSet<PathBuf>,
    /// The directories that absolute imports start from.
    roots: Vec<PathBuf>,
}

fn stem(file: &Path) -> PathBuf {
    if file.ends_with("__init__.py") { file.parent().unwrap_or(file).into() } else { file.with_extension("") }
}

impl Modules {
    /// The first number that `units` leave free is `count`.
    pub fn new(layout: &Layout, units: &[Unit], mut count: usize, all: &[PathBuf]) -> Self {
        // A script without an extension may be installed as a module, unless there is one of its name.
        let (scripts, modules): (Vec<&Unit>, Vec<&Unit>) =
            units.iter().partition(|unit| unit.path.extension().is_none());
        let importable = scripts.into_iter().filter(|it| it.path.parent() == Some(&layout.root)).chain(modules);
        let mut numbers: FxHashMap<PathBuf, usize> = importable.map(|unit| (stem(&unit.path), unit.module)).collect();
        let unread = all.iter().map(|file| stem(file)).filter(|path| !numbers.contains_key(path)).collect();
        for dir in
            units.iter().flat_map(|unit| unit.path.ancestors().skip(1).take_while(|dir| dir.starts_with(&layout.root)))
        {
            numbers.entry(dir.into()).or_insert_with(|| {
                count += 1;
                count - 1
            });
        }
        let dirs = layout.packages.iter().map(|package| &package.dir).chain([&layout.root]);
        let roots = dirs
            .flat_map(|dir| ["src", "", "lib", "python"].map(|below| dir.join(below)))
            .filter(|dir| numbers.contains_key(dir));
        let mut modules = Self { roots: roots.collect(), numbers, files: units.len(), count, unread };
        let own: FxHashSet<&Path> =
            units.iter().filter(|it| it.path.ends_with("__init__.py")).map(|it| modules.root_of(&it.path)).collect();
        let mut own: Vec<PathBuf> = own.into_iter().map(Path::to_owned).collect();
        own.sort();
        modules.roots.extend(own);
        modules
    }

    fn is_file(&self, path: &Path) -> bool {
        self.numbers.get(path).is_some_and(|number| *number < self.files) || self.unread.contains(path)
    }

    /// The directory above the outermost package that `file` is in.
    fn root_of<'p>(&self, file: &'p Path) -> &'p Path {
        file.ancestors().skip(1).find(|dir| !self.is_file(dir)).unwrap_or(file)
    }

    /// A name that starts with `?` may be no module at all, as in `from package import name`.
    pub fn resolve(&self, from: &Path, written: &str) -> Target {
        let (is_optional, written) = written.strip_prefix('?').map_or((false, written), |rest| (true, rest));
        let dotted = written.trim_start_matches('.');
        let below = |root: &Path| {
            dotted.split('.').filter(|part| !part.is_empty()).fold(root.to_owned(), |path, part| path.join(part))
        };
        let first = dotted.split('.').next().unwrap_or_default();
        let path = match written.len() - dotted.len() {
            0 => {
                let near = self
                    .roots
                    .iter()
                    .filter(|root| from.starts_with(root.parent().unwrap_or(root)))
                    .map(PathBuf::as_path);
                let mut roots =
                    [self.root_of(from)].into_iter().chain(near).chain(self.roots.iter().map(PathBuf::as_path));
                let is_package = |root: &&Path| self.is_file(&root.join(first)) || self.is_file(&below(root));
                let found = roots
                    .clone()
                    .find(is_package)
                    .or_else(|| roots.find(|root| self.numbers.contains_key(&below(root))));
                // A script does not import itself.
                found.map(below).filter(|path| *path != from.with_extension(""))
            }
            dots => from.ancestors().nth(dots).map(below),
        };
        match path.map(|path| self.numbers.get(&path)) {
            Some(Some(&module)) => Target::Module(module),
            _ if is_optional => Target::Nothing,
            Some(None) => Target::Missing,
            None => Target::Foreign(standard::short_path(dotted)),
        }
    }

    /// Makes each module a field of its package.
    pub fn nest(&self, graph: &mut Graph) {
        let mut all: Vec<(&PathBuf, &usize)> = self.numbers.iter().collect();
        all.sort();
        for (path, &module) in all {
            if let Some((&parent, own)) = path.parent().and_then(|dir| self.numbers.get(dir)).zip(path.file_name()) {
                let child = graph.holding(graph.module(module));
                graph.store(graph.module(parent), name(&own.to_string_lossy()), child, Site::default());
            }
        }
    }
}
