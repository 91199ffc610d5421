//! From Rust source to facts, without building or running anything.
//!
//! `syntax` turns files into plain data, `index` and `infer` resolve its names, `reach`, `flow` and `eval` answer
//! questions about it, and the other modules each find one kind of fact.

mod cargo;
mod casing;
mod cli;
mod code;
#[cfg(test)]
mod comparisons;
mod dependencies;
mod discover;
mod eval;
mod fallbacks;
mod files;
mod flow;
mod index;
mod infer;
mod library;
mod literals;
mod order;
mod payloads;
mod reach;
mod routes;
mod serde_shape;
mod settings;
mod syntax;
mod target;
mod templates;
mod test_code;
#[cfg(test)]
mod testing;
mod uncalled;
mod unread;
mod variables;
mod wire;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use upheld_facts::{Facts, Program, Request};
use upheld_report::Place;

use cargo::Package;
pub use cargo::Workspace;
use code::Code;
use eval::Evaluator;
use index::{CrateId, Index, Loc};
use reach::Reach;

/// Room for the deepest nesting that a file may have. Only what is used of it takes memory.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// One program, and the workspace around it.
struct Scope<'a> {
    code: &'a Code<'a>,
    root: &'a Path,
    /// The settings that registries declare.
    keys: &'a [&'a str],
    entry: CrateId,
    /// What this program runs.
    reach: &'a Reach,
    /// What any program of the workspace runs, or any library that is shipped by itself.
    everywhere: &'a Reach,
    /// The crates whose functions and types are reported with this program, so that each is reported once.
    owned: &'a [CrateId],
    /// The crates that no program of this run is made of.
    outside: &'a [CrateId],
    eval: Evaluator<'a>,
}

impl<'a> Scope<'a> {
    fn package(&self) -> &'a Package {
        self.code.package(self.entry)
    }

    fn owns(&self, krate: CrateId) -> bool {
        self.owned.contains(&krate)
    }
}

