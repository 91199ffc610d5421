//! From TypeScript and JavaScript source to facts, without building or running anything.

mod discover;
mod imports;
mod libraries;
mod lower;
mod manifest;
mod standard;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use upheld_facts::graph::Graph;
use upheld_facts::interface::{self, Context, Entry};
use upheld_facts::{Facts, FrontEnd, Layout, Request};
use upheld_tree::{Sources, is_for_development, read};

use self::libraries::Models;
use self::manifest::Manifest;

/// The npm packages and scripts among some files.
pub struct TypeScript {
    layout: Layout,
    /// One for each package.
    manifests: Vec<Manifest>,
    /// The file that each program starts from, if it is among the sources.
    starts: Vec<Option<PathBuf>>,
    sources: BTreeSet<PathBuf>,
    tests: Vec<PathBuf>,
}

impl FrontEnd for TypeScript {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn extract(&self, request: Request) -> Vec<Facts> {
        let files = Vec::from_iter(self.sources.iter().cloned());
        let mut sources = Sources::load(request.root, &files, |_| false, lower::file);
        let numbers: FxHashMap<PathBuf, usize> =
            sources.units.iter().map(|unit| (unit.path.clone(), unit.module)).collect();
        for unit in &mut sources.units {
            unit.targets =
                unit.code.imports.iter().map(|written| self.resolve(&unit.path, written, &numbers)).collect();
        }
        let mut graph = Graph::new(&sources.units, sources.units.len(), &standard::JAVASCRIPT);
        let homes: Vec<Option<usize>> = sources.units.iter().map(|unit| self.package_of(&unit.path)).collect();
        let entry = |(program, start): (&upheld_facts::Program, &Option<PathBuf>)| {
            let dir = &self.layout.packages[program.target.0].dir;
            // A file at the top of a package configures a tool, unless the program is there too.
            let is_loadable =
                |path: &Path| !is_for_development(dir, path) && !path.to_string_lossy().contains(".config.");
            let own = sources
                .units
                .iter()
                .filter(|unit| homes[unit.module] == Some(program.target.0) && is_loadable(&unit.path));
            let around: Vec<usize> = own.map(|unit| unit.module).collect();
            let first = start.iter().filter_map(|file| numbers.get(file).copied());
            let modules: Vec<usize> = if program.is_executable { first.collect() } else { around.clone() };
            let imported = graph.imported_by(modules.iter().chain(&around).copied());
            let is_meant = |path: &Path| {
                numbers.get(path).map_or_else(
                    || self.package_of(path) == Some(program.target.0) && is_loadable(path),
                    |it| imported[*it],
                )
            };
            let mut skipped = sources.skipped_where(is_meant);
            let parses = |_: &str| self.manifests[program.target.0].json.is_object();
            skipped.extend(upheld_tree::broken_manifest(request.root, &dir.join("package.json"), parses));
            Entry { modules, around, is_library: !program.is_executable, skipped }
        };
        let entries: Vec<Entry> = self.layout.programs.iter().zip(&self.starts).map(entry).collect();
        graph.expose_unimported(&entries);
        let mut models = Models::new(self.manifests.iter().any(|manifest| manifest.has_before("commander", 7)));
        graph.solve(&mut models);
        let declared = models.finish(&mut graph);
        let tests: Vec<String> = self.tests.iter().map(|file| read(file)).collect();
        let context = Context {
            request,
            unread: &[],
            tests: &tests,
            parsers: libraries::PARSERS,
            other_parsers: libraries::OTHER_PARSERS,
        };
        interface::facts(&graph, &declared, &entries, &context, |_, _| {})
    }
}
