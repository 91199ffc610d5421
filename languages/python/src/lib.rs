//! From Python source to facts, without importing or running anything.

mod discover;
mod imports;
mod libraries;
mod lower;
mod standard;

use std::path::{Path, PathBuf};

use upheld_facts::graph::{Graph, Unit};
use upheld_facts::interface::{self, Context, Entry};
use upheld_facts::paths::relative;
use upheld_facts::{Facts, FrontEnd, Layout, Request};
use upheld_tree::{Sources, is_for_development, read};

use self::discover::Start;
use self::imports::Modules;
use self::libraries::Models;

/// The Python projects and scripts among some files.
pub struct Python {
    layout: Layout,
    /// One for each program.
    starts: Vec<Start>,
    sources: Vec<PathBuf>,
    tests: Vec<PathBuf>,
}

impl FrontEnd for Python {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn extract(&self, request: Request) -> Vec<Facts> {
        let mut sources = Sources::load(request.root, &self.sources, |_| false, |_, text| lower::file(text));
        let files = sources.units.len();
        let mut entries: Vec<Entry> = Vec::new();
        for (program, start) in self.layout.programs.iter().zip(&self.starts) {
            let package = &self.layout.packages[program.target.0];
            let is_own = |path: &Path| {
                self.package_of(path) == Some(program.target.0) && !is_for_development(&package.dir, path)
            };
            // A script beside a package is not loaded by it.
            let is_loadable =
                |path: &Path| is_own(path) && (path.parent() != Some(&package.dir) || !program.is_executable);
            let around: Vec<usize> = (0..files).filter(|it| is_loadable(&sources.units[*it].path)).collect();
            let modules = match start {
                Start::File(file) => sources.units.iter().position(|unit| unit.path == *file).into_iter().collect(),
                Start::Library => around.clone(),
                // An installer writes such a script.
                Start::Function(module, function) => {
                    let text = format!(
                        "from {module} import {}\n{function}()\n",
                        function.split('.').next().unwrap_or_default()
                    );
                    let (path, module) = (package.manifest.clone(), sources.units.len());
                    let unit = |code| Unit {
                        file: relative(request.root, &path),
                        path,
                        text: text.clone(),
                        code,
                        module,
                        targets: Vec::new(),
                    };
                    sources.units.extend(lower::file(&text).ok().map(|lowered| unit(lowered.code)));
                    Vec::from_iter(module..sources.units.len())
                }
            };
            let mut skipped =
                sources.skipped_where(|path| is_own(path) || matches!(start, Start::File(file) if file == path));
            let parses = |text: &str| text.parse::<toml::Table>().is_ok();
            skipped.extend(upheld_tree::broken_manifest(request.root, &package.dir.join("pyproject.toml"), parses));
            entries.push(Entry { modules, around, is_library: !program.is_executable, skipped });
        }
        let modules = Modules::new(&self.layout, &sources.units[..files], sources.units.len(), &self.sources);
        for unit in &mut sources.units {
            unit.targets = unit.code.imports.iter().map(|name| modules.resolve(&unit.path, name)).collect();
        }
        let mut graph = Graph::new(&sources.units, modules.count, &standard::PYTHON);
        modules.nest(&mut graph);
        graph.expose_unimported(&entries);
        let mut models = Models::default();
        graph.solve(&mut models);
        let declared = models.finish(&mut graph);
        let unread: Vec<String> = sources
            .left_out
            .iter()
            .filter(|(path, _)| !path.to_string_lossy().contains("_pb2"))
            .map(|it| it.1.clone())
            .collect();
        let tests: Vec<String> = self.tests.iter().map(|file| read(file)).collect();
        let context = Context {
            request,
            unread: &unread,
            tests: &tests,
            parsers: libraries::PARSERS,
            other_parsers: libraries::OTHER_PARSERS,
        };
        interface::facts(&graph, &declared, &entries, &context, |_, _| {})
    }
}
