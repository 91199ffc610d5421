//! From what a program's libraries declare, and the graph, to the facts of each program.

mod by_hand;
mod command_line;
mod drafts;
mod lookups;
mod options;
mod placement;
mod settings;
mod strings;
mod variables;

use std::sync::Arc;

use upheld_report::Place;

pub use self::drafts::{CommandDraft, Declarations, OptionDraft, SettingDraft, VariableDraft};
pub use self::settings::{Key, is_named_as_configuration, settings_of, typed_value};
use crate::graph::{Flow, Frames, Graph, Site, Starts};
use crate::{Facts, Request};

/// Where a program starts.
pub struct Entry {
    pub modules: Vec<usize>,
    /// The modules that it may load without being seen to.
    pub around: Vec<usize>,
    pub is_library: bool,
    pub skipped: Vec<(Place, String)>,
}

/// What a front end knows besides the graph.
pub struct Context<'a> {
    pub request: Request<'a>,
    /// The source that is left out and may use what it names, and that of the tests.
    pub unread: &'a [String],
    pub tests: &'a [String],
    /// The libraries for command lines that are understood, and those that are not.
    pub parsers: &'a [&'a str],
    pub other_parsers: &'a [&'a str],
}

/// One program, and the project around it.
pub struct Scope<'s, 'g, 'a> {
    pub flow: &'s Flow<'g, 'a>,
    pub entry: &'s Entry,
    graph: &'g Graph<'a>,
    starts: &'s Starts,
    /// For each module, whether it is part of the program.
    modules: Vec<bool>,
    /// What the program is seen to run.
    runs: Frames,
}

impl Scope<'_, '_, '_> {
    /// Whether the code at `site` is part of the program.
    pub fn has(&self, site: Site) -> bool {
        let site = self.graph.callers(site).last().unwrap_or(site);
        let module = self.graph.unit(site).module;
        self.modules[module] && (self.entry.modules.contains(&module) || !self.graph.is_main_only(site))
    }

    pub fn has_module(&self, module: usize) -> bool {
        self.modules[module]
    }

    fn entry_frames(&self) -> Vec<u32> {
        self.entry.modules.iter().flat_map(|module| self.graph.frames_of_module(*module)).copied().collect()
    }
}

/// The facts of each of `entries`, and after them the variables that other source reads. `add` has the last word.
pub fn facts(
    graph: &Graph,
    declared: &Declarations,
    entries: &[Entry],
    context: &Context,
    mut add: impl FnMut(&Scope, &mut Facts),
) -> Vec<Facts> {
    let (flow, starts) = (Flow::new(graph, context.unread), graph.starts());
    let strings = strings::Strings::of(graph, declared);
    let literals = Arc::new(strings.literals);
    let variables = variables::all(&flow, declared, context.tests);
    let lookups = lookups::all(&flow, context.request.keys);
    let imported = graph.imported_by(entries.iter().flat_map(|entry| entry.modules.iter().copied()));
    let mut is_claimed = vec![false; variables.len()];
    let mut of_entry = |entry: &Entry| {
        let around = entry.around.iter().copied().filter(|module| !imported[*module]);
        let modules = graph.imported_by(entry.modules.iter().copied().chain(around));
        let frames: Vec<u32> = entry.modules.iter().flat_map(|it| graph.frames_of_module(*it)).copied().collect();
        let scope =
            Scope { flow: &flow, entry, graph, starts: &starts, modules, runs: starts.from(&frames, &frames, &[]) };
        let mut facts = Facts {
            is_library: entry.is_library,
            examined: entry
                .modules
                .iter()
                .chain(&entry.around)
                .any(|module| !graph.frames_of_module(*module).is_empty()),
            literals: literals.clone(),
            skipped: entry.skipped.clone(),
            lookups: lookups.iter().filter(|(site, _)| scope.has(*site)).map(|(_, it)| it.clone()).collect(),
            help: strings
                .usages
                .iter()
                .filter(|(site, _)| scope.has(*site))
                .map(|it| strings::help(&flow, it))
                .collect(),
            ..Facts::default()
        };
        if !entry.is_library {
            command_line::extract(&scope, declared, context, &mut facts);
        }
        settings::extract(&scope, declared, &mut facts);
        variables::extract(&scope, &variables, &mut facts);
        is_claimed.iter_mut().zip(&variables).for_each(|(is_claimed, (site, _))| *is_claimed |= scope.has(*site));
        add(&scope, &mut facts);
        facts
    };
    let mut all: Vec<Facts> = entries.iter().map(&mut of_entry).collect();
    let mut rest = Facts { literals, ..Facts::default() };
    let unclaimed = variables.into_iter().zip(is_claimed).filter(|(_, is_claimed)| !is_claimed);
    rest.variables.accesses.extend(unclaimed.map(|((_, access), _)| access).filter(|access| access.name != "*"));
    all.push(rest);
    all
}