/// The facts for each of `programs`.
pub fn extract(workspace: &Workspace, request: Request, programs: &[Program]) -> Result<Vec<Option<Facts>>> {
    if programs.is_empty() {
        return Ok(Vec::new());
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().context("cannot start threads")?;
    Ok(pool.install(|| {
        let files = files::load(workspace);
        let code = Code::new(Index::build(workspace, &files), request.root);
        let facts = of_programs(&code, request, programs);
        // Freeing takes as long as all the rules, which need not wait for it.
        let remains = (code.into_types(), files);
        rayon::spawn(move || drop(remains));
        facts
    }))
}

fn of_programs(code: &Code, Request { root, keys }: Request, programs: &[Program]) -> Vec<Option<Facts>> {
    let entry_of =
        |program: &Program| code.crates.iter().position(|krate| (krate.package, krate.target) == program.target);
    let entries: Vec<Option<CrateId>> = programs.iter().map(entry_of).collect();
    let reaches: Vec<Option<Reach>> =
        entries.par_iter().map(|entry| entry.map(|entry| Reach::new(code, &[entry]))).collect();
    let [for_programs, for_libraries] = [false, true].map(|is_library| {
        let asking = (0..programs.len())
            .filter(|number| reaches[*number].as_ref().is_some_and(|reach| reach.is_library == is_library));
        let asking: Vec<CrateId> = asking.filter_map(|number| entries[number]).collect();
        let mut all = reach::products(code);
        all.retain(|product| !asking.contains(product));
        all.extend(&asking);
        (!asking.is_empty() && all.len() > 1).then(|| Reach::with_users(code, &all, is_library))
    });
    let owner = |krate: CrateId| {
        let users = (0..programs.len())
            .filter(|number| reaches[*number].as_ref().is_some_and(|reach| reach.crates.contains(&krate)));
        let is_inside = code.package(krate).is_member && code.package(krate).dir.starts_with(root);
        users.filter(|_| is_inside).min_by_key(|number| {
            (
                entries[*number] != Some(krate),
                !programs[*number].is_executable,
                programs[*number].target.0 != code.crates[krate].package,
            )
        })
    };
    let owners: Vec<Option<usize>> = (0..code.crates.len()).map(owner).collect();
    let outside: Vec<CrateId> = (0..code.crates.len())
        .filter(|krate| reaches.iter().flatten().all(|reach| !reach.crates.contains(krate)))
        .collect();
    let of_one = |(number, reach): (usize, &Option<Reach>)| {
        let (entry, reach) = (entries[number]?, reach.as_ref()?);
        let everywhere = if reach.is_library { &for_libraries } else { &for_programs }.as_ref().unwrap_or(reach);
        let owned: Vec<CrateId> = (0..owners.len()).filter(|krate| owners[*krate] == Some(number)).collect();
        Some(of_program(&|| Scope {
            code,
            root,
            keys,
            entry,
            reach,
            everywhere,
            owned: &owned,
            outside: &outside,
            eval: Evaluator::new(code, reach),
        }))
    };
    let (mut all, literals): (Vec<Option<Facts>>, _) =
        rayon::join(|| reaches.par_iter().enumerate().map(of_one).collect(), || Arc::new(literals::of_workspace(code)));
    all.iter_mut().flatten().for_each(|facts| facts.literals = literals.clone());
    all
}

/// An evaluator cannot cross threads, so each part makes a scope of its own.
fn of_program<'a>(scope: &(dyn Fn() -> Scope<'a> + Sync)) -> Facts {
    let interface = || {
        let scope = scope();
        let mut help = literals::presumed_help(&scope);
        (cli::extract(&scope, &mut help), help)
    };
    let inside = || {
        let scope = scope();
        let (settings, setting_types) = settings::extract(&scope);
        let (routes, served) = routes::extract(&scope);
        Facts {
            is_library: scope.reach.is_library,
            settings_doubt: settings::doubt(&scope, &settings, &setting_types),
            settings,
            other_keys: payloads::other_keys(&scope, &setting_types),
            lookups: settings::lookups(&scope),
            routes,
            exchanges: wire::exchanges(&scope, &served),
            payload_fields: payloads::extract(&scope, &setting_types, &served),
            unordered: order::extract(&scope),
            uncalled: uncalled::extract(&scope),
            skipped: skipped(&scope),
            examined: scope
                .reach
                .crates
                .iter()
                .flat_map(|krate| &scope.code.crates[*krate].files)
                .any(|file| scope.code.files[*file].skipped.is_none()),
            ..Facts::default()
        }
    };
    let ((cli, help), (facts, mut variables)) =
        rayon::join(interface, || rayon::join(inside, || variables::extract(&scope())));
    variables.accesses.extend(variables::of_flags(&cli));
    let scope = scope();
    let lacks_parser = cli.commands.is_empty() && cli.not_understood.is_none() && !facts.is_library;
    let generated = unread::Unread::first(scope.code, scope.reach).filter(|_| lacks_parser);
    let mut facts = Facts { cli, variables, help, generated, ..facts };
    settings::name_variables(&scope, &mut facts);
    facts
}

fn skipped(scope: &Scope) -> Vec<(Place, String)> {
    let code = scope.code;
    let mut found = Vec::new();
    for &id in scope.reach.crates.iter().flat_map(|krate| &code.crates[*krate].files) {
        let file = &code.files[id];
        found.extend(
            file.skipped
                .iter()
                .map(|why| (code.place(Loc::of(id, why.pos, "")), format!("is skipped, because {}", why.reason))),
        );
        let missing =
            file.missing.iter().map(|module| &file.syntax.modules[*module]).filter(|module| !module.conditional);
        found.extend(missing.map(|module| {
            (
                code.place(Loc::of(id, module.pos, &module.name)),
                match module.name.as_str() {
                    "" => "includes a file that is missing".to_owned(),
                    name => format!("declares a module `{name}` whose file is missing"),
                },
            )
        }));
        found.extend(
            code.cycles
                .iter()
                .filter(|cycle| cycle.file == id)
                .map(|cycle| (code.place(*cycle), "includes itself; the cycle is skipped".to_owned())),
        );
    }
    found.sort();
    found.dedup();
    found
}
