//! From Go source to facts, without building or running anything.

mod discover;
mod libraries;
mod lower;
mod order;
mod standard;
mod uncalled;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use upheld_facts::graph::{Data, Graph, Site, Target};
use upheld_facts::interface::{self, Context, Entry, Scope};
use upheld_facts::{Facts, FrontEnd, Layout, Request, Unordered};
use upheld_tree::{Sources, read};

use self::discover::Package;
use self::libraries::Models;
use self::uncalled::Names;

/// The Go modules among some files.
pub struct Go {
    layout: Layout,
    packages: Vec<Package>,
    /// The packages that each program starts from.
    entries: Vec<Vec<usize>>,
    tests: Vec<PathBuf>,
}

impl FrontEnd for Go {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn extract(&self, request: Request) -> Vec<Facts> {
        let by_path: FxHashMap<&str, usize> =
            self.packages.iter().zip(0..).map(|(it, number)| (it.path.as_str(), number)).collect();
        let by_file: FxHashMap<&Path, usize> = self
            .packages
            .iter()
            .zip(0..)
            .flat_map(|(it, number)| it.files.iter().map(move |file| (file.as_path(), number)))
            .collect();
        let files: Vec<PathBuf> = self.packages.iter().flat_map(|package| package.files.iter().cloned()).collect();
        let name_of = |path: &str| by_path.get(path).map(|number| self.packages[*number].name.clone());
        // What wire generates is how such a program is put together.
        let is_needed = |path: &Path| path.ends_with("wire_gen.go");
        let mut sources = Sources::load(request.root, &files, is_needed, |_, text| lower::file(text, &name_of));
        for unit in &mut sources.units {
            let resolve = |path: &str| {
                by_path.get(path).map_or_else(|| Target::Foreign(standard::short_path(path)), |it| Target::Module(*it))
            };
            unit.targets = unit.code.imports.iter().map(|path| resolve(path)).collect();
            unit.module = by_file[unit.path.as_path()];
        }
        let calls_back =
            |(path, text): &&(PathBuf, String)| !path.to_string_lossy().contains(".pb.") && text.len() < 200_000;
        let unread: Vec<String> = sources.left_out.iter().filter(calls_back).map(|(_, text)| text.clone()).collect();
        let tests: Vec<String> = self.tests.iter().map(|file| read(file)).collect();
        let is_library = |number: usize| !self.layout.programs[number].is_executable;
        let libraries: Vec<usize> =
            (0..self.entries.len()).filter(|it| is_library(*it)).flat_map(|it| self.entries[it].clone()).collect();
        let names = Names::new(&sources.units, &self.packages, &libraries, &unread);
        let programs: Vec<&str> = self.layout.programs.iter().map(|program| program.name.as_str()).collect();
        let mut graph = Graph::new(&sources.units, self.packages.len(), &standard::GO);
        let mut models = Models::new(&names, &programs);
        graph.solve(&mut models);
        let declared = models.finish(&mut graph);
        let entry = |(number, modules): (usize, &Vec<usize>)| {
            let imported = graph.imported_by(modules.iter().copied());
            let skipped = sources.skipped_where(|path| imported[by_file[path]]);
            Entry { modules: modules.clone(), around: Vec::new(), is_library: is_library(number), skipped }
        };
        let entries: Vec<Entry> = self.entries.iter().enumerate().map(entry).collect();
        let context = Context {
            request,
            unread: &unread,
            tests: &tests,
            parsers: libraries::PARSERS,
            other_parsers: libraries::OTHER_PARSERS,
        };
        let tested = uncalled::Tested::new(request.root, &self.tests, &tests);
        interface::facts(&graph, &declared, &entries, &context, |scope, facts| {
            facts.uncalled = names.uncalled(scope, &self.packages, &tested);
            facts.unordered = unordered(scope, &sources.extras);
        })
    }
}

/// The loops whose order shows, of those that turn out to walk a map.
fn unordered(scope: &Scope, loops: &[Vec<order::Loop>]) -> Vec<Unordered> {
    let (graph, mut found) = (scope.flow.graph, Vec::<Unordered>::new());
    for (frame, unit, function) in graph.frames_of() {
        for own in loops[unit].iter().filter(|own| own.function == function) {
            let [place, sink] = [own.span, own.sink].map(|span| scope.flow.place(Site { frame, span }));
            let is_new = found.iter().all(|other| other.place != place);
            if is_new
                && scope.has(Site { frame, span: own.span })
                && graph.holds(graph.var(frame, own.walked), Data::Unordered)
            {
                found.push(Unordered {
                    name: own.name.clone(),
                    place,
                    sink,
                    is_hashed: own.is_hashed,
                    partial_sort: None,
                });
            }
        }
    }
    found
}
